"""NodePorts: a node passes if no pod on it binds a port that conflicts with the new pod's.

The simulator asks `conflicts_with` before it searches, and turns each conflict into
anti-affinity by node.
"""

from collections.abc import Iterable, Sequence

from reslint.simulate.inputs.constraints import HostPort
from reslint.simulate.scheduling.filters import Filter, NodeT


def node_ports(wanted: Sequence[HostPort], used: Iterable[tuple[NodeT, HostPort]]) -> Filter[NodeT]:
    taken = {node for node, port in used if any(map(port.conflicts_with, wanted))}
    return lambda node: node not in taken
