"""All that the page's templates are given. Every answer is worked out here."""

from collections import defaultdict

from reslint.project.simulation.failure import Failure
from reslint.project.simulation.run import Simulation
from reslint.record import replace
from reslint.report import sentences
from reslint.report.html.cards import (
    Card,
    entry_point_card,
    told_apart,
    unlisted_card,
    workload_card,
)
from reslint.report.html.findings import Findings
from reslint.report.html.layout import lay_out
from reslint.report.html.needs import CardNeeds
from reslint.report.html.panel import Panel, entry_point_panel, unlisted_panel, workload_panel
from reslint.report.html.picker import Picker
from reslint.report.html.summary import CauseList, Headline, cause_list, headline
from reslint.report.html.views import Shelf
from reslint.report.simulation import closing
from reslint.wording import count, listed

#: With more cards, the page offers a filter.
_MOST_WITHOUT_FILTER = 6
_RANGES = (
    "A range such as 1–2 covers every placement that the scheduler is allowed to choose."
    " Only its lower end is guaranteed."
)


class Content:
    """The `page` of the templates."""

    def __init__(self, simulation: Simulation) -> None:
        self.picker = picker = Picker(simulation)
        self._simulation, report = replace(simulation, failure=None), simulation.report
        self._checked = checked = simulation.check()
        self._findings, self._needs = Findings(checked), CardNeeds(report)

        #: By card, its panel for each failure.
        self._panels: dict[str, list[Panel]] = defaultdict(list)
        headlines = [self._answer(*numbered) for numbered in enumerate(picker.failures)]
        for card, unlisted in self._needs.unlisted.items():
            falls = map(unlisted.falls.get, range(len(headlines)))
            self._panels[card] = [unlisted_panel(unlisted.step, fall) for fall in falls]
        self.panels = Shelf[Panel]("panels", picker.asked)
        self.sections = self._sections()
        self.cards = {card.id: card for _, cards in self.sections for card in cards if card.panel}

        self.headlines = Shelf[Headline]("headlines", picker.asked)
        self.headline = self.headlines.slot(headlines)
        self.tones = [each.failure_tone for each in headlines]
        self.cause_lists = Shelf[CauseList]("causes", picker.asked)
        self.causes = self.cause_lists.slot(
            [
                cause_list(self.cards, {card: own[number] for card, own in self._panels.items()})
                for number in range(len(headlines))
            ]
        )
        lines = list(self._needs.lines())
        others = [*self._needs.workloads, *self._needs.unlisted]
        self.map = lay_out(self._needs.entry_points, others, lines) if lines else None
        self.has_filter = sum(len(cards) for _, cards in self.sections) > _MOST_WITHOUT_FILTER

        names = (result.target or result.workload.namespace for result in report.results)
        self.title = listed(dict.fromkeys(names)) or "no workload"
        self.size = count(len(report.results), "workload")
        self.errors = list(map(str, checked.errors))
        totals = f"{sentences.tally(checked)} {sentences.coverage(checked)}"
        self.notes = [_RANGES, *closing.footnotes(simulation), totals]
        # What was not judged is told even where its finding is waived or off.
        told = {finding.message for finding in checked.findings}
        self.caveats = [
            closing.caveat_with_object(finding)
            for finding in report.findings
            if finding.is_unjudged and finding.message not in told
        ]

    def _answer(self, number: int, failure: Failure | None) -> Headline:
        """Add each card's panel for one failure."""
        simulation, needs, losses = self._simulation, self._needs, []
        for card, result in needs.workloads.items():
            losses.append(loss := simulation.loss(result, failure))
            through = loss.answer and needs.follow(card, loss.answer, result.target, number)
            why_stopped = self._findings.why_stopped(result)
            self._panels[card].append(workload_panel(result, loss, through, why_stopped))
        for card, entry in zip(needs.entry_points, simulation.entry_points(failure), strict=True):
            through = entry.answer and needs.follow(card, entry.answer, entry.target, number)
            self._panels[card].append(entry_point_panel(entry, through, failure))
        return headline(simulation, self._checked, failure, losses)

    def _sections(self) -> list[tuple[str, list[Card]]]:
        needs, findings = self._needs, self._findings
        remarks, workloads = closing.Remarks(self._simulation.report), []
        for card, result in needs.workloads.items():
            assumed = [fact for fact in remarks.caveats_of(result) if not fact.tone]
            workloads.append(workload_card(card, result, self._simulation, findings, assumed))
        entry_points = [entry_point_card(*pair, findings) for pair in needs.entry_points.items()]
        unlisted = [unlisted_card(card, u.step, findings) for card, u in needs.unlisted.items()]
        others = [
            Card(f"o{n}", subject, subject, causes=own)
            for n, (subject, own) in enumerate(findings.others())
        ]
        return [
            ("Workloads", self._with_panels(workloads)),
            ("Entry points", self._with_panels(entry_points)),
            ("Also called", self._with_panels(unlisted)),
            ("Findings on other objects", others),
        ]

    def _with_panels(self, cards: list[Card]) -> list[Card]:
        cards = sorted(
            told_apart(cards), key=lambda card: self._panels[card.id][self.picker.asked].rank
        )
        return [card._replace(panel=self.panels.slot(self._panels[card.id])) for card in cards]
