"""A template as lines of text: their keys, their columns, and the actions that enclose them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from reslint.fix.files.nodes import replaced
from reslint.sources.helm.template.syntax import ACTION, QUOTED, Action, actions_in

_KEY = re.compile(r"""( *)(- +)?(["']?)([A-Za-z_][\w./-]*)\3 *:(?=[\s\0]|$)""")
_INDENT = re.compile(r"\b(n?indent +)(\d+)|\b(n?indent +)\((\d+)\)")
_DOT = re.compile(rf"{QUOTED}|(?<![\w)$])(\.)(\w?)")
#: In a line's `bare` text, each character of an action.
BLANK = "\0"


class TemplateLine(NamedTuple):
    """One line of a template, without its line break."""

    text: str
    bare: str
    #: Those that start on it.
    actions: tuple[Action, ...]
    #: The blocks that are open where it starts, the outermost first.
    blocks: tuple[Action, ...]
    variables: tuple[str, ...]
    #: An action above it has taken its indentation.
    is_trimmed: bool

    @property
    def key(self) -> str | None:
        found = _KEY.match(self.bare)
        return found[4] if found else None

    @property
    def margin(self) -> int:
        return len(self.text) - len(self.text.lstrip(" "))

    @property
    def column(self) -> int:
        """Of its key, behind any dash."""
        found = _KEY.match(self.bare)
        return found.start(3) if found else self.margin

    @property
    def is_item(self) -> bool:
        return bool(re.match(r" *-(?:[\s\0]|$)", self.bare))

    @property
    def value_span(self) -> tuple[int, int]:
        """What follows its key, up to any comment."""
        found = _KEY.match(self.bare)
        start = found.end() if found else 0
        comment = re.search(r"\s+#", self.bare[start:])
        return start, start + comment.start() if comment else len(self.bare.rstrip())

    @property
    def value(self) -> str:
        return self.text[slice(*self.value_span)].strip()

    @property
    def output_margin(self) -> int | None:
        """Where what it prints starts; None if it prints nothing, or only a comment."""
        words = self.bare.replace(BLANK, "").strip()
        printing = [action for action in self.actions if action.keyword == "print"]
        if words.startswith("#") or not (words or printing):
            return None
        if self.bare.lstrip().startswith(BLANK) and printing:
            for found in list(_INDENT.finditer(printing[0].source))[-1:]:
                is_added = not self.text.lstrip().startswith("{{-") and found[0][0] == "i"
                if not re.search(r"\btrim\b", printing[0].source[found.end() :]):
                    return int(found[2] or found[4]) + (self.margin if is_added else 0)
        return self.margin


class TemplateText:
    """The lines of one template file."""

    def __init__(self, content: bytes) -> None:
        text = content.decode(errors="surrogateescape").removeprefix("\ufeff")
        self.text = text = text.replace("\r\n", "\n")
        written = text.split("\n")
        starts = [0, *accumulate(len(line) + 1 for line in written)]
        starting: dict[int, list[Action]] = {}
        trimmed = set()
        for action, found in actions_in(text):
            starting.setdefault(action.line, []).append(action)
            if found[3] and (gap := re.compile(r"\s*\n\s*").match(text, found.end())):
                trimmed.add(bisect_right(starts, gap.end()) - 1)
        bare = ACTION.sub(lambda found: re.sub(r"[^\n]", BLANK, found[0]), text).split("\n")
        self.lines: list[TemplateLine] = []
        blocks: list[Action] = []
        scopes: list[list[str]] = [[]]
        for number, line in enumerate(written):
            actions = tuple(starting.get(number, ()))
            # A named template sees none of the file's variables.
            first = max((i for i, b in enumerate(blocks, 1) if b.keyword == "define"), default=0)
            names = tuple(dict.fromkeys(name for scope in scopes[first:] for name in scope))
            is_trimmed = number in trimmed
            self.lines.append(
                TemplateLine(line, bare[number], actions, tuple(blocks), names, is_trimmed)
            )
            for action in actions:
                _follow(action, blocks, scopes)

    @cached_property
    def step(self) -> int:
        """One level of indentation."""
        keys = [line for line in self.lines if line.key]
        steps = [b.margin - a.column for a, b in pairwise(keys) if not (a.value or b.is_item)]
        steps = [step for step in steps if step > 0]
        return max(sorted(set(steps)), key=steps.count, default=2)

    def end_of(self, number: int) -> int | None:
        """The line after a key's value; None if an action's block straddles its end."""
        key, end, is_open = self.lines[number], number + 1, True
        for later, line in enumerate(self.lines[number + 1 :], number + 1):
            if is_open and line.blocks == key.blocks and not self._continues(later):
                end, is_open = later, False
            if line.blocks == key.blocks and line.actions and _closes(line.actions[0]):
                break
            if (margin := line.output_margin) is not None and not self._continues(later):
                is_own_item = margin == key.column and (line.is_item or self._is_list(number, line))
                if margin <= key.column and not is_own_item:
                    break
                is_open = True
        else:
            return len(self.lines) if is_open else end
        return None if is_open else end

    def child_margin(self, number: int) -> int:
        """Where the entries of a key's value start."""
        key = self.lines[number]
        for found in list(_INDENT.finditer(key.value))[-1:]:
            return int(found[2] or found[4])
        below = self.lines[number + 1 : self.end_of(number) or number + 1]
        margins = (line.output_margin for line in below)
        return next((margin for margin in margins if margin is not None), key.column + self.step)

    def mapping_around(self, number: int) -> range:
        """The lines of the mapping that has this key, with all of their branches."""
        own = self.lines[number]

        def is_outside(line: TemplateLine) -> bool:
            is_left = line.key and line.margin < own.column
            return bool(is_left) or line.bare.startswith("---") or _name(line) != _name(own)

        above = (n for n in range(number, -1, -1) if is_outside(self.lines[n]))
        below = (n for n in range(number + 1, len(self.lines)) if is_outside(self.lines[n]))
        return range(next(above, 0), next(below, len(self.lines)))

    def document_around(self, number: int) -> str:
        """The text of the document, or of the named template, that has this line."""
        name = _name(self.lines[number])
        ends = [n for n, x in enumerate(self.lines) if x.bare[:3] == "---" or _name(x) != name]
        start = max((end for end in ends if end < number), default=0)
        stop = min((end for end in ends if end > number), default=len(self.lines))
        return "\n".join(line.text for line in self.lines[start:stop])

    def _continues(self, number: int) -> bool:
        """Whether the line starts inside an action."""
        line = self.lines[number]
        return line.bare.startswith(BLANK) and not line.text.startswith("{{")

    def _is_list(self, number: int, line: TemplateLine) -> bool:
        """Whether an action at the key's own column prints its items, and not the next keys."""
        key = self.lines[number]
        holds_items = key.key in ("tolerations", "topologySpreadConstraints", "matchLabelKeys")
        return holds_items and not line.key and not key.value


def is_in_definition(line: TemplateLine) -> bool:
    return _name(line) is not None


def inside(action: str, lines: Sequence[str]) -> list[str]:
    """Return the lines between an action, such as `with .Values.x`, and its `end`."""
    return [f"{{{{- {action} }}}}", *lines, "{{- end }}"]


def shifted(lines: Sequence[TemplateLine], columns: int) -> Iterator[str]:
    """The lines, to print that much further right."""

    def moved(found: re.Match[str]) -> str:
        return f"{found[1] or found[3]}{int(found[2] or found[4]) + columns}"

    for line in lines:
        text = _INDENT.sub(moved, line.text)
        # Spaces before `{{ ... | indent 4 }}` would be printed too.
        is_fixed = re.match(r" *\{\{[^-].*\bindent\b(?!.*\btrim)", text) or not text.strip()
        yield text if is_fixed else " " * max(line.margin + columns, 0) + text.lstrip(" ")


def with_dot(text: str, variable: str) -> str:
    """The text with a variable for the dot, except where `with` or `range` has set another."""
    blocks: list[Action] = []

    def named(found: re.Match[str]) -> str:
        return found[0] if not found[1] else f"{variable}.{found[2]}" if found[2] else variable

    spans = []
    for action, found in actions_in(text):
        if action.keyword != "comment" and all(block.keyword == "if" for block in blocks):
            spans.append((*found.span(), _DOT.sub(named, found[0])))
        _follow(action, blocks, [[] for _ in range(len(blocks) + 1)])
    return replaced(text, spans)


def _follow(action: Action, blocks: list[Action], scopes: list[list[str]]) -> None:
    if action.opens:
        blocks.append(action)
        scopes.append([])
    elif action.keyword == "end" and blocks:
        del blocks[-1], scopes[-1]
    elif action.keyword == "else" and blocks:
        scopes[-1] = list(blocks[-1].variables)
    if ":=" in action.source:
        scopes[-1] += action.variables


def _closes(action: Action) -> bool:
    return action.keyword in ("end", "else")


def _name(line: TemplateLine) -> Action | None:
    return next((block for block in line.blocks if block.keyword == "define"), None)
