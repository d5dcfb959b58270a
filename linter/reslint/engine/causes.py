"""Gives a workload that does not survive exactly one finding that says so.

A rule that names a cause speaks for the workload, even if the user has waived it, switched it off
or loosened its options: that is how they accept the loss. Otherwise the last resort is reported.
"""

from collections.abc import Iterable, Iterator, Sequence

from reslint.engine.checks import Checker, RawFinding, check_clusters
from reslint.engine.identity import Subject
from reslint.engine.releases import LoadedCluster
from reslint.engine.rule_settings import shipped_settings
from reslint.model.workloads.workload import Workload


def without_repeats(
    findings: list[RawFinding], clusters: Sequence[LoadedCluster], checkers: Sequence[Checker]
) -> list[RawFinding]:
    """Without each last resort that a cause stands for."""
    explained = set(_explained(findings))

    def is_repeat(raw: RawFinding) -> bool:
        if not (raw.finding.is_last_resort and isinstance(raw.subject, Workload)):
            return False
        return raw.subject in explained or raw.subject.document in explained

    if any(raw.finding.is_last_resort and not is_repeat(raw) for raw in findings):
        explained.update(_explained(_silenced(clusters, checkers)))
    return [raw for raw in findings if not is_repeat(raw)]


def _explained(findings: Iterable[RawFinding]) -> Iterator[Subject]:
    for raw in findings:
        if raw.finding.is_cause or raw.finding.stops_pods:
            yield raw.subject
            if isinstance(raw.subject, Workload) and raw.subject.quorum:
                yield from raw.subject.quorum.parts


def _silenced(
    clusters: Sequence[LoadedCluster], checkers: Sequence[Checker]
) -> Iterator[RawFinding]:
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
    yield from check_clusters(clusters, silent)
