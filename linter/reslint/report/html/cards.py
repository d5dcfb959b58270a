"""The parts of a card that hold whatever fails."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reslint.engine.fingerprint import ObjectId
from reslint.engine.result import WorkloadResult
from reslint.model.calls.call import Call
from reslint.project.simulation.run import Simulation
from reslint.report import sentences
from reslint.report.html.findings import Findings, ShownFinding
from reslint.report.html.views import Slot
from reslint.report.simulation import words
from reslint.report.simulation.words import Fact
from reslint.simulate.application.answer import Step
from reslint.simulate.application.entry_point import EntryPointResult
from reslint.wording import listed


class Card(NamedTuple):
    """A workload, an entry point, or another object that is called or has findings."""

    #: A letter, and its position among its like.
    id: str
    #: As the other reports print it.
    subject: str
    name: str
    place: str = ""
    panel: Slot | None = None
    #: The findings that stand unfolded.
    causes: Sequence[ShownFinding] = ()
    findings: Sequence[ShownFinding] = ()
    #: What is wrong whatever fails must not hide behind a click.
    urgent: Sequence[Fact] = ()
    #: Each with its title.
    folds: Sequence[tuple[str, Sequence[Fact]]] = ()
    is_entry_point: bool = False
    #: The file that has it.
    path: str = ""

    @property
    def tally(self) -> str:
        more = "more " if self.causes else ""
        return sentences.counted((finding.level for finding in self.findings), more)


def workload_card(
    id: str, result: WorkloadResult, simulation: Simulation, findings: Findings, more: list[Fact]
) -> Card:
    workload, losses = result.workload, []
    # Without the script, these stand in for the picker.
    for label, loss in words.losses(result, simulation):
        parts = (f"{loss.left} left", words.consequence(result, loss))
        losses.append(Fact(label, "; ".join(filter(None, parts)), loss.verdict))
    facts = [words.readiness(result), *words.facts(result), *more]
    urgent = [fact for fact in facts if fact.tone or fact.label == "quorum"]
    rest = [*losses, *(fact for fact in facts if fact not in urgent)]
    calls = list(dict.fromkeys(_calls(result.calls, workload.namespace)))
    return Card(
        id,
        sentences.subject_of(result),
        _name(Step.of(workload)),
        _place(workload.kind, workload.namespace, result.target),
        causes=findings.causes(result),
        findings=findings.take(workload),
        urgent=urgent,
        folds=[("What it calls", calls), ("Every failure, drain and rollout", rest)],
        path=workload.document.path,
    )


def entry_point_card(id: str, result: EntryPointResult, findings: Findings) -> Card:
    entry = result.entry_point
    subject = sentences.subject(ObjectId(entry.kind, entry.namespace, entry.name), result.target)
    routes = [
        Fact(
            "route", f"{route.host}{route.path or '/'} to {listed(b.name for b in route.backends)}"
        )
        for route in entry.routes
        if route.backends
    ]
    return Card(
        id,
        subject,
        entry.title,
        _place(f"{entry.kind} {entry.name}", entry.namespace, result.target),
        causes=findings.take(subject),
        folds=[("Where requests go", routes)],
        is_entry_point=True,
        path=entry.document.path,
    )


def unlisted_card(id: str, step: Step, findings: Findings) -> Card:
    component = step.workload.component if step.workload else None
    subject = sentences.subject(ObjectId(step.kind, step.namespace, step.name), None, component)
    place = _place(step.kind, step.namespace)
    return Card(id, subject, _name(step), place, causes=findings.take(subject))


def told_apart(cards: Sequence[Card]) -> Iterator[Card]:
    """Copies of one object, as in prod/ and staging/, get their files. Addresses name a subject."""
    copies, seen = Counter(card.subject for card in cards), Counter[str]()
    for card in cards:
        if copies[card.subject] > 1:
            subject, place = f"{card.subject} {card.path}".strip(), _place(card.place, card.path)
            seen[subject] += 1
            number = f" {seen[subject]}" if seen[subject] > 1 else ""
            card = card._replace(subject=subject + number, place=place)
        yield card


def _calls(calls: Iterable[Call], namespace: str) -> Iterator[Fact]:
    for call in calls:
        names = listed((Step.of(callee).name_from(namespace) for callee in call.workloads), "or")
        text = f"{names} ({'declared' if call.declared else 'inferred'}, {call.at.location})"
        yield Fact("needs" if call.required else "can do without", text)


def _name(step: Step) -> str:
    component = step.workload and step.workload.component
    return f"{step.name} ({component})" if component else step.name


def _place(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))
