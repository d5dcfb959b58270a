"""Turns what the rules find into a report: waived or not, fingerprinted, ordered and located."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date
from itertools import filterfalse
from typing import Any

from msgspec.structs import asdict

from reslint.engine.assumed import clusters_in_words, unread_neighbour_notes
from reslint.engine.checks import Checker, RawFinding, crash
from reslint.engine.fingerprint import Fingerprint
from reslint.engine.fixable import SureFixes
from reslint.engine.identity import Fingerprints, Subject, document_of, object_id
from reslint.engine.registry import manifest_rules
from reslint.engine.releases import ReleaseSet
from reslint.engine.repeats import once_per_object
from reslint.engine.result import Accepted, Report, ReportedFinding, WorkloadResult
from reslint.engine.rule_settings import Selection, rule_settings
from reslint.engine.waivers import Waivers
from reslint.errors import Location
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.printable import without_credentials
from reslint.read.document import Document, format_path
from reslint.read.stray_keys import UnnamedField
from reslint.record import replace
from reslint.rule import Edit, Finding, Rule, Severity
from reslint.simulate.verdict import VERDICTS, Verdict, is_graver
from reslint.sources.config import Config
from reslint.sources.source import LoadedTarget, with_progress
from reslint.wording import listed


class Collector:
    """Gathers one run's findings and verdicts, and makes the report of them."""

    def __init__(
        self, release_set: ReleaseSet, config: Config, selection: Selection, rules: Collection[Rule]
    ) -> None:
        skipped = (w for loaded in release_set.releases for w in loaded.release.skipped)
        notes = [*release_set.notes, *unread_neighbour_notes(release_set)]
        self.report = Report(
            root=config.root,
            errors=list(release_set.errors),
            account=list(release_set.account),
            notes=list(map(without_credentials, notes)),
            objects=len(release_set.ranks),
            workloads=len(release_set.workloads),
            skipped=len({workload.definition for workload in skipped}),
            passed_over=sum(source.reading.passed_over for source in release_set.sources),
        )
        errors = self.report.errors
        self.checkers = [
            Checker(loaded, rule_settings(loaded.release.settings.rules, selection, rules), errors)
            for loaded in release_set.releases
        ]
        self.waivers = Waivers(config.settings.waivers, date.today())
        self.fingerprints = Fingerprints(config)
        self._release_set = release_set
        self._findings: list[RawFinding] = []
        self._waived: list[RawFinding] = []
        self._verdicts: dict[Subject, Verdict] = {}
        self._stopped: set[Document | None] = set()
        self._shared_causes: dict[object, ReportedFinding] = {}

    def add(self, findings: Iterable[RawFinding]) -> None:
        for raw in findings:
            if raw.finding.at.is_stand_in and not raw.finding.is_unjudged:
                continue
            (self._waived if self._is_waived(raw) else self._findings).append(raw)

    def _is_waived(self, raw: RawFinding) -> bool:
        release = raw.loaded.release
        documents = list(filter(None, {document_of(raw.subject), raw.finding.at.document}))
        about = object_id(raw.subject, release)
        rule_ids = filter(None, (raw.rule.id, raw.finding.formerly))
        # Every waiver that matches is marked as used.
        waived = [self.waivers.waive(name, about, release.target, documents) for name in rule_ids]
        if any(waived):
            return True
        if raw.finding.shared_cause is None:
            return False
        return self.waivers.waive(raw.rule.id, object_id(raw.loaded.cluster, release), None, ())

    def simulate_workloads(self, *, in_full: bool = False) -> Iterator[WorkloadResult]:
        """The verdicts, and with `in_full` all of each lazy `Outcome`, are worked out here.

        A crash halfway through a report would lose the other workloads.
        """
        workloads, progress = self._release_set.workloads, self._release_set.progress
        for workload in with_progress(workloads, progress, lambda own: f"Simulating {own}"):
            if workload.type is WorkloadType.SCALABLE:
                loaded = workloads[workload]
                key = self.fingerprints.make("", workload, loaded.release)
                try:
                    survival = loaded.simulator.survival(workload)
                    survival.verdict  # noqa: B018
                    if in_full:
                        survival.outcome.evaluate()
                    cluster = loaded.release.settings.cluster.name
                    same = self._release_set.instances[workload.definition]
                    each = [(other.release, other.simulator.survival(w)) for w, other in same]
                    yield WorkloadResult(loaded.release.target, survival, key, cluster, each)
                except Exception as error:
                    self.report.errors.append(crash("the simulator", workload, error))

    def add_results(self, results: Iterable[WorkloadResult]) -> None:
        """Call it once all findings are added that tell for which workloads no pod starts."""
        findings = [*self._findings, *filterfalse(self._is_waived, self._unselected())]
        stopped = {document_of(raw.subject) for raw in findings if raw.finding.stops_pods}
        self._stopped = stopped
        for result in results:
            if stopped:
                result = replace(result, survival=result.survival.stopping(stopped))
            self.report.results.append(result)
            for subject in (result.workload, result.workload.document):
                verdicts = result.survival.verdict, self._verdicts.get(subject, "survives")
                self._verdicts[subject] = min(verdicts, key=VERDICTS.index)
        self.report.clusters = clusters_in_words(self._release_set)
        try:
            self._add_needs(stopped)
        except Exception as error:
            self.report.errors.append(crash("the simulator", None, error))

    def _add_needs(self, stopped: Collection[Document | None]) -> None:
        release_set, report = self._release_set, self.report
        applications = {loaded.simulator.application for loaded in release_set.releases}
        if not any(applications):
            return
        from reslint.engine.answers import entry_point_results, with_needs

        for application in filter(None, applications):
            application.stop(stopped)
        report.results = [with_needs(result, release_set) for result in report.results]
        report.entry_points = list(entry_point_results(release_set))

    def _unselected(self) -> Iterator[RawFinding]:
        """`--select` and `--ignore` choose the findings, and change no verdict."""
        for checker in self.checkers:
            severities, active = checker.rules.severities, checker.rules.active
            rules = (r for r in manifest_rules().values() if r.bears_on_verdict and r not in active)
            if left_out := [rule for rule in rules if severities[rule.id] is not Severity.OFF]:
                yield from checker.with_defaults(left_out).check_release()

    def finish(self, *, locate: bool = True, known: Mapping[str, Accepted] | None = None) -> Report:
        report, matched = self.report, []
        is_whole = not (report.errors or self._release_set.unread_neighbours)
        sure = SureFixes(report.root, self._stopped) if locate and is_whole else None
        report.waived = [_reported(*pair) for pair in self._fingerprinted(self._waived)]
        for raw, fingerprint in self._fingerprinted(self._findings):
            verdict = self._verdicts.get(raw.subject)
            if then := known.get(fingerprint.text) if known else None:
                matched.append((raw, then))
            if then and self._is_accepted(raw, then):
                report.hidden.append(_reported(raw, fingerprint, verdict))
            else:
                # The field may be another release's, such as that of a PodDisruptionBudget.
                source = self._release_set.source_of(raw.finding.at.document) or raw.loaded.source
                traced = source if locate else None
                is_fixable = sure is not None and sure.includes(raw)
                finding = _reported(raw, fingerprint, verdict, traced, is_fixable=is_fixable)
                if cause := raw.finding.shared_cause:
                    finding = replace(finding, on_cluster=self._on_cluster(raw, cause))
                report.findings.append(finding)
        report.known = None if known is None else len(report.hidden)
        report.notes += self._verdict_notes(matched)
        return report

    def _on_cluster(self, raw: RawFinding, cause: Finding) -> ReportedFinding:
        _, release, cluster, _ = raw.loaded
        if (key := (raw.rule.id, cluster, cause.part)) not in self._shared_causes:
            fingerprint = self.fingerprints.make(raw.rule.id, cluster, release, cause.part)
            shared = _reported(replace(raw, finding=cause, subject=cluster), fingerprint)
            self._shared_causes[key] = replace(shared, location=cause.at.location)
        return self._shared_causes[key]

    def _fingerprinted(
        self, findings: list[RawFinding]
    ) -> Iterator[tuple[RawFinding, Fingerprint]]:
        """In the order of the input, since a fingerprint counts repeats."""
        ranks: Mapping[Any, int] = self._release_set.ranks
        distinct = once_per_object(findings, self._release_set)
        for raw in sorted(distinct, key=lambda r: ranks.get(document_of(r.subject), len(ranks))):
            release, part = raw.loaded.release, raw.finding.part
            rule_id = raw.finding.formerly or raw.rule.id
            yield raw, self.fingerprints.make(rule_id, raw.subject, release, part)

    def _is_accepted(self, raw: RawFinding, then: Accepted) -> bool:
        is_as_mild = then.severity in (raw.severity, Severity.ERROR) or raw.rule.was_a_warning
        has_spread = then.only_in and (not raw.only_in or raw.only_in - then.only_in)
        has_turned_fatal = raw.finding.stops_pods and then.stops_pods is False
        return is_as_mild and not (has_spread or has_turned_fatal or self._is_graver(raw, then))

    def _loss_explained_by(self, raw: RawFinding) -> Verdict | None:
        """The verdict that would pass unreported if this finding were left out."""
        verdict = self._verdicts.get(raw.subject)
        return verdict if raw.finding.tells_of_a_loss and verdict != "survives" else None

    def _is_graver(self, raw: RawFinding, then: Accepted) -> bool:
        now = self._loss_explained_by(raw)
        return bool(now and then.verdict and is_graver(now, then.verdict))

    def _verdict_notes(self, known: list[tuple[RawFinding, Accepted]]) -> Iterator[str]:
        graver, unrecorded = {}, {}
        for raw, then in known:
            if now := self._loss_explained_by(raw):
                name = object_id(raw.subject, raw.loaded.release)
                if then.verdict is None:
                    unrecorded[name] = f"{name} ({now})"
                elif self._is_graver(raw, then):
                    graver[name] = f"{name} ({then.verdict}, now {now})"
        if graver:
            yield f"Known findings are shown again for a graver verdict: {listed(graver.values())}."
        if unrecorded:
            yield (
                f"The baseline records no verdict for {listed(unrecorded.values())}, and so accepts"
                " any; write it again with --write-baseline."
            )


def _reported(
    raw: RawFinding,
    fingerprint: Fingerprint,
    verdict: Verdict | None = None,
    source: LoadedTarget | None = None,
    *,
    is_fixable: bool = False,
) -> ReportedFinding:
    """With the `source` of its field, the finding gets its line."""
    rule, finding, subject, loaded = raw.rule, raw.finding, raw.subject, raw.loaded
    release, at = loaded.release, finding.at
    location = source.trace_latest([at, *finding.also]) if source else Location(at.document.path)
    if isinstance(at, UnnamedField):
        finding = replace(finding, part="")
    elif source and finding.hint:
        edited = (edit.at for edit in finding.fix if isinstance(edit, Edit))
        others = (field for field in (at, *edited) if field.path != at.path or finding.also)
        named = (field for field in others if format_path(field.path[-2:]) in finding.hint)
        if (hint := location.reworded(finding.hint, map(source.trace, named))) != finding.hint:
            finding = replace(finding, hint=hint)
    return ReportedFinding(
        **asdict(finding),
        rule=rule.id,
        severity=raw.severity,
        object=object_id(subject, release),
        field=str(at),
        location=location,
        target=release.target if document_of(subject) else None,
        template=at.document.template,
        known_by=fingerprint,
        has_fix=bool(finding.fix) and loaded.source.target.is_editable,
        is_fixable=is_fixable,
        per_container=rule.per_container,
        workload=subject if isinstance(subject, Workload) else None,
        verdict=verdict,
        cluster=release.settings.cluster.name,
        only_in=raw.only_in,
    )
