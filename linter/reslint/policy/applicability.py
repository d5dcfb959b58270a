"""Whom each rule applies to, by the config and the object's annotations, in CEL."""

from datetime import date
from fnmatch import fnmatchcase
from itertools import groupby

from reslint.config.settings import Settings, Waiver, WorkloadSetting
from reslint.model.kube.hooks import (
    DELETE_POLICIES,
    DELETED_AT_ONCE,
    DEPLOYING_EVENTS,
    HOOK_ANNOTATIONS,
)
from reslint.model.workloads.annotations import IGNORE, QUORUM, REASON, SINGLETON
from reslint.policy.cel import let, literal
from reslint.policy.patterns import BUDGET_KIND, covers_object, has_wildcard
from reslint.rule import Rule, Scope

_WORD = r"[^,\s\p{Z}\v\x1c-\x1f\x85]+"


def holds_everywhere(entry: Waiver | WorkloadSetting) -> bool:
    """Admission cannot tell which target an object came from."""
    return entry.target is None or fnmatchcase("", entry.target)


def applicability_variables(settings: Settings) -> dict[str, str]:
    """They are about the new object, unless they say otherwise."""
    entries = list(filter(holds_everywhere, settings.workloads))
    return {
        "subject": "request.kind.kind + '/' + request.namespace + '/' + dyn(object).metadata.name",
        "annotations": "dyn(object).metadata.?annotations.orValue({})",
        "oldAnnotations": """oldObject == null ? dyn({})
            : dyn(oldObject).metadata.?annotations.orValue({})""",
        # The old object's waiver counts too: `kubectl rollout undo` drops it as it rolls back.
        "ignored": f"{_ignored('annotations')} + {_ignored('oldAnnotations')}",
        "lacksReason": f"{_annotation(IGNORE)}.trim() != '' && {_annotation(REASON)}.trim() == ''",
        "isBudget": f"request.kind.kind == '{BUDGET_KIND}'",
        "isStopped": "!variables.isBudget && dyn(object).spec.replicas == 0",
        # An update of a stopped workload is judged, since the `scale` that starts it cannot be.
        "isWorkload": f"""!variables.isBudget && !(variables.isStopped && oldObject == null)
            && !{_is_passing_hook()}""",
        "isListedSingleton": covers_object(entry.object for entry in entries if entry.singleton),
        "isSingleton": f"""(variables.isBudget || dyn(object).spec.replicas <= 1)
            && {_is_called_singleton("annotations")}""",
        "restarts": """!variables.isBudget
            && dyn(oldObject).spec.replicas == 0 && !variables.isStopped""",
        "outgrowsSingleton": f"""!variables.isBudget
            && dyn(oldObject).spec.replicas == 1 && dyn(object).spec.replicas > 1
            && {_is_called_singleton("oldAnnotations")}""",
        "isQuorum": _is_said_of_votes("true", entries),
        "isNoQuorum": _is_said_of_votes("false", entries),
    }


def applies(rule: Rule, on_budgets: bool, settings: Settings, today: date) -> str:
    waived = [
        waiver.object
        for waiver in settings.waivers
        if rule.id in waiver.rules and holds_everywhere(waiver) and not waiver.has_expired(today)
    ]
    tests = ["variables.isBudget" if on_budgets else "variables.isWorkload"]
    if rule.scope is Scope.REPLICATED:
        tests.append("!variables.isSingleton")
    tests.append(f"!({literal(rule.id)} in variables.ignored)")
    if waived:
        tests.append(f"!{covers_object(waived)}")
    return " && ".join(tests)


def brings_pods_back(rule: Rule) -> str:
    """Whether an update raises the replicas from a count at which the rule was not applied."""
    if rule.scope is Scope.REPLICATED:
        return "(variables.restarts || variables.outgrowsSingleton)"
    return "variables.restarts"


def _annotation(key: str, among: str = "annotations") -> str:
    return f"variables.{among}[?'{key}'].orValue('')"


def _is_passing_hook() -> str:
    def words(keys: tuple[str, ...]) -> str:
        return " + ".join(f"{_annotation(key)}.findAll({literal(_WORD)})" for key in keys)

    return let(
        f"""size(events) > 0 && (!events.exists(word, word in {literal(DEPLOYING_EVENTS)})
            || policies.exists(word, word in {literal(DELETED_AT_ONCE)}))""",
        events=words(HOOK_ANNOTATIONS),
        policies=words(DELETE_POLICIES),
    )


def _ignored(among: str) -> str:
    return f"""({_annotation(REASON, among)}.trim() == '' ? []
        : {_annotation(IGNORE, among)}.findAll({literal(_WORD)}))"""


def _is_called_singleton(among: str) -> str:
    return f"""(!({_annotation(SINGLETON, among)}.trim().lowerAscii() in ['', 'false'])
        || variables.isListedSingleton)"""


def _is_said_of_votes(said: str, entries: list[WorkloadSetting]) -> str:
    """The annotation decides; else the last entry with the object's name; else with a wildcard."""
    ranked = sorted(entries, key=lambda entry: not has_wildcard(entry.object.name))
    declared = (entry for entry in reversed(ranked) if entry.quorum is not None)
    verdicts = [
        f"{covers_object(entry.object for entry in run)} ? '{literal(votes)}' : ''"
        for votes, run in groupby(declared, key=lambda entry: entry.quorum)
    ]
    listed = f"[{', '.join(verdicts)}].join().startsWith('{said}')" if verdicts else "false"
    return let(
        f"word in ['true', 'false'] ? word == '{said}' : {listed}",
        word=f"{_annotation(QUORUM)}.lowerAscii()",
    )
