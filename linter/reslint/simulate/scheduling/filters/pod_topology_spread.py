"""PodTopologySpread: how a spread constraint with `DoNotSchedule` filters nodes.

A domain is one value of the `topologyKey` label, such as one zone. A node passes if

    matching pods in its domain + self match - global minimum <= maxSkew

- Matching pods are those that `labelSelector` selects, on eligible nodes.
- Self match is 1 if the selector selects the new pod too, and otherwise 0.
- The global minimum is the matching pods of the emptiest domain that has an eligible node.
  With fewer such domains than `minDomains`, it is 0.

So with maxSkew 1, and 2 pods in zone a and 1 in zone b, only the nodes of b pass. If those
are full or dead, the pod stays Pending: they are still eligible.

`scheduler.py` and `verify` call this for each pod. `capacity.py` solves the same inequality in
closed form, which spares most workloads that search; test_against_naive.py holds both to it.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from reslint.model.kube.constraints import Spread
from reslint.simulate.inputs.constraints import TopologySpread
from reslint.simulate.scheduling.filters import DomainOf, Filter, NodeT


def is_eligible(
    spread: Spread | TopologySpread, *, has_keys: bool, is_selected: bool, is_tolerated: bool
) -> bool:
    """Whether a node's domain counts, be the node full or not.

    `has_keys`: it has the label of each of the pod's hard spreads.
    """
    return (
        has_keys
        and (is_selected or not spread.honors_affinity)  # nodeAffinityPolicy, by default Honor
        and (is_tolerated or not spread.honors_taints)  # nodeTaintsPolicy, by default Ignore
    )


def pod_topology_spread(
    spread: Spread | TopologySpread,
    domain_of: DomainOf[NodeT],
    matching_pods: Iterable[tuple[NodeT, int]],
    *,
    self_match: bool,
    domains: int | None = None,
) -> Filter[NodeT]:
    """`matching_pods` has each eligible node, empty ones too.

    `domains` is the number of domains, where one entry stands for several identical ones.
    """
    in_domain: dict[Hashable, int] = defaultdict(int)
    for node, pods in matching_pods:
        in_domain[domain_of(node)] += pods
    has_min_domains = (domains or len(in_domain)) >= spread.min_domains
    global_minimum = min(in_domain.values()) if has_min_domains else 0

    def passes(node: NodeT) -> bool:
        domain = domain_of(node)
        skew = in_domain[domain] + self_match - global_minimum
        return domain is not None and skew <= spread.max_skew

    return passes
