"""The one comparison of what a workload is guaranteed before and after a change.

`fix`, `--base` and the Markdown report share it, and each words or filters the result.
"""

from typing import Literal, NamedTuple, get_args

from reslint.model.workloads.workload import Workload
from reslint.simulate.outcome import Outcome
from reslint.simulate.scheduling.results import DrainStatus, RolloutStatus
from reslint.simulate.verdict import Verdict

#: The names of the fields of `Guarantees`, in their order.
Measure = Literal[
    "verdict", "tolerated_failures", "ready", "survivors", "node_survivors", "drain", "rollout"
]
_MEASURES: tuple[Measure, ...] = get_args(Measure)
#: How much each verdict guarantees. Those that are not listed guarantee nothing.
_VERDICT_STRENGTH = {"survives": 1}
_EVENT_STRENGTH = {"completes": 2, "depends": 1, "unknown": 1}


class Guarantees(NamedTuple):
    """What one workload is guaranteed, as plain figures, so that a stored report can give them.

    None stands for a figure that is not known, and is never compared.
    """

    verdict: Verdict | None = None
    #: How many voters of its quorum may fail.
    tolerated_failures: int | None = None
    #: The pods that start.
    ready: int | None = None
    #: The pods left after the loss of the worst zone; without zones, of the worst node.
    survivors: int | None = None
    #: The pods left after the loss of the worst node.
    node_survivors: int | None = None
    drain: DrainStatus | None = None
    rollout: RolloutStatus | None = None


class LostGuarantee(NamedTuple):
    """One figure of `Guarantees` that a change makes worse."""

    measure: Measure
    before: int | str
    after: int | str


def guarantees(workload: Workload, outcome: Outcome, verdict: Verdict | None = None) -> Guarantees:
    # Shrunk to one pod, a quorum is often no longer recognised, and it tolerates no failure.
    without_quorum = 0 if workload.floor <= 1 else None
    return Guarantees(
        verdict=verdict,
        tolerated_failures=workload.quorum.tolerates if workload.quorum else without_quorum,
        ready=outcome.ready.min,
        survivors=outcome.survivors,
        node_survivors=outcome.node_loss.min,
        drain=outcome.drain,
        rollout=outcome.rollout,
    )


def compare(before: Guarantees, after: Guarantees) -> list[LostGuarantee]:
    """Return each figure that both sides know, and that is worse after the change."""
    return [
        LostGuarantee(measure, old, new)
        for measure, old, new in zip(_MEASURES, before, after, strict=True)
        if old is not None and new is not None and _strength(measure, new) < _strength(measure, old)
    ]


def _strength(measure: Measure, figure: int | str) -> int:
    if isinstance(figure, int):
        return figure
    return (_VERDICT_STRENGTH if measure == "verdict" else _EVENT_STRENGTH).get(figure, 0)
