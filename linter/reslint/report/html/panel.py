"""The part of a card that changes with the failure."""

from typing import NamedTuple

from reslint.engine.result import WorkloadResult
from reslint.project.simulation.failure import Failure, Loss
from reslint.report.application.words import opening
from reslint.report.simulation import words
from reslint.report.simulation.closing import sentence
from reslint.report.simulation.drawing import DrawnZone, zones_of
from reslint.simulate.application.answer import Answer, Step
from reslint.simulate.application.entry_point import EntryPointResult
from reslint.simulate.application.reasons import links_in_words, needs_in_words
from reslint.simulate.verdict import VERDICTS, Verdict
from reslint.wording import count


class Panel(NamedTuple):
    """What one failure does to one card. A workload's names no node, so that many can share it."""

    #: None for what is not simulated, and brings nothing down.
    verdict: Verdict | None
    badge: str
    #: The few words that fit in a box of the map.
    note: str
    why: str = ""
    #: The id of the card that it falls with. None if it stands, or falls by itself.
    through: str | None = None
    #: Whatever it needs aside.
    own_verdict: Verdict | None = None
    left: str = ""
    event: str = ""
    next: str = ""
    zones: tuple[DrawnZone, ...] = ()
    caption: str = ""
    #: The pods that the drawing spares do not keep the workload up.
    is_unsound: bool = False

    @property
    def rank(self) -> int:
        """Those that fall by themselves come first, and the gravest among them."""
        if self.verdict in ("down", "at-risk") and not self.through:
            return VERDICTS.index(self.verdict)
        return len(VERDICTS) + VERDICTS.index(self.verdict or "survives")


def workload_panel(
    result: WorkloadResult, loss: Loss, through: str | None, why_stopped: str
) -> Panel:
    """`why_stopped` is the message of a finding that keeps every pod from starting."""
    badge, outcome = words.verdict_in_words(result, loss), result.outcome
    if result.survival.never_starts:
        why = why_stopped or outcome.pending_reason or "a rule that was not selected tells why"
        return Panel(loss.verdict, badge, badge, sentence(why))
    failure, total = loss.failure, count(outcome.replicas, "pod")
    subject = "this node" if failure.kind == "node" and failure.name else failure
    verb = "fails" if failure.kind in ("zone", "node") else "fail"
    consequence = words.consequence(result, loss._replace(answer=None))
    if not consequence and loss.left == outcome.ready and loss.left.max:
        consequence = "no pod is lost"
    spared = sum(node.pods for node in loss.placement if node not in loss.lost)
    looks_sound = not loss.lost or spared >= result.survival.needed
    is_unsound = loss.verdict != "survives" and looks_sound
    note, why = f"{loss.left} of {total} left", ""
    if loss.answer:
        note = f"needs {next(loss.answer.chain()).name}"
        why = sentence(needs_in_words(loss.answer, result.workload.namespace))
    return Panel(
        loss.verdict,
        badge,
        note,
        why,
        through,
        own_verdict=loss.own_verdict,
        left=str(loss.left),
        event=f"of {total} left if {subject} {verb}",
        next=consequence and sentence(consequence),
        zones=zones_of(loss, outcome.zone_loss) if loss.placement else (),
        caption=_caption(loss, is_unsound),
        is_unsound=is_unsound,
    )


def entry_point_panel(
    result: EntryPointResult, through: str | None, failure: Failure | None
) -> Panel:
    badge = words.IN_WORDS[result.verdict]
    why = opening([result], (), failure and str(failure))[0].text
    return Panel(result.verdict, badge, badge, why, through)


def unlisted_panel(step: Step, fall: tuple[Answer, str | None] | None) -> Panel:
    if fall is None:
        return Panel(None, "not simulated", f"{step.kind}, not simulated")
    answer, through = fall
    verdict = answer.verdict if through else answer.cause.verdict
    why = "" if through else f"The cause: {links_in_words(answer, step.namespace)[-1]}."
    badge = words.IN_WORDS[verdict]
    return Panel(verdict, badge, f"{step.kind}, {badge}", why, through)


def _caption(loss: Loss, is_unsound: bool) -> str:
    caption = words.caption(loss).capitalize()
    if not loss.is_drawn_at_worst:
        caption += "; others leave fewer"
    return f"{caption}. A hollow pod cannot be counted on." if is_unsound else caption
