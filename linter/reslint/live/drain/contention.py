"""Whether other evicted pods could take the nodes that a replacement needs.

The scheduler chooses among the feasible nodes by score, and takes the pods in any order.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, product
from typing import NamedTuple

from reslint.live.snapshot import LivePod, Snapshot
from reslint.model.kube.constraints import HOSTNAME
from reslint.simulate.inputs.constraints import host_ports


class Replacement(NamedTuple):
    """The replacement of an evicted pod, which has found a node."""

    pod: LivePod
    requests: Mapping[str, int]
    #: The nodes that pass every filter but NodeResourcesFit.
    nodes: set[str]
    #: For enough of the nodes that it would fit if it came first, their free resources.
    free: Mapping[str, Mapping[str, int]]


def may_lose_its_nodes(
    own: Replacement, every: Collection[Replacement], snapshot: Snapshot
) -> bool:
    competitors = [r for r in every if r is not own and not r.nodes.isdisjoint(own.free)]
    owner = own.pod.namespace, own.pod.owner
    others = [other.pod for other in every if (other.pod.namespace, other.pod.owner) != owner]
    return _may_be_filled(own, competitors) or _may_all_conflict(own, others, snapshot)


def _may_be_filled(own: Replacement, competitors: Sequence[Replacement]) -> bool:
    """False is sure: a node is full only once the competitors on it exceed what it can spare.

    That takes a number of them, and an amount of some resource. There are only so many of each.
    """
    if len(competitors) < len(own.free):
        return False
    asked = {name: [other.requests.get(name, 0) for other in competitors] for name in own.requests}
    largest = {name: max(asked[name]) for name in asked if own.requests[name] and any(asked[name])}
    spares = [{n: free[n] - own.requests[n] for n in largest} for free in own.free.values()]
    pods_to_fill = [min(spare[name] // largest[name] + 1 for name in largest) for spare in spares]
    filled_by_amount = sum(
        _affordable([spare[name] + 1 for spare in spares], sum(asked[name])) for name in largest
    )
    return min(_affordable(pods_to_fill, len(competitors)), filled_by_amount) >= len(own.free)


def _affordable(costs: Sequence[int], total: int) -> int:
    return sum(spent <= total for spent in accumulate(sorted(costs)))


def _may_all_conflict(own: Replacement, others: Sequence[LivePod], snapshot: Snapshot) -> bool:
    """Each other pod that anti-affinity, a spread or a host port keeps it from closes a domain."""
    nodes = [snapshot.nodes[name].labels for name in own.free]
    keys: list[str] = []
    for other in others:
        conflicts = _conflict_keys(own.pod, other, snapshot)
        if conflicts != {HOSTNAME} or any(
            map(snapshot.spec_of(other).node_selection.matches, nodes)
        ):
            keys += conflicts
    return any(len({labels.get(key) for labels in nodes}) <= len(keys) for key in keys)


def _conflict_keys(first: LivePod, second: LivePod, snapshot: Snapshot) -> set[str]:
    """The topology keys of which the second pod may close a domain to the first."""
    ports = product(host_ports(snapshot.spec_of(first)), host_ports(snapshot.spec_of(second)))
    keys = {HOSTNAME for port, used in ports if port.conflicts_with(used)}
    for spread in snapshot.spec_of(first).spreads if first.namespace == second.namespace else ():
        if spread.hard and spread.counted and spread.counted.matches(second.labels):
            keys.add(spread.topology_key)
    for carrier, other in ((first, second), (second, first)):
        terms = snapshot.spec_of(carrier).anti_affinity
        keys |= {t.topology_key for t in terms if t.required and snapshot.matches(t, other)}
    return keys
