"""The pods that DefaultPreemption evicts for a replacement that fits no node."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from reslint.live.drain.budgets import LiveBudget
from reslint.live.snapshot import LivePod, Snapshot
from reslint.model.kube.classes import BUILT_IN_PRIORITIES

#: With more candidate nodes the scheduler tries only some: its minCandidateNodesAbsolute.
_MOST_CANDIDATES = 100
#: pickOneNodeForPreemption adds it to each priority, so that more victims always weigh more.
_PRIORITY_OFFSET = 2**31


class NodeWithVictims(NamedTuple):
    """A node that would take the preemptor, once some of its pods are gone."""

    node: str
    #: Its pods of a lower priority, in the order in which they are spared.
    lower: Sequence[LivePod]
    victims: Sequence[LivePod]
    #: The node with the least is chosen.
    cost: tuple[int, int, int, int]
    #: False where other pods could be the victims, as the snapshot does not show their order.
    is_ordered: bool


class Preemption(NamedTuple):
    """A replacement that has to preempt, and where it can."""

    pod: LivePod
    #: The cheapest first. Empty where there were too many pods to try.
    candidates: Sequence[NodeWithVictims]

    def possible_victims(self, *, is_alone: bool) -> list[Sequence[LivePod]]:
        """For each node that may be chosen, the pods that may go.

        Unless it `is_alone`, other replacements may come first, and change what any node costs.
        """
        if not is_alone or len(self.candidates) > _MOST_CANDIDATES:
            return [candidate.lower for candidate in self.candidates]
        is_ranked = all(candidate.is_ordered for candidate in self.candidates)
        least = self.candidates[0].cost
        # Without the order, only the highest priority among a node's victims is known.
        known = len(least) if is_ranked else 2
        return [
            candidate.victims if candidate.is_ordered else candidate.lower
            for candidate in self.candidates
            if candidate.cost[:known] == least[:known] or (not is_ranked and least[0])
        ]


def priority_of(pod: LivePod, snapshot: Snapshot) -> int:
    spec = pod.document["spec"]
    if (admitted := spec["priority"].integer) is not None:
        return admitted
    name = spec["priorityClassName"].text
    shown = snapshot.inventory.find("PriorityClass", None, name) if name else None
    return (shown["value"].integer if shown else BUILT_IN_PRIORITIES.get(name)) or 0


def never_preempts(pod: LivePod, snapshot: Snapshot) -> bool:
    spec = pod.document["spec"]
    shown = snapshot.inventory.find("PriorityClass", None, spec["priorityClassName"].text)
    return (spec["preemptionPolicy"].text or (shown and shown["preemptionPolicy"].text)) == "Never"


def select_victims(
    node: str,
    lower: Mapping[LivePod, int],
    budgets: Sequence[LiveBudget],
    fits_without: Callable[[Collection[LivePod]], bool],
) -> NodeWithVictims:
    """As SelectVictimsOnNode: take off all `lower` pods, and put back those that leave room.

    `lower` gives their priorities; without them all, the preemptor fits.
    Those that a budget protects are put back first.
    """
    importance = {pod: (-priority, _start_time(pod)) for pod, priority in lower.items()}
    ranked = sorted(lower, key=importance.__getitem__)
    protected = {
        pod
        for budget in budgets
        for pod in [pod for pod in ranked if pod in budget.pods][budget.allowed :]
    }
    ranked.sort(key=lambda pod: pod not in protected)
    victims = list(ranked)
    for pod in ranked:
        if fits_without(others := [victim for victim in victims if victim is not pod]):
            victims = others
    priorities = [lower[victim] for victim in victims]
    cost = (
        len(protected.intersection(victims)),
        max(priorities, default=0),
        sum(priority + _PRIORITY_OFFSET for priority in priorities),
        len(victims),
    )
    spared = {importance[pod] for pod in lower if pod not in victims}
    is_ordered = spared.isdisjoint(importance[victim] for victim in victims)
    return NodeWithVictims(node, ranked, victims, cost, is_ordered)


def _start_time(pod: LivePod) -> str:
    """Of equal priorities the older is spared. A pod that has not started is the youngest."""
    return pod.document["status"]["startTime"].as_written or "~"
