"""Puts the page together. Every answer is written here; the script only shows the chosen one."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from hashlib import sha256
from importlib.resources import files

from reslint import __version__
from reslint.engine.result import Report, ReportedFinding, WorkloadResult
from reslint.project.failure import Failure, worst_failure
from reslint.project.simulate import Simulation
from reslint.report import Style, sentences
from reslint.report.html import card
from reslint.report.html.markup import Content, Html, joined, tag
from reslint.report.html.picker import Picker
from reslint.report.sentences import subject
from reslint.report.simulation import closing
from reslint.simulate.verdict import VERDICTS
from reslint.wording import count, listed

#: With more workloads, the page offers a filter.
_MOST_WITHOUT_FILTER = 6
_RANGES = (
    "A range such as 1–2 covers every placement that the scheduler is allowed to choose."
    " Only its lower end is guaranteed."
)


def render(found: Report | Simulation, style: Style) -> str:
    """The page of a check's report has every finding, but knows no node by name."""
    simulation = Simulation(found) if isinstance(found, Report) else found
    css, script = _asset("page.css"), _asset("page.js")
    policy = (
        f"default-src 'none'; style-src {_digest(css)}; script-src {_digest(script)};"
        " base-uri 'none'; form-action 'none'"
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"What stays up: {_what_was_checked(simulation.report)}"),
        tag("style", css),
    )
    page = _Page(simulation, is_a_check=isinstance(found, Report))
    body = tag("body", page.draw(), tag("script", script))
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n"


def _asset(name: str) -> Html:
    return Html(files(__package__).joinpath(name).read_text(encoding="utf-8"))


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _what_was_checked(report: Report) -> str:
    names = dict.fromkeys(result.target or result.workload.namespace for result in report.results)
    return listed(names) or "no workload"


class _Page:
    def __init__(self, simulation: Simulation, is_a_check: bool) -> None:
        self._simulation = simulation
        self._report = simulation.report
        self._is_a_check = is_a_check
        self._picker = Picker(simulation)
        self._remarks = closing.Remarks(self._report)
        #: Each different answer once, with its number.
        self._views: dict[Html, int] = {}
        self._losses = {
            failure: [
                simulation.loss(result, failure or worst_failure(result))
                for result in self._report.results
            ]
            for failure in self._picker.failures
        }

    def draw(self) -> Content:
        report = self._report
        about = f"{_what_was_checked(report)} · {count(len(report.results), 'workload')}"
        header = tag("header", tag("h1", "What stays up"), tag("p", about, class_="quiet"))
        main = tag(
            "main",
            _section("Could not be read", map(str, report.errors), "notice down"),
            self._picker.draw() if report.results else None,
            self._slot(self._summary, role="status"),
            self._workloads() if report.results else None,
            self._other_objects(),
        )
        views = tag("template", self._views, id="views")
        return header, main, self._footer(), views

    def _slot(self, view: Callable[[Failure | None], Html], role: str | None = None) -> Html:
        """Shows the failure that was asked for, and knows which view answers each other one."""
        numbers = (self._views.setdefault(view(f), len(self._views)) for f in self._picker.failures)
        shown = view(self._simulation.failure)
        return tag("div", shown, data_views=" ".join(map(str, numbers)), role=role)

    def _summary(self, failure: Failure | None) -> Html:
        losses = self._losses[failure]
        gravest = min((loss.verdict for loss in losses), key=VERDICTS.index, default="at-risk")
        return tag(
            "div",
            tag("p", closing.headline(self._report, losses, failure), class_="headline"),
            card.fact_list(closing.cluster_facts(self._simulation, failure)),
            class_=f"summary {gravest}",
        )

    def _workloads(self) -> Html:
        results = self._report.results
        tools = tag(
            "div",
            tag("input", type="search", id="filter", placeholder="Filter", aria_label="Filter"),
            tag("label", tag("input", type="checkbox", id="troubled"), " Hide what survives"),
            id="tools",
            hidden=True,
        )
        has_filter = len(results) > _MOST_WITHOUT_FILTER
        return tag(
            "section",
            tag("div", tag("h2", "Workloads"), tools if has_filter else None, class_="bar"),
            tag("div", (self._card(*pair) for pair in enumerate(results)), class_="cards"),
            tag("p", "No workload matches.", id="nothing", class_="quiet", hidden=True),
        )

    def _card(self, index: int, result: WorkloadResult) -> Html:
        findings = self._remarks.own[result.workload] if self._is_a_check else []
        summary = tag("summary", sentences.counted(finding.severity.value for finding in findings))
        return tag(
            "article",
            card.card_heading(result),
            self._slot(lambda failure: card.panel(result, self._losses[failure][index])),
            card.card_body(result, self._simulation, self._remarks.caveats_of(result)),
            tag("details", summary, card.finding_list(findings)) if findings else None,
        )

    def _other_objects(self) -> Html | None:
        if not self._is_a_check:
            return _section("Not judged", self._remarks.other_caveats(), "notice at-risk")
        by_object: dict[str, list[ReportedFinding]] = {}
        for finding in self._remarks.other_findings:
            by_object.setdefault(subject(finding.object, finding.target), []).append(finding)
        cards = [
            tag("article", tag("h3", title), card.finding_list(findings))
            for title, findings in by_object.items()
        ]
        heading = tag("h2", "Findings on other objects")
        return tag("section", heading, tag("div", cards, class_="cards others")) if cards else None

    def _footer(self) -> Html:
        notes = [_RANGES, *closing.footnotes(self._simulation)]
        if self._is_a_check:
            notes.append(f"{sentences.tally(self._report)} {sentences.coverage(self._report)}")
        return tag("footer", _section("Notes", notes), tag("p", f"reslint {__version__}"))


def _section(heading: str, items: Iterable[str], kind: str | None = None) -> Html | None:
    listing = joined(tag("li", item) for item in items)
    return tag("section", tag("h2", heading), tag("ul", listing), class_=kind) if listing else None
