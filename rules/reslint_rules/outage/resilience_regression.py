"""With `--base`: a change leaves a workload less able to survive than it was.

Fewer pods start or survive, a drain or a rollout stops finishing, or a quorum tolerates fewer
failures. Dropping an even quorum's spare voter, as `quorum-size` advises, is no regression.

Why: going from 4 replicas to 2, or from 5 voters to 3, breaks no other rule, and halves what is
left after a failure. It should be a decision, not a side effect.
"""

from collections.abc import Iterator

from reslint.api import Change, Field, Finding, Scope, count, rule

_HINT = (
    "Undo it or, if it is meant, waive this rule for the object with `until` a few days ahead:"
    " a lasting waiver hides later regressions too."
)
_RANKS = {"completes": 2, "depends": 1, "blocked": 0, "stuck": 0}


@rule("resilience-regression", scope=Scope.CHANGE)
def check(change: Change) -> Iterator[Finding]:
    losses = [*_fewer_votes(change), *_fewer_pods(change), *_no_longer_finishes(change)]
    if losses:
        message = "; ".join(text for text, _ in losses)
        yield Finding(message, losses[0][1], _HINT, about=change.after)


def _fewer_votes(change: Change) -> Iterator[tuple[str, Field]]:
    before, after = change.before.quorum, change.after.quorum
    # Shrunk to one pod, it is often no longer recognised as a quorum.
    if before is None or (after is None and change.after.floor > 1):
        return
    voters, tolerates = (after.running, after.tolerates) if after else (change.after.floor, 0)
    if tolerates >= before.tolerates:
        return
    cause = f"the quorum shrinks from {before.running} to {count(voters, 'voter')}"
    if after and voters >= before.running:
        cause = f"the quorum needs {count(after.majority, 'vote')} instead of {before.majority}"
    effect = f"tolerates {count(tolerates, 'failure')} instead of {before.tolerates}"
    yield f"{cause}, and {effect}", after.at if after else change.after.floor_at


def _only_drops_an_even_voter(change: Change) -> bool:
    """As `quorum-size` advises: 3 voters tolerate what 4 did."""
    before, after = change.before.quorum, change.after.quorum
    if not before or not after or before.voters % 2 or after.voters != before.voters - 1:
        return False
    old, new = change.outcome_before, change.outcome_after
    counts = (
        (old.ready.min, new.ready.min),
        (old.survivors, new.survivors),
        (old.node_loss.min, new.node_loss.min),
    )
    return after.tolerates > 0 and all(now >= was - 1 for was, now in counts)


def _fewer_pods(change: Change) -> Iterator[tuple[str, Field]]:
    if _only_drops_an_even_voter(change):
        return
    old, new = change.outcome_before, change.outcome_after
    is_resized = change.before.floor != change.after.floor
    at = change.after.floor_at if is_resized else change.after.pod.fields.spec
    failure = "zone" if new.worst_zone else "node"
    if new.survivors < old.survivors:
        yield f"survivors of a {failure} loss go from {old.survivors} to {new.survivors}", at
    elif new.node_loss.min < old.node_loss.min:
        yield f"survivors of a node loss go from {old.node_loss.min} to {new.node_loss.min}", at
    if new.ready.min < old.ready.min:
        yield f"pods that start go from {old.ready.min} to {new.ready.min}", at


def _no_longer_finishes(change: Change) -> Iterator[tuple[str, Field]]:
    old, new, workload = change.outcome_before, change.outcome_after, change.after
    spec = workload.pod.fields.spec
    verdicts = (
        ("a drain", old.drain, new.drain, workload.budgets[-1].at if workload.budgets else spec),
        (
            "a rollout",
            old.rollout,
            new.rollout,
            workload.strategy.at if workload.strategy else spec,
        ),
    )
    for what, before, after, at in verdicts:
        if before in _RANKS and after in _RANKS and _RANKS[after] < _RANKS[before]:
            yield (
                f"{what} {'may no longer finish' if after == 'depends' else 'no longer finishes'}",
                at,
            )
