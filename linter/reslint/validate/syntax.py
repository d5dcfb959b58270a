"""Checks of one value that is already known to have the right type.

An empty string passes, as the server reads it as absent, unless the check is `filled`.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from reslint.model.kube.quantity import parse_quantity
from reslint.record import replace
from reslint.validate.faults import Fault, Struct, ValueCheck, under
from reslint.wording import closest, did_you_mean, either, shortened

_DNS = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_DNS}(?:\.{_DNS})*"
_WORD = "[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_ENDS = "starting and ending with a letter or digit"
_MOST_ANNOTATION_BYTES = 256 * 1024


def pattern(expression: str, longest: int, what: str, allowed: str) -> ValueCheck:
    @lru_cache(maxsize=1024)
    def check(text: str) -> Sequence[Fault]:
        if len(text) > longest:
            problem = f"has {len(text)} characters, and {what} may have {longest}"
            return (Fault((), problem, "Shorten it."),)
        if not text or re.fullmatch(expression, text):
            return ()
        return (Fault((), f"is not valid as {what}", f"Use {allowed}."),)

    return check


dns_label = pattern(_DNS, 63, "a DNS label", f"lower-case letters, digits and '-', {_ENDS}")
dns_name = pattern(
    _SUBDOMAIN, 253, "a DNS name", f"lower-case letters, digits, '-' and '.', {_ENDS}"
)
host = pattern(
    rf"(?:\*\.)?{_SUBDOMAIN}", 253, "a host", "a lower-case DNS name, without scheme, port or path"
)
service_name = pattern(
    f"(?=[a-z]){_DNS}",
    63,
    "a Service's name",
    "lower-case letters, digits and '-', starting with a letter and not ending with '-'",
)
path_segment = pattern(r"(?!\.\.?\Z)[^/%]+", 2**20, "a name", "a name without '/' or '%'")
port_name = pattern(
    f"(?=.*[a-z])(?!.*--){_DNS}",
    15,
    "a port's name",
    "a number without quotes, or lower-case letters, digits and single hyphens",
)
label_value = pattern(_WORD, 63, "a label value", f"letters, digits, '-', '_' and '.', {_ENDS}")
label_key = pattern(
    rf"(?:(?=[^/]{{1,253}}/){_SUBDOMAIN}/)?{_WORD}",
    317,
    "a key",
    f"an optional DNS prefix and '/', then up to 63 letters, digits, '-', '_' and '.', {_ENDS}",
)
data_key = pattern(
    r"(?!\.\.|\.\Z)[-._a-zA-Z0-9]+", 253, "a data key", "only letters, digits, '-', '_' and '.'"
)
relative_path = pattern(
    r"(?s)(?!/)(?!(?:.*/)?\.\.(?:/|\Z)).*", 2**20, "a relative path", "no leading '/' and no '..'"
)
_percent = pattern("[0-9]+%", 20, "a percentage", "a whole number without quotes, or one with %")
cidr = pattern("[0-9a-fA-F:.]+/[0-9]{1,3}", 60, "a CIDR range", "a range such as 192.0.2.0/24")

_BLANK = (Fault((), "must not be empty", "Give it a value, or remove it."),)
_EMPTY_KEY = (Fault((), "has an empty key", "Name the key, or remove it."),)


def one_of(*allowed: str) -> ValueCheck:
    def check(text: str) -> Sequence[Fault]:
        if text in allowed or not text:
            return ()
        advice = did_you_mean(closest(text, allowed)) or f"; use {either(allowed)}"
        return [Fault((), f'cannot be "{shortened(text)}"{advice}', f"Use {either(allowed)}.")]

    return check


def between(lowest: int, highest: int) -> ValueCheck:
    fault = Fault((), f"must be between {lowest} and {highest}", "Choose a number in that range.")
    return lambda number: () if lowest <= number <= highest else (fault,)


def at_least(lowest: int) -> ValueCheck:
    text = f"must be at least {lowest}" if lowest else "must not be negative"
    fault = Fault((), text, f"Use {lowest} or more.")
    return lambda number: () if number >= lowest else (fault,)


not_negative = at_least(0)
port_number = between(1, 65535)


def filled(check: ValueCheck) -> ValueCheck:
    """For a string of which the server tells empty from absent."""
    return lambda text: check(text) if text else _BLANK


def each(check: ValueCheck) -> ValueCheck:
    """For a list of strings."""
    return lambda items: [
        fault.under(index) for index, item in enumerate(items) for fault in check(item or "")
    ]


def port(value: Any) -> Sequence[Fault]:
    return port_name(value) if type(value) is str else port_number(value)


def count_or_percent(value: Any) -> Sequence[Fault]:
    return _percent(value or "?") if type(value) is str else not_negative(value)


def count_or_percent_to_100(value: Any) -> Sequence[Fault]:
    """A count, or a percentage up to 100."""
    faults = count_or_percent(value)
    if not faults and type(value) is str and int(value[:-1]) > 100:
        return [Fault((), "must not be above 100%", "Use 100% or less.")]
    return faults


def amount(value: object) -> Sequence[Fault]:
    return not_negative(parse_quantity(value) or 0)


def amounts(resources: Struct) -> Sequence[Fault]:
    return [fault.under(name) for name, value in resources.items() for fault in amount(value)]


def labels(mapping: Struct) -> Sequence[Fault]:
    faults: list[Fault] = []
    for key, value in mapping.items():
        if found := _key_faults(key, label_key) or label_value(value or ""):
            faults += under(found, key)
    return faults


def annotations(mapping: Struct) -> Sequence[Fault]:
    if sum(len(key) + len(value or "") for key, value in mapping.items()) > _MOST_ANNOTATION_BYTES:
        return [Fault((), "hold more than 256 KiB", "Move the large ones to a ConfigMap.")]
    return _keys(mapping, lambda key: label_key(key.lower()))


def _keys(mapping: Struct, check: ValueCheck) -> list[Fault]:
    return [fault.under(key) for key in mapping for fault in _key_faults(key, check)]


def _key_faults(key: str, check: ValueCheck) -> Sequence[Fault]:
    faults = check(key) if key else _EMPTY_KEY
    return faults and [replace(fault, is_about_the_key=True) for fault in faults]


#: By the name that `validation.json` gives them.
FORMATS: dict[str, ValueCheck] = {
    "absolute_path": pattern("(?s)/.*", 2**20, "an absolute path", "a leading '/'"),
    "amount": amount,
    "amounts": amounts,
    "annotations": annotations,
    "cidr": cidr,
    "count_or_percent": count_or_percent,
    "count_or_percent_to_100": count_or_percent_to_100,
    "data_key": data_key,
    "data_keys": lambda mapping: _keys(mapping, data_key),
    "dns_label": dns_label,
    "dns_name": dns_name,
    "host": host,
    "label_key": label_key,
    "label_value": label_value,
    "labels": labels,
    "port": port,
    "port_name": port_name,
    "relative_path": relative_path,
    "target_port": lambda target: port(target) if target else (),
}


def value_check(asked: Struct) -> ValueCheck:
    """Return the check for a field's entry under `values` in `validation.json`."""
    if asked.get("filled"):
        return filled(value_check({**asked, "filled": False}))
    if "items" in asked:
        return each(value_check(asked["items"]))
    if "enum" in asked:
        return one_of(*asked["enum"])
    if "maximum" in asked:
        return between(asked["minimum"], asked["maximum"])
    if "minimum" in asked:
        return at_least(asked["minimum"])
    return FORMATS[asked["format"]] if "format" in asked else lambda _: ()
