"""What the text, the Markdown and the page all say about one workload."""

from collections.abc import Iterator
from typing import NamedTuple

from reslint.engine.result import WorkloadResult
from reslint.project.simulation.failure import Failure, Loss, usual_failures, votes_among
from reslint.project.simulation.run import Simulation
from reslint.report.sentences import ONCE_MENDED, SCALED_TO_ZERO, declarations, quorum_evidence
from reslint.simulate.application.reasons import needs_in_words
from reslint.simulate.events.nodes_needed import NodesNeeded
from reslint.simulate.outcome import Outcome
from reslint.simulate.verdict import Verdict
from reslint.wording import count, listed

_RECOVERY = {
    "replaced": "lost pods are replaced",
    "after-webhook": "lost pods are replaced only once a webhook is back",
    "pending": "lost pods stay Pending until {}",
    "held-by-volume": "lost pods are held by a volume until {}",
    "never-replaced": "lost pods are never replaced",
    "preempted": "pods of higher priority may then preempt those that are left",
    "unknown": "what happens next is not known",
}
_RETURN = {"zone": "the zone returns", "node": "the node returns"}
_DELAYS = {
    "detection": "to mark the node unreachable",
    "eviction_queue": "to taint the last node",
    "toleration": "of tolerationSeconds",
    "volume_detach": "to detach the volume by force",
    "probes": "of probe delays",
}
IN_WORDS: dict[Verdict, str] = {
    "down": "goes down",
    "at-risk": "may go down",
    "unknown": "not judged",
    "survives": "survives",
}
_TONES: dict[str, Verdict] = {
    "blocked": "down",
    "stuck": "down",
    "depends": "at-risk",
    "unknown": "at-risk",
}


class Fact(NamedTuple):
    """One labelled line of a report, coloured as the verdict `tone` is."""

    label: str
    text: str
    tone: Verdict | None = None


def readiness(result: WorkloadResult) -> Fact:
    outcome, is_stopped = result.outcome, result.survival.is_stopped
    if outcome.replicas == 0:
        return Fact("at the start", SCALED_TO_ZERO, "down")
    text = f"{outcome.ready} of {count(outcome.replicas, 'pod')} ready"
    if outcome.pending_reason:
        text += f": {outcome.pending_reason}"
    if is_stopped and outcome.ready.max:
        text = ONCE_MENDED + text
    text = "; ".join([text, *declarations(result.workload)])
    is_whole = not is_stopped and outcome.ready.min == outcome.replicas
    return Fact("at the start", text, None if is_whole else "down")


def losses(
    result: WorkloadResult, simulation: Simulation, only: Failure | None = None
) -> list[tuple[str, Loss]]:
    """Return each different loss once, with a label that names the failures that cause it."""
    alike: dict[object, list[Loss]] = {}
    for failure in [only] if only else usual_failures(result.outcome):
        loss = simulation.loss(result, failure)
        alike.setdefault((failure.kind, loss.left, consequence(result, loss)), []).append(loss)
    return [(f"lose {_label(group, result.outcome)}", group[0]) for group in alike.values()]


def _label(losses: list[Loss], outcome: Outcome) -> str:
    if len(losses) == len(outcome.zone_loss) > 1:
        return "either zone" if len(losses) == 2 else "any zone"
    names = (loss.failure.name or str(loss.failure).removeprefix("the ") for loss in losses)
    return listed(names, "or", most=len(losses))


def verdict_in_words(result: WorkloadResult, loss: Loss) -> str:
    if loss.verdict in ("survives", "unknown"):
        return IN_WORDS[loss.verdict]
    if result.survival.never_starts:
        return "never starts"
    if 0 < loss.left.min < (result.workload.pods_needed or 0) and not result.workload.quorum:
        return "falls short" if loss.verdict == "down" else "may fall short"
    return IN_WORDS[loss.verdict]


def consequence(result: WorkloadResult, loss: Loss) -> str:
    """`majority lost (0 of 3 votes); lost pods stay Pending until the zone returns`"""
    parts = [needs_in_words(loss.answer, result.workload.namespace)] if loss.answer else []
    if quorum := result.workload.quorum:
        votes = votes_among(result, loss.left)
        state = "may be lost" if votes.max >= (quorum.fewest or quorum.majority) else "lost"
        state = "holds" if votes.min >= quorum.majority else state
        tally = f"{votes} of {count(quorum.voters, 'vote')}"
        if quorum.parts or quorum.needed_across_zones:  # Its own count does not tell.
            states = {"survives": "holds", "at-risk": "may be lost", "down": "lost"}
            state = states.get(loss.own_verdict, "is not judged")
            tally += " here" if quorum.parts else ""
        parts.append(f"majority {state} ({tally})")
    if (needed := result.workload.pods_needed) and loss.left.min < needed:
        parts.append(f"short of the {needed} needed")
    if (
        (crowding := result.survival.crowding)
        and crowding.scaled_up
        and loss.own_verdict == "at-risk"
    ):
        parts.append(f"{listed(crowding.scaled_up)} may take their nodes at the maximum replicas")
    if loss.standstill and loss.standstill.is_lasting:
        if loss.recovery in ("held-by-volume", "preempted"):
            parts.append(_RECOVERY[loss.recovery].format(_return_of(loss.failure)))
        parts.append(f"lost pods are not replaced: {loss.standstill.cause}")
    elif loss.recovery == "held-by-volume" and loss.failure.zone and _can_be_freed(loss):
        parts.append("lost pods keep their volume until they are force-deleted")
    elif loss.recovery:
        parts.append(_RECOVERY[loss.recovery].format(_return_of(loss.failure)))
        parts[-1] += f": {loss.standstill.cause}" if loss.standstill else ""
    if loss.shortage and loss.shortage.seconds:
        parts[-1] += f" in about {_duration(loss.shortage.seconds)}"
    return "; ".join(parts)


def _can_be_freed(loss: Loss) -> bool:
    """Whether the lost pods could start elsewhere, were they not stuck on a dead node."""
    return loss.shortage is not None and loss.shortage.seconds_after_force_delete is not None


def _return_of(failure: Failure) -> str:
    return _RETURN.get(failure.kind, "the nodes return")


def loss_facts(loss: Loss) -> Iterator[Fact]:
    """What is told only of the failure that `--lose` names."""
    shortage, label = loss.shortage, "short of pods"
    if shortage and shortage.seconds:
        delays = shortage.delays._asdict().items()
        steps = ", ".join(f"{seconds} s {_DELAYS[name]}" for name, seconds in delays if seconds)
        text = f"for {shortage.seconds} s ({steps}), and the time that the program takes to start"
        if shortage.delays.eviction_queue is None:
            text += "; 10 s more for each further node of a zone"
        if shortage.min_ready_seconds:
            text += f"; they count as available {shortage.min_ready_seconds} s later"
        yield Fact(label, text)
    elif shortage and shortage.until == "nodes-return":
        text = f"until {_return_of(loss.failure)}"
        if (seconds := shortage.seconds_after_force_delete) is not None:
            wait = f"at least {seconds} s after " if seconds else ""
            text = f"until {wait}you force-delete the lost pods, or {_return_of(loss.failure)}"
        yield Fact(label, text)
    if not loss.is_exact:
        yield Fact("not exact", "this range may be wider than need be")


def _duration(seconds: int) -> str:
    minutes = round(seconds / 60)
    return count(minutes, "minute") if minutes < 120 else count(round(minutes / 60), "hour")


def facts(result: WorkloadResult) -> Iterator[Fact]:
    """What holds whichever part fails."""
    outcome = result.outcome
    if outcome.after_drift < outcome.survivors:
        kind = "zone" if outcome.worst_zone else "node"
        text = f"rollouts and scale-downs can leave {outcome.after_drift} after a {kind} loss"
        is_too_few = outcome.after_drift < result.survival.needed
        yield Fact("drift", text, "at-risk" if is_too_few else None)
    if outcome.drain == outcome.rollout == "completes":
        yield Fact("drain, rollout", "both complete")
    else:
        yield _operation("drain", outcome.drain, outcome.drain_reason)
        yield _operation("rollout", outcome.rollout, outcome.rollout_reason)
    if needed := _nodes_needed(outcome):
        yield Fact("nodes needed", needed)
    if quorum := result.workload.quorum:
        yield Fact("quorum", f"{quorum_evidence(quorum)}; {quorum.requirement}")
    if outcome.is_understood and not outcome.exact:
        yield Fact("not exact", "these ranges may be wider than need be")


def _operation(label: str, verdict: str, reason: str) -> Fact:
    return Fact(label, f"{verdict}: {reason}" if reason else verdict, _TONES.get(verdict))


def _nodes_needed(outcome: Outcome) -> str:
    alike: dict[NodesNeeded, list[str]] = {}
    for zone, nodes in outcome.nodes_needed.items():
        if nodes.to_run or nodes.to_roll_out:
            alike.setdefault(nodes, []).append(zone)
    parts = []
    for (to_run, to_roll_out), zones in alike.items():
        is_everywhere = len(zones) == len(outcome.nodes_needed) > 1
        where = "each zone" if is_everywhere else listed(zones, most=len(zones))
        text = f"{to_run} in {where}" if where else str(to_run)
        if to_roll_out is None:
            # Nodes that are in no zone are not counted, and may be what lets it finish.
            if outcome.rollout != "completes":
                text += " (no number of nodes lets a rollout finish)"
        elif to_roll_out != to_run:
            text += f" ({to_roll_out} to roll out)"
        parts.append(text)
    return ", ".join(parts)


def caption(loss: Loss) -> str:
    return "worst placement" if loss.is_drawn_at_worst else "one placement"
