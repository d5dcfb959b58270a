"""Calls each rule on each of its subjects. A rule that crashes stops no other."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from reslint.engine.identity import Subject
from reslint.engine.releases import LoadedRelease
from reslint.engine.rule_settings import RuleSettings, shipped_settings
from reslint.errors import InputError, crash_cause
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document
from reslint.rule import Context, Edit, Finding, Rule, Scope, Severity


class RawFinding(NamedTuple):
    """A finding, before it is waived or given its line."""

    rule: Rule
    severity: Severity
    finding: Finding
    subject: Subject
    loaded: LoadedRelease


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
            loaded.release, loaded.cluster, rules.options, rules.severities, loaded.simulator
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
                    for finding in rule.check(subject, self._context):
                        if not _is_exempt(raw := self._raw_finding(rule, finding, subject)):
                            yield raw
                except Exception as error:
                    self._report_crash(rule, subject, error)

    def _raw_finding(self, rule: Rule, finding: Finding, checked: object) -> RawFinding:
        own = checked if isinstance(checked, Workload | Document) else finding.at.document
        subject = own if finding.about is None else finding.about
        if isinstance(subject, Workload) and (advice := subject.advice.get(rule.id)):
            fix = () if advice.at is None else (Edit("set", advice.at, advice.value),)
            finding = replace(finding, hint=advice.hint, fix=fix)
        return RawFinding(rule, self._severity(rule, finding), finding, subject, self.loaded)

    def _severity(self, rule: Rule, finding: Finding) -> Severity:
        if finding.is_mild:
            return Severity.WARNING
        is_configured = "severity" in self.loaded.release.settings.rules.get(rule.id, {})
        if finding.is_grave and not is_configured:
            return Severity.ERROR
        return self.rules.severities[rule.id]

    def with_defaults(self, rules: Iterable[Rule]) -> Checker:
        """A checker that runs just these rules, as they are shipped."""
        settings = shipped_settings()._replace(active=tuple(rules))
        return Checker(self.loaded, settings, self._errors)

    def _report_crash(self, rule: Rule, subject: object, error: Exception) -> None:
        if rule.id not in self._crashed:
            self._crashed.add(rule.id)
            self._errors.append(crash(f"rule {rule.id}", subject, error))


def _is_exempt(raw: RawFinding) -> bool:
    return isinstance(raw.subject, Workload) and raw.rule.exempts(raw.subject)


def crash(culprit: str, subject: object, error: Exception) -> InputError:
    document = subject.document if isinstance(subject, Workload) else subject
    cause = crash_cause(error)
    if not isinstance(document, Document):
        return InputError(f"{culprit} crashed ({cause})")
    message = f"{culprit} crashed on {document.kind} {document.name} ({cause})"
    return InputError(message, document.root.location)


def check_clusters(checkers: Iterable[Checker]) -> Iterator[RawFinding]:
    """Rules about a cluster see all the releases that share it."""
    sharing: dict[int, list[Checker]] = {}
    for checker in checkers:
        cluster = checker.loaded.cluster
        sharing.setdefault(id(cluster.assumed or cluster), []).append(checker)
    for group in sharing.values():
        releases = [checker.loaded.release for checker in group]
        seen = set()
        # Targets may set a rule differently, so each setting is run once.
        settings = {
            checker: repr((checker.rules.severities, checker.rules.options)) for checker in group
        }
        for setting, runner in {text: checker for checker, text in settings.items()}.items():
            for raw in runner.check(Scope.CLUSTER, [releases]):
                owner = _owner(raw, group) or runner
                key = raw.rule.id, id(raw.subject), raw.finding.part, raw.finding.at.path
                if settings[owner] == setting and key not in seen:
                    seen.add(key)
                    yield raw._replace(loaded=owner.loaded)


def _owner(raw: RawFinding, group: Sequence[Checker]) -> Checker | None:
    """The release that holds the field to change."""
    document = raw.finding.at.document
    holders = (c for c in group if document in c.loaded.release.inventory.of_kind(document.kind))
    return next(holders, None)
