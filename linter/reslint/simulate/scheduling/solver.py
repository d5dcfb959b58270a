"""Chooses between the closed forms and the search: the cheapest that is exact."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

from reslint.model.kube.constraints import HOSTNAME
from reslint.record import replace
from reslint.simulate.inputs.constraints import SUBJECT
from reslint.simulate.scheduling.bounds import bounds
from reslint.simulate.scheduling.problem import Contention, PackingOrder, SchedulingProblem
from reslint.simulate.scheduling.results import Placements, Range

if TYPE_CHECKING:
    from reslint.simulate.scheduling.search import SearchedPlacements

#: The loss of a node is not tried in each node set, where there are more than this.
MAX_NODE_SETS_TRIED = 32


def searched_placements(problem: SchedulingProblem) -> SearchedPlacements | None:
    # Closed forms answer most runs, which then import no search.
    from reslint.simulate.scheduling.search import search

    return search(problem)


class Solver:
    """The placements of one workload, under one assumption about what its manifest leaves open.

    The closed forms take the workload `alone`, with the `contention` of the others in sum.
    The search takes the `joint` problem, which holds their pods too.
    """

    def __init__(
        self,
        alone: SchedulingProblem,
        contention: Contention,
        build_joint: Callable[[], SchedulingProblem | None] = lambda: None,
        pack: Callable[[PackingOrder], SchedulingProblem | None] = lambda _: None,
        search: Callable[[], SearchedPlacements | None] | None = None,
    ) -> None:
        self._search = search
        self._pack = pack
        self._packed: dict[PackingOrder, Solver | None] = {}
        self.alone, self.contention, self._build_joint = alone, contention, build_joint
        self.bounds = bounds(alone, contention)

    @classmethod
    def uncontended(cls, problem: SchedulingProblem) -> Solver:
        return cls(problem, Contention.none(problem), lambda: problem)

    @property
    def is_uncontended(self) -> bool:
        return self.contention == Contention.none(self.alone)

    @property
    def competes_for_nodes(self) -> bool:
        """Whether other pods may take a node that the workload could use."""
        is_reduced = self.contention.node_slots != Contention.none(self.alone).node_slots
        return is_reduced or self.contention.conflicts > 0

    @property
    def is_decided_by_count(self) -> bool:
        """Whether pods that the count finds no room for are taken to be left Pending in some order.

        No packing is asked for: a greedy one often fails where the requests are well enough.
        """
        subject = self.alone.subject
        is_fine_grained = self.contention.is_fine_grained
        return is_fine_grained and self.shares_only_resources and subject.min_pods >= subject.pods

    @property
    def shares_only_resources(self) -> bool:
        """Whether the closed forms know all its constraints, and other pods only take its room."""
        contention, subject = self.contention, self.alone.subject
        return (
            self.bounds.capacity.covers_all_constraints
            and not (contention.conflicts or any(contention.counted_by_spread))
            and not (subject.shared_volume or subject.volumes_per_zone)
        )

    @cached_property
    def joint(self) -> SchedulingProblem | None:
        """None where the other workloads are too many, or do what the search does not model."""
        return self._build_joint()

    @cached_property
    def searched(self) -> SearchedPlacements | None:
        return self._search() if self._search else self.joint and searched_placements(self.joint)

    @property
    def placements(self) -> Placements:
        """Good for the loss of a zone or the fullest node, where exact closed forms suffice."""
        return self.bounds if self.bounds.is_exact else self.node_placements

    @property
    def node_placements(self) -> Placements:
        """Good for the loss of any nodes, where only the search is exact."""
        # The closed forms are exact only where the other workloads make no difference.
        return (
            searched_placements(self.alone) if self.bounds.is_exact else self.searched
        ) or self.bounds

    @property
    def ready(self) -> Range:
        return self.placements.ready

    @property
    def most_on_any_node(self) -> int:
        node_sets = range(len(self.placements.problem.node_sets))
        return max(map(self.placements.most_on_node, node_sets), default=0)

    @property
    def is_replaceable(self) -> bool:
        """Whether each pod of a cordoned or dead node surely finds another."""
        subject, capacity = self.alone.subject, self.bounds.capacity
        if subject.volume_topology_key == HOSTNAME or self.alone.is_volume_contested:
            return False
        if capacity.guaranteed_total(capacity.node_max_skew, lost_nodes=1) < subject.pods:
            return False
        return subject.volume_topology_key is None or self.bounds.fits_beside_volumes(lost_nodes=1)

    def packed(self, lost_zone: str | None = None) -> Iterator[Solver]:
        """Yield the workload on nodes that the others may have filled. Only upper bounds hold."""
        if not self.contention.zone_slots or self.alone.subject.shared_volume:
            return
        usable = (s.zone for s in self.alone.node_sets if s.allows[SUBJECT])
        zones = [zone for zone in dict.fromkeys(usable) if lost_zone is None or zone != lost_zone]
        # A spread leaves pods Pending, and all the rest in one zone, while that one has room.
        is_spread = self.bounds.capacity.spread is not None and lost_zone is None
        filled = max(len(zones) - 1, 1) if is_spread else len(zones)
        for first in range(len(zones)):
            order = PackingOrder((*zones[first:], *zones[:first])[:filled], lost_zone)
            if order not in self._packed:
                problem = self._pack(order)
                self._packed[order] = problem and self._beside_related(problem)
            if solver := self._packed[order]:
                yield solver

    def _beside_related(self, problem: SchedulingProblem) -> Solver:
        """Keep of the contention only what may let more pods be placed."""
        contention = replace(
            Contention.none(problem),
            counted_by_spread=self.contention.counted_by_spread,
            follows_other_pods=self.contention.follows_other_pods,
        )
        return Solver(problem, contention)

    @cached_property
    def scheduled_first(self) -> Solver | None:
        """The workload before any other: each of its placements can come about."""
        return Solver.uncontended(self.alone) if self.contention.only_restricts else None

    def with_anti_affinity_per_revision(self) -> Solver:
        joint = self.joint and self.joint.with_anti_affinity_per_revision()
        return Solver(self.alone.with_anti_affinity_per_revision(), self.contention, lambda: joint)

    @cached_property
    def preempted(self) -> Solver:
        """The search knows nothing of DefaultPreemption, so only the closed forms are left."""
        return Solver(self.alone, replace(self.contention, may_preempt=True), pack=self._pack)

    def without_zone(self, zone: str, *, anew: bool = False) -> Solver:
        """With `anew`, the pods that are left are scheduled again too: only the maximum holds."""
        slots = dict(self.contention.slots_after_zone_loss).get(zone, ())
        contention = replace(self.contention.without_zone_limits(), zone_slots=slots)
        alone = self.alone.without_zone(zone)
        joint = self.joint and self.joint.without_zone(zone)
        if joint and joint.has_spread_neighbours and not anew:
            return Solver(alone, contention, lambda: joint, search=partial(self._resumed, zone))
        return Solver(alone, contention, lambda: joint or (alone if self.is_uncontended else None))

    def _resumed(self, lost_zone: str) -> SearchedPlacements | None:
        from reslint.simulate.scheduling.search import search_without_zone

        return self.searched and search_without_zone(self.searched, lost_zone)

    def searched_without_node(self, node_set: int) -> SearchedPlacements | None:
        """Where all the pods of the joint problem end up once a node of this set is lost."""
        from reslint.simulate.scheduling.search import search_without_node

        if self.joint and self.joint.has_spread_neighbours:
            return self.searched and search_without_node(self.searched, node_set)
        after = self.joint and self.joint.without_node(node_set, is_cordon=False)
        return after and searched_placements(after)

    def without_node(self, node_set: int) -> Solver:
        slots = (*self.contention.node_slots, 0)
        contention = replace(self.contention.without_zone_limits(), node_slots=slots)
        alone = self.alone.without_node(node_set, is_cordon=False)
        return Solver(alone, contention, lambda: alone if self.is_uncontended else None)
