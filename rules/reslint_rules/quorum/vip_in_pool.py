"""The kube-vip address lies in a Cilium or MetalLB pool.

Why: the pool can hand the address to a Service. Two owners then answer for it,
and the Kubernetes API comes and goes. All the releases that share a cluster are
compared.

Bad:
    kind: CiliumLoadBalancerIPPool  # kube-vip holds 192.0.2.10
    spec: {blocks: [{cidr: 192.0.2.0/27}]}
Good:
    kind: CiliumLoadBalancerIPPool
    spec: {blocks: [{start: 192.0.2.11, stop: 192.0.2.30}]}
"""

from collections.abc import Iterator, Sequence

from reslint.api import Addresses, Finding, Release, Scope, rule


@rule("vip-in-pool", scope=Scope.CLUSTER, ci_only="judges custom resources")
def check(releases: Sequence[Release]) -> Iterator[Finding]:
    whole = releases[0].whole
    addresses = whole.of_cluster(Addresses)
    found = {}
    for block in addresses.blocks:
        for vip in (vip for vip in addresses.virtual if block.holds(vip.address)):
            pool, holder = block.at.document, vip.holder.document
            is_our_pool = not whole.inventory.is_given(pool)
            if not is_our_pool and whole.inventory.is_given(holder):
                continue
            address = "" if vip.at.document.kind == "Secret" else str(vip.address)
            subject = f"the kube-vip address {address}".strip()
            found[pool if is_our_pool else holder, vip.address] = Finding(
                f"a Service may be given {subject}: it lies in {block.written} of pool {pool.name}",
                at=block.at if is_our_pool else vip.at,
                hint="Narrow or split the range so that it leaves this address out.",
                about=None if is_our_pool else holder,
                part=address,
            )
    yield from found.values()
