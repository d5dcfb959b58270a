"""The simulation for a terminal. Workloads that fare alike are told once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from reslint.engine.result import WorkloadResult
from reslint.printable import printable
from reslint.project.simulation.failure import Loss
from reslint.project.simulation.run import Simulation
from reslint.report import Style
from reslint.report.sentences import subject_of
from reslint.report.simulation import closing, words
from reslint.report.simulation.drawing import MOST_MARKS, NodeRun, zones_of
from reslint.report.simulation.words import Fact
from reslint.simulate.verdict import VERDICTS

_LABEL_WIDTH = len("lose worst 30% of nodes")
_INDENT = 2 + _LABEL_WIDTH + 2
#: On a narrower terminal, the text goes below its label.
_NARROWEST = 64
_USUAL_WIDTH = 100
#: Past two screens, only the worst entries are shown.
_MOST_LINES = 100
_MOST_ENTRIES = 5
_MOST_CLUSTER_FACTS = 8
#: The facts that are still told when the report is about one failure.
_BEARING_ON_A_LOSS = ("drift", "quorum", "not exact")
_LEGEND = "[ ] is a node, ● a pod that stays up, ✕ one that is lost. 1–2 depends on placement."


def render(simulation: Simulation, style: Style) -> str:
    report = simulation.report
    if not report.objects and report.errors:
        return ""
    remarks = closing.Remarks(report)
    alike: dict[tuple[str, ...], list[WorkloadResult]] = {}
    results, misses = report.results, []
    if style.show:
        from reslint.report.overview.chosen import ChosenResults

        chosen = ChosenResults(report, style.show)
        results, misses = chosen.results, chosen.misses
    for result in results:
        body = (*_body(result, simulation, style), *_facts(remarks.caveats_of(result), style))
        alike.setdefault(body, []).append(result)
    losses = list(map(simulation.loss, report.results))
    lines = style.paragraph(closing.opening(simulation, losses, simulation.failure, style.verbose))
    is_long = sum(len(body) + len(own) + 1 for body, own in alike.items()) > _MOST_LINES
    if is_long and not (style.verbose or style.show):
        lines += _worst_entries(alike, simulation, style)
    else:
        for body, own in alike.items():
            lines += [style.paint(printable(subject_of(each)), "bold") for each in own]
            lines += [*body, ""]
    lines += style.paragraph((text, None) for text in misses)
    return "\n".join([*lines, *_closing(simulation, losses, remarks, style), ""])


def _worst_entries(
    alike: dict[tuple[str, ...], list[WorkloadResult]], simulation: Simulation, style: Style
) -> Iterator[str]:
    from reslint.report.overview.losses import names, the_rest

    verdicts = {body: simulation.loss(own[0]).verdict for body, own in alike.items()}
    bodies = sorted(alike, key=lambda body: (VERDICTS.index(verdicts[body]), -len(alike[body])))
    for body in bodies[:_MOST_ENTRIES]:
        yield from (*style.lines(names(alike[body]), "bold"), *body, "")
    if rest := [verdicts[body] for body in bodies[_MOST_ENTRIES:] for _ in alike[body]]:
        yield from style.lines(the_rest(rest))
    yield from (*style.lines("See more: --show WORKLOAD, or --verbose for all."), "")


def _body(result: WorkloadResult, simulation: Simulation, style: Style) -> Iterator[str]:
    outcome = result.outcome
    _, readiness, tone = words.readiness(result)
    yield from style.indented(readiness, tone, 2)
    worst = simulation.loss(result)
    yield from _facts([Fact("verdict", worst.verdict, worst.verdict)], style)
    if outcome.ready.max:
        losses = words.losses(result, simulation, simulation.failure)
        width = max(len(str(loss.left)) for _, loss in losses)
        for label, loss in losses:
            text = f"{loss.left!s:>{width}} left  {words.consequence(result, loss)}".rstrip()
            yield from _facts([Fact(label, text, loss.verdict)], style)
        if simulation.failure:
            yield from _facts(words.loss_facts(worst), style)
        if _is_drawn(worst):
            yield from _entry(words.caption(worst), _drawing(result, worst, style), style)
    facts = words.facts(result)
    if simulation.failure or not outcome.replicas:
        facts = (fact for fact in facts if fact.label in _BEARING_ON_A_LOSS)
    if worst.failure.parts:
        facts = (fact for fact in facts if fact.label != "not exact")
    yield from _facts(facts, style)


def _is_drawn(loss: Loss) -> bool:
    """The simulator does not say which nodes make up the worst share."""
    return bool(loss.placement) and loss.failure.kind != "share"


def _drawing(result: WorkloadResult, loss: Loss, style: Style) -> list[str]:
    zones = zones_of(loss, result.outcome.zone_loss)
    names = [printable(zone.name) or ("no zone" if len(zones) > 1 else "") for zone in zones]

    def draw(look: Style, name_width: int = 0) -> list[str]:
        nodes = (" ".join(_run(run, look) for run in zone.runs) or "none" for zone in zones)
        return [
            f"{name:{name_width}} {row}".strip() for name, row in zip(names, nodes, strict=True)
        ]

    if len("   ".join(draw(Style()))) <= (style.width or _USUAL_WIDTH) - _indent(style):
        return ["   ".join(draw(style))]
    return draw(style, max(map(len, names)))


def _run(run: NodeRun, style: Style) -> str:
    mark = "✕" if run.is_lost else "●"
    pods = mark * run.pods if run.pods <= MOST_MARKS else f"{run.pods}{mark}"
    times = f"{run.nodes}×" if run.nodes > 1 else ""
    return f"{times}[{style.paint(pods, 'red' if run.is_lost else 'green')}]"


def _facts(facts: Iterable[Fact], style: Style) -> Iterator[str]:
    for label, text, tone in facts:
        yield from _entry(label, style.lines(text, tone, _indent(style)), style)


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


def _closing(
    simulation: Simulation, losses: list[Loss], remarks: closing.Remarks, style: Style
) -> Iterator[str]:
    report, failure = simulation.report, simulation.failure
    facts = list(closing.cluster_facts(simulation, failure))
    if not style.verbose and (rest := len(facts[_MOST_CLUSTER_FACTS:])):
        facts.sort(key=lambda fact: VERDICTS.index(fact.tone or "survives"))
        facts[_MOST_CLUSTER_FACTS:] = [Fact("", f"And {rest} more; --verbose lists them.")]
    cluster = list(_facts(facts, style))
    caveats = style.abridged(remarks.other_caveats(), "findings")
    unjudged = [line for text in caveats for line in style.indented(text, "at-risk", 2)]
    for heading, lines in (("Cluster", cluster), ("Not judged", unjudged)):
        if lines:
            yield from (style.paint(heading, "bold"), *lines, "")
    legend = [_LEGEND] if any(map(_is_drawn, losses)) else []
    for note in (*legend, *closing.footnotes(simulation, style)):
        yield from style.lines(note, "dim")
    yield from style.lines(closing.headline(report, losses, failure), "bold")
