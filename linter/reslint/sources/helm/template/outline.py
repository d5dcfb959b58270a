"""Arranges a template's output by its indentation: the YAML it makes, and could make."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec import Struct, field

from reslint.errors import Location
from reslint.read.document import FieldPath
from reslint.record import replace
from reslint.sources.helm.template.value import Piece, Printed, SkippedBranch, Text, Value

#: Names for nodes that are no key: a list item, and a block that an action prints.
ITEM, SPLICE = "- ", "{{}}"
_PLACEHOLDER = "\0"
_LINE = re.compile(r"""( *)((?:-(?: +|$))*)(?:("[^"]*"|'[^']*'|[^\s"'{\[#][^:]*?) *:(?: +|$))?""")


class OutlineNode(Struct, eq=False):
    """A key, a list item or a printed block of the YAML that a template makes."""

    name: str
    indent: int
    place: Location | None = None
    is_live: bool = True
    #: The keys that keep it out of the output.
    blockers: tuple[FieldPath, ...] = ()
    #: What follows the key on its line: the values printed there, and the text around them.
    values: list[Value] = field(default_factory=list)
    text: str = ""
    children: list[OutlineNode] = field(default_factory=list)

    def named(self, name: str) -> list[OutlineNode]:
        """Those that are in the output come first."""
        found = [child for child in self.children if child.name == name]
        return sorted(found, key=lambda child: not child.is_live)

    def descendants(self) -> Iterator[OutlineNode]:
        yield self
        for child in self.children:
            yield from child.descendants()

    @property
    def scalar(self) -> str | None:
        """What follows the key on its line, if that is known."""
        words = [self.text, *(Printed(value, None).text for value in self.values)]
        return None if None in words else "".join(filter(None, words))


def outline(pieces: list[Piece]) -> list[OutlineNode]:
    """The root of each document."""
    roots = [OutlineNode("", -1)]
    _Cursor(roots, stack=roots.copy()).feed(pieces)
    return [root for root in roots if root.children]


class _Cursor(Struct):
    roots: list[OutlineNode]
    stack: list[OutlineNode]
    is_live: bool = True
    blockers: tuple[FieldPath, ...] = ()
    line: str = ""
    values: tuple[Value, ...] = ()
    place: Location | None = None
    #: Skipped branches that start on the open line. They hang below it, so they wait for its end.
    waiting: tuple[tuple[SkippedBranch, str], ...] = ()

    def feed(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            if isinstance(piece, Text):
                self._text(piece)
            elif isinstance(piece, SkippedBranch):
                self.waiting += ((piece, self.line),)
            elif piece.text != "" or piece.value.key:
                self._write(_PLACEHOLDER, piece.place)
                self.values += (piece.value,)
        self._end_line()

    def _end_line(self) -> None:
        before = self.stack.copy()
        node = self._add_line()
        waiting, self.waiting = self.waiting, ()
        self.line, self.values, self.place = "", (), None
        for skipped, start in waiting:
            blockers = self.blockers + skipped.blockers
            is_on_key = node is not None and bool(start.strip())
            stack = self.stack.copy() if is_on_key else before.copy()
            # What it prints on the key's own line counts as a block below that key.
            margin = " " * (stack[-1].indent + 1) if is_on_key else start
            cursor = replace(self, stack=stack, is_live=False, blockers=blockers, line=margin)
            cursor.feed(skipped.pieces)

    def _text(self, piece: Text) -> None:
        for offset, part in enumerate(piece.text.split("\n")):
            if offset:
                self._end_line()
            self._write(part, piece.place and piece.place._replace(line=piece.place.line + offset))

    def _write(self, text: str, place: Location | None) -> None:
        if not self.line.strip():
            self.place = place
        self.line += text

    def _add_line(self) -> OutlineNode | None:
        line = self.line.rstrip()
        if line.startswith("---"):
            self.stack = [OutlineNode("", -1, None, self.is_live, self.blockers)]
            self.roots.append(self.stack[0])
            return None
        match = _LINE.match(line)
        if not match or line.lstrip()[:1] in ("", "#"):
            return None
        node = None
        for dash in re.finditer("-", match[2]):
            node = self._open(ITEM, match.end(1) + dash.start(), is_list=True)
        values = list(self.values[line.count(_PLACEHOLDER, 0, match.end()) :])
        if match[3]:
            node = self._open(match[3].strip("\"'"), match.end(2), is_list=False)
        elif node is None and values and line[match.end()] == _PLACEHOLDER:
            is_mapping = type(values[0].data) is dict and bool(values[0].data)
            node = self._open(SPLICE, match.end(), is_list=not is_mapping)
            self.stack.pop()
        if node is not None:
            rest = line[match.end() :].partition(" #")[0]
            node.values = values[: rest.count(_PLACEHOLDER)]
            node.text = rest.replace(_PLACEHOLDER, "").strip(" \"'")
        return node

    def _open(self, name: str, indent: int, *, is_list: bool) -> OutlineNode:
        stack = self.stack
        while stack[-1].indent > indent:
            stack.pop()
        if stack[-1].indent == indent and stack[-1].name == ITEM:
            stack.pop()
        if stack[-1].indent == indent and not (is_list and _may_hold_list(stack[-1])):
            stack.pop()
        place = self.place and self.place._replace(column=1)
        node = OutlineNode(name, indent, place, self.is_live, self.blockers)
        stack[-1].children.append(node)
        stack.append(node)
        return node


def _may_hold_list(node: OutlineNode) -> bool:
    """A list may stand at the indentation of its own key."""
    last = node.children[-1:]
    return not node.text and not node.values and all(c.indent == node.indent for c in last)
