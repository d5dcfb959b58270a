"""Lays a graph of calls out in columns, callers to the left, so that few lines cross.

It is the layered method of Sugiyama, without coordinates: the browser stacks each column.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Literal, NamedTuple

#: A map with more boxes gets no lanes, which may be as many as boxes × columns.
_MOST_BOXES_WITH_LANES = 60
_SWEEPS = 4
LineStyle = Literal["declared", "inferred", "optional"]


class CallLine(NamedTuple):
    """A call, or an entry point's route, between the ids of two cards."""

    caller: str
    callee: str
    style: LineStyle
    #: The lane that takes it past the boxes of each column in between.
    via: tuple[str, ...] = ()


class Graph(NamedTuple):
    """Boxes that lines connect."""

    #: The ids of cards and of lanes, from top to bottom.
    columns: list[list[str]]
    lines: list[CallLine]


class Map(NamedTuple):
    """Who needs whom: a graph for each set of cards that calls connect."""

    graphs: list[Graph]
    #: The cards that no line touches.
    loose: list[str]
    #: The script shows only the part that the reader has picked or filtered.
    is_large: bool


def lay_out(entry_points: Collection[str], others: Iterable[str], lines: Iterable[CallLine]) -> Map:
    ids = [*entry_points, *others]
    leaving: dict[str, list[CallLine]] = defaultdict(list)
    neighbours: dict[str, list[str]] = defaultdict(list)
    for line in lines:
        leaving[line.caller].append(line)
        neighbours[line.caller].append(line.callee)
        neighbours[line.callee].append(line.caller)
    is_large = len(ids) > _MOST_BOXES_WITH_LANES
    column_of = _columns([box for box in ids if box in neighbours], leaving)
    # What nothing calls stands beside its nearest callee, and leaves the edge to the entry points.
    for box, own in leaving.items():
        if box not in entry_points and len(neighbours[box]) == len(own):
            column_of[box] = min(column_of[line.callee] for line in own) - 1
    graphs = [
        _graph({box: column_of[box] for box in part}, leaving, has_lanes=not is_large)
        for part in _connected(ids, neighbours)
    ]
    return Map(graphs, [box for box in ids if box not in neighbours], is_large)


def _connected(ids: Iterable[str], neighbours: Mapping[str, list[str]]) -> Iterator[list[str]]:
    seen: set[str] = set()
    for first in (box for box in ids if box in neighbours and box not in seen):
        part = [first]
        seen.add(first)
        for box in part:
            part += (
                new := [other for other in dict.fromkeys(neighbours[box]) if other not in seen]
            )
            seen.update(new)
        yield part


def _columns(ids: Sequence[str], leaving: Mapping[str, list[CallLine]]) -> dict[str, int]:
    """Put each box to the right of all its callers, but for those that close a cycle."""
    called = {line.callee for lines in leaving.values() for line in lines}
    finished: list[str] = []
    seen: set[str] = set()
    for start in (box for box in sorted(ids, key=called.__contains__) if box not in seen):
        seen.add(start)
        stack = [(start, iter(leaving.get(start, ())))]
        while stack:
            callee = next((line.callee for line in stack[-1][1] if line.callee not in seen), None)
            if callee is None:
                finished.append(stack.pop()[0])
            else:
                seen.add(callee)
                stack.append((callee, iter(leaving.get(callee, ()))))
    # In the reverse of this order, only a call that closes a cycle leads backwards.
    order = {box: position for position, box in enumerate(reversed(finished))}
    column_of = dict.fromkeys(order, 0)
    for box in order:
        for line in leaving.get(box, ()):
            if order[line.callee] > order[box]:
                column_of[line.callee] = max(column_of[line.callee], column_of[box] + 1)
    return column_of


def _graph(
    column_of: Mapping[str, int], leaving: Mapping[str, list[CallLine]], *, has_lanes: bool
) -> Graph:
    places, lines = dict(column_of), []
    for line in (line for box in column_of for line in leaving.get(box, ())):
        start, end = column_of[line.caller], column_of[line.callee]
        step = 1 if end > start else -1
        between = range(start + step, end, step) if has_lanes else ()
        # Lines of one style to one callee share their lanes: they cannot be mistaken.
        lanes = {f"lane-{line.callee}-{line.style}-{column}": column for column in between}
        places |= lanes
        lines.append(line._replace(via=tuple(lanes)))
    columns: list[list[str]] = [[] for _ in range(max(places.values()) + 1)]
    for place, column in places.items():
        columns[column].append(place)
    _untangle(columns, lines, places)
    return Graph(columns, lines)


def _untangle(
    columns: list[list[str]], lines: list[CallLine], column_of: Mapping[str, int]
) -> None:
    """Sort each column by the mean height of its neighbours, from either side in turn."""
    left: dict[str, set[str]] = defaultdict(set)
    right: dict[str, set[str]] = defaultdict(set)
    for line in lines:
        for pair in pairwise((line.caller, *line.via, line.callee)):
            first, second = sorted(pair, key=column_of.__getitem__)
            right[first].add(second)
            left[second].add(first)

    def heights(column: list[str]) -> dict[str, float]:
        return {place: (row + 0.5) / len(column) for row, place in enumerate(column)}

    height = {place: at for column in columns for place, at in heights(column).items()}
    for side, in_order in [(right, columns[::-1]), (left, columns)] * _SWEEPS:
        for column in in_order:
            pull = {
                place: fmean(map(height.__getitem__, side[place] or [place])) for place in column
            }
            column.sort(key=pull.__getitem__)
            height |= heights(column)
