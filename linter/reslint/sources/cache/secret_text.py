"""Takes out of a Secret's value all but the facts that reports rest on.

Those are its size, the keys of its lines, the hosts and ports in it, and the settings that data
stores and heaps are judged on. Each other character gives way to a `*`.
"""

import re
from collections.abc import Iterator
from functools import cache

import reslint_schemas
from reslint.read.addresses import Address, addresses_in, labels_in
from reslint.read.secrets import is_prose, names_a_secret

_SWITCH = r"(?i)true|false|yes|no|on|off|[01]|\{\}?|\[\]?|"
_GENERATED = r"(?s)(?=.*[A-Z\d])[A-Za-z\d+/]{16,}=*|-----BEGIN [A-Z ]+-----.*-----"
_USER_OF_A_URL = r"(?<=://)\S*(?=@)"
_KEY = r"(?i:[a-z]{1,30}\d{0,3}[a-z]?(?:[-_.]+(?:[a-z]{1,30}\d{0,3}[a-z]?|\d{1,3}))*)"
_COMMENT = r"(\s*#)(.*)"
_NO_VALUE = rf"\s*(?:---|\[{_KEY}\]|[][{{}},]*)\s*"
#: A line of YAML, JSON, INI, properties or variables: a key and its value, or an item of a list.
_SETTING = rf'(\s*(?:- +)?"?({_KEY})"?(?: *=(?!=)|:(?!\S))|\s*- |\s+(?="[^"]*",?\s*$))(.*)'
_PADDED = r"""(?s)(\s*(["']?))(.*?)(\2\s*)"""


class InseparableError(Exception):
    """The facts cannot be told from the data for certain."""


def facts_of(key: str, text: str) -> str:
    """Return what stands for the text under this key of a Secret, or raise InseparableError."""
    if key in (".dockerconfigjson", ".dockercfg"):
        kept = re.sub(r'"((?:[^"\\]|\\.)*)"(\s*:)?', _name_only, text)
        if not text.lstrip().startswith("{"):
            raise InseparableError
    elif "\n" not in text.strip() or re.fullmatch(_GENERATED, text.strip()):
        kept = _value(key, text, is_variable=True)
    elif key.endswith((".sh", ".hcl")) or text.startswith("#!"):
        raise InseparableError
    else:
        kept = "\n".join(_lines(text))
    if _addresses(key, kept) != _addresses(key, text):
        raise InseparableError
    return kept


def _name_only(string: re.Match[str]) -> str:
    return string[0] if string[2] else f'"{_withheld(string[1])}"'


def _lines(text: str) -> Iterator[str]:
    section = ""
    for line in text.split("\n"):
        if comment := re.fullmatch(_COMMENT, line):
            yield comment[1] + _withheld(comment[2])
        elif re.fullmatch(_NO_VALUE, line):
            yield line
        elif (setting := re.fullmatch(_SETTING, line)) and setting[3].strip()[:1] not in ("|", ">"):
            start, key, rest = setting.groups()
            value = rest.removesuffix(",") if line.lstrip().startswith('"') else rest
            has_value = value.strip() not in ("", "{", "[")
            section = key if key and not has_value else section
            if _fits("credentials", section) and _fits("settings", key or "") and has_value:
                raise InseparableError  # `master` below `passwords` is no role.
            yield start + _value(key or section, value, is_variable=False) + rest[len(value) :]
        else:
            raise InseparableError


def _value(key: str, padded: str, *, is_variable: bool) -> str:
    """A container may take a variable under another name, so its key does not prove it idle."""
    parts = re.fullmatch(_PADDED, padded)
    assert parts
    before, _, text, after = parts.groups()
    if re.fullmatch(_SWITCH, text):
        return padded
    if _fits("credentials", key):
        return before + _withheld(text) + after
    text = re.sub(_USER_OF_A_URL, lambda user: _withheld(user[0]), text)
    is_port = text.isdecimal() and key.lower().endswith("port")
    is_generated = bool(re.fullmatch(_GENERATED, text))
    if is_port or _fits("settings", key) or (_fits("settings", text) and not is_generated):
        if not is_prose(text.replace("@", " ")) or (names_a_secret(key) and not is_port):
            raise InseparableError
    elif addresses := _addresses(key, text):
        if is_generated or "$" in text:
            raise InseparableError
        text = _only(addresses, text)
    elif is_generated or not is_variable or _fits("without_bearing", key):
        text = _withheld(text)
    else:
        raise InseparableError
    return before + text + after


def _addresses(key: str, text: str) -> list[Address]:
    """Whichever Services there are, and whether or not it is read as a variable."""
    names = labels_in(text)
    return [address for name in (key, "") for address in addresses_in(text, names, name)]


def _only(addresses: list[Address], text: str) -> str:
    parts = {part.lower() for own in addresses for part in (own.host, str(own.port), *own.keys)}
    words = {word for part in parts for word in re.findall(r"[\w.-]+", part)}
    return re.sub(
        r"[\w.-]+|[^\s:/,;=?&@\"'()\[\]]",
        lambda word: word[0] if word[0].lower() in words else _withheld(word[0]),
        text,
    )


def _withheld(text: str) -> str:
    return "*" * len(text)


def _fits(fact: str, text: str) -> bool:
    return bool(_pattern(fact).search(text))


@cache
def _pattern(fact: str) -> re.Pattern[str]:
    return re.compile("|".join(reslint_schemas.load("secret_data")[fact]), re.IGNORECASE)
