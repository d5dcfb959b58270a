"""Turns what the rules hit into a report: waived or not, fingerprinted, ordered and located."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date

from reslint.config.settings import Config
from reslint.engine.assemble import Assembly
from reslint.engine.checks import Checker, Hit
from reslint.engine.identity import Fingerprints, document_of, object_id
from reslint.engine.result import Judged, Report, Reported
from reslint.engine.rule_settings import Selection, rule_settings
from reslint.engine.waivers import Waivers
from reslint.errors import Location
from reslint.model.workload import Workload
from reslint.read.document import Document
from reslint.rule import Severity
from reslint.sources.targets import config_folder


class Collector:
    def __init__(self, assembly: Assembly, config: Config, selection: Selection | None) -> None:
        releases = [deployed.release for deployed in assembly.releases]
        self.report = Report(
            errors=list(assembly.errors),
            notes=list(assembly.notes),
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
        self._refused: set[Document | None] = set()
        self._assembly = assembly
        self._hits: list[Hit] = []

    def add(self, hits: Iterable[Hit]) -> None:
        for hit in hits:
            release = hit.deployed.release
            documents = filter(None, {document_of(hit.subject), hit.finding.at.document})
            about = object_id(hit.subject, release)
            if self.waivers.waive(hit.rule.id, about, release.target, documents):
                self.report.waived.append(_reported(hit, self._fingerprint(hit)))
            else:
                self._hits.append(hit)
                if hit.finding.stops_pods:
                    self._refused.add(document_of(hit.subject))

    def add_services(self, services: Iterable[Judged]) -> None:
        """Call it after the last `add`, whose hits tell which of them are refused."""
        self.report.services += [
            one._replace(is_refused=one.workload.document in self._refused) for one in services
        ]

    def finish(self, *, locate: bool = True, known: Mapping[str, Severity] | None = None) -> Report:
        marked = [
            (hit, self._fingerprint(hit)) for hit in _in_input_order(self._hits, self._assembly)
        ]
        if known is not None:
            old = {
                mark for hit, mark in marked if known.get(mark) in (hit.severity, Severity.ERROR)
            }
            self.report.hidden = [_reported(hit, mark) for hit, mark in marked if mark in old]
            self.report.known = len(old)
            marked = [(hit, mark) for hit, mark in marked if mark not in old]
        self.report.findings = [_reported(hit, mark, locate=locate) for hit, mark in marked]
        return self.report

    def _fingerprint(self, hit: Hit) -> str:
        return self.fingerprints.make(
            hit.rule.id, hit.subject, hit.deployed.release, hit.finding.part
        )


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
        part=finding.part,
        absent=finding.absent,
        fix=finding.fix,
        workload=subject if isinstance(subject, Workload) else None,
    )
