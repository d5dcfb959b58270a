"""One run of the linter, from releases to a report."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date

from reslint.config.settings import Config
from reslint.engine.assemble import Assembly, Deployed
from reslint.engine.checks import Checker, Hit, check_clusters, crash
from reslint.engine.identity import Fingerprints, document_of, object_id
from reslint.engine.result import Judged, Report, Reported
from reslint.engine.rule_settings import Selection, rule_settings
from reslint.engine.waivers import Waivers
from reslint.errors import InputError, Location
from reslint.model.intent import applies_to
from reslint.model.reach import reach_of
from reslint.model.workload import Workload
from reslint.read.document import Document
from reslint.rule import Change, IdleWaiver, Scope, Severity
from reslint.wording import listed

# A waiver of such a rule is not idle merely because this run had no use for it.
_OCCASIONAL = (Scope.CHANGE, Scope.LIVE, Scope.WAIVER)


def judge(
    assembly: Assembly,
    config: Config,
    selection: Selection | None = None,
    *,
    is_partial: bool = False,
    locate: bool = True,
    known: Mapping[str, Severity] | None = None,
    before: Sequence[Judged] = (),
) -> Report:
    """Run the rules of `check`.

    `is_partial`: the config has other releases, so a waiver may be of use elsewhere.
    `locate`: give findings their lines, which is costly for a chart.
    `known`: by fingerprint, the findings to leave out unless they have grown more severe.
    `before`: the services of the base revision.
    """
    run = _Run(assembly, config, selection)
    services = list(judge_services(assembly.releases, run.fingerprints, run.report.errors))
    for checker in run.checkers:
        run.add(checker.check_release())
        run.add(checker.check(Scope.CHANGE, _changes(before, services, checker)))
    run.add(check_clusters(run.checkers))
    # With part of the input unread, a waiver that matched nothing may still be needed.
    run.add(_idle_waivers(run.checkers, run.waivers, is_partial or bool(run.report.errors)))
    run.report.services = [
        one._replace(is_refused=one.workload.document in run.refused) for one in services
    ]
    run.report.notes += _label_notes(assembly.releases)
    return run.finish(locate, known)


def judge_with(
    assembly: Assembly,
    config: Config,
    selection: Selection | None,
    find: Callable[[Checker], Iterable[Hit]],
) -> Report:
    """Report what `find` finds in each release, in place of the rules of `check`."""
    run = _Run(assembly, config, selection)
    for checker in run.checkers:
        run.add(find(checker))
    return run.finish(True, None)


class _Run:
    """Gathers hits, and turns those that are not waived into findings."""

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
        self.fingerprints = Fingerprints(os.path.dirname(config.path or ""))
        self.refused: set[Document | None] = set()
        self._assembly = assembly
        self._hits: list[Hit] = []

    def add(self, hits: Iterable[Hit]) -> None:
        for hit in hits:
            release = hit.deployed.release
            documents = filter(None, {document_of(hit.subject), hit.finding.at.document})
            about = object_id(hit.subject, release)
            if self.waivers.waive(hit.rule.id, about, release.target, documents):
                self.report.waived.append(_reported(hit, None, self._fingerprint(hit)))
            else:
                self._hits.append(hit)
                if hit.finding.stops_pods:
                    self.refused.add(document_of(hit.subject))

    def finish(self, locate: bool, known: Mapping[str, Severity] | None) -> Report:
        marked = [
            (hit, self._fingerprint(hit)) for hit in _in_input_order(self._hits, self._assembly)
        ]
        if known is not None:
            old = {
                mark for hit, mark in marked if known.get(mark) in (hit.severity, Severity.ERROR)
            }
            self.report.hidden = [_reported(hit, None, mark) for hit, mark in marked if mark in old]
            self.report.known = len(old)
            marked = [(hit, mark) for hit, mark in marked if mark not in old]
        locations = _locations([hit for hit, _ in marked]) if locate else {}
        self.report.findings = [
            _reported(hit, locations.get(id(hit)), mark) for hit, mark in marked
        ]
        return self.report

    def _fingerprint(self, hit: Hit) -> str:
        return self.fingerprints.make(
            hit.rule.id, hit.subject, hit.deployed.release, hit.finding.part
        )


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


def _changes(before: Sequence[Judged], now: Sequence[Judged], checker: Checker) -> list[Change]:
    target = checker.deployed.release.target
    earlier = {judged.key: judged for judged in before if judged.target == target}
    return [
        Change(old.workload, old.outcome, new.workload, new.outcome)
        for new in (now if earlier else ())
        if (old := earlier.get(new.key))
    ]


def _idle_waivers(checkers: Sequence[Checker], waivers: Waivers, is_partial: bool) -> Iterator[Hit]:
    ran: dict[str | None, Collection[str]] = {}
    for checker in checkers:
        release = checker.deployed.release
        rules = ran[release.target] = {
            r.id for r in checker.rules.active if r.scope not in _OCCASIONAL
        }
        idle = [one for document in release.documents for one in waivers.idle_on(document, rules)]
        yield from checker.check(Scope.WAIVER, idle)
    for checker in checkers[:1]:
        idle = list(waivers.idle_in_config(ran, checker.deployed.cluster, is_partial))
        if not is_partial:
            idle += _idle_settings(checkers)
        yield from checker.check(Scope.WAIVER, idle)


def _idle_settings(checkers: Sequence[Checker]) -> Iterator[IdleWaiver]:
    """A misspelt name under `workloads` would drop a `pods_needed` in silence."""
    releases = [checker.deployed.release for checker in checkers]
    for entry in releases[0].settings.workloads:
        if not any(applies_to(entry, w, r.target) for r in releases for w in r.all_workloads):
            cluster = checkers[0].deployed.cluster
            yield IdleWaiver("", entry.at["object"], str(entry.object), "no-workload", cluster)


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


def _reported(hit: Hit, location: Location | None, fingerprint: str) -> Reported:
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
        fingerprint=fingerprint,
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
        if not requirement.matches({})  # Keeping off nodes with a rare label needs no remark.
    }
    if not keys:
        return []
    return [f"Node selection on {listed(sorted(keys))} is assumed to match in every zone."]
