"""Where two renders of one chart differ in a way that may bear on a verdict."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import reslint_schemas
from reslint.read.data import ABSENT, differences
from reslint.read.document import Document, FieldPath, format_path

_CHECKSUM = re.compile(r"[0-9a-f]{32,128}")
_IMAGE = re.compile(r"(.*?)(?::([\w.-]+))?(?:@[\w:]+)?", re.DOTALL)


class RenderDifference(NamedTuple):
    """A field, or a whole object, in which two renders of one chart differ."""

    #: The object's place in the render. Helm's order does not depend on names.
    position: int
    document: Document
    #: Empty where only one render has the object.
    path: FieldPath
    old: Any
    new: Any

    @property
    def place(self) -> tuple[int, FieldPath]:
        return self.position, self.path

    @property
    def is_of_texts(self) -> bool:
        return type(self.old) is type(self.new) is str

    def __str__(self) -> str:
        about = f"{self.document.kind} {self.document.name}"
        return f"{format_path(self.path)} of {about} differs" if self.path else f"{about} differs"


def render_differences(old: Sequence[Document], new: Sequence[Document]) -> list[RenderDifference]:
    """Without image tags, checksums, and the kinds that no verdict reads."""
    unread = reslint_schemas.load("deployers")["kinds_without_bearing"]
    sides = ([found for found in side if found.kind not in unread] for side in (old, new))
    found = []
    for position, (before, after) in enumerate(zip_longest(*sides)):
        if not (before and after) or (before.kind, before.template) != (after.kind, after.template):
            is_added = after and all(other.template != after.template for other in old)
            return [
                RenderDifference(position, after if is_added else before or after, (), None, None)
            ]
        for path, was, now in differences(before.data, after.data):
            if not (was in (None, ABSENT) and now in (None, ABSENT)):
                found.append(RenderDifference(position, after, path, was, now))
    tags = {difference.place: pair for difference in found if (pair := _tags(difference))}
    # A chart may repeat the tag in a label or a variable.
    pairs = list(tags.values())
    return [
        difference
        for difference in found
        if difference.place not in tags
        and (difference.old, difference.new) not in pairs
        and not _is_checksum(difference)
    ]


def _tags(difference: RenderDifference) -> tuple[str, str] | None:
    """The two tags, if it is one image in two versions."""
    if difference.path[-1] != "image" or not difference.is_of_texts:
        return None
    old, new = (_IMAGE.fullmatch(image) for image in (difference.old, difference.new))
    return (old[2] or "", new[2] or "") if old and new and old[1] == new[1] else None


def _is_checksum(difference: RenderDifference) -> bool:
    is_annotation = difference.path[-2:-1] == ("annotations",) and difference.is_of_texts
    return is_annotation and bool(_CHECKSUM.fullmatch(difference.old))
