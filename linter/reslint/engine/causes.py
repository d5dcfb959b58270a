"""Sees to it that a workload which does not survive has one finding that says so.

A rule that names a cause speaks for the workload, even if the user has waived it, switched it off
or loosened its options: that is how they accept the loss. Otherwise the last resort is reported.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from reslint.engine.checks import Checker, RawFinding, check_clusters
from reslint.engine.rule_settings import shipped_settings
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document


def without_repeats(hits: list[RawFinding], checkers: Sequence[Checker]) -> list[RawFinding]:
    """Without each last resort that a cause stands for."""
    explained = set(_explained(hits))

    def is_repeat(hit: RawFinding) -> bool:
        subject = hit.subject
        return isinstance(subject, Workload) and not explained.isdisjoint(
            (subject, subject.document)
        )

    if any(hit.finding.is_last_resort and not is_repeat(hit) for hit in hits):
        explained.update(_explained(_silenced(checkers)))
    return [hit for hit in hits if not (hit.finding.is_last_resort and is_repeat(hit))]


def _explained(hits: Iterable[RawFinding]) -> Iterator[Workload | Document]:
    for _, _, finding, subject, _ in hits:
        if not (finding.is_cause or finding.stops_pods):
            continue
        if isinstance(subject, Workload):
            yield from (subject, *(subject.quorum.parts if subject.quorum else ()))
        elif isinstance(subject, Document):
            yield subject


def _silenced(checkers: Sequence[Checker]) -> Iterator[RawFinding]:
    """What the rules that are off, not selected or set otherwise would find as they are shipped."""
    shipped = shipped_settings()
    silent = [
        checker.with_defaults(
            rule
            for rule in shipped.active
            if rule not in checker.rules.active
            or checker.rules.options[rule.id] != shipped.options[rule.id]
        )
        for checker in checkers
    ]
    for checker in silent:
        yield from checker.check_release()
    yield from check_clusters(silent)
