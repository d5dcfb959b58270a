"""What is to be exported: each rule's CEL for this config, or why there is none."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from reslint.config.settings import Settings
from reslint.engine.rule_settings import Selection, rule_settings
from reslint.errors import InputError
from reslint.policy.patterns import name_regex
from reslint.project.assemble import assemble
from reslint.read.document import Reading
from reslint.rule import Admission, Context, Rule, Severity, Validation
from reslint.sources.plain.source import PlainTarget
from reslint.sources.source import LoadedTarget

POLICIES_SINCE = 30
SYSTEM_NAMESPACES = ("kube-system", "kube-public", "kube-node-lease", "openshift", "openshift-*")


class ExportedRule(NamedTuple):
    """A rule that is on, with its CEL for this config."""

    rule: Rule
    severity: Severity
    admission: Admission

    def is_error(self, validation: Validation) -> bool:
        """Whether `--action deny` refuses an object that fails it."""
        return self.severity is Severity.ERROR and not validation.only_warns


class ExportPlan(NamedTuple):
    """All that `reslint policy` writes its policies and their header from."""

    context: Context
    #: The rules that are on and carry CEL. One that has nothing to test here has no validation.
    exported: list[ExportedRule]
    #: The rules that are on and carry none.
    ci_only: list[Rule]
    denies: bool
    #: Names, or patterns with shell wildcards.
    excluded_namespaces: tuple[str, ...]
    today: date


def make_plan(
    settings: Settings,
    selection: Selection | None = None,
    *,
    denies: bool = False,
    excluded_namespaces: Sequence[str] = (),
    today: date | None = None,
) -> ExportPlan:
    if settings.minor < POLICIES_SINCE:
        needs = f"Kubernetes 1.{POLICIES_SINCE} or later"
        raise InputError(f"admission policies need {needs}, not {settings.kubernetes}")
    for name in excluded_namespaces:
        if not (_is_namespace(name) or (has_wildcard(name) and name_regex(name))):
            raise InputError(f'no namespace can be called "{name}"; give a name or a pattern')
    rules = rule_settings(settings, selection)
    # A release of no object still holds what the config says is already in the cluster.
    empty = LoadedTarget(PlainTarget(settings), Reading())
    _, release, cluster, simulator = assemble([empty]).releases[0]
    context = Context(release, cluster, rules.options, rules.severities, simulator)
    return ExportPlan(
        context,
        [
            ExportedRule(r, rules.severities[r.id], r.admission(context))
            for r in rules.active
            if r.admission
        ],
        [rule for rule in rules.active if rule.admission is None],
        denies,
        tuple(dict.fromkeys((*SYSTEM_NAMESPACES, *sorted(excluded_namespaces)))),
        today or date.today(),
    )


def has_wildcard(name: str) -> bool:
    return any(character in name for character in "*?[")


def _is_namespace(name: str) -> bool:
    return re.fullmatch("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name) is not None
