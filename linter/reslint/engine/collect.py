"""Turns what the rules hit into a report: waived or not, fingerprinted, ordered and located."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date

from reslint.config.settings import Config
from reslint.engine.assemble import Assembly
from reslint.engine.assumed import clusters_in_words
from reslint.engine.checks import Checker, Hit
from reslint.engine.identity import Fingerprints, document_of, object_id
from reslint.engine.registry import all_rules
from reslint.engine.result import Judged, Report, Reported
from reslint.engine.rule_settings import Selection, rule_settings
from reslint.engine.waivers import Waivers
from reslint.errors import Location
from reslint.model.workload import Workload
from reslint.printable import without_credentials
from reslint.read.secrets import UnnamedField
from reslint.rule import Severity
from reslint.sources.targets import config_folder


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
        self.fingerprints = Fingerprints(config_folder(config))
        self._assembly = assembly
        self._hits: list[Hit] = []

    def add(self, hits: Iterable[Hit]) -> None:
        for hit in hits:
            if self._is_waived(hit):
                self.report.waived.append(_reported(hit, self._fingerprint(hit)))
            else:
                self._hits.append(hit)

    def _is_waived(self, hit: Hit) -> bool:
        release = hit.deployed.release
        documents = filter(None, {document_of(hit.subject), hit.finding.at.document})
        about = object_id(hit.subject, release)
        return self.waivers.waive(hit.rule.id, about, release.target, documents)

    def add_services(self, services: Iterable[Judged]) -> None:
        """Call it after the last `add`, whose hits tell which of them no pod starts for."""
        hits = [*self._hits, *(hit for hit in self._unselected() if not self._is_waived(hit))]
        stopped = {document_of(hit.subject) for hit in hits if hit.finding.stops_pods}
        for judged in services:
            if judged.workload.document in stopped:
                judged = judged._replace(survival=replace(judged.survival, is_stopped=True))
            self.report.services.append(judged)
        self.report.clusters = clusters_in_words(self._assembly.releases)

    def _unselected(self) -> Iterator[Hit]:
        """`--select` and `--ignore` choose the findings, and change no verdict."""
        for checker in self.checkers:
            severities, _, active = checker.rules
            rules = (r for r in all_rules().values() if r.bears_on_verdict and r not in active)
            if left_out := [rule for rule in rules if severities[rule.id] is not Severity.OFF]:
                yield from checker.with_defaults(left_out).check_release()

    def finish(self, *, locate: bool = True, known: Mapping[str, Severity] | None = None) -> Report:
        marked = [
            (hit, self._fingerprint(hit)) for hit in _in_input_order(self._hits, self._assembly)
        ]
        if known is not None:
            old = {mark for hit, mark in marked if _is_accepted(hit, known.get(mark))}
            self.report.hidden = [_reported(hit, mark) for hit, mark in marked if mark in old]
            self.report.known = len(old)
            marked = [(hit, mark) for hit, mark in marked if mark not in old]
        self.report.findings = [_reported(hit, mark, locate=locate) for hit, mark in marked]
        return self.report

    def _fingerprint(self, hit: Hit) -> str:
        return self.fingerprints.make(
            hit.rule.id, hit.subject, hit.deployed.release, hit.finding.part
        )


def _is_accepted(hit: Hit, accepted_as: Severity | None) -> bool:
    if accepted_as is Severity.WARNING and hit.rule.was_a_warning:
        return True
    return accepted_as in (hit.severity, Severity.ERROR)


def _in_input_order(hits: Iterable[Hit], assembly: Assembly) -> list[Hit]:
    documents = (d for deployed in assembly.releases for d in deployed.release.documents)
    ranks: dict[object, int] = {document: rank for rank, document in enumerate(documents)}
    return sorted(hits, key=lambda hit: ranks.get(document_of(hit.subject), len(ranks)))


def _reported(hit: Hit, fingerprint: str, *, locate: bool = False) -> Reported:
    rule, severity, finding, subject, deployed = hit
    release = deployed.release
    return Reported(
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
        is_doubt=finding.is_doubt,
        stops_pods=finding.stops_pods,
        is_last_resort=finding.is_last_resort,
        fix=finding.fix,
        workload=subject if isinstance(subject, Workload) else None,
    )
