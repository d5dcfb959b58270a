"""Pieces of CEL that rules share. Arguments and results are CEL source, unless said otherwise.

All of it must compile on Kubernetes 1.30, the first version to serve admission policies.
"""

from collections.abc import Mapping

from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.constraints import ZONE

#: Stands for a label that is not there. No label can have this value.
ABSENT = "'(absent)'"
_INTEGER = "'^[+-]?[0-9]{1,19}$'"


def literal(value: object) -> str:
    """A Python value as CEL. Whatever a string holds stays text."""
    if isinstance(value, str):
        return "'" + "".join(map(_escaped, value)) + "'"
    if isinstance(value, set | frozenset):
        return literal(sorted(value))
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    # A number that CEL cannot hold would make the API server refuse the whole policy.
    return str(min(value, 2**63 - 1) if isinstance(value, int) else value).lower()


def _escaped(character: str) -> str:
    if character in "\\'":
        return f"\\{character}"
    if " " <= character <= "~":
        return character
    return "\\ufffd" if "\ud800" <= character <= "\udfff" else f"\\U{ord(character):08x}"


def record(**fields: str) -> str:
    """A map of values of different types, which the API server allows only through `dyn`."""
    return "{" + ",\n".join(f"'{name}': dyn({value})" for name, value in fields.items()) + "}"


def let(body: str, **values: str) -> str:
    """`body`, with each value worked out once and named. A value may use those before it."""
    for name, value in reversed(values.items()):
        body = f"[dyn({value})].map({name},\n{body})[0]"
    return body


def whole(condition: str) -> str:
    """The faults of a rule that judges the object as a whole."""
    return f"(({condition}) ? [''] : [])"


def containers(condition: str) -> str:
    """The faults of a rule that judges each container `c`."""
    return f"w.containers.filter(c, {condition}).map(c, 'container ' + c.name)"


def zone_keys(cluster: Cluster) -> str:
    """The topology keys that tell this cluster's zones apart."""
    return literal({ZONE, *filter(cluster.is_zone_key, cluster.label_keys)})


def binding_spreads(cluster: Cluster) -> str:
    """The zone spreads that keep the pods even."""
    return f"""w.spreads.filter(s,
        s.topologyKey in {zone_keys(cluster)} && s.hard && s.maxSkew == 1 && s.countsSelf)"""


def has_zone_anti_affinity(cluster: Cluster) -> str:
    return f"""w.antiAffinity.exists(t,
        t.topologyKey in {zone_keys(cluster)} && t.required && t.selectsSelf)"""


def lacks_zone_spread(cluster: Cluster) -> str:
    return f"size({binding_spreads(cluster)}) == 0 && !{has_zone_anti_affinity(cluster)}"


def limit(resources: str, name: str) -> str:
    """The limit on the resource that has this plain name, as a quantity; zero if there is none."""
    return f"quantity({resources}.?limits.?{name}.orValue('0'))"


def request(resources: str, name: str) -> str:
    """Likewise the request, which copies the limit when it is missing."""
    return f"quantity({resources}.?requests.?{name}.or({resources}.?limits.?{name}).orValue('0'))"


def is_positive(quantity: str) -> str:
    return f"{quantity}.isGreaterThan(quantity('0'))"


def tolerates(toleration: str, taint: str) -> str:
    """`taint` is a map of `key`, `value` and `effect`."""
    operator, value = f"{toleration}.?operator.orValue('Equal')", f"{toleration}.?value.orValue('')"
    return f"""({toleration}.?effect.orValue('') in ['', {taint}.effect]
        && {toleration}.?key.orValue('') in ['', {taint}.key]
        && ({operator} == 'Equal' ? {value} == {taint}.value
            : {operator} == 'Exists' || {_compares(f"{taint}.value", operator, value)}))"""


def meets(value: str, requirement: str) -> str:
    """Whether a label's value, which may be `ABSENT`, meets one of `matchExpressions`."""
    operator, values = f"{requirement}.operator", f"{requirement}.values"
    return f"""[{value}].all(v,
        {operator} in ['In', 'NotIn'] ? (v in {values}) == ({operator} == 'In')
        : {operator} in ['Gt', 'Lt'] ? {_compares("v", operator, f"{values}[0]")}
        : (v != {ABSENT}) == ({operator} == 'Exists'))"""


def selects(selector: str, value_of_key: str) -> str:
    """Whether a label selector matches. `value_of_key` gives the value of the label `key`."""
    return f"""({selector}.?matchLabels.orValue({{}}).all(key,
            {value_of_key} == {selector}.matchLabels[key])
        && {selector}.?matchExpressions.orValue([]).all(e,
            [e.key].all(key, {meets(value_of_key, "e")})))"""


def _compares(left: str, operator: str, right: str) -> str:
    # As quantities, because `int` fails on a number that is too large.
    return f"""({left}.matches({_INTEGER}) && {right}.matches({_INTEGER})
        && quantity({left}).compareTo(quantity({right})) == ({operator} == 'Gt' ? 1 : -1))"""
