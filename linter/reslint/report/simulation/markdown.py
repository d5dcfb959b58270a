"""The simulation for a wiki or a merge request: a table, and then what needs saying."""

from collections.abc import Iterable, Iterator

from reslint.engine.result import WorkloadResult
from reslint.project.simulation.failure import Failure, Loss, usual_failures
from reslint.project.simulation.run import Simulation
from reslint.report import Style
from reslint.report.application.mermaid import diagram
from reslint.report.json_report import entry_points_data
from reslint.report.markdown_text import code, prose, table
from reslint.report.sentences import subject_of
from reslint.report.simulation import closing, words


def render(simulation: Simulation, style: Style) -> str:
    report, failure = simulation.report, simulation.failure
    losses = list(map(simulation.loss, report.results))
    headline = closing.headline(report, losses, failure)
    opening = closing.opening(simulation, losses, failure, style.verbose)
    cluster, remarks = closing.cluster_facts(simulation, failure), closing.Remarks(report)
    blocks = [
        "\n".join(f"- {prose(text)}" for text, _ in opening),
        "\n".join(_diagram(simulation, losses)),
        f"**{prose(headline)}**",
        "\n".join(_table(simulation)) if report.results else "",
        *_details(simulation, remarks),
        _section("Cluster", (f"{fact.label}: {fact.text}" for fact in cluster)),
        _section("Not judged", [*map(str, report.errors), *remarks.other_caveats()]),
        _section("Notes", closing.footnotes(simulation)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _diagram(simulation: Simulation, losses: list[Loss]) -> list[str]:
    workloads = [
        result.object._asdict()
        | {
            "target": result.target,
            "verdict": loss.verdict,
            "falls_with": str(next(answer.chain())),
        }
        for result, loss in zip(simulation.report.results, losses, strict=True)
        if (answer := loss.answer)
    ]
    return diagram(entry_points_data(simulation.entry_points()), workloads)


def _table(simulation: Simulation) -> list[str]:
    results = simulation.report.results
    usual = {failure for result in results for failure in usual_failures(result.outcome)}
    zones_first = sorted(usual, key=lambda failure: (failure.kind != "zone", failure))
    failures = [simulation.failure] if simulation.failure else zones_first
    losses = (prose(f"Left without {failure}") for failure in failures)
    rows = []
    for result in results:
        outcome = result.outcome
        cells = (_cell(result, failure, simulation) for failure in failures)
        ready = f"{outcome.ready} of {outcome.replicas}"
        title, verdict = code(subject_of(result)), simulation.loss(result).verdict
        rows.append([title, verdict, ready, *cells, outcome.drain, outcome.rollout])
    return table(["Workload", "Verdict", "Ready", *losses, "Drain", "Rollout"], rows)


def _cell(result: WorkloadResult, failure: Failure, simulation: Simulation) -> str:
    loss = simulation.loss(result, failure)
    if loss.verdict == "survives":
        return str(loss.left)
    return f"**{loss.left}, {words.verdict_in_words(result, loss)}**"


def _details(simulation: Simulation, remarks: closing.Remarks) -> Iterator[str]:
    for result in simulation.report.results:
        losses = words.losses(result, simulation, simulation.failure)
        consequences = ((label, words.consequence(result, loss)) for label, loss in losses)
        asked = words.loss_facts(simulation.loss(result)) if simulation.failure else ()
        facts = (*asked, *words.facts(result), *remarks.caveats_of(result))
        items = [
            words.readiness(result).text,
            *(f"{label}: {text}" for label, text in consequences if text),
            *(f"{fact.label}: {fact.text}" for fact in facts),
        ]
        yield _section(code(subject_of(result)), items)


def _section(heading: str, items: Iterable[str]) -> str:
    bullets = "\n".join(f"- {prose(item)}" for item in items)
    return bullets and f"#### {heading}\n\n{bullets}"
