"""What an overlay must repeat in order to change one thing in it, and whether it may."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from reslint.fix.chart.keys import KeySpace, word_of
from reslint.fix.chart.settings import Way, enclosing_list
from reslint.printable import without_credentials
from reslint.read.document import Document, FieldPath, format_path
from reslint.read.secrets import is_prose, is_public, scalars_in, words_of
from reslint.sources.helm.chart import Chart
from reslint.sources.programs.redact import chart_secrets

_PLACEMENT = re.compile("tolerat|affinit|spread")
#: These name labels, however secret a "key" looks.
_LABEL_KEYS = ("topologyKey", "matchLabelKeys", "mismatchLabelKeys")
_SHORTEST_CREDENTIAL = 8


def copies_in(way: Way, space: KeySpace) -> Iterator[tuple[FieldPath, Any]]:
    """Each list or block that the way repeats, with its key."""
    for key, _, base in way.settings:
        if outer := enclosing_list(key.path):
            yield outer, space.value(outer)
        elif base or (key.is_text and space.value(key.path)):
            yield key.path, base or space.value(key.path)
        elif type(items := space.value(key.leaf)) is list and items:
            yield key.leaf, items


class Secrets:
    def __init__(self, space: KeySpace, chart: str, documents: Sequence[Document]) -> None:
        self._space = space
        self._chart = Chart(chart)
        self._documents = documents

    def objection(self, way: Way) -> str | None:
        """Why the way's values may be neither printed nor written."""
        for key, copy in copies_in(way, self._space):
            is_placement = _PLACEMENT.search(word_of(key))
            if not is_placement and self._holds_one(key, _without_label_keys(copy)):
                return (
                    f"the overlay would have to repeat all of {format_path(key)}, which may"
                    " hold a secret: make the change where that is set"
                )
        return None

    def _holds_one(self, key: FieldPath, copy: Any) -> bool:
        # With no chart and no key above it, only the names inside the copy count.
        if chart_secrets(Chart("", packaged={}), [((), copy)]):
            return True
        if any(self._may_be_one(path, text) for path, text in scalars_in(copy, key)):
            return True
        texts = set(_texts_in(copy))
        if not texts.isdisjoint(self._payloads):
            return True
        # What other objects show, such as a name, is no secret for being near one.
        hidden = {text for text in texts if text not in self._in_the_open}
        if any(text in payload for text in hidden for payload in self._payloads):
            return True
        return bool(hidden) and not hidden.isdisjoint(chart_secrets(self._chart, [(key, copy)]))

    def _may_be_one(self, path: FieldPath, text: str) -> bool:
        """A private value is none if it adds only a few letters to what is public anyway."""
        if is_public(path, text):
            return False
        unknown = [word for word in words_of(text) if word not in self._public_words]
        is_long = sum(len(word) for word in unknown if not word.isdigit()) >= _SHORTEST_CREDENTIAL
        return is_long or without_credentials(text) != text or not is_prose(" ".join(unknown))

    @cached_property
    def _public_words(self) -> set[str]:
        scalars = (scalar for document in self._documents for scalar in scalars_in(document.data))
        return {word for path, text in scalars if is_public(path, text) for word in words_of(text)}

    @cached_property
    def _payloads(self) -> set[str]:
        found: set[str] = set()
        for secret in (document for document in self._documents if document.kind == "Secret"):
            found.update(_texts_in(secret["stringData"].value))
            for encoded in _texts_in(secret["data"].value):
                found.add(encoded)
                with suppress(ValueError):
                    found.add(base64.b64decode(encoded).decode(errors="replace"))
        return found

    @cached_property
    def _in_the_open(self) -> str:
        kinds = ("Secret", "CustomResourceDefinition")
        shown = [document.data for document in self._documents if document.kind not in kinds]
        return "\n".join(_texts_in(shown))


def _texts_in(data: Any) -> Iterator[str]:
    return (text for _, text in scalars_in(data))


def _without_label_keys(data: Any) -> Any:
    """Also without what is empty, which is no secret under any name."""
    if type(data) is list:
        return list(map(_without_label_keys, data))
    if type(data) is not dict:
        return data
    skipped = (*_LABEL_KEYS, *(("key",) if data.keys() & {"operator", "effect"} else ()))
    return {k: _without_label_keys(v) for k, v in data.items() if k not in skipped and v != ""}
