"""What the checked targets do to the other releases of their clusters.

The clusters are checked twice: as they are, and with the checked targets as the base revision has
them, or else without those. The difference is theirs.
"""

from collections.abc import Mapping, Sequence

from reslint.engine.releases import ReleaseSet
from reslint.engine.result import Accepted, Report, ReportedFinding
from reslint.engine.run import run_rules
from reslint.project.assemble import assemble
from reslint.project.history.comparison import Comparison
from reslint.project.history.facts import snapshot
from reslint.project.history.renames import RevisionObjects
from reslint.project.members import cluster_key
from reslint.project.project import Project
from reslint.read.document import Document, Reading
from reslint.record import replace
from reslint.rule import Severity
from reslint.sources.source import LoadedTarget


def add_neighbour_findings(
    report: Report,
    release_set: ReleaseSet,
    project: Project,
    known: Mapping[str, Accepted] | None = None,
    at_base: Sequence[LoadedTarget] | None = None,
) -> None:
    """`known` are accepted findings, and `at_base` the checked targets in the base revision."""
    if not release_set.neighbours:
        return
    cluster = _WholeClusters(release_set)
    config, selection = project.config, project.selection
    then, today = assemble(cluster.before(at_base or ())), assemble(cluster.sources)
    earlier = run_rules(then, config, selection, locate=False)
    accepted = {finding.fingerprint: Accepted.of(finding) for finding in earlier.findings}
    accepted.update(known or {})
    changes_in = None
    if at_base is not None:
        facts = snapshot(then, earlier, RevisionObjects(then, config))
        changes_in = Comparison(facts, today, RevisionObjects(today, config)).changes
    whole = run_rules(today, config, selection, locate=False, known=accepted, changes_in=changes_in)
    reported = {finding.fingerprint for finding in report.all_findings}
    failing = (finding for finding in report.findings if finding.severity is Severity.ERROR)
    causes = {finding.on_cluster.fingerprint for finding in failing if finding.on_cluster}
    beside, subjects = cluster.beside_checked(today), set()
    for finding in whole.findings:
        subject, fields = _subject(finding), [finding.at, *finding.also]
        is_told = finding.on_cluster is not None and finding.on_cluster.fingerprint in causes
        if is_told or finding.fingerprint in reported or subject not in beside:
            continue
        is_their_field = any(field.document in cluster.checked for field in fields)
        # Without a base, a warning may be the neighbour's own, which only comes to light.
        if at_base is not None or is_their_field or finding.severity is Severity.ERROR:
            source = today.source_of(finding.at.document)
            location = source.trace_latest(fields) if source else finding.location
            report.findings.append(replace(finding, location=location))
            subjects.add(subject)
    results = [result for result in whole.results if result.workload.document in subjects]
    report.results += results
    report.workloads += len(results)
    if report.base:
        keys = {result.key for result in results}
        report.base.results.extend(result for result in earlier.results if result.key in keys)
        own = {source.target.name for source in release_set.sources}
        theirs = (each for each in whole.differences if each.is_worse and each.target not in own)
        report.differences[:0] = theirs


class _WholeClusters:
    """The checked targets and their neighbours. A target that was checked in part is here whole."""

    def __init__(self, release_set: ReleaseSet) -> None:
        others = {source.target.name: source for source in release_set.neighbours}
        self.sources: list[LoadedTarget] = []
        self.checked: set[Document] = set()
        for own in release_set.sources:
            documents, realpath = own.reading.documents, own.target.root.realpath
            if whole := others.pop(own.target.name, None):
                files = own.target.root.realpaths({document.path for document in documents})
                same = [d for d in whole.reading.documents if realpath(d.path) in files]
                if same and len(same) == len(documents):
                    self.sources.append(whole)
                    self.checked.update(same)
                    continue
            self.sources.append(own)
            self.checked.update(documents)
        self.sources += others.values()
        #: The clusters of the checked targets that have no object left.
        self._left = {
            cluster_key(own.target)
            for own in release_set.sources
            if not (own.reading.documents or own.reading.errors)
        }

    def beside_checked(self, today: ReleaseSet) -> set[Document]:
        """Return the other objects that are on a cluster with a checked one: no alternatives."""
        wholes = {loaded.release.whole for loaded in today.releases}
        shared = {whole for whole in wholes if not self.checked.isdisjoint(whole.documents)}
        left = (own for own in today.releases if cluster_key(own.source.target) in self._left)
        shared |= {own.release.whole for own in left}
        return {document for whole in shared for document in whole.documents} - self.checked

    def before(self, at_base: Sequence[LoadedTarget]) -> list[LoadedTarget]:
        """Return the sources, with those objects in place of the checked ones."""
        earlier = {source.target.name: source.reading.documents for source in at_base}
        sources = []
        for source in self.sources:
            kept = [d for d in source.reading.documents if d not in self.checked]
            if documents := [*kept, *earlier.get(source.target.name, ())]:
                sources.append(LoadedTarget(source.target, Reading(documents)))
        return sources


def _subject(finding: ReportedFinding) -> Document:
    if finding.workload:
        return finding.workload.document
    return finding.about if isinstance(finding.about, Document) else finding.at.document
