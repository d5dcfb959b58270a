"""What the page says first of one failure: how grave it is, and what falls."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from reslint.engine.result import Report
from reslint.project.simulation.failure import Failure, Loss
from reslint.project.simulation.run import Simulation
from reslint.report import sentences
from reslint.report.application.words import Sentence
from reslint.report.html.cards import Card
from reslint.report.html.findings import ShownFinding
from reslint.report.html.panel import Panel
from reslint.report.simulation import closing
from reslint.report.simulation.words import Fact
from reslint.rule import Severity
from reslint.simulate.verdict import VERDICTS, Verdict
from reslint.wording import count, listed

_MOST_CAUSES = 3


class Headline(NamedTuple):
    """The box at the top of the page."""

    #: The gravest that the failure does, whatever the findings are.
    failure_tone: Verdict
    #: Those on the entry points, and then the count of the workloads.
    sentences: tuple[Sentence, ...]
    warnings: tuple[Sentence, ...]
    facts: tuple[Fact, ...]

    @property
    def tone(self) -> Verdict:
        """Green only if nothing below it is wrong."""
        return _gravest([self.failure_tone, "at-risk"]) if self.warnings else self.failure_tone


class ShownCause(NamedTuple):
    """A workload that falls by itself."""

    id: str
    name: str
    verdict: Verdict | None
    badge: str
    effect: str
    findings: tuple[ShownFinding, ...]


class CauseList(NamedTuple):
    """The few causes that stand below the headline."""

    causes: tuple[ShownCause, ...]
    #: Those that are left to their cards.
    more: int


def headline(
    simulation: Simulation, checked: Report, failure: Failure | None, losses: Sequence[Loss]
) -> Headline:
    facts = tuple(closing.cluster_facts(simulation, failure))
    opening = closing.opening(simulation, losses, failure)
    tones = [*(loss.verdict for loss in losses), *(tone for _, tone in opening if tone)]
    stops = (loss.standstill for loss in losses if loss.standstill and loss.standstill.is_lasting)
    warnings = [
        Sentence(f"Lost pods are not replaced: {cause}.", "down")
        for cause in dict.fromkeys(stop.cause for stop in stops)
    ]
    # The workloads may stand, and yet the cluster be unable to recover.
    if warnings or any(fact.tone for fact in facts) or not losses:
        tones.append("at-risk")
    if checked.errors or checked.count(Severity.ERROR):
        warnings.append(Sentence(f"The check fails: {_lower(sentences.tally(checked))}", "down"))
    text = closing.headline(simulation.report, losses, failure)
    return Headline(_gravest(tones), (*opening, Sentence(text)), tuple(warnings), facts)


def cause_list(cards: Mapping[str, Card], panels: Mapping[str, Panel]) -> CauseList:
    """Of those that fall by themselves, the ones that take most with them."""
    callers: dict[str | None, list[str]] = defaultdict(list)
    for id, panel in panels.items():
        if panel.verdict not in ("survives", None):
            callers[panel.through].append(id)
    falling = {cause: list(callers.get(cause, ())) for cause in callers.get(None, ())}
    for dependants in falling.values():
        for dependant in dependants:
            dependants += callers.get(dependant, ())

    def weight(cause: str) -> tuple[int, ...]:
        entry_points = sum(cards[card].is_entry_point for card in falling[cause])
        return -entry_points, panels[cause].rank, -len(falling[cause])

    causes = []
    for cause in sorted(falling, key=weight)[:_MOST_CAUSES]:
        card, panel = cards[cause], panels[cause]
        effect = f"{panel.left} {panel.event}." if panel.left else panel.why
        if falling[cause]:
            effect += f" {_at_stake([cards[card] for card in falling[cause]])}"
        findings = tuple(card.causes)
        if not (findings or panel.left):
            # A mistake on a request's way is reported on the entry point.
            entry_points = (cards[id] for id in callers.get(cause, ()) if cards[id].is_entry_point)
            findings = tuple(next((found.causes for found in entry_points), ()))
        causes.append(ShownCause(cause, card.name, panel.verdict, panel.badge, effect, findings))
    return CauseList(tuple(causes), len(falling) - len(causes))


def _at_stake(dependants: Sequence[Card]) -> str:
    names = list(dict.fromkeys(card.name for card in dependants if card.is_entry_point))
    if len(names) > 2:
        names = [count(len(names), "entry point")]
    if workloads := sum(not card.is_entry_point for card in dependants):
        names.append(count(workloads, "other workload"))
    return f"At stake: {listed(names)}."


def _lower(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def _gravest(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=VERDICTS.index)
