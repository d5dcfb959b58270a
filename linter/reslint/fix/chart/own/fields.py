"""Edits a template so that a field of an object comes from the values."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from reslint.fix.chart.own.copied_lines import selector_lines
from reslint.fix.chart.own.edit import ChartEdit, LineEdit, NewKey, joined
from reslint.fix.chart.own.origins import KeyOrigin, Origins, OwnTemplates
from reslint.fix.chart.own.sections import KeyNamer, ValuesName, camel_case
from reslint.fix.chart.own.text import BLANK, inside, with_dot
from reslint.fix.files.data import UnsafeEditError, map_mappings, with_value
from reslint.fix.files.dump import TextStyle, indented, lines_of
from reslint.fix.plan.changes import OUTER_STEPS, PDB_KIND, FieldChange, field_name
from reslint.read.data import ABSENT, scalars_in, value_at
from reslint.read.document import Document, FieldPath
from reslint.read.secrets import is_public
from reslint.wording import flow

#: The keys that a new one stands best above.
_ANCHORS = ("containers", "selector", "image", "template")
#: What is wrong below these is a mistake in the template, and no setting.
_WRITTEN_IN_PLACE = frozenset(
    ("metadata", "selector", "labelSelector", "topologySpreadConstraints", "podAntiAffinity")
)
_WORDS = {
    "replicas": "replicaCount",
    "affinityPodAntiAffinityRequiredDuringSchedulingIgnoredDuringExecution": "requiredAntiAffinity",
}
_COMMENTS = {
    "replicas": "The number of pods.",
    "priorityClassName": "The PriorityClass of the pods, which decides who yields on full nodes.",
    "tolerations": "The taints that the pods tolerate.",
    "resources": "The requests and limits of the container.",
    "topologySpreadConstraints": "How the pods are spread over zones and nodes.",
    "requiredDuringSchedulingIgnoredDuringExecution": "Keeps the pods on separate nodes.",
}
_EMPTY: tuple[Any, ...] = (ABSENT, None, "", [], {})


class FieldEditor(Struct):
    """Writes the edits for the fields of one object, in one style."""

    origins: Origins
    templates: OwnTemplates
    namer: KeyNamer
    document: Document
    #: Makes an item's selector fit for values; None to use the template's own selector.
    portable: Callable[[Any], Any] | None
    #: The new keys get a section of their own.
    apart: bool
    #: The chart has keys for this, though they did not work.
    has_keys: bool

    def edit(self, field: FieldChange) -> ChartEdit:
        """Raises UnsafeEditError with the reason, if there is no such edit."""
        return joined(self._edits(field.path, field.present, field.wanted))

    def _edits(self, path: FieldPath, present: Any, wanted: Any) -> Iterator[ChartEdit]:
        if present == wanted:
            return
        for depth in range(1, len(path) + 1):
            if edit := self._at(path[:depth], path, wanted):
                yield edit
                return
        if type(wanted) is list and type(present) is list and len(wanted) >= len(present):
            for index, pair in enumerate(zip(present, wanted, strict=False)):
                yield from self._edits((*path, index), *pair)
            if added := wanted[len(present) :]:
                yield self._append(path, added)
        elif type(wanted) is dict and type(present) is dict:
            for key in present | wanted:
                yield from self._edits((*path, key), present.get(key), wanted.get(key, ABSENT))
        elif not (wanted is ABSENT and present is None):
            yield self._replace(path, present, wanted)

    def _at(self, head: FieldPath, path: FieldPath, wanted: Any) -> ChartEdit | None:
        """The edit, if the field's ancestor `head` is missing, or is better replaced whole."""
        if wanted is ABSENT or isinstance(head[-1], int):
            return None
        if self.origins.rendered(self.document, head, ABSENT) is ABSENT:
            return self._add(head, path, wanted)
        origin, held = self.origins.of(self.document, head), value_at(self.document.data, head)
        end = origin and origin.file.text.end_of(origin.number)
        if not origin or not end or origin.line.is_item:
            return None
        lines = origin.file.text.lines[origin.number : end]
        if any(BLANK in line.bare for line in lines):
            return None
        if self.origins.rendered(self.document, head) in _EMPTY:
            new, edit = self._block(origin, origin.line.column, head, path, wanted)
            return edit._replace(lines=(_lines(origin, end, new),))
        is_plain_block = head[-1] == "resources" and not any("#" in line.bare for line in lines)
        if type(held) in (dict, list) and (origin.line.value[:1] in ("{", "[") or is_plain_block):
            return self._lift(origin, end, head, path, wanted)
        return None

    def _add(self, head: FieldPath, path: FieldPath, wanted: Any) -> ChartEdit:
        siblings = self.origins.keys_in(self.document, head[:-1])
        if not siblings:
            return self._add_below_parent(head, path, wanted)
        anchor = min(siblings.values(), key=_fitness_as_anchor)
        text, column = anchor.file.text, anchor.line.column
        new, edit = self._block(anchor, column, head, path, wanted)
        if (dormant := self._dormant_line(anchor, str(head[-1]))) is not None:
            return edit._replace(lines=(self._as_else(anchor, dormant, new),))
        if anchor.line.is_item or anchor.line.key == "image":
            at = text.end_of(anchor.number) or anchor.number
        else:
            at = anchor.number
            while at and text.lines[at - 1].bare.lstrip().startswith("#"):
                at -= 1
        return edit._replace(lines=(LineEdit(anchor.file.path, at, at, tuple(new)),))

    def _add_below_parent(self, head: FieldPath, path: FieldPath, wanted: Any) -> ChartEdit:
        """For a spec that all comes from a template that may not be edited."""
        parent = self.origins.of(self.document, head[:-1]) if head[-2:-1] == ("spec",) else None
        end = parent and parent.file.text.end_of(parent.number)
        if not parent or not end or self.has_keys:
            raise _no_line(head[:-1])
        column = parent.file.text.child_margin(parent.number)
        new, edit = self._block(parent, column, head, path, wanted)
        return edit._replace(lines=(LineEdit(parent.file.path, end, end, tuple(new)),))

    def _dormant_line(self, anchor: KeyOrigin, key: str) -> int | None:
        """The line that writes this key under other values. A second one would clash with it."""
        text, pattern = anchor.file.text, re.compile(rf"(?m)^[ \0]*{re.escape(key)}:")
        numbers = text.mapping_around(anchor.number)
        beside = [n for n in numbers if (text.lines[n].output_margin or 0) <= anchor.line.column]
        called = " ".join(a.source for n in beside for a in text.lines[n].actions)
        for name in re.findall(r'(?:include|template)\s+("[^"]+")', called):
            for file in self.templates.files:
                own = (x for x in file.text.lines if x.blocks and name in x.blocks[0].source)
                if name in file.text.text and any(pattern.match(x.bare) for x in own):
                    raise UnsafeEditError(f"the template {name} writes {key} under other values")
        return next((n for n in beside if pattern.match(text.lines[n].bare)), None)

    def _as_else(self, anchor: KeyOrigin, dormant: int, new: Sequence[str]) -> LineEdit:
        lines, key = anchor.file.text.lines, anchor.file.text.lines[dormant].key
        blocks, outer = lines[dormant].blocks, anchor.line.blocks
        # A count or a size that bypassed the chart's own would miss what is derived from that.
        is_bypass = key == "replicas" or (self.has_keys and key == "resources")
        if blocks[:-1] == outer != blocks and blocks[-1].keyword != "range" and not is_bypass:
            inside = [n for n, line in enumerate(lines) if line.blocks == blocks]
            words = [action.keyword for n in inside for action in lines[n].actions[:1]]
            last = lines[inside[-1]]
            if "else" not in words and re.fullmatch(r"\s*\{\{-?\s*end\s*\}\}\s*", last.text):
                otherwise = last.text.replace("end", "else")
                return LineEdit(anchor.file.path, inside[-1], inside[-1], (otherwise, *new))
        raise UnsafeEditError(f"{anchor.file.name}:{dormant + 1} writes it under other values")

    def _block(
        self, origin: KeyOrigin, column: int, head: FieldPath, path: FieldPath, wanted: Any
    ) -> tuple[list[str], ChartEdit]:
        """The lines that write the missing key `head`, and its values."""
        step, name, rest = origin.file.text.step, head[-1], path[len(head) :]
        if type(wanted) is list and any(map(_has_selector, wanted)):
            return self._selecting_block(origin, column, head, path, wanted)
        if _is_written_in_place(head):
            lines = lines_of(with_value(None, (name, *rest), wanted), TextStyle(step, step))
            return indented(list(lines), column), ChartEdit()
        key = self._key(origin, head)
        default: Any = {} if rest else type(wanted)()
        if rest or type(wanted) in (dict, list):
            printed = [f"{name}:", *indented([_to_yaml(".", column + step)], step)]
            block = inside(f"with {key.expression}", printed)
        elif type(wanted) is str:
            block = inside(f"with {key.expression}", [f"{name}: {{{{ . | quote }}}}"])
        else:
            block, default = [f"{name}: {{{{ {key.expression} }}}}"], None
            if name == "replicas" and not key.is_shared:
                default = 1
            else:  # `with` would pass over a zero.
                block = inside(f'if not (kindIs "invalid" {key.expression})', block)
            if name == "replicas" and (switch := self.namer.autoscaler_switch(key)):
                block = inside(f"if not {switch}", block)
        return indented(block, column), self._values(key, head, default, rest, wanted)

    def _selecting_block(
        self, origin: KeyOrigin, column: int, head: FieldPath, path: FieldPath, items: list[Any]
    ) -> tuple[list[str], ChartEdit]:
        step, key, names = origin.file.text.step, self._key(origin, path), path[len(head) - 1 :]
        parents = [f"{' ' * (depth * step)}{name}:" for depth, name in enumerate(names)]
        before, entries, edit = self._items(origin, column + len(names) * step, key, path, items)
        block = inside(f"with {key.expression}", parents)
        *opening, closing = indented([*before, *block], column)
        return [*opening, *entries, closing], edit

    def _items(
        self, origin: KeyOrigin, column: int, key: ValuesName, path: FieldPath, items: list[Any]
    ) -> tuple[list[str], list[str], ChartEdit]:
        """Lines to put before a `with`, those that print its list at a column, and the values."""
        selectors = [item["labelSelector"] for item in items if _has_selector(item)]
        if self.portable or not selectors:
            items = [self.portable(i) if self.portable and _has_selector(i) else i for i in items]
            entries = indented([_to_yaml(".", column)], column)
            return [], entries, self._values(key, path, [], (), items)
        source, lines = selector_lines(
            self.origins, self.document, selectors[0], "labelSelector", column + 2
        )
        is_top = all(block.keyword not in ("with", "range") for block in source.line.blocks)
        dot = "$" if is_top else "$podScope"
        own = with_dot("\n".join(lines), dot).split("\n")
        before = [] if is_top or dot not in "".join(own) else [f"{{{{- {dot} := . }}}}"]
        entry = [
            "{{- range . }}",
            f"- {{{{ toYaml . | nindent {column + 2} | trim }}}}",
            "  {{- if not .labelSelector }}",
        ]
        entries = [
            *indented(entry, column),
            *own,
            *indented(["  {{- end }}", "{{- end }}"], column),
        ]
        bare = [map_mappings(item, _without_selector) for item in items]
        note = "\nAn entry without a labelSelector gets that of the pods."
        return before, entries, self._values(key, path, [], (), bare, note)

    def _append(self, path: FieldPath, items: list[Any]) -> ChartEdit:
        origin = self.origins.of(self.document, path)
        end = origin and origin.file.text.end_of(origin.number)
        if not origin or not end or (origin.line.value and "nindent" not in origin.line.value):
            raise _no_line(path)
        column = origin.file.text.child_margin(origin.number)
        if _is_written_in_place(path) and not any(map(_has_selector, items)):
            new, edit = indented(list(lines_of(items, TextStyle())), column), ChartEdit()
        else:
            key = self._key(origin, path)
            before, entries, edit = self._items(origin, column, key, path, items)
            *opening, closing = indented([*before, *inside(f"with {key.expression}", [])], column)
            new = [*opening, *entries, closing]
        return edit._replace(lines=(LineEdit(origin.file.path, end, end, tuple(new)),))

    def _lift(
        self, origin: KeyOrigin, end: int, head: FieldPath, path: FieldPath, wanted: Any
    ) -> ChartEdit:
        """Move a list or a mapping that the template spells out into the values."""
        held, column = value_at(self.document.data, head), origin.line.column
        if not all(is_public(*scalar) for scalar in scalars_in(held, head[-1:])):
            raise UnsafeEditError(f"{head[-1]} may hold a secret, and is not moved to the values")
        key, step = self._key(origin, head), origin.file.text.step
        if type(wanted) is list and self.portable:
            known = value_at(self.document.data, path) or []
            wanted = [
                self.portable(i) if _has_selector(i) and i not in known else i for i in wanted
            ]
        printed = indented(
            [_to_yaml("." if key.is_shared else key.expression, column + step)], step
        )
        new = indented([f"{head[-1]}:", *printed], column)
        if key.is_shared:
            today = [line.text for line in origin.file.text.lines[origin.number : end]]
            words = (f"with {key.expression}", "else", "end")
            opening, otherwise, closing = indented([f"{{{{- {w} }}}}" for w in words], column)
            new = [opening, *new, otherwise, *today, closing]
        edit = self._values(key, head, held, path[len(head) :], wanted)
        return edit._replace(lines=(_lines(origin, end, new),))

    def _replace(self, path: FieldPath, present: Any, wanted: Any) -> ChartEdit:
        """Change or remove a scalar that the template spells out."""
        origin = self.origins.of(self.document, path)
        if not origin or origin.file.text.end_of(origin.number) != origin.number + 1:
            raise _no_line(path)
        line, place = origin.line, f"{origin.file.name}:{origin.number + 1}"
        is_computed = BLANK in line.bare and (wanted is not ABSENT or self.has_keys)
        if is_computed or (wanted is ABSENT and line.is_item):
            raise UnsafeEditError(f"{place} works {path[-1]} out, so change it there")
        if wanted is ABSENT:
            return ChartEdit((_lines(origin, origin.number + 1, []),))
        value, edit = flow(wanted), ChartEdit()
        if not _is_written_in_place(path):
            key = self._key(origin, path)
            source = key.expression
            if key.is_shared:  # `default` would pass over a zero.
                today = str(present) if type(present) is int else f'"{present}"'
                source = f'kindIs "invalid" {source} | ternary {today} {source}'
            value = f"{{{{ {source} | toJson }}}}" if type(wanted) is str else f"{{{{ {source} }}}}"
            edit = self._values(key, path, present, (), wanted)
        start, stop = line.value_span
        new = f"{line.text[:start]} {value}{line.text[stop:]}"
        return edit._replace(lines=(_lines(origin, origin.number + 1, [new]),))

    def _key(self, origin: KeyOrigin, path: FieldPath) -> ValuesName:
        words = [step for step in path if type(step) is str and step not in OUTER_STEPS]
        word = camel_case(*words)
        owner = "pdb" if self.document.kind == PDB_KIND else self._container(path)
        word = camel_case(owner, _WORDS.get(word, word))
        if key := self.namer.name(origin, self.document, word, apart=self.apart):
            return key
        raise UnsafeEditError(f"{origin.file.name}:{origin.number + 1} is not given the values")

    def _container(self, path: FieldPath) -> str:
        """The name of the container that has the field, unless that is the first."""
        for depth, step in enumerate(path[:-1]):
            if step == "initContainers" or (step == "containers" and path[depth + 1] != 0):
                name = self.origins.of(self.document, (*path[: depth + 2], "name"))
                if name and BLANK in name.line.bare and name.elsewhere:
                    return "init" if step == "initContainers" else "sidecar"
                return self.document.root.follow(path[: depth + 2])["name"].text
        return ""

    def _values(
        self,
        key: ValuesName,
        path: FieldPath,
        default: Any,
        rest: FieldPath,
        wanted: Any,
        note: str = "",
    ) -> ChartEdit:
        name = field_name(path)
        comment = _COMMENTS.get(str(path[-1]), f"Sets {name} of the {self.document.kind}.") + note
        if path[-1] == "resources" and (container := self._container(path)):
            comment = comment.replace("the container", f"the {container} container")
        declared = NewKey(key.path, default, comment)
        return ChartEdit((), (declared,), (((*key.path, *rest), wanted),))


def _fitness_as_anchor(origin: KeyOrigin) -> tuple[int, int, int, int]:
    """The key that is written under the fewest conditions, and for the fewest other objects."""
    key, conditions = origin.line.key, sum(b.keyword != "define" for b in origin.line.blocks)
    rank = _ANCHORS.index(key) if key in _ANCHORS else len(_ANCHORS)
    return len(origin.elsewhere), rank, conditions, origin.number


def _lines(origin: KeyOrigin, end: int, new: Sequence[str]) -> LineEdit:
    return LineEdit(origin.file.path, origin.number, end, tuple(new))


def _to_yaml(expression: str, column: int) -> str:
    return f"{{{{- toYaml {expression} | nindent {column} }}}}"


def _is_written_in_place(path: FieldPath) -> bool:
    return not _WRITTEN_IN_PLACE.isdisjoint(path)


def _has_selector(item: Any) -> bool:
    return type(item) is dict and "labelSelector" in item


def _without_selector(item: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in item.items() if key != "labelSelector"}


def _no_line(path: FieldPath) -> UnsafeEditError:
    name = field_name(path) or "the object"
    return UnsafeEditError(f"no line of your own templates spells out {name}")
