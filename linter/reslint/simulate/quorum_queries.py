"""What a rule may ask about quorums."""

from collections.abc import Iterator

from reslint.model.cluster.nodes import NodeGroup
from reslint.model.workloads.workload import Quorum, Workload
from reslint.simulate.quorum import voters
from reslint.simulate.simulator import Simulator


class Quorums:
    """The quorums of one release, each with its first workload, and where their voters can run."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator

    def __iter__(self) -> Iterator[tuple[Workload, Quorum]]:
        return iter(voters.quorums_of(self._simulator.release))

    @property
    def control_plane(self) -> voters.ControlPlaneQuorum | None:
        return voters.control_plane_quorum(self._simulator.cluster)

    def voter_groups(self, workload: Workload) -> list[NodeGroup]:
        return voters.voter_groups(workload, self._simulator.cluster)

    def has_domains_for(self, workload: Workload, pods: int) -> bool:
        return voters.has_domains_for(workload, pods, self._simulator.cluster)

    def most_together(self, workload: Workload) -> tuple[int, str | None, int]:
        """Return the most pods on one node, the zone that can hold most, and how many that is."""
        simulator = self._simulator
        if workload.quorum and (parts := workload.quorum.parts):
            from reslint.simulate.split_quorum import most_in_zones, most_on_a_node

            zones = most_in_zones(parts, simulator)
            fullest = max(zones, key=zones.__getitem__, default=None)
            return most_on_a_node(parts, simulator), fullest, zones[fullest or ""]
        outcome = simulator.outcome(workload)
        ready = outcome.ready.min
        return ready - outcome.node_loss.min, outcome.worst_zone, ready - outcome.survivors
