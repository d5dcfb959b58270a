"""What an overlay must repeat in order to change one thing in it, and whether it may."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from reslint.fix.chart.keys import KeySpace, word_of
from reslint.fix.chart.settings import ValuesCandidate, enclosing_list
from reslint.read.document import Document, FieldPath, format_path
from reslint.read.secrets import RenderedSecrets
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.secrets import chart_secrets

_PLACEMENT = re.compile("tolerat|affinit|spread")
#: These name labels, however secret a "key" looks.
_LABEL_KEYS = ("topologyKey", "matchLabelKeys", "mismatchLabelKeys")


def copies_in(candidate: ValuesCandidate, space: KeySpace) -> Iterator[tuple[FieldPath, Any]]:
    """Each list or block that the way repeats, with its key."""
    for key, _, base in candidate.settings:
        if outer := enclosing_list(key.path):
            yield outer, space.value(outer)
        elif base or (key.is_text and space.value(key.path)):
            yield key.path, base or space.value(key.path)
        elif type(items := space.value(key.leaf)) is list and items:
            yield key.leaf, items


class SecretGuard:
    def __init__(self, space: KeySpace, chart: str, documents: Sequence[Document]) -> None:
        self._space = space
        self._chart = Chart(chart)
        self._rendered = RenderedSecrets(documents)

    def why_withheld(self, candidate: ValuesCandidate) -> str | None:
        """Why the way's values may be neither printed nor written."""
        for key, copy in copies_in(candidate, self._space):
            is_placement = _PLACEMENT.search(word_of(key))
            if not is_placement and self._holds_one(key, _without_label_keys(copy)):
                return (
                    f"the overlay would have to repeat all of {format_path(key)}, which may"
                    " hold a secret: make the change where that is set"
                )
        return None

    def _holds_one(self, key: FieldPath, copy: Any) -> bool:
        return self._rendered.may_be_in(
            copy, key, lambda: chart_secrets(self._chart, [(key, copy)])
        )


def _without_label_keys(data: Any) -> Any:
    """Also without what is empty, which is no secret under any name."""
    if type(data) is list:
        return list(map(_without_label_keys, data))
    if type(data) is not dict:
        return data
    skipped = (*_LABEL_KEYS, *(("key",) if data.keys() & {"operator", "effect"} else ()))
    return {k: _without_label_keys(v) for k, v in data.items() if k not in skipped and v != ""}
