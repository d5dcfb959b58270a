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

from reslint.api import Finding, Release, Scope, rule
from reslint.model.platform.addresses import Block, VirtualAddress, pool_blocks, virtual_addresses


@rule("vip-in-pool", scope=Scope.CLUSTER, group="Quorum and platform")
def check(releases: Sequence[Release]) -> Iterator[Finding]:
    blocks = [(block, release) for release in releases for block in pool_blocks(release)]
    if not blocks:
        return
    held = [(vip, release) for release in releases for vip in virtual_addresses(release)]
    found = {}
    for block, pools_release in blocks:
        for vip, vips_release in held:
            if not block.addresses.holds(vip.address):
                continue
            pool, holder = block.at.document, vip.holder.document
            if pools_release is vips_release and not vips_release.inventory.belong(holder, pool):
                continue
            is_our_pool = pool not in pools_release.inventory.given
            if is_our_pool or holder not in vips_release.inventory.given:
                key = (pool if is_our_pool else holder, vip.address)
                found[key] = _clash(block, vip, is_our_pool)
    yield from found.values()


def _clash(block: Block, vip: VirtualAddress, is_our_pool: bool) -> Finding:
    address = "" if vip.at.document.kind == "Secret" else str(vip.address)
    subject = f"the kube-vip address {address}".strip()
    return Finding(
        f"{subject} lies in {block.written} of pool {block.at.document.name}, "
        "which can give it to a Service",
        at=block.at if is_our_pool else vip.at,
        hint="Narrow or split the range so that it leaves this address out.",
        about=None if is_our_pool else vip.holder.document,
        part=address,
    )
