"""Selectors, tolerations, affinity, spread and priority."""

from collections.abc import Collection, Iterator

from reslint.model.kube import constraints
from reslint.model.kube.classes import BUILT_IN_PRIORITIES
from reslint.model.kube.constraints import PREFERRED, REQUIRED
from reslint.read.document import FieldPath
from reslint.validate.checks.registry import checks
from reslint.validate.faults import Fault, Faults, Stage, Struct, forbidden, missing, under
from reslint.validate.syntax import dns_name, each, filled, label_key, label_value, one_of
from reslint.wording import shortened

# Before these versions the server drops the field unread, or does not look so closely.
_SELECTOR_VALUES_IN = 27
_NODE_SELECTOR_VALUES_IN = 33
_SPREAD_KEYS_MERGED_IN = 34
_COMPARING_TOLERATIONS_IN = 35

_HIGHEST_PRIORITY = 10**9

_label_keys = each(filled(label_key))
_label_values = each(label_value)
_node_names = each(filled(dns_name))
_toleration_operator = one_of("Equal", "Exists")
_field_key = one_of("metadata.name")
_field_operator = one_of("In", "NotIn")


@checks("NodeSelectorRequirement")
def _requirement(requirement: Struct, _minor: int) -> Faults:
    operator, values = requirement["operator"], requirement.get("values") or ()
    if operator in ("In", "NotIn") and not values:
        yield missing("values", when=f"with operator {operator}")
    elif operator in ("Exists", "DoesNotExist") and values:
        yield forbidden("values", when=f"with operator {operator}")
    elif operator in ("Gt", "Lt") and len(values) != 1:
        yield Fault(("values",), f"must be one value with operator {operator}", "Give one number.")


@checks("LabelSelectorRequirement")
def _label_requirement(requirement: Struct, minor: int) -> Faults:
    yield from _requirement(requirement, minor)
    if minor >= _SELECTOR_VALUES_IN:
        yield from under(_label_values(requirement.get("values") or ()), "values")


@checks("NodeSelector")
def _node_selector(selector: Struct, minor: int) -> Faults:
    if minor < _NODE_SELECTOR_VALUES_IN:
        return
    for number, term in enumerate(selector["nodeSelectorTerms"]):
        for index, requirement in enumerate((term or {}).get("matchExpressions") or ()):
            place = ("nodeSelectorTerms", number, "matchExpressions", index, "values")
            yield from under(_label_values(requirement.get("values") or ()), *place)


@checks("NodeSelectorTerm")
def _node_term(term: Struct, _minor: int) -> Faults:
    for index, field in enumerate(term.get("matchFields") or ()):
        place = ("matchFields", index)
        yield from under(_field_key(field["key"]), *place, "key")
        yield from under(_field_operator(field["operator"]), *place, "operator")
        if len(field.get("values") or ()) > 1:
            yield Fault((*place, "values"), "must be one value", "Write a term for each node.")
        yield from under(_node_names(field.get("values") or ()), *place, "values")


@checks("Toleration")
def _toleration(toleration: Struct, minor: int) -> Faults:
    operator, value = toleration.get("operator") or "Equal", toleration.get("value") or ""
    if operator in ("Gt", "Lt") and minor >= _COMPARING_TOLERATIONS_IN:
        return
    if found := _toleration_operator(operator):
        yield from under(found, "operator")
    elif operator == "Exists":
        if value:
            yield forbidden("value", when="with operator Exists")
    elif not toleration.get("key"):
        yield missing("key", when="unless the operator is Exists")
    elif found := label_value(value):
        yield from under(found, "value")
    if toleration.get("tolerationSeconds") is not None and toleration.get("effect") != "NoExecute":
        yield forbidden("tolerationSeconds", when="without effect NoExecute")


@checks("TopologySpreadConstraint")
def _spread(spread: Struct, minor: int) -> Faults:
    is_soft = spread["whenUnsatisfiable"] != "DoNotSchedule"
    if is_soft and spread.get("minDomains") and minor >= constraints.MIN_DOMAINS_SINCE:
        yield forbidden("minDomains", when="with ScheduleAnyway")
    if minor >= constraints.SPREAD_KEYS_SINCE:
        yield from _keys_to_merge(spread, "matchLabelKeys")


@checks("PodAffinityTerm")
def _affinity_term(term: Struct, minor: int) -> Faults:
    if minor < constraints.AFFINITY_KEYS_SINCE:
        return
    yield from _keys_to_merge(term, "matchLabelKeys")
    yield from _keys_to_merge(term, "mismatchLabelKeys")
    opposed = set(term.get("mismatchLabelKeys") or ())
    for index, key in enumerate(term.get("matchLabelKeys") or ()):
        if key in opposed:
            yield Fault(("matchLabelKeys", index), "is in mismatchLabelKeys too", "Keep one.")


def _keys_to_merge(term: Struct, field: str) -> list[Fault]:
    if not term.get(field):
        return []
    if term.get("labelSelector") is None:
        return [Fault((field,), "needs a labelSelector", "Add one that selects these pods.")]
    return under(_label_keys(term[field]), field)


def repeated_spreads(spec: Struct) -> Faults:
    seen = set()
    for index, spread in enumerate(spec.get("topologySpreadConstraints") or ()):
        pair = spread["topologyKey"], spread["whenUnsatisfiable"]
        if pair in seen:
            text = "repeats the topologyKey and whenUnsatisfiable of an earlier constraint"
            yield Fault(("topologySpreadConstraints", index), text, "Merge the two.")
        seen.add(pair)


def merged_key_faults(spec: Struct, labels: Collection[str], minor: int) -> Faults:
    """Keys in both matchLabelKeys and the selector.

    Where the server merges the two, it does so on the pod, and only for a label that the pod has.
    """
    if minor >= constraints.SPREAD_KEYS_SINCE:
        merged = labels if minor >= _SPREAD_KEYS_MERGED_IN else None
        for index, spread in enumerate(spec.get("topologySpreadConstraints") or ()):
            if spread.get("matchLabelKeys"):
                yield from under(_keys_in_both(spread, merged), "topologySpreadConstraints", index)
    if minor >= constraints.AFFINITY_KEYS_SINCE:
        for place, term in _affinity_terms(spec.get("affinity") or {}):
            if term.get("matchLabelKeys"):
                yield from under(_keys_in_both(term, labels), "affinity", *place)


def _keys_in_both(term: Struct, merged: Collection[str] | None) -> Faults:
    selector = term.get("labelSelector") or {}
    selected = set(selector.get("matchLabels") or ())
    selected.update(expression["key"] for expression in selector.get("matchExpressions") or ())
    for index, key in enumerate(term["matchLabelKeys"]):
        if key in selected and (merged is None or key in merged):
            text = f'"{shortened(key)}" is in the labelSelector too'
            stage = Stage.VALUE if merged is None else Stage.POD
            yield Fault(("matchLabelKeys", index), text, "Remove it from matchLabelKeys.", stage)


def _affinity_terms(affinity: Struct) -> Iterator[tuple[FieldPath, Struct]]:
    for side in ("podAffinity", "podAntiAffinity"):
        if terms := affinity.get(side):
            for index, term in enumerate(terms.get(REQUIRED) or ()):
                yield (side, REQUIRED, index), term
            for index, weighted in enumerate(terms.get(PREFERRED) or ()):
                yield (side, PREFERRED, index, "podAffinityTerm"), weighted["podAffinityTerm"]


@checks("PriorityClass")
def _priority_class(priority: Struct, _minor: int) -> Faults:
    name = (priority.get("metadata") or {}).get("name") or ""
    if name in BUILT_IN_PRIORITIES:
        return
    if name.startswith("system-"):
        yield Fault(("metadata", "name"), "has the reserved prefix system-", "Rename the class.")
    if (priority.get("value") or 0) > _HIGHEST_PRIORITY:
        yield Fault(("value",), f"must not be above {_HIGHEST_PRIORITY}", "Lower it.")
