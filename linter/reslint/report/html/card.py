"""One workload on the page."""

from collections.abc import Iterable, Sequence

from reslint.engine.result import ReportedFinding, WorkloadResult
from reslint.project.failure import Loss
from reslint.project.simulate import Simulation
from reslint.report.html.markup import Content, Html, joined, tag
from reslint.report.simulation import closing, words
from reslint.report.simulation.drawing import MOST_MARKS, DrawnZone, NodeRun, zones_of
from reslint.report.simulation.words import Fact
from reslint.wording import count


def card_heading(result: WorkloadResult) -> Html:
    workload = result.workload
    name = workload.name + (f" ({workload.component})" if workload.component else "")
    place = " · ".join(filter(None, (workload.kind, workload.namespace, result.target)))
    return tag("header", tag("h3", name), tag("p", place, class_="quiet"))


def panel(result: WorkloadResult, loss: Loss) -> Html:
    """The part that changes with the failure. It names no node, so that many can share it."""
    failure, total = loss.failure, count(result.outcome.replicas, "pod")
    subject = "this node" if failure.kind == "node" and failure.name else failure
    event = f"if {subject} {'fails' if failure.kind in ('zone', 'node') else 'fail'}"
    consequence = words.consequence(result, loss)
    if not consequence and loss.left == result.outcome.ready and loss.left.max:
        consequence = "no pod is lost"
    figure = tag("p", tag("strong", str(loss.left)), f" of {total} left {event}", class_="left")
    return tag(
        "div",
        tag("span", words.verdict_in_words(result, loss), class_="badge"),
        figure,
        tag("p", closing.sentence(consequence), class_="next") if consequence else None,
        _drawing(result, loss) if loss.placement else None,
        class_=f"panel {loss.verdict}",
    )


def _drawing(result: WorkloadResult, loss: Loss) -> Html:
    zones = tag("div", map(_zone, zones_of(loss, result.outcome.zone_loss)), class_="zones")
    caption = words.caption(loss).capitalize()
    if not loss.is_drawn_at_worst:
        caption += ", before the loss" if loss.failure.kind == "share" else "; others leave fewer"
    return tag("figure", zones, tag("figcaption", caption))


def _zone(zone: DrawnZone) -> Html:
    nodes: Content = [_nodes(run) for run in zone.runs] or tag("span", "no pod", class_="quiet")
    name = tag("span", zone.name, class_="name") if zone.name else None
    kind = "zone lost" if zone.is_lost else "zone"
    return tag("div", name, tag("div", nodes, class_="nodes"), class_=kind)


def _nodes(run: NodeRun) -> Html:
    marks: Content = [tag("i")] * run.pods if run.pods <= MOST_MARKS else [str(run.pods), tag("i")]
    label = f"node with {count(run.pods, 'pod')} {'lost' if run.is_lost else 'up'}"
    kind = "node lost" if run.is_lost else "node"
    node = tag("span", marks, class_=kind, role="img", aria_label=label, title=label)
    return tag("span", f"{run.nodes}×", node, class_="run") if run.nodes > 1 else node


def card_body(result: WorkloadResult, simulation: Simulation, more: Iterable[Fact]) -> Html:
    """All that holds whatever is picked; without the script, it stands in for the picker."""
    losses = []
    for label, loss in words.losses(result, simulation):
        parts = (f"{loss.left} left", words.consequence(result, loss))
        losses.append(Fact(label, "; ".join(filter(None, parts)), loss.verdict))
    facts = [words.readiness(result), *words.facts(result), *more]
    # What is wrong whatever fails must not hide behind a click.
    urgent = [fact for fact in facts if fact.tone or fact.label == "quorum"]
    rest = [*losses, *(fact for fact in facts if fact not in urgent)]
    details = tag("details", tag("summary", "Every failure, drain and rollout"), fact_list(rest))
    return joined([fact_list(urgent), details])


def fact_list(facts: Iterable[Fact]) -> Html | None:
    rows = [(tag("dt", label), tag("dd", text, class_=tone)) for label, text, tone in facts]
    return tag("dl", rows) if rows else None


def finding_list(findings: Sequence[ReportedFinding]) -> Html:
    in_order = sorted(findings, key=lambda finding: finding.severity.value)
    return tag("ul", map(_finding, in_order), class_="findings")


def _finding(finding: ReportedFinding) -> Html:
    severity = finding.severity.value
    return tag(
        "li",
        tag("p", tag("b", severity, class_=severity), " ", tag("code", finding.rule)),
        tag("p", finding.message),
        tag("p", finding.hint, class_="quiet") if finding.hint else None,
        tag("p", tag("code", str(finding.location)), class_="quiet"),
    )
