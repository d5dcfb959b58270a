"""Follows a rendered field down a template's outline, to the key behind it.

A key is named only if its value agrees with what Helm rendered.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from reslint.errors import Location
from reslint.read.document import Field, FieldPath
from reslint.sources.helm.template.outline import ITEM, SPLICE, Node
from reslint.sources.helm.template.value import UNKNOWN, Output, Value, printed


class Trail(NamedTuple):
    #: The keys that set the field, or would. The first that is written anywhere is the one.
    keys: tuple[FieldPath, ...] = ()
    #: The template's nearest line.
    place: Location | None = None


def descend(node: Node, at: Field, rest: FieldPath, *, knows_values: bool) -> Trail:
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
            return Trail((*_switches(node, at, rest), *overrides), place)
    keys = _printed_keys(node, at, rest, knows_values)
    return Trail(keys or (*_switches_below(node, at, rest), *overrides), place)


def _overrides(parent: Node, child: Node) -> list[FieldPath]:
    """Empty keys that, once filled, take the place of what the template writes: a preset, say."""
    ghosts = [node for node in parent.named(child.name) if child.is_live and not node.is_live]
    printed_by = ((ghost, _printed(ghost, is_live=False)) for ghost in ghosts)
    return [
        key
        for ghost, values in printed_by
        for key in _keys_of([value for value in values if value.truth is False])
        if key in ghost.blockers and child.name != ITEM
    ]


def _child(node: Node, at: Field, step: str | int) -> Node | None:
    """The line of the template that wrote this key or item, or would."""
    if isinstance(step, int):
        return _item(node, at, step)
    found = node.named(step)
    if at[step] and any(_supplies(value, at, step) for value in _printed(node)):
        return None
    if at[step] or len(found) < 2 or found[0].is_live:
        return found[0] if found else None
    return max(found, key=lambda ghost: bool(_switches(ghost, at[step], ())))


def _item(node: Node, at: Field, index: int) -> Node | None:
    if not at[index] or any(_supplies(value, at, index) for value in _printed(node)):
        return None
    written = [item for item in node.named(ITEM) if item.is_live]
    name = at[index]["name"].text
    if name and len(same := [i for i in node.named(ITEM) if i.word("name") == name]) == 1:
        return same[0]
    values = _printed(node)
    own = [i for i, _ in enumerate(at) if not any(_supplies(value, at, i) for value in values)]
    return written[own.index(index)] if len(own) == len(written) else None


def _printed(node: Node, *, is_live: bool = True) -> list[Value]:
    """The values that actions print at or directly below this key."""
    splices = [child for child in node.named(SPLICE) if not is_live or _go_together(node, child)]
    lines = [line for line in (node, *splices) if not line.text or line.text in ("|", "|-")]
    return [line.values[0] for line in lines if len(line.values) == 1]


def _go_together(parent: Node, child: Node) -> bool:
    """Whether the child is in the output whenever its parent is."""
    return (child.is_live, child.blockers) == (parent.is_live, parent.blockers)


def _supplies(value: Value, at: Field, step: str | int) -> bool:
    return _part(value, at, step) is not None


def _part(value: Value, at: Field, step: str | int) -> Value | None:
    """The part of the value that became `at[step]`. A list may have been added to."""
    if type(value.data) is not type(at.value) or not at[step]:
        return None
    parts = [value[step], *(item for _, item in value.entries() if isinstance(step, int))]
    return next((p for p in parts if p.data is not None and _agrees(p, at[step].value)), None)


def _printed_keys(node: Node, at: Field, rest: FieldPath, knows: bool) -> tuple[FieldPath, ...]:
    values = _printed(node)
    for value in values:
        if rest and _supplies(value, at, rest[0]):
            return _keys_within(value, at, rest)
    if any(child.name != SPLICE and _go_together(node, child) for child in node.children):
        return ()  # the template writes here itself
    filled = [value for value in values if value.truth is not False]
    if len(filled) > 1:
        return ()
    for value in filled or values:
        if _agrees(value, at.value):
            return _keys_within(value, at, rest) if filled else tuple(_keys_of(values))
    possible = set(_keys_of(_printed(node, is_live=False)))
    return tuple(possible) if not knows and len(possible) == 1 else ()


def _keys_of(values: list[Value]) -> Iterator[FieldPath]:
    return (value.key for value in values if value.key)


def _keys_within(value: Value, at: Field, rest: FieldPath) -> tuple[FieldPath, ...]:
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
    return tuple(_keys_of(chain))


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


def _switches(ghost: Node, at: Field, rest: FieldPath) -> tuple[FieldPath, ...]:
    """Of the keys that keep a field out, those that are about that field."""
    content = [key for node in ghost.descendants() for key in _keys_of(node.values)]
    names = [step for step in (at.path[-1], *rest) if isinstance(step, str)]
    ranked = [(_kinship(key, content, names), key) for key in dict.fromkeys(ghost.blockers)]
    ranked.sort(key=lambda pair: (-pair[0], "global" in pair[1]))
    return tuple(key for kinship, key in ranked if kinship)


def _switches_below(node: Node, at: Field, rest: FieldPath) -> tuple[FieldPath, ...]:
    """For an absent field: a key of its own name, or its parent's, that would print it here."""
    if not rest or at[rest[0]]:
        return ()
    names = [step for step in (*at.path[-1:], *rest[:1]) if isinstance(step, str)]
    names = [name for name in names if name not in ("spec", "metadata", "template")]
    keys = (key for child in node.named(SPLICE) for key in (*child.blockers, *_own_keys(child)))
    return tuple(dict.fromkeys(key for key in keys if _kinship(key, [], names)))


def _own_keys(splice: Node) -> Iterator[FieldPath]:
    return _keys_of([value for value in splice.values if value.truth is False])


def _kinship(key: FieldPath, content: list[FieldPath], names: list[str]) -> int:
    """3 if the field prints the key, 2 if it prints its siblings, 1 if their names are alike."""
    if any(printed_key[: len(key)] == key for printed_key in content):
        return 3
    is_switch = len(key) > 1 and key[-1] in ("enabled", "create", "enable")
    words = re.sub(r"[^a-z]", "", "".join(map(str, key[-2 if is_switch else -1 :])).lower())
    is_alike = any(name.lower().removesuffix("s").removesuffix("name") in words for name in names)
    if is_switch and any(printed_key[: len(key) - 1] == key[:-1] for printed_key in content):
        return 2
    return int(is_alike)
