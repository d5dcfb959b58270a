"""Which of a user's text may be shown.

Nothing marks a credential, so a value is private unless its field is known to hold none. Only
where there is no field to go by, as in a comment, do the words themselves decide.
"""

import binascii
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

import reslint_schemas
from reslint.printable import without_credentials
from reslint.read.data import scalars_in
from reslint.read.document import Document, FieldPath
from reslint.read.stray_keys import is_a_secret

_SECRET_WORD = (
    r"(?i)pass|pwd?(?![a-z])|secret|token|credential|private|auth|cert|licen[cs]e|salt|dsn|cookie"
    r"|connection|webhook|keys?$"
)
#: A name, a number, a quantity, a path or an image: no `=`, no `?`, and no `@` but a digest's.
_NAME = r"[\w./:%*+, -]*(?:@sha256:\w+)?"
_SWITCH_OR_COUNT = r"true|false|\d{1,3}"
_RUN = r"[^\W_]+"
_WORD = (
    r"[^\W\d][^\W\dA-Z]{0,13}|[a-zA-Z][a-z]{1,11}(?:[A-Z][a-z]{2,11}){1,4}|(?:SIG)?[A-Z]{1,5}s?"
    r"|\d{1,5}(?:[a-zA-Z]|[KMGT][iB]|ms)?|\w{1,3}"
)
_SHORTEST_CREDENTIAL = 8


@cache
def _public_fields(group: str) -> frozenset[str]:
    return frozenset(reslint_schemas.load("public_fields")[group])


def is_free_form(path: FieldPath) -> bool:
    """Whether anything may stand below this field, so that its keys are private too."""
    if "matchExpressions" in path:
        path = path[: path.index("matchExpressions")]
    return not _public_fields("free_form").isdisjoint(path[:-1] if "tolerations" in path else path)


def is_public(path: FieldPath, text: str) -> bool:
    """Whether the scalar at this path of a manifest, or of a chart's values, is no credential."""
    if is_free_form(path if text else path[:-1]) or "://" in text or not re.fullmatch(_NAME, text):
        return False
    key = next((step for step in reversed(path) if isinstance(step, str)), "")
    if key in _public_fields("names") or key.endswith(tuple(_public_fields("endings"))):
        return True
    is_switch_or_count = bool(re.fullmatch(_SWITCH_OR_COUNT, text))
    return is_switch_or_count or not _public_fields("whole").isdisjoint(path)


def names_a_secret(text: str) -> bool:
    """Whether it speaks of a credential, as `dbPassword` or `--token` does."""
    return bool(re.search(_SECRET_WORD, text))


def is_prose(text: str) -> bool:
    """Whether it is ordinary words and small numbers, none of which speaks of a credential."""
    if names_a_secret(text) or without_credentials(text) != text:
        return False
    return all(re.fullmatch(_WORD, word) for word in re.findall(_RUN, text))


def named_secrets(
    data: Any, path: FieldPath = (), secret_paths: Collection[FieldPath] = ()
) -> Iterator[str]:
    """The scalars below a key that speaks of a credential, or below one of `secret_paths`."""
    if isinstance(data, dict):
        for key, inner in data.items():
            # An environment variable says in its `name` what its `value` is.
            is_variable = key == "value" and isinstance(data.get("name"), str)
            steps = (key, data["name"]) if is_variable else (key,)
            yield from named_secrets(inner, (*path, *steps), secret_paths)
    elif isinstance(data, list):
        for index, inner in enumerate(data):
            yield from named_secrets(inner, (*path, index), secret_paths)
    elif data is not None and not isinstance(data, bool):
        is_listed = any(path[:depth] in secret_paths for depth in range(1, len(path) + 1))
        if is_listed or any(names_a_secret(str(step)) for step in path):
            yield str(data)


class RenderedSecrets:
    """Tells a chart's secret values from its harmless ones, by the objects that it renders."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents

    def may_be_in(self, data: Any, path: FieldPath, suspects: Callable[[], set[str]]) -> bool:
        """`suspects` gives the values that are secret unless an ordinary object shows them."""
        # Only the keys inside the data count here: `auth.tolerations` holds no credential.
        if set(named_secrets(data)):
            return True
        if any(self._may_be_a_credential(*scalar) for scalar in scalars_in(data, path)):
            return True
        texts = set(_texts_in(data))
        if not texts.isdisjoint(self._payloads):
            return True
        # What other objects show, such as a name, is no secret for being near one.
        hidden = {text for text in texts if text not in self._in_the_open}
        if any(text in payload for text in hidden for payload in self._payloads):
            return True
        return bool(hidden) and not hidden.isdisjoint(suspects())

    def _may_be_a_credential(self, path: FieldPath, text: str) -> bool:
        """A private value is none if it adds only a few letters to what is public anyway."""
        if is_public(path, text):
            return False
        unknown = [word for word in re.findall(_RUN, text) if word not in self._public_words]
        is_long = sum(len(word) for word in unknown if not word.isdigit()) >= _SHORTEST_CREDENTIAL
        return is_long or without_credentials(text) != text or not is_prose(" ".join(unknown))

    @cached_property
    def _public_words(self) -> set[str]:
        scalars = (scalar for document in self._documents for scalar in scalars_in(document.data))
        public = (text for path, text in scalars if is_public(path, text))
        return {word for text in public for word in re.findall(_RUN, text)}

    @cached_property
    def _payloads(self) -> set[str]:
        found: set[str] = set()
        for secret in (document for document in self._documents if document.kind == "Secret"):
            found.update(_texts_in(secret["stringData"].value))
            for encoded in _texts_in(secret["data"].value):
                found.add(encoded)
                with suppress(ValueError):
                    found.add(binascii.a2b_base64(encoded).decode(errors="replace"))
        return found

    @cached_property
    def _in_the_open(self) -> str:
        shown = [
            document.data
            for document in self._documents
            if not is_a_secret(document) and document.kind != "CustomResourceDefinition"
        ]
        return "\n".join(_texts_in(shown))


def _texts_in(data: Any) -> Iterator[str]:
    return (text for _, text in scalars_in(data))
