"""Scalars as the API server decodes them. Only a quantity is ever quoted back."""

import re
from collections.abc import Sequence
from typing import Any

from reslint.model.kube.quantity import parse_quantity
from reslint.validate.faults import Fault, Stage, ValueCheck
from reslint.wording import did_you_mean, shortened

_TYPE_NAMES = {
    bool: "a boolean",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "a mapping",
}
_BASE64 = r"[A-Za-z0-9+/]*={0,2}"
_TIME = r"\d{4}-\d\d-\d\dT\d\d?:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:\d\d)"
_MISTYPED_SIZE = r"(?i)([0-9.]{1,20}) *([kmgtp])(i?)b?"


def wrong_type(value: object, wanted: str, hint: str = "") -> list[Fault]:
    found = _TYPE_NAMES.get(type(value), "something else")
    return _malformed(f"must be {wanted}, not {found}", hint or f"Write it as {wanted}.")


def string(value: object) -> Sequence[Fault]:
    if type(value) is str:
        return ()
    if type(value) is bool:
        hint = "Put it in quotes: YAML reads true, false, yes, no, on, off, y and n as booleans."
        return _malformed("must be a string, not a boolean; quote it", hint)
    if isinstance(value, int | float):
        hint = "Put it in quotes; in a Helm template, add `| quote`."
        return _malformed("must be a string, not a number; quote it", hint)
    return wrong_type(value, "a string")


def boolean(value: object) -> Sequence[Fault]:
    if type(value) is bool:
        return ()
    return wrong_type(value, "a boolean", "Write true or false, without quotes.")


def number(value: object) -> Sequence[Fault]:
    return () if type(value) in (int, float) else wrong_type(value, "a number")


def integer(bits: int, wanted: str = "a whole number") -> ValueCheck:
    bound = 2 ** (bits - 1)

    def check(value: Any) -> Sequence[Fault]:
        if type(value) is not int:
            if type(value) is not float:
                return wrong_type(value, wanted, "Write a whole number, without quotes.")
            if not value.is_integer():
                return _malformed("must be a whole number", "Round it.")
        if -bound <= value < bound:
            return ()
        return _malformed(f"does not fit in {bits} bits", f"Keep it below {bound}.")

    return check


_int32_for_string = integer(32, "a whole number or a string")


def int_or_string(value: object) -> Sequence[Fault]:
    return () if type(value) is str else _int32_for_string(value)


def quantity(value: object) -> Sequence[Fault]:
    if parse_quantity(value) is not None:
        return ()
    hint = "Write a number with a suffix such as m, k, M, G, Ki, Mi or Gi."
    if type(value) is not str:
        return wrong_type(value, "a quantity", hint)
    return _malformed(f'"{shortened(value)}" is not a quantity{did_you_mean(_size(value))}', hint)


def _size(text: str) -> str:
    """`1GB` as `1G`, `1gi` as `1Gi`."""
    match = re.fullmatch(_MISTYPED_SIZE, text)
    if not match or text.endswith(" m"):
        return ""
    suffix = match[2].upper() + match[3].lower()
    return match[1] + ("k" if suffix == "K" else suffix)


def base64(value: object) -> Sequence[Fault]:
    if type(value) is not str:
        return wrong_type(value, "a base64 string")
    text = value.replace("\n", "").replace("\r", "")
    if len(text) % 4 == 0 and re.fullmatch(_BASE64, text):
        return ()
    return _malformed("is not base64", "Encode it; a Secret takes plain text under stringData.")


def timestamp(value: object) -> Sequence[Fault]:
    if type(value) is str and re.fullmatch(_TIME, value):
        return ()
    return _malformed("is not a time", "Write it as 2030-01-31T12:00:00Z, or remove it.")


def _malformed(text: str, hint: str) -> list[Fault]:
    return [Fault((), text, hint, Stage.SHAPE)]
