"""What changes with the failure. The page holds each different view once, on a shelf."""

from collections.abc import Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

View = TypeVar("View", bound=Hashable)


class Slot(NamedTuple):
    """A place on the page that shows one view for each failure."""

    #: The id of the <template> that has its views.
    shelf: str
    #: That of the failure which was asked for.
    shown: Hashable
    #: For each of the picker's failures, the position of its view on the shelf.
    numbers: list[int]


class Shelf(Generic[View]):
    """The different views of one sort, each with its position."""

    def __init__(self, name: str, asked: int) -> None:
        self._name, self._asked = name, asked
        self.views: dict[View, int] = {}

    def slot(self, views: Sequence[View]) -> Slot:
        numbers = [self.views.setdefault(view, len(self.views)) for view in views]
        return Slot(self._name, views[self._asked], numbers)
