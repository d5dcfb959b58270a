"""The simulation for a wiki or a merge request: a table, and then what needs saying."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from reslint.engine.result import WorkloadResult
from reslint.project.failure import Failure, usual_failures
from reslint.project.simulate import Simulation
from reslint.report import Style
from reslint.report.markdown_text import code, prose
from reslint.report.simulation import closing, words


def render(simulation: Simulation, style: Style) -> str:
    report, failure = simulation.report, simulation.failure
    headline = closing.headline(report, list(map(simulation.loss, report.results)), failure)
    cluster = closing.cluster_facts(simulation, failure)
    blocks = [
        f"**{prose(headline)}**",
        "\n".join(_table(simulation)),
        *_details(simulation),
        _section("Cluster", (f"{fact.label}: {fact.text}" for fact in cluster)),
        _section("Not judged", [*map(str, report.errors), *closing.caveats(report)]),
        _section("Notes", closing.footnotes(simulation)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(simulation: Simulation) -> Iterator[str]:
    services = simulation.report.results
    if not services:
        return
    usual = {failure for judged in services for failure in usual_failures(judged.outcome)}
    failures = [simulation.failure] if simulation.failure else sorted(usual, key=_column_order)
    losses = (f"Left without {failure}" for failure in failures)
    headings = ["Workload", "Verdict", "Ready", *losses, "Drain", "Rollout"]
    yield _row(map(prose, headings))
    yield _row("---" for _ in headings)
    for judged in services:
        outcome = judged.outcome
        cells = (_cell(judged, failure, simulation) for failure in failures)
        ready = f"{outcome.ready} of {outcome.replicas}"
        title, verdict = code(words.title(judged)), simulation.loss(judged).verdict
        yield _row([title, verdict, ready, *cells, outcome.drain, outcome.rollout])


def _column_order(failure: Failure) -> tuple[bool, Failure]:
    return failure.kind != "zone", failure


def _cell(judged: WorkloadResult, failure: Failure, simulation: Simulation) -> str:
    loss = simulation.loss(judged, failure)
    if loss.verdict == "survives":
        return str(loss.left)
    return f"**{loss.left}, {words.verdict_in_words(judged, loss)}**"


def _details(simulation: Simulation) -> Iterator[str]:
    report = simulation.report
    shared, findings = closing.shared_assumptions(report.results), closing.Findings(report)
    for judged in report.results:
        rows = words.rows(judged, simulation, simulation.failure)
        results = ((label, words.consequence(judged, loss)) for label, loss in rows)
        items = [
            words.readiness(judged),
            *(f"lose {label}: {result}" for label, result in results if result),
            *(f"{fact.label}: {fact.text}" for fact in words.facts(judged)),
            *(f"assumed: {one}" for one in judged.outcome.assumptions if one not in shared),
            *(f"not judged: {closing.caveat(one)}" for one in findings.of(judged)),
        ]
        yield _section(code(words.title(judged)), items)


def _section(heading: str, items: Iterable[str]) -> str:
    bullets = "\n".join(f"- {prose(item)}" for item in items)
    return bullets and f"#### {heading}\n\n{bullets}"


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
