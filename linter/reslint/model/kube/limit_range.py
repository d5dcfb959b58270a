"""The LimitRanges of a namespace, read once for all its pods."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reslint.model.kube.resources import Amount, Resources, read_amounts
from reslint.read.document import Document


class LimitRanges(NamedTuple):
    """What the LimitRanger admission plugin fills in, and the objects for which it may refuse."""

    defaults: Resources
    #: Each gives a default or the tightest of some bound, so they refuse all that any does.
    strictest: Sequence[Document]


def read_limit_ranges(documents: Sequence[Document]) -> LimitRanges:
    lowest: dict[tuple[str, ...], float] = {}
    setters = {}
    for document in documents:
        for key, leeway in _leeways(document):
            if key not in lowest or leeway < lowest[key]:
                lowest[key], setters[key] = leeway, document
    strictest = set(setters.values())
    return LimitRanges(_defaults(documents), [each for each in documents if each in strictest])


def _leeways(document: Document) -> Iterator[tuple[tuple[str, ...], float]]:
    """Yield each entry with a number that is the lower, the more the entry refuses."""
    for item in document["spec"]["limits"]:
        kind = item["type"].text
        for name, (value, _) in read_amounts(item["min"]).items():
            yield (kind, "min", name), -(value or 0)
        for name, (value, _) in read_amounts(item["max"]).items():
            yield (kind, "max", name), math.inf if value is None else value
        for name, (value, _) in read_amounts(item["maxLimitRequestRatio"]).items():
            yield (kind, "ratio", name), value or math.inf
        for name in read_amounts(item["max"]) | read_amounts(item["default"]):
            yield (kind, "default", name), 0


def _defaults(documents: Sequence[Document]) -> Resources:
    requests: dict[str, Amount] = {}
    limits: dict[str, Amount] = {}
    for document in documents:
        for item in document["spec"]["limits"]:
            if item["type"].text == "Container":
                default = read_amounts(item["max"]) | read_amounts(item["default"])
                request = read_amounts(item["min"]) | default | read_amounts(item["defaultRequest"])
                requests, limits = request | requests, default | limits
    return Resources(requests, limits)
