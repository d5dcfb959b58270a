"""With `--base`: a change leaves a workload less able to survive than it was.

Fewer pods start or survive, a drain or a rollout stops finishing, or a quorum tolerates fewer
failures. Dropping an even quorum's spare voter, as `quorum-size` advises, is no regression.

Why: going from 4 replicas to 2, or from 5 voters to 3, breaks no other rule, and halves what is
left after a failure. It should be a decision, not a side effect.
"""

from collections.abc import Iterator
from typing import Any

from reslint.api import Change, Field, Finding, Scope, count, rule

_HINT = (
    "Undo it or, if it is meant, waive this rule for the object with `until` a few days ahead:"
    " a lasting waiver hides later regressions too."
)
_POD_COUNTS = ("ready", "survivors", "node_survivors")
#: By measure, its figure before and after.
_Lost = dict[str, tuple[Any, Any]]


@rule("resilience-regression", scope=Scope.CHANGE)
def check(change: Change) -> Iterator[Finding]:
    lost: _Lost = {measure: (old, new) for measure, old, new in change.lost_guarantees()}
    losses = [*_fewer_votes(change, lost), *_fewer_pods(change, lost), *_unfinished(change, lost)]
    if losses:
        message = "; ".join(text for text, _ in losses)
        yield Finding(message, losses[0][1], _HINT, about=change.after)


def _fewer_votes(change: Change, lost: _Lost) -> Iterator[tuple[str, Field]]:
    before, after = change.before.quorum, change.after.quorum
    if before is None or "tolerated_failures" not in lost:
        return
    tolerated, tolerates = lost["tolerated_failures"]
    voters = after.running if after else change.after.floor
    cause = f"it shrinks from {before.running} to {count(voters, 'voter')}"
    if after and voters >= before.running:
        cause = f"it needs {count(after.majority, 'vote')} instead of {before.majority}"
    effect = f"the quorum tolerates {count(tolerates, 'failure')} instead of {tolerated}"
    yield f"{effect}: {cause}", after.at if after else change.after.floor_at


def _only_drops_an_even_voter(change: Change, lost: _Lost) -> bool:
    """As `quorum-size` advises: 3 voters tolerate what 4 did."""
    before, after = change.before.quorum, change.after.quorum
    if not before or not after or before.voters % 2 or after.voters != before.voters - 1:
        return False
    counts = (lost[measure] for measure in _POD_COUNTS if measure in lost)
    return after.tolerates > 0 and all(new == old - 1 for old, new in counts)


def _fewer_pods(change: Change, lost: _Lost) -> Iterator[tuple[str, Field]]:
    if _only_drops_an_even_voter(change, lost):
        return
    is_resized = change.before.floor != change.after.floor
    at = change.after.floor_at if is_resized else change.after.pod.fields.spec
    if survivors := lost.get("survivors") or lost.get("node_survivors"):
        failure = "zone" if "survivors" in lost and change.outcome_after.worst_zone else "node"
        yield f"survivors of a {failure} loss go from {survivors[0]} to {survivors[1]}", at
    if ready := lost.get("ready"):
        yield f"pods that start go from {ready[0]} to {ready[1]}", at


def _unfinished(change: Change, lost: _Lost) -> Iterator[tuple[str, Field]]:
    workload, spec = change.after, change.after.pod.fields.spec
    fields = {
        "drain": workload.budgets[-1].at if workload.budgets else spec,
        "rollout": workload.strategy.at if workload.strategy else spec,
    }
    for event, at in fields.items():
        # A result that is not known shows no regression.
        if event in lost and "unknown" not in lost[event]:
            is_possible = lost[event][1] == "depends"
            yield f"a {event} {'may no longer finish' if is_possible else 'no longer finishes'}", at
