"""The simulation for a terminal. Workloads that fare alike are told once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from reslint.engine.result import WorkloadResult
from reslint.printable import printable
from reslint.project.failure import Loss
from reslint.project.simulate import Simulation
from reslint.report import Style
from reslint.report.phrases import subject_of
from reslint.report.simulation import closing, words
from reslint.report.simulation.drawing import MOST_MARKS, NodeRun, zones_of
from reslint.report.simulation.words import Fact
from reslint.report.terminal import VERDICT_COLOURS, paint, wrapped
from reslint.simulate.verdict import Verdict

_LABEL_WIDTH = len("lose worst 30% of nodes")
_INDENT = 2 + _LABEL_WIDTH + 2
#: On a narrower terminal, the text goes below its label.
_NARROWEST = 64
_USUAL_WIDTH = 100
_LEGEND = "[ ] is a node, ● a pod that stays up, ✕ one that is lost. 1–2 depends on placement."


def render(simulation: Simulation, style: Style) -> str:
    report = simulation.report
    if not report.objects and report.errors:
        return ""
    remarks = closing.Remarks(report)
    alike: dict[tuple[str, ...], list[WorkloadResult]] = {}
    for result in report.results:
        body = (*_body(result, simulation, style), *_facts(remarks.caveats_of(result), style))
        alike.setdefault(body, []).append(result)
    lines = []
    for body, results in alike.items():
        lines += [paint(printable(subject_of(each)), "bold", style.color) for each in results]
        lines += [*body, ""]
    return "\n".join([*lines, *_closing(simulation, remarks, style), ""])


def _body(result: WorkloadResult, simulation: Simulation, style: Style) -> Iterator[str]:
    outcome = result.outcome
    tone: Verdict | None = None if words.is_whole(result) else "down"
    yield from (f"  {line}" for line in _lines(words.readiness(result), tone, 2, style))
    verdict = simulation.loss(result).verdict
    yield from _facts([Fact("verdict", verdict, verdict)], style)
    if outcome.ready.max:
        rows = words.rows(result, simulation, simulation.failure)
        width = max(len(str(row.loss.left)) for row in rows)
        for label, loss in rows:
            text = f"{loss.left!s:>{width}} left  {words.consequence(result, loss)}".rstrip()
            yield from _entry(
                f"lose {label}", _lines(text, loss.verdict, _indent(style), style), style
            )
        loss = simulation.loss(result)
        if _is_drawn(loss):
            yield from _entry(words.caption(loss), _drawing(result, loss, style), style)
    if outcome.replicas and not simulation.failure:
        yield from _facts(words.facts(result), style)
    else:
        yield from _facts((fact for fact in words.facts(result) if fact.bears_on_a_loss), style)


def _is_drawn(loss: Loss) -> bool:
    """The simulator does not say which nodes make up the worst share."""
    return bool(loss.placement) and loss.failure.kind != "share"


def _drawing(result: WorkloadResult, loss: Loss, style: Style) -> list[str]:
    zones = zones_of(loss, result.outcome.zone_loss)
    names = [printable(zone.name) or ("no zone" if len(zones) > 1 else "") for zone in zones]

    def draw(color: bool, name_width: int = 0) -> list[str]:
        nodes = (" ".join(_run(run, color) for run in zone.runs) or "none" for zone in zones)
        return [
            f"{name:{name_width}} {row}".strip() for name, row in zip(names, nodes, strict=True)
        ]

    if len("   ".join(draw(False))) <= (style.width or _USUAL_WIDTH) - _indent(style):
        return ["   ".join(draw(style.color))]
    return draw(style.color, max(map(len, names)))


def _run(run: NodeRun, color: bool) -> str:
    mark = "✕" if run.is_lost else "●"
    pods = mark * run.pods if run.pods <= MOST_MARKS else f"{run.pods}{mark}"
    times = f"{run.nodes}×" if run.nodes > 1 else ""
    return f"{times}[{paint(pods, 'red' if run.is_lost else 'green', color)}]"


def _facts(facts: Iterable[Fact], style: Style) -> Iterator[str]:
    for label, text, tone in facts:
        yield from _entry(label, _lines(text, tone, _indent(style), style), style)


def _lines(text: str, tone: Verdict | None, indent: int, style: Style) -> list[str]:
    lines = wrapped(text, style.width and style.width - indent)
    return [paint(line, VERDICT_COLOURS[tone], style.color) for line in lines] if tone else lines


def _indent(style: Style) -> int:
    return 4 if style.width and style.width < _NARROWEST else _INDENT


def _entry(label: str, lines: list[str], style: Style) -> Iterator[str]:
    label, indent = printable(label), _indent(style)
    if indent == _INDENT and len(label) <= _LABEL_WIDTH:
        yield f"  {label:{_LABEL_WIDTH}}  {lines[0]}"
        lines = lines[1:]
    else:
        yield f"  {label}"
    yield from (" " * indent + line for line in lines)


def _closing(simulation: Simulation, remarks: closing.Remarks, style: Style) -> Iterator[str]:
    report, failure = simulation.report, simulation.failure
    sections = {
        "Cluster": list(_facts(closing.cluster_facts(simulation, failure), style)),
        "Not judged": [
            f"  {line}"
            for text in remarks.other_caveats()
            for line in _lines(text, "at-risk", 2, style)
        ],
    }
    for heading, lines in sections.items():
        if lines:
            yield from (paint(heading, "bold", style.color), *lines, "")
    losses = list(map(simulation.loss, report.results))
    legend = [_LEGEND] if any(map(_is_drawn, losses)) else []
    for note in (*legend, *closing.footnotes(simulation)):
        yield from (paint(line, "dim", style.color) for line in wrapped(note, style.width))
    headline = closing.headline(report, losses, failure)
    yield from (paint(line, "bold", style.color) for line in wrapped(headline, style.width))
