"""Turns what the rules hit into a report: waived or not, fingerprinted, ordered and located."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date

from reslint.engine.assumed import clusters_in_words
from reslint.engine.checks import Checker, RawFinding
from reslint.engine.identity import Fingerprints, Subject, document_of, object_id
from reslint.engine.registry import all_rules
from reslint.engine.releases import Assembly
from reslint.engine.result import Accepted, Report, ReportedFinding, WorkloadResult
from reslint.engine.rule_settings import Selection, rule_settings
from reslint.engine.waivers import Waivers
from reslint.errors import Location
from reslint.model.workloads.workload import Workload
from reslint.printable import without_credentials
from reslint.read.secrets import UnnamedField
from reslint.rule import Severity
from reslint.simulate.verdict import VERDICTS, Verdict
from reslint.sources.config import Config
from reslint.wording import listed


class Collector:
    def __init__(self, assembly: Assembly, config: Config, selection: Selection | None) -> None:
        releases = [deployed.release for deployed in assembly.releases]
        self.report = Report(
            errors=list(assembly.errors),
            notes=list(map(without_credentials, assembly.notes)),
            objects=sum(len(release.documents) for release in releases),
            workloads=sum(len(release.workloads) for release in releases),
            skipped=sum(len(release.skipped) for release in releases),
            passed_over=assembly.passed_over,
        )
        self.checkers = [
            Checker(one, rule_settings(one.release.settings, selection), self.report.errors)
            for one in assembly.releases
        ]
        self.waivers = Waivers(config.settings.waivers, date.today())
        self.fingerprints = Fingerprints(config.folder)
        self._assembly = assembly
        self._hits: list[RawFinding] = []
        self._verdicts: dict[Subject, Verdict] = {}

    def add(self, hits: Iterable[RawFinding]) -> None:
        for hit in hits:
            if self._is_waived(hit):
                self.report.waived.append(_reported(hit, self._fingerprint(hit)))
            else:
                self._hits.append(hit)

    def _is_waived(self, hit: RawFinding) -> bool:
        release = hit.deployed.release
        documents = filter(None, {document_of(hit.subject), hit.finding.at.document})
        about = object_id(hit.subject, release)
        return self.waivers.waive(hit.rule.id, about, release.target, documents)

    def add_results(self, services: Iterable[WorkloadResult]) -> None:
        """Call it after the last `add`, whose hits tell which of them no pod starts for."""
        hits = [*self._hits, *(hit for hit in self._unselected() if not self._is_waived(hit))]
        stopped = {document_of(hit.subject) for hit in hits if hit.finding.stops_pods}
        for judged in services:
            if judged.workload.document in stopped:
                judged = judged._replace(survival=replace(judged.survival, is_stopped=True))
            self.report.results.append(judged)
            for subject in (judged.workload, judged.workload.document):
                verdicts = judged.verdict, self._verdicts.get(subject, "survives")
                self._verdicts[subject] = min(verdicts, key=VERDICTS.index)
        self.report.clusters = clusters_in_words(self._assembly.releases)

    def _unselected(self) -> Iterator[RawFinding]:
        """`--select` and `--ignore` choose the findings, and change no verdict."""
        for checker in self.checkers:
            severities, _, active = checker.rules
            rules = (r for r in all_rules().values() if r.bears_on_verdict and r not in active)
            if left_out := [rule for rule in rules if severities[rule.id] is not Severity.OFF]:
                yield from checker.with_defaults(left_out).check_release()

    def finish(self, *, locate: bool = True, known: Mapping[str, Accepted] | None = None) -> Report:
        marked = [
            (hit, self._fingerprint(hit)) for hit in _in_input_order(self._hits, self._assembly)
        ]
        if known is not None:
            found = [(hit, known[mark], mark) for hit, mark in marked if mark in known]
            old = {mark for hit, then, mark in found if self._is_accepted(hit, then)}
            self.report.notes += self._verdict_notes([(hit, then) for hit, then, _ in found])
            self.report.hidden = [
                _reported(hit, mark, self._verdicts.get(hit.subject))
                for hit, mark in marked
                if mark in old
            ]
            self.report.known = len(old)
            marked = [(hit, mark) for hit, mark in marked if mark not in old]
        self.report.findings = [
            _reported(hit, mark, self._verdicts.get(hit.subject), locate=locate)
            for hit, mark in marked
        ]
        return self.report

    def _is_accepted(self, hit: RawFinding, then: Accepted) -> bool:
        is_as_mild = then.severity in (hit.severity, Severity.ERROR) or hit.rule.was_a_warning
        return is_as_mild and not self._is_graver(hit, then)

    def _loss_explained_by(self, hit: RawFinding) -> Verdict | None:
        """The verdict that would pass unreported if this finding were left out."""
        finding, verdict = hit.finding, self._verdicts.get(hit.subject)
        flags = finding.is_cause, finding.stops_pods, finding.is_unjudged, finding.is_last_resort
        return verdict if any(flags) and verdict != "survives" else None

    def _is_graver(self, hit: RawFinding, then: Accepted) -> bool:
        now = self._loss_explained_by(hit)
        return bool(now and then.verdict and VERDICTS.index(now) < VERDICTS.index(then.verdict))

    def _verdict_notes(self, known: list[tuple[RawFinding, Accepted]]) -> Iterator[str]:
        graver, unrecorded = {}, {}
        for hit, then in known:
            if now := self._loss_explained_by(hit):
                name = object_id(hit.subject, hit.deployed.release)
                if then.verdict is None:
                    unrecorded[name] = f"{name} ({now})"
                elif self._is_graver(hit, then):
                    graver[name] = f"{name} ({then.verdict}, now {now})"
        if graver:
            yield f"Known findings are shown again for a graver verdict: {listed(graver.values())}."
        if unrecorded:
            yield (
                f"The baseline records no verdict for {listed(unrecorded.values())}, and so accepts"
                " any; write it again with --write-baseline."
            )

    def _fingerprint(self, hit: RawFinding) -> str:
        return self.fingerprints.make(
            hit.rule.id, hit.subject, hit.deployed.release, hit.finding.part
        )


def _in_input_order(hits: Iterable[RawFinding], assembly: Assembly) -> list[RawFinding]:
    documents = (d for deployed in assembly.releases for d in deployed.release.documents)
    ranks: dict[object, int] = {document: rank for rank, document in enumerate(documents)}
    return sorted(hits, key=lambda hit: ranks.get(document_of(hit.subject), len(ranks)))


def _reported(
    hit: RawFinding, fingerprint: str, verdict: Verdict | None = None, *, locate: bool = False
) -> ReportedFinding:
    rule, severity, finding, subject, deployed = hit
    release = deployed.release
    return ReportedFinding(
        rule=rule.id,
        severity=severity,
        message=finding.message,
        hint=finding.hint,
        object=object_id(subject, release),
        field=str(finding.at),
        location=deployed.source.trace_latest([finding.at, *finding.also])
        if locate
        else Location(finding.at.document.path),
        target=release.target if document_of(subject) else None,
        template=finding.at.document.template,
        fingerprint=fingerprint,
        part="" if isinstance(finding.at, UnnamedField) else finding.part,
        absent=finding.absent,
        per_container=rule.per_container,
        is_unjudged=finding.is_unjudged,
        stops_pods=finding.stops_pods,
        is_last_resort=finding.is_last_resort,
        fix=finding.fix,
        workload=subject if isinstance(subject, Workload) else None,
        verdict=verdict,
    )
