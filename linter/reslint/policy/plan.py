"""What is to be exported: each rule's CEL for this config, or why there is none."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from reslint.config.settings import Settings
from reslint.engine.rule_settings import Selection, rule_settings
from reslint.errors import InputError
from reslint.policy.patterns import has_wildcard, name_regex
from reslint.project.assemble import assemble
from reslint.read.document import Reading
from reslint.rule import Admission, Context, Rule, Severity, Validation
from reslint.sources.plain.source import PlainTarget
from reslint.sources.source import LoadedTarget
from reslint.validate.syntax import dns_label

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


class ExportPlan:
    """All that `reslint policy` writes its policies and their header from."""

    def __init__(
        self, settings: Settings, selection: Selection, excluded: Sequence[str], *, denies: bool
    ) -> None:
        if settings.minor < POLICIES_SINCE:
            needs = f"Kubernetes 1.{POLICIES_SINCE} or later"
            raise InputError(f"admission policies need {needs}, not {settings.kubernetes}")
        for name in excluded:
            is_valid = name_regex(name) if has_wildcard(name) else not dns_label(name)
            if not (name and is_valid):
                raise InputError(f'no namespace can be called "{name}"; give a name or a pattern')
        self.settings = settings
        self.denies = denies
        self.today = date.today()
        #: Names, or patterns with shell wildcards.
        self.excluded_namespaces = tuple(dict.fromkeys((*SYSTEM_NAMESPACES, *sorted(excluded))))
        rules = rule_settings(settings.rules, selection)
        # A release of no object still holds what the config says is already in the cluster.
        empty = LoadedTarget(PlainTarget(settings), Reading())
        _, release, self.cluster, simulator = assemble([empty]).releases[0]
        context = Context(
            release, self.cluster, rules.options, rules.severities, simulator, active=rules.active
        )
        #: The rules that are on and carry CEL. One that has nothing to test has no validation.
        self.exported = [
            ExportedRule(r, rules.severities[r.id], r.admission(context))
            for r in rules.active
            if r.admission
        ]
        #: The rules that are on and carry none.
        self.ci_only = [rule for rule in rules.active if rule.admission is None]
