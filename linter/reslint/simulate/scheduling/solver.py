"""One workload under one guess, solved by the cheapest means that is exact."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from reslint.model.kube.constraints import HOSTNAME
from reslint.simulate.inputs.constraints import CLUSTER_WIDE
from reslint.simulate.scheduling.bounds import bounds
from reslint.simulate.scheduling.placements import Placements
from reslint.simulate.scheduling.problem import Contention, SchedulingProblem
from reslint.simulate.scheduling.search import Search, search


class Solver:
    def __init__(
        self,
        alone: SchedulingProblem,
        pressure: Contention,
        together: Callable[[], SchedulingProblem | None],
    ) -> None:
        """`together` gives the scene with the neighbours in it, unless they are too many."""
        self.alone, self.contention, self._together = alone, pressure, together
        self.bounds = bounds(alone, pressure)

    @classmethod
    def uncontended(cls, scene: SchedulingProblem) -> Solver:
        return cls(scene, Contention.none(scene), lambda: scene)

    @property
    def is_uncontended(self) -> bool:
        return self.contention == Contention.none(self.alone)

    @property
    def competes_for_nodes(self) -> bool:
        """Whether other pods may hold a node that its own could use."""
        return (
            bool(self.contention.conflicts)
            or self.contention.node_slots != Contention.none(self.alone).node_slots
        )

    @cached_property
    def joint(self) -> SchedulingProblem | None:
        return self._together()

    @cached_property
    def searched(self) -> Search | None:
        return self.joint and search(self.joint)

    @property
    def placements(self) -> Placements:
        """The closed form is exact for zones and the fullest node; elsewhere, see `finest`."""
        return self.bounds if self.bounds.is_exact else self.node_placements

    @property
    def node_placements(self) -> Placements:
        # The closed form is exact only where the neighbours make no difference.
        return (search(self.alone) if self.bounds.is_exact else self.searched) or self.bounds

    @property
    def is_replaceable(self) -> bool:
        """Whether each pod of a cordoned or dead node surely finds another."""
        subject, capacity = self.alone.subject, self.bounds.capacity
        if subject.volume_topology_key == HOSTNAME or self.alone.is_volume_contested:
            return False
        if capacity.guaranteed_total(capacity.node_max_skew, lost_nodes=1) < subject.pods:
            return False
        return subject.volume_topology_key is None or self.bounds.fits_beside_volumes(lost_nodes=1)

    @property
    def most_on_any_node(self) -> int:
        placements = self.placements
        return max(
            map(placements.most_on_node, range(len(placements.problem.node_sets))), default=0
        )

    def with_anti_affinity_per_revision(self) -> Solver:
        together = self.joint and self.joint.with_anti_affinity_per_revision()
        return Solver(
            self.alone.with_anti_affinity_per_revision(), self.contention, lambda: together
        )

    def preempted(self) -> Solver:
        """The search knows nothing of evictions."""
        return Solver(self.alone, self.contention._replace(may_preempt=True), lambda: None)

    def without_zone(self, zone: str) -> Solver:
        slots = tuple(
            one for one in self.contention.zone_slots if one.zone not in (zone, CLUSTER_WIDE)
        )
        pressure = self.contention.without_zone_limits()._replace(zone_slots=slots)
        together = self.joint and self.joint.without_zone(zone)
        return self._changed(self.alone.without_zone(zone), pressure, together)

    def without_node(self, site: int) -> Solver:
        """One node of this site is dead."""
        slots = (*self.contention.node_slots, 0)
        pressure = self.contention.without_zone_limits()._replace(node_slots=slots)
        return self._changed(self.alone.without_node(site, is_cordon=False), pressure)

    def _changed(
        self,
        alone: SchedulingProblem,
        pressure: Contention,
        together: SchedulingProblem | None = None,
    ) -> Solver:
        """The same workload on other nodes."""
        return Solver(alone, pressure, lambda: together or (alone if self.is_uncontended else None))
