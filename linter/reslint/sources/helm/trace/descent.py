"""Follows a rendered field down a template's outline, to the key behind it.

A key is named only if its value agrees with what Helm rendered.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from reslint.errors import Location
from reslint.read.document import Field, FieldPath
from reslint.sources.helm.template.outline import ITEM, SPLICE, OutlineNode
from reslint.sources.helm.template.value import UNKNOWN, Output, Value, printed


class KeyCandidates(NamedTuple):
    """The values keys and the template line that may be behind a rendered field."""

    #: The keys that set the field, or would. The first that is written anywhere is the one.
    keys: Sequence[FieldPath] = ()
    #: The template's nearest line.
    place: Location | None = None


def descend(node: OutlineNode, at: Field, rest: FieldPath, *, knows_values: bool) -> KeyCandidates:
    """`node` is what made `at`, and `rest` leads on from there.

    Without `knows_values`, a value that differs from the chart's was given on Helm's command line.
    """
    place, overrides = node.place, list[FieldPath]()
    while rest:
        child = _child(node, at, rest[0])
        if child is None:
            break
        overrides[:0] = _overrides(node, child)
        node, at, rest, place = child, at[rest[0]], rest[1:], child.place or place
        if not at and not node.is_live:
            return KeyCandidates((*_switches(node, at, rest), *overrides), place)
    keys = _printed_keys(node, at, rest, knows_values)
    return KeyCandidates(keys or (*_switches_below(node, at, rest), *overrides), place)


def _overrides(parent: OutlineNode, child: OutlineNode) -> list[FieldPath]:
    """Empty keys that, once filled, take the place of what the template writes: a preset, say."""
    return [
        key
        for skipped in parent.named(child.name)
        if child.is_live and child.name != ITEM and not skipped.is_live
        for key in _empty_keys(_printed(skipped, is_live=False))
        if key in skipped.blockers
    ]


def _child(node: OutlineNode, at: Field, step: str | int) -> OutlineNode | None:
    """The line of the template that wrote this key or item, or would."""
    if _supplier(node, at, step):
        return None
    if isinstance(step, int):
        return _item(node, at, step) if at[step] else None
    found = node.named(step)
    if at[step] or len(found) < 2 or found[0].is_live:
        return found[0] if found else None
    return max(found, key=lambda skipped: bool(_switches(skipped, at[step], ())))


def _item(node: OutlineNode, at: Field, index: int) -> OutlineNode | None:
    written = [item for item in node.named(ITEM) if item.is_live]
    name = at[index]["name"].text
    same = [i for i in node.named(ITEM) if any(n.scalar == name for n in i.named("name")[:1])]
    if name and len(same) == 1:
        return same[0]
    own = [position for position, _ in enumerate(at) if not _supplier(node, at, position)]
    return written[own.index(index)] if len(own) == len(written) else None


def _printed(node: OutlineNode, *, is_live: bool = True) -> list[Value]:
    """The values that actions print at or directly below this key."""
    splices = [child for child in node.named(SPLICE) if not is_live or _go_together(node, child)]
    lines = [line for line in (node, *splices) if not line.text or line.text in ("|", "|-")]
    return [line.values[0] for line in lines if len(line.values) == 1]


def _go_together(parent: OutlineNode, child: OutlineNode) -> bool:
    """Whether the child is in the output whenever its parent is."""
    return (child.is_live, child.blockers) == (parent.is_live, parent.blockers)


def _supplier(node: OutlineNode, at: Field, step: str | int) -> Value | None:
    """The value that is printed at this key, and has the part that became `at[step]`."""
    return next((value for value in _printed(node) if _part(value, at, step)), None)


def _part(value: Value, at: Field, step: str | int) -> Value | None:
    """The part of the value that became `at[step]`. A list may have been added to."""
    if type(value.data) is not type(at.value) or not at[step]:
        return None
    parts = [value[step], *(item for _, item in value.entries() if isinstance(step, int))]
    return next((p for p in parts if p.data is not None and _agrees(p, at[step].value)), None)


def _printed_keys(node: OutlineNode, at: Field, rest: FieldPath, knows: bool) -> list[FieldPath]:
    if rest and (supplier := _supplier(node, at, rest[0])):
        return _keys_within(supplier, at, rest)
    if any(child.name != SPLICE and _go_together(node, child) for child in node.children):
        return []  # the template writes here itself
    values = _printed(node)
    filled = [value for value in values if value.truth is not False]
    if len(filled) > 1:
        return []
    for value in filled or values:
        if _agrees(value, at.value):
            return _keys_within(value, at, rest) if filled else _keys_of(values)
    possible = set(_keys_of(_printed(node, is_live=False)))
    return list(possible) if not knows and len(possible) == 1 else []


def _keys_of(values: list[Value]) -> list[FieldPath]:
    return [value.key for value in values if value.key]


def _empty_keys(values: list[Value]) -> list[FieldPath]:
    return _keys_of([value for value in values if value.truth is False])


def _keys_within(value: Value, at: Field, rest: FieldPath) -> list[FieldPath]:
    """The deepest key first."""
    chain = [value]
    for step in rest:
        part = _part(chain[0], at, step)
        if part is None:
            if not at[step] and type(chain[0].data) is dict and step in chain[0].data:
                chain.insert(0, chain[0][step])  # set to null
            break
        chain.insert(0, part)
        at = at[step]
    return _keys_of(chain)


def _agrees(value: Value, rendered: Any) -> bool:
    data = value.data
    if data is UNKNOWN or isinstance(data, Output):
        return value.key is not None
    if type(data) is str and ("{{" in data or (data and type(rendered) in (dict, list))):
        return True  # YAML in a string, or a template of its own
    if type(data) is dict:
        parts = rendered if type(rendered) is dict else {}
        is_mapping = type(rendered) is dict or not rendered
        return is_mapping and all(_agrees(part, parts.get(k)) for k, part in value.entries())
    if type(data) is list:
        items = rendered if type(rendered) is list else []
        pairs = zip(value.entries(), items, strict=False)
        return len(data) == len(items) and all(_agrees(part, item) for (_, part), item in pairs)
    return printed(data) == printed(rendered) or (not data and not rendered)


def _switches(skipped: OutlineNode, at: Field, rest: FieldPath) -> tuple[FieldPath, ...]:
    """Of the keys that keep a field out, those that are about that field."""
    content = [key for node in skipped.descendants() for key in _keys_of(node.values)]
    names = [step for step in (at.path[-1], *rest) if isinstance(step, str)]
    ranked = [(_relevance(key, content, names), key) for key in dict.fromkeys(skipped.blockers)]
    ranked.sort(key=lambda pair: (-pair[0], "global" in pair[1]))
    return tuple(key for relevance, key in ranked if relevance)


def _switches_below(node: OutlineNode, at: Field, rest: FieldPath) -> tuple[FieldPath, ...]:
    """For an absent field: a key of its own name, or its parent's, that would print it here."""
    if not rest or at[rest[0]]:
        return ()
    names = [step for step in (*at.path[-1:], *rest[:1]) if isinstance(step, str)]
    names = [name for name in names if name not in ("spec", "metadata", "template")]
    splices = node.named(SPLICE)
    keys = (key for splice in splices for key in (*splice.blockers, *_empty_keys(splice.values)))
    return tuple(dict.fromkeys(key for key in keys if _relevance(key, [], names)))


def _relevance(key: FieldPath, content: list[FieldPath], names: list[str]) -> int:
    """3 if the field prints the key, 2 if it prints its siblings, 1 if their names are alike."""
    if any(printed_key[: len(key)] == key for printed_key in content):
        return 3
    is_switch = len(key) > 1 and key[-1] in ("enabled", "create", "enable")
    words = re.sub(r"[^a-z]", "", "".join(map(str, key[-2 if is_switch else -1 :])).lower())
    is_alike = any(name.lower().removesuffix("s").removesuffix("name") in words for name in names)
    if is_switch and any(printed_key[: len(key) - 1] == key[:-1] for printed_key in content):
        return 2
    return int(is_alike)
