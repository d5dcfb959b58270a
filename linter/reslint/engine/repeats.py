"""Reports each fault once, though several rules or several environments find it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from reslint.engine.checks import Checker, RawFinding, check_clusters
from reslint.engine.identity import Subject, document_of
from reslint.engine.releases import LoadedCluster, ReleaseSet
from reslint.engine.rule_settings import shipped_settings
from reslint.model.workloads.workload import Workload
from reslint.record import replace
from reslint.rule import Harmful, NewObject, Severity
from reslint.wording import listed


def once_per_cause(
    findings: list[RawFinding], clusters: Sequence[LoadedCluster], checkers: Sequence[Checker]
) -> list[RawFinding]:
    """Give a workload that does not survive exactly one finding that says so.

    A rule that names a cause speaks for it, even if the user has waived that rule, switched it off
    or loosened its options: that is how they accept the loss. Failing one, the last resort stays.
    """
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
            if isinstance(raw.subject, Workload) and raw.subject.zone_group:
                yield from raw.subject.zone_group.members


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


def once_per_object(
    findings: Sequence[RawFinding], release_set: ReleaseSet
) -> Iterator[RawFinding]:
    """Of the findings on an object that several environments share, yield the gravest.

    It is about the workload that has the verdict.
    """
    if len(release_set.releases) == len(release_set.sources):
        yield from findings
        return
    environments = Counter(d for loaded in release_set.releases for d in loaded.release.documents)
    reported = {w.definition: w for w in release_set.workloads}
    for repeats in _grouped(findings):
        raw = max(
            reversed(repeats),
            key=lambda raw: (raw.severity is Severity.ERROR, raw.subject in release_set.workloads),
        )
        if isinstance(subject := raw.subject, Workload):
            raw = replace(raw, subject=reported.get(subject.definition, subject))
        document = document_of(subject)
        if document is None or len(repeats) >= environments[document]:
            yield raw
        elif not raw.rule.needs_all_environments:
            names = sorted({repeat.loaded.release.variant for repeat in repeats})
            message = f"{raw.finding.message} (when deployed with {listed(names, 'or')})"
            finding = replace(raw.finding, message=message)
            if any(isinstance(change, NewObject) for change in finding.fix):
                harm = Harmful("the other environments would get the new object beside their own")
                finding = replace(finding, fix=harm)
            yield replace(raw, finding=finding, only_in=frozenset(names))


def _grouped(findings: Sequence[RawFinding]) -> list[list[RawFinding]]:
    groups = defaultdict(list)
    earlier: Counter[Hashable] = Counter()
    for raw in findings:
        subject = raw.subject
        about = subject.definition if isinstance(subject, Workload) else subject
        key = raw.rule.id, about, raw.finding.part, raw.loaded.source
        # A rule may find several things with one `part`, and each environment in the same order.
        groups[key, earlier[key, raw.loaded.release]].append(raw)
        earlier[key, raw.loaded.release] += 1
    return list(groups.values())
