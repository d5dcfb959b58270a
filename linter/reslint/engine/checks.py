"""Calls each rule on each of its subjects. A rule that crashes stops no other."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from reslint.engine.identity import Subject, document_of
from reslint.engine.releases import LoadedCluster, LoadedRelease
from reslint.engine.rule_settings import RuleSettings, shipped_settings
from reslint.errors import InputError, crash_cause
from reslint.model.cluster.nodes import Cluster
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document
from reslint.record import Record, replace
from reslint.rule import Context, Edit, Finding, Rule, Scope, Severity


class RawFinding(Record):
    """A finding, before it is waived or given its line."""

    rule: Rule
    severity: Severity
    finding: Finding
    subject: Subject
    loaded: LoadedRelease
    only_in: frozenset[str] = frozenset()


class Checker:
    """Runs rules on one release."""

    def __init__(
        self, loaded: LoadedRelease, rules: RuleSettings, errors: list[InputError]
    ) -> None:
        self.loaded = loaded
        self.rules = rules
        self._errors = errors
        self._crashed: set[str] = set()
        self._context = Context(
            loaded.release,
            loaded.cluster,
            rules.options,
            rules.severities,
            loaded.simulator,
            loaded.source.unread_values,
            active=rules.active,
            keeps_live_replicas=loaded.source.keeps_live_replicas,
            known_to_pass=loaded.source.known_to_pass,
        )

    def check_release(self) -> Iterator[RawFinding]:
        release = self.loaded.release
        for scope in (Scope.REPLICATED, Scope.SERVICE, Scope.WORKLOAD):
            yield from self.check(scope, list(filter(scope.covers, release.workloads)))
        yield from self.check(Scope.OBJECT, release.documents)
        yield from self.check(Scope.RELEASE, [release])

    def check(self, scope: Scope, subjects: Sequence[Any]) -> Iterator[RawFinding]:
        for rule in (rule for rule in self.rules.active if rule.scope is scope):
            for subject in subjects:
                try:
                    for finding in rule.check(subject, self._context) or ():
                        raw = self._raw_finding(rule, finding, subject)
                        if not (isinstance(raw.subject, Workload) and rule.exempts(raw.subject)):
                            yield raw
                except Exception as error:
                    if rule.id not in self._crashed:
                        self._crashed.add(rule.id)
                        self._errors.append(crash(f"rule {rule.id}", subject, error))

    def _raw_finding(self, rule: Rule, finding: Finding, checked: object) -> RawFinding:
        own = checked if isinstance(checked, Workload | Document) else finding.at.document
        subject = own if finding.about is None else finding.about
        if isinstance(subject, Workload) and (advice := subject.advice.get(rule.id)):
            fix = () if advice.at is None else (Edit("set", advice.at, advice.value),)
            finding = replace(finding, hint=advice.hint, fix=fix)
        elif isinstance(subject, Workload) and subject.pod.prerequisites:
            finding = _with_prerequisites(finding, subject)
        return RawFinding(rule, self._severity(rule, finding), finding, subject, self.loaded)

    def _severity(self, rule: Rule, finding: Finding) -> Severity:
        if finding.is_mild:
            return Severity.WARNING
        is_configured = "severity" in self.loaded.release.settings.rules.get(rule.id, {})
        if finding.is_grave and not is_configured:
            return Severity.ERROR
        return self.rules.severities[rule.id]

    def with_defaults(self, rules: Iterable[Rule]) -> "Checker":
        """A checker that runs just these rules, as they are shipped."""
        settings = replace(shipped_settings(), active=tuple(rules))
        return Checker(self.loaded, settings, self._errors)


def crash(culprit: str, subject: object, error: Exception) -> InputError:
    if os.environ.get("RESLINT_DEBUG"):
        raise error
    document = subject.document if isinstance(subject, Workload) else subject
    cause = crash_cause(error)
    if not isinstance(document, Document):
        return InputError(f"{culprit} crashed ({cause})")
    message = f"{culprit} crashed on {document.kind} {document.name} ({cause})"
    return InputError(message, document.root.location)


def check_clusters(
    clusters: Iterable[LoadedCluster], checkers: Iterable[Checker]
) -> Iterator[RawFinding]:
    """Run the rules that see all the releases of a cluster."""
    by_release = {checker.loaded.release: checker for checker in checkers}
    for cluster in clusters:
        seen = set()
        for releases in cluster.combinations():
            for raw in _check_together([by_release[release] for release in releases]):
                # What is said of the cluster itself is said once, whichever releases are on it.
                about = None if isinstance(raw.subject, Cluster) else raw.loaded.release
                key = raw.rule.id, about, about and id(raw.subject), raw.finding.part
                if (key, raw.finding.at.path) not in seen:
                    seen.add((key, raw.finding.at.path))
                    yield raw


def _check_together(checkers: Sequence[Checker]) -> Iterator[RawFinding]:
    """Yield each finding under the release that owns its object, unless that is a neighbour."""
    releases = [checker.loaded.release for checker in checkers]
    inventory = releases[0].whole.inventory
    owners = {d: checker for checker in checkers for d in checker.loaded.release.documents}
    # Targets may set a rule differently, so each setting is run once.
    settings = {
        checker: repr((checker.rules.severities, checker.rules.options)) for checker in checkers
    }
    for setting, runner in {setting: checker for checker, setting in settings.items()}.items():
        for raw in runner.check(Scope.CLUSTER, [releases]):
            document = document_of(raw.subject)
            owner = owners.get(document or raw.finding.at.document)
            if owner is None and document and inventory.holds(document):
                if not inventory.is_given(document):
                    continue
                owner = checkers[0]
            if settings[owner or runner] == setting:
                yield replace(raw, loaded=(owner or runner).loaded)


def _with_prerequisites(finding: Finding, workload: Workload) -> Finding:
    """Add what else a custom resource needs before the fields of the fix can be written."""
    edited = [edit.at.path for edit in finding.fix if isinstance(edit, Edit)]
    for needed in workload.pod.prerequisites:
        if any(path[: len(needed.of.path)] == needed.of.path for path in edited):
            first = needed.advice
            fix = () if first.at is None else (*finding.fix, Edit("set", first.at, first.value))
            return replace(finding, hint=f"{finding.hint.removesuffix('.')}. {first.hint}", fix=fix)
    return finding
