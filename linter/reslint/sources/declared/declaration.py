"""One declared release, and the reasons for which it may go unjudged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reslint.errors import Location
from reslint.read.document import Document


class Reason(NamedTuple):
    #: Follows "not judged, as", for one release or for many.
    cause: str
    #: How to have it judged. It leads up to "name it under `unlisted`".
    remedy: str


_PIPE = "pipe the rendered manifests to reslint instead, and"
NOT_RENDERED = Reason("reslint cannot render that kind", _PIPE)
OVERRIDDEN = Reason("patches, variables or a plugin change what is deployed", _PIPE)
ELSEWHERE = Reason(
    "the source is another repository, a pinned revision, an artifact or a missing path",
    "check that source where it is kept, and",
)
NOT_CHECKED = Reason("the deployed path is not checked", "give that path a target, or")
NO_TARGET = Reason(
    "no target stands for the chart", "add a target with the same chart, release and values, or"
)
OTHER_VALUES = Reason("the chart is checked with other values", "give a target the same values, or")


@dataclass(frozen=True, eq=False)
class Declaration:
    kind: str
    name: str
    location: Location
    #: The object that declares it, if one does.
    document: Document | None = None
    #: Why no target can stand for it.
    obstacle: Reason | None = None
    #: The chart, folder or file of this work tree that it deploys.
    path: str | None = None
    #: Helm's name for it; None if it deploys no chart.
    release: str | None = None
    namespace: str = ""
    #: The name of an upstream chart, if it is stated.
    chart: str = ""
    values_files: tuple[str, ...] = ()
    #: Laid over the files.
    values: Mapping[str, Any] = field(default_factory=dict)
    #: Laid over those; a key is a dotted path.
    set: Mapping[str, Any] = field(default_factory=dict)
    #: It has further values, which only its own program can work out.
    has_unread_values: bool = False

    @property
    def has_values(self) -> bool:
        return bool(self.values_files or self.values or self.set or self.has_unread_values)
