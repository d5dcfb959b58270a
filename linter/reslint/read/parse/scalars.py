"""Scalars as kubectl and Helm read them: go-yaml's dialect of YAML 1.1, turned into JSON."""

import binascii
import math
import re
import struct

Scalar = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF"), False),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **dict.fromkeys((".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"), math.inf),
    **dict.fromkeys(("-.inf", "-.Inf", "-.INF"), -math.inf),
}
_INTEGER = re.compile(
    r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(?P<octal>0[0-7]*)|[1-9][0-9]{0,19})"
)
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_TAG_PREFIX = "tag:yaml.org,2002:"
_TAG_TYPES = {"null": (type(None),), "bool": (bool,), "int": (int,), "float": (int, float)}


class ScalarError(ValueError):
    """A scalar that has no JSON form. The message never quotes it, as it may be a secret."""


def resolve(text: str, *, quoted: bool = False, tag: str | None = None) -> Scalar:
    """The YAML value of a scalar. `as_value` or `as_key` then gives its JSON form."""
    if tag is None:
        return text if quoted else _plain(text)
    name = tag.removeprefix(_TAG_PREFIX)
    if name == "binary":
        return _decoded(text)
    if name not in _TAG_TYPES:
        return text
    value = _plain(text)
    if type(value) not in _TAG_TYPES[name]:
        raise ScalarError(f"the value does not fit its !!{name} tag")
    return value


def as_value(value: Scalar) -> Scalar:
    if type(value) is not float:
        return value
    if not math.isfinite(value):
        raise ScalarError("Kubernetes has no infinite or NaN numbers; quote this if it is text")
    return int(value) if value.is_integer() and abs(value) < 2**63 else value


def as_key(value: Scalar) -> str:
    if value is None:
        raise ScalarError("a key is empty or null; quote it if it is text")
    if isinstance(value, bool):
        return "true" if value else "false"
    return _float_key(value) if isinstance(value, float) else str(value)


def _plain(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-." or text.startswith("._"):
        return text
    digits = text.replace("_", "")
    if match := _INTEGER.fullmatch(digits):
        integer = int(digits, 8 if match["octal"] else 0)
        if -(2**63) <= integer < 2**64:
            return integer
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return number
    return text


def _decoded(text: str) -> str:
    try:
        return binascii.a2b_base64(text).decode(errors="replace")
    except ValueError:
        raise ScalarError("the !!binary value is not base64") from None


def _float_key(number: float) -> str:
    """The shortest spelling that gives the same 32-bit float, as Go writes it."""
    single = _single(number)
    if not math.isfinite(single):
        return str(single).replace("inf", ".inf").replace("nan", ".nan")
    digits = next(n for n in range(1, 10) if _single(float(f"{single:.{n}g}")) == single)
    shortest = float(f"{single:.{digits}g}")
    return f"{shortest:.{digits if abs(shortest) >= 1e6 else max(digits, 6)}g}"


def _single(number: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)
