"""Which of a user's text may be shown.

Nothing marks a credential, so a value is private unless its field is known to hold none. Only
where there is no field to go by, as in a comment, do the words themselves decide.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import reslint_schemas
from reslint.printable import without_credentials
from reslint.read.document import Field, FieldPath, format_path

SECRET_WORD = re.compile(
    r"pass|pwd?(?![a-z])|secret|token|credential|private|auth|cert|licen[cs]e|salt|dsn|cookie"
    r"|connection|webhook|keys?$",
    re.IGNORECASE,
)
#: A name, a number, a quantity, a path or an image: no `=`, no `?`, and no `@` but a digest's.
_NAME = re.compile(r"[\w./:%*+, -]*(?:@sha256:\w+)?")
_SWITCH_OR_COUNT = re.compile(r"true|false|\d{1,3}")
_RUN = re.compile(r"[^\W_]+")
_WORD = re.compile(
    r"[^\W\d][^\W\dA-Z]{0,13}|[a-zA-Z][a-z]{1,11}(?:[A-Z][a-z]{2,11}){1,4}|(?:SIG)?[A-Z]{1,5}s?"
    r"|\d{1,5}(?:[a-zA-Z]|[KMGT][iB]|ms)?|\w{1,3}"
)
_FIELD_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_./-]*")
#: What stands for a stray line of a `secretGenerator`'s env file.
_LINE_OF_A_FILE = re.compile(r"\(line \d+ of .*\)")
_UNNAMED = "(a key)"


class _Fields(NamedTuple):
    names: frozenset[str]
    endings: tuple[str, ...]
    whole: frozenset[str]
    free_form: frozenset[str]


@cache
def _fields() -> _Fields:
    facts = reslint_schemas.load("public_fields")
    names, whole, free_form = (frozenset(facts[key]) for key in ("names", "whole", "free_form"))
    return _Fields(names, tuple(facts["endings"]), whole, free_form)


def is_free_form(path: FieldPath) -> bool:
    """Whether anything may stand below this field, so that its keys are private too."""
    if "matchExpressions" in path:
        path = path[: path.index("matchExpressions")]
    return not _fields().free_form.isdisjoint(path[:-1] if "tolerations" in path else path)


def is_public(path: FieldPath, text: str) -> bool:
    """Whether the scalar at this path of a manifest, or of a chart's values, is no credential."""
    if is_free_form(path if text else path[:-1]) or "://" in text or not _NAME.fullmatch(text):
        return False
    fields = _fields()
    key = next((step for step in reversed(path) if isinstance(step, str)), "")
    is_listed = key in fields.names or key.endswith(fields.endings)
    return is_listed or bool(_SWITCH_OR_COUNT.fullmatch(text)) or not fields.whole.isdisjoint(path)


def is_prose(text: str) -> bool:
    """Whether it is ordinary words and small numbers, none of which speaks of a credential."""
    if SECRET_WORD.search(text) or without_credentials(text) != text:
        return False
    return all(map(_WORD.fullmatch, words_of(text)))


def words_of(text: str) -> list[str]:
    return _RUN.findall(text)


def scalars_in(data: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, str]]:
    """Each text and number, with its path."""
    if type(data) in (dict, list):
        for step, inner in data.items() if type(data) is dict else enumerate(data):
            yield from scalars_in(inner, (*path, step))
    elif data not in (None, "") and type(data) is not bool:
        yield path, str(data)


class UnnamedField(Field):
    """A field that reports locate, but whose key they do not repeat."""

    __slots__ = ()

    def __str__(self) -> str:
        return format_path((*self.path[:-1], _UNNAMED))


def without_stray_key(at: Field) -> Field:
    """For a faulty key, which may be the rest of a value that a comma or a line break has cut."""
    key = at.path[-1] if at.path else 0
    if isinstance(key, int) or _LINE_OF_A_FILE.fullmatch(key):
        return at
    is_in_a_secret = at.document.kind.endswith("Secret") and at.path[0] != "metadata"
    is_beside_a_value = bool(at.document.root.follow(at.path[:-1])["value"]) and key != "value"
    if at and is_field_name(key) and not (is_in_a_secret or is_beside_a_value):
        return at
    return UnnamedField(at.document, at.path, at.value)


def is_field_name(key: str) -> bool:
    return bool(_FIELD_NAME.fullmatch(key))


def shown_key(at: Field) -> str | int:
    return _UNNAMED if isinstance(at, UnnamedField) else at.path[-1]
