"""One run of the linter, from releases to a report."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date

from reslint.config.settings import Config
from reslint.engine.assemble import Assembly, Deployed
from reslint.engine.checks import Checker, Hit, check_clusters, crash
from reslint.engine.identity import Fingerprints, document_of, object_id
from reslint.engine.result import Judged, Report, Reported
from reslint.engine.rule_settings import Selection, rule_settings
from reslint.engine.waivers import Waivers
from reslint.errors import InputError, Location
from reslint.model.reach import reach_of
from reslint.model.workload import Workload
from reslint.rule import Scope
from reslint.wording import listed


def judge(
    assembly: Assembly,
    config: Config,
    selection: Selection | None = None,
    *,
    is_partial: bool = False,
    locate: bool = True,
) -> Report:
    """`is_partial`: the config has other releases, so a waiver may be of use elsewhere.

    Without `locate`, findings are not given their lines, which is costly for a chart.
    """
    releases = [deployed.release for deployed in assembly.releases]
    report = Report(
        errors=list(assembly.errors),
        notes=[*assembly.notes, *_label_notes(assembly.releases)],
        objects=sum(len(release.documents) for release in releases),
        workloads=sum(len(release.workloads) for release in releases),
        skipped=sum(len(release.skipped) for release in releases),
        passed_over=assembly.passed_over,
    )
    checkers = [
        Checker(deployed, rule_settings(deployed.release.settings, selection), report.errors)
        for deployed in assembly.releases
    ]
    waivers = Waivers(config.settings.waivers, date.today())
    hits = [hit for checker in checkers for hit in checker.check_release()]
    shown, waived = _sift([*hits, *check_clusters(checkers)], waivers)
    # With part of the input unread, a waiver that matched nothing may still be needed.
    idle = _idle_waivers(checkers, waivers, is_partial or bool(report.errors))
    shown = _in_input_order(shown + _sift(idle, waivers)[0], assembly)

    fingerprints = Fingerprints(os.path.dirname(config.path or ""))
    locations = _locations(shown) if locate else {}
    report.findings = [_reported(hit, locations.get(id(hit)), fingerprints) for hit in shown]
    report.waived = [_reported(hit, None, fingerprints) for hit in waived]
    report.services = list(judge_services(assembly.releases, fingerprints, report.errors))
    return report


def judge_services(
    releases: Iterable[Deployed], fingerprints: Fingerprints, errors: list[InputError]
) -> Iterator[Judged]:
    for _, release, _, simulator in releases:
        for workload in release.services:
            key = fingerprints.make("", workload, release)
            try:
                yield Judged(release.target, workload, simulator.outcome(workload), key)
            except Exception as error:
                errors.append(crash("the simulator", workload, error))


def _sift(hits: Iterable[Hit], waivers: Waivers) -> tuple[list[Hit], list[Hit]]:
    """Those to report, and those that are waived."""
    shown: list[Hit] = []
    waived: list[Hit] = []
    for hit in hits:
        release = hit.deployed.release
        documents = filter(None, {document_of(hit.subject), hit.finding.at.document})
        about = object_id(hit.subject, release)
        is_waived = waivers.waive(hit.rule.id, about, release.target, documents)
        (waived if is_waived else shown).append(hit)
    return shown, waived


def _idle_waivers(checkers: Sequence[Checker], waivers: Waivers, is_partial: bool) -> Iterator[Hit]:
    ran: dict[str | None, Collection[str]] = {}
    for checker in checkers:
        release = checker.deployed.release
        rules = ran[release.target] = {rule.id for rule in checker.rules.active}
        idle = [one for document in release.documents for one in waivers.idle_on(document, rules)]
        yield from checker.check(Scope.WAIVER, idle)
    for checker in checkers[:1]:
        idle = list(waivers.idle_in_config(ran, checker.deployed.cluster, is_partial))
        yield from checker.check(Scope.WAIVER, idle)


def _in_input_order(hits: Iterable[Hit], assembly: Assembly) -> list[Hit]:
    documents = (d for deployed in assembly.releases for d in deployed.release.documents)
    ranks: dict[object, int] = {document: rank for rank, document in enumerate(documents)}
    return sorted(hits, key=lambda hit: ranks.get(document_of(hit.subject), len(ranks)))


def _locations(hits: Sequence[Hit]) -> dict[int, Location]:
    by_source: dict[int, list[Hit]] = {}
    for hit in hits:
        by_source.setdefault(id(hit.deployed), []).append(hit)
    locations: dict[int, Location] = {}
    for group in by_source.values():
        source = group[0].deployed.source
        own = set(source.reading.documents)
        inside = [hit for hit in group if hit.finding.at.document in own]
        found = source.locate([hit.finding.at for hit in inside])
        locations.update(zip(map(id, inside), found, strict=True))
    return {id(hit): locations.get(id(hit)) or hit.finding.at.location for hit in hits}


def _reported(hit: Hit, location: Location | None, fingerprints: Fingerprints) -> Reported:
    rule, severity, finding, subject, deployed = hit
    release = deployed.release
    return Reported(
        rule=rule.id,
        severity=severity,
        message=finding.message,
        hint=finding.hint,
        object=object_id(subject, release),
        field=str(finding.at),
        location=location or Location(finding.at.document.path),
        target=release.target if document_of(subject) else None,
        template=finding.at.document.template,
        fingerprint=fingerprints.make(rule.id, subject, release, finding.part),
        part=finding.part,
        absent=finding.absent,
        fix=finding.fix,
        workload=subject if isinstance(subject, Workload) else None,
    )


def _label_notes(releases: Iterable[Deployed]) -> list[str]:
    keys = {
        requirement.key
        for _, release, cluster, _ in releases
        for workload in release.workloads
        for requirement in reach_of(workload.pod, cluster).assumed
    }
    if not keys:
        return []
    return [f"Node selection on {listed(sorted(keys))} is assumed to match in every zone."]
