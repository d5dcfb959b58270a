"""A values file, as Helm reads it."""

from contextlib import suppress
from functools import reduce
from typing import Any

from reslint.errors import InputError, Location
from reslint.read.data import holds
from reslint.read.document import Document, FieldPath
from reslint.read.mapping import read_each, read_mapping
from reslint.read.root import RootFolder


def read_values(content: bytes, path: str) -> Document:
    """Several documents are laid over each other. What is broken is left for Helm to report."""
    with suppress(InputError):
        return read_mapping(content, path)
    mappings = (parsed for parsed in read_each(content, path) if type(parsed.value) is dict)
    parts = [Document(parsed.value, path, parsed.locate) for parsed in mappings]

    def locate(key: FieldPath) -> Location:
        last = max(reversed(parts), key=lambda part: depth_in(part.data, key), default=None)
        return last.locate(key) if last else Location(path)

    return Document(reduce(overlaid, (part.data for part in parts), {}), path, locate)


def values_in(root: RootFolder, path: str) -> Any:
    return read_values(root.content_of(path), path).data


def overlaid(lower: Any, upper: Any) -> Any:
    """As Helm does it: mappings merge, and anything else replaces."""
    if type(lower) is not dict or type(upper) is not dict:
        return upper
    return {**lower, **{key: overlaid(lower.get(key), value) for key, value in upper.items()}}


def depth_in(data: Any, key: FieldPath) -> int:
    """How many steps of the key are written."""
    for depth, step in enumerate(key):
        if not holds(data, step):
            return depth
        data = data[step]
    return len(key)
