"""A faulty key may be the rest of a credential, and is then located but not repeated."""

import re

from reslint.read.document import Document, Field, format_path

_FIELD_NAME = r"[A-Za-z][A-Za-z0-9_./-]*"
#: What stands for a stray line of a `secretGenerator`'s env file.
_LINE_OF_A_FILE = r"\(line \d+ of .*\)"
_UNNAMED = "(a key)"


def is_a_secret(document: Document) -> bool:
    """A SealedSecret, a SopsSecret and the like count too."""
    return document.kind.endswith("Secret")


class UnnamedField(Field):
    """A field that reports locate, but whose key they do not repeat."""

    __slots__ = ()

    def __str__(self) -> str:
        return format_path((*self.path[:-1], _UNNAMED))


def without_stray_key(at: Field) -> Field:
    """For a faulty key, which may be the rest of a value that a comma or a line break has cut."""
    key = at.path[-1] if at.path else 0
    if isinstance(key, int) or re.fullmatch(_LINE_OF_A_FILE, key):
        return at
    is_in_a_secret = is_a_secret(at.document) and at.path[0] != "metadata"
    is_beside_a_value = bool(at.document.root.follow(at.path[:-1])["value"]) and key != "value"
    if at and is_field_name(key) and not (is_in_a_secret or is_beside_a_value):
        return at
    return UnnamedField(at.document, at.path, at.value)


def is_field_name(key: str) -> bool:
    return bool(re.fullmatch(_FIELD_NAME, key))


def shown_key(at: Field) -> str | int:
    """Return the last key of a field, or a placeholder where the key may hold a secret."""
    return _UNNAMED if isinstance(at, UnnamedField) else at.path[-1]
