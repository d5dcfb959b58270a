"""Puts the rules' CEL together into one policy's variables and validations."""

import re
from collections.abc import Iterable, Iterator

from reslint.errors import InputError
from reslint.model.workloads.annotations import IGNORE, REASON
from reslint.policy import nodes
from reslint.policy.applicability import applicability_variables, applies, brings_pods_back
from reslint.policy.cel import let, literal
from reslint.policy.plan import ExportedRule, ExportPlan
from reslint.policy.workload import workloads
from reslint.printable import printable
from reslint.rule import Admission

_LONGEST_EXPRESSION = 100_000  # CEL's parser takes no more.
_NAMED_PARTS = """(size(parts) > 3
    ? parts[0] + ', ' + parts[1] + ' and ' + string(size(parts) - 2) + ' more'
    : parts.join(', '))"""
#: Shown in place of joined messages that are longer than the API server allows.
_FALLBACK = f"it breaks rules that reslint check names. Waive them with {IGNORE} and {REASON}."
_WAY_OUT = f"""variables.lacksReason ? '{IGNORE} counts only with a {REASON}, which is missing.'
    : 'To waive, annotate it with {IGNORE}=RULE,... and {REASON}=WHY.'"""


def expressions(plan: ExportPlan, *, errors: bool) -> dict[str, list[dict[str, str]]]:
    """`variables` and `validations`, for the policy of the errors or that of the warnings."""
    variables = {
        **applicability_variables(plan.settings),
        "objects": "oldObject == null ? [dyn(object)] : [dyn(object), dyn(oldObject)]",
        "workloads": workloads(plan.settings.minor),
        "nodeGroups": nodes.groups(plan.cluster.groups),
    }
    messages, excused = {}, []
    for exported in plan.exported:
        name = re.sub(r"\W", "_", exported.rule.id, flags=re.ASCII)
        variables[f"faults_{name}"] = _faults(exported.admission)
        for index, validation in enumerate(exported.admission.validations):
            if validation.hidden:
                variables[f"hidden_{name}_{index}"] = let(
                    validation.hidden, new="variables.workloads[0]", w="variables.workloads[1]"
                )
            if parts := _parts(exported, name, index, errors=errors):
                verdict = f"verdict_{name}_{index}"
                message = printable(f"{exported.rule.id}: {validation.message}")
                variables[verdict] = _verdict(plan, exported, parts, message)
                if exported.is_error(validation) == errors:
                    messages[verdict] = message
                else:
                    excused.append(verdict)
    if excused:
        # They share a validation, as the type checker compiles every variable again for each.
        variables["excused"] = _joined(excused)
        messages["excused"] = _FALLBACK
    if errors and plan.denies and messages:
        # A refusal shows only the first validation that fails, so a single one tells of them all.
        variables["broken"] = _joined(messages)
        variables["refusal"] = (
            f"variables.broken == '' ? '' : variables.broken + ' | ' + ({_WAY_OUT})"
        )
        messages = {"refusal": _FALLBACK}
    validations = [
        {
            "expression": f"variables.{verdict} == ''",
            "message": message,
            "messageExpression": f"string(variables.{verdict})",
        }
        for verdict, message in messages.items()
    ]
    return {
        "variables": list(_needed(variables, validations))[::-1],
        # A policy with nothing to test is still written, to replace one that had.
        "validations": validations or [{"expression": "true"}],
    }


def _joined(verdicts: Iterable[str]) -> str:
    """On one line, since the API server takes no line break in a message."""
    said = ",\n".join(f"string(variables.{verdict})" for verdict in verdicts)
    return f"[{said}].filter(text, text != '').join(' | ')"


def _faults(admission: Admission) -> str:
    """For the new object and then the old, for each validation, the parts at fault.

    The old object is judged even if it was switched off, a singleton or waived: what it
    already had is not new, and so no change of its replicas alone can be refused.
    """
    each = "objects.map(budget" if admission.on_budgets else "workloads.map(w"
    faults = ",\n".join(f"dyn({validation.faults})" for validation in admission.validations)
    return f"variables.{each}, [{faults}])"


def _parts(exported: ExportedRule, name: str, index: int, *, errors: bool) -> str | None:
    """The parts at fault that this policy tells of; None if it leaves all to the other.

    An error that an update must not be refused for falls to the policy of the warnings.
    """
    validation, faults = exported.admission.validations[index], f"variables.faults_{name}"
    found, is_old = f"{faults}[0][{index}]", f"{faults}[1].exists(old, part in old)"
    is_back = brings_pods_back(exported.rule)
    is_excused = "variables.isStopped"
    if validation.hidden:
        is_excused += f" || part in variables.hidden_{name}_{index}"
    if not exported.is_error(validation):
        is_news = f"oldObject == null || {is_back} || !{is_old}"
        return None if errors else f"{found}.filter(part, {is_news})"
    if errors:
        return f"{found}.filter(part, oldObject == null || !({is_old} || {is_excused}))"
    return f"oldObject == null ? [] : {found}.filter(part, {is_old} ? {is_back} : {is_excused})"


def _verdict(plan: ExportPlan, exported: ExportedRule, parts: str, message: str) -> str:
    """The message, or nothing if there are no parts."""
    verdict = let(
        f"""size(parts) == 0 ? '' : {literal(message)}
            + (parts == [''] ? '' : ' At fault: ' + {_NAMED_PARTS} + '.')""",
        parts=parts,
    )
    gate = applies(exported.rule, exported.admission.on_budgets, plan.settings, plan.today)
    return f"{gate}\n? {verdict} : ''"


def _needed(
    variables: dict[str, str], validations: list[dict[str, str]]
) -> Iterator[dict[str, str]]:
    """Those that the validations use, from last to first: one may use only earlier ones."""
    used = _uses(" ".join(text for validation in validations for text in validation.values()))
    for name, source in reversed(variables.items()):
        if name in used:
            used |= _uses(source)
            expression = "\n".join(line.strip() for line in source.split("\n"))
            if len(expression) > _LONGEST_EXPRESSION:
                raise InputError(
                    f"the config is too long for a policy ({name}); join entries with wildcards"
                )
            yield {"name": name, "expression": expression}


def _uses(source: str) -> set[str]:
    return set(re.findall(r"variables\.(\w+)", source))
