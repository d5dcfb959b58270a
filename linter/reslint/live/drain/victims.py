"""What the preemptions of a drain cost the workloads that lose pods to them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from reslint.live.drain.copies import shared_data
from reslint.live.drain.preemption import Preemption, never_preempts, priority_of
from reslint.live.drain.replacement import Rescheduler
from reslint.live.placement import Placement
from reslint.live.snapshot import LivePod, Snapshot
from reslint.live.votes import Votes
from reslint.wording import listed


class PreemptedPods(NamedTuple):
    """The victims of one replacement, and the worst that their loss does."""

    preemptor: LivePod
    #: Those that the scheduler would choose as things stand.
    victims: Sequence[LivePod]
    #: Empty if no choice of victims does harm.
    harm: str
    #: False where the harm rests on a choice that the snapshot does not settle.
    is_certain: bool

    def concerns(self, namespace: str) -> bool:
        return any(pod.namespace == namespace for pod in (self.preemptor, *self.victims))

    @property
    def names(self) -> str:
        return listed(f"{victim.namespace}/{victim.name}" for victim in self.victims)


class VictimLosses:
    """Judges all the preemptions of one drain together, since each strikes one node."""

    def __init__(
        self,
        snapshot: Snapshot,
        scheduler: Rescheduler,
        placements: Mapping[LivePod, Placement],
        ready_left: Mapping[Placement, int],
        quorums: Sequence[Votes],
    ) -> None:
        """`ready_left` has the fewest ready pods that the evictions alone leave."""
        self._snapshot, self._scheduler, self._placements = snapshot, scheduler, placements
        self._ready_left, self._quorums = ready_left, quorums
        self._data = {part: data for data in shared_data(ready_left) for part in data.holders}
        self._possible = {
            found.pod: found.possible_victims(is_alone=scheduler.preempts_alone(found))
            for found in scheduler.preemptions
            if found.candidates
        }

    def __iter__(self) -> Iterator[PreemptedPods]:
        return map(self._judged, self._scheduler.preemptions)

    def _judged(self, preemption: Preemption) -> PreemptedPods:
        pod = preemption.pod
        if not preemption.candidates:
            return PreemptedPods(pod, (), "there are too many pods to tell which", False)
        choices = self._possible[pod]
        # Pods of a negative priority are placeholders, which exist to be preempted.
        likely = [v for v in preemption.candidates[0].victims if self._priority(v) >= 0]
        exposed = dict.fromkeys(v for choice in choices for v in choice if self._priority(v) >= 0)
        harms = [harm for victim in exposed for harm in self._harms(victim)]
        is_settled = len(choices) == 1 and choices[0] == preemption.candidates[0].victims
        harm, is_sure = max(harms, key=lambda entry: entry[1], default=("", True))
        return PreemptedPods(pod, likely, harm, is_settled and is_sure)

    def _harms(self, victim: LivePod) -> Iterator[tuple[str, bool]]:
        """Yield each harm that this pod's preemption may be part of, and whether it follows."""
        if victim.is_terminating:
            return
        name, node = f"{victim.namespace}/{victim.name}", self._scheduler.drained.name
        if victim.controller is None:
            yield f"nothing creates {name} again", True
        for votes in self._quorums:
            voters = {pod for part in votes.placements for pod in part.ready}
            if victim in voters and votes.without(node) - self._most_of(voters) < votes.majority:
                yield f"{votes.title} loses its majority with {name}", not votes.is_assumed
        if (placement := self._placements.get(victim)) and victim.is_ready:
            workload = placement.workload
            left = self._ready_left[placement] - self._most_of(placement.ready)
            if left < placement.pods_needed and not workload.singleton:
                yield f"{workload} is left too few ready pods without {name}", True
            if data := self._data.get(placement):
                gone = sum(len(part.ready) - self._ready_left[part] for part in data.holders)
                gone += self._most_of([pod for part in data.holders for pod in part.ready])
                if data.shortage(gone):
                    yield f"{workload} is left too few pods for its data without {name}", True
        for budget in self._scheduler.budgets_on(victim.node_name) if victim.is_ready else ():
            if victim in budget.pods:
                if self._most_of(budget.pods) > budget.allowed:
                    yield f"{name} goes despite PodDisruptionBudget {budget.budget.name}", True
                elif any(pod.node_name == node for pod in budget.pods):
                    yield f"{name} shares a PodDisruptionBudget with pods of {node}", False
        may_preempt = not (victim.stays_on_its_node or never_preempts(victim, self._snapshot))
        if may_preempt and self._priority(victim) > self._lowest_priority:
            yield f"the replacement of {name} may preempt further pods", False

    def _most_of(self, pods: Collection[LivePod]) -> int:
        """The most of these pods that all the preemptions can take."""
        wanted = {pod for pod in pods if pod.is_ready}
        choices = [[wanted.intersection(c) for c in own] for own in self._possible.values()]
        exposed = {pod for own in choices for choice in own for pod in choice}
        return min(sum(max(map(len, own)) for own in choices), len(exposed))

    @cached_property
    def _lowest_priority(self) -> int:
        priorities = map(self._priority, self._snapshot.pods)
        return min((priority for priority in priorities if priority >= 0), default=0)

    def _priority(self, pod: LivePod) -> int:
        return priority_of(pod, self._snapshot)
