"""Reports a finding once, where several environments share the object that it is about."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from reslint.engine.checks import RawFinding
from reslint.engine.identity import document_of
from reslint.engine.releases import ReleaseSet
from reslint.model.workloads.workload import Workload
from reslint.rule import Harmful, NewObject, Severity
from reslint.wording import listed


def once_each(findings: Sequence[RawFinding], release_set: ReleaseSet) -> Iterator[RawFinding]:
    """Yield the gravest of each finding's repeats, about the workload that has the verdict."""
    if len(release_set.releases) == len(release_set.sources):
        yield from findings
        return
    environments = Counter(d for loaded in release_set.releases for d in loaded.release.documents)
    reported = {(w.document, w.component): w for w in release_set.workloads}
    for repeats in _grouped(findings):
        raw = max(
            reversed(repeats),
            key=lambda raw: (raw.severity is Severity.ERROR, raw.subject in release_set.workloads),
        )
        if isinstance(subject := raw.subject, Workload):
            raw = raw._replace(subject=reported.get((subject.document, subject.component), subject))
        document = document_of(subject)
        if document is None or len(repeats) >= environments[document]:
            yield raw
        elif not raw.rule.needs_all_environments:
            names = sorted({repeat.loaded.release.environment.name for repeat in repeats})
            message = f"{raw.finding.message} (when deployed with {listed(names, 'or')})"
            finding = replace(raw.finding, message=message)
            if any(isinstance(change, NewObject) for change in finding.fix):
                harm = Harmful("the other environments would get the new object beside their own")
                finding = replace(finding, fix=harm)
            yield raw._replace(finding=finding)


def _grouped(findings: Sequence[RawFinding]) -> list[list[RawFinding]]:
    groups = defaultdict(list)
    earlier: Counter[Hashable] = Counter()
    for raw in findings:
        subject = raw.subject
        about = (subject.document, subject.component) if isinstance(subject, Workload) else subject
        key = raw.rule.id, about, raw.finding.part, raw.loaded.source
        # A rule may find several things with one `part`, and each environment in the same order.
        groups[key, earlier[key, raw.loaded.release]].append(raw)
        earlier[key, raw.loaded.release] += 1
    return list(groups.values())
