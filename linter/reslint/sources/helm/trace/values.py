"""The values of a release, layer by layer, and the line that sets each key."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from reslint.errors import Location
from reslint.read.data import holds, value_at
from reslint.read.document import Field, FieldPath
from reslint.sources.helm.command import Installation
from reslint.sources.helm.set_values import SetValue, assignments, flag_assignments
from reslint.sources.helm.values_file import depth_in, overlaid, read_values


class Layer(NamedTuple):
    """Some values, placed at `prefix` in the release's."""

    prefix: FieldPath
    data: Any
    #: Where a key below the prefix is written. None for what is in no file of the user's.
    locate: Callable[[FieldPath], Location] | None = None

    def sets(self, key: FieldPath) -> bool:
        shared = min(len(key), len(self.prefix))
        below = key[shared:]
        return key[:shared] == self.prefix[:shared] and depth_in(self.data, below) == len(below)


def given_layers(installation: Installation, set_at: Field | None = None) -> Iterator[Layer]:
    """What is laid over a chart's own values, the weakest first. `set_at` is the config's `set`."""
    for path in installation.values:
        document = read_values(installation.root.content_of(path), path)
        yield Layer((), document.data, document.locate)
    yield Layer((), dict(installation.extra_values))
    for assignment in assignments(installation.set):
        yield Layer(assignment.key, assignment.value, _entry_of(assignment, set_at))
    for flag in installation.set_flags:
        yield from (Layer(key, value) for key, value, _ in flag_assignments(flag))


def merged(layers: Iterable[Layer]) -> Any:
    values: Any = {}
    for layer in layers:
        values = _overlaid_at(values, layer.prefix, layer.data)
    return values


def where_set(layers: Sequence[Layer], key: FieldPath) -> Location | None:
    """In the strongest layer that sets it and that the user can open."""
    for layer in reversed(layers):
        if layer.locate and layer.sets(key) and (layer.data != {} or len(key) >= len(layer.prefix)):
            location: Location = layer.locate(key[len(layer.prefix) :])
            return location
    return None


def is_overridden(layers: Sequence[Layer], key: FieldPath) -> bool:
    """Whether `--set` gives the key another value than the line that `where_set` names."""
    written = [layer for layer in layers if layer.locate]
    flags = (layer for layer in layers if not layer.locate and len(layer.prefix) <= len(key))
    is_given = any(layer.sets(key) for layer in flags)
    return is_given and value_at(merged(layers), key) != value_at(merged(written), key)


def _overlaid_at(lower: Any, path: FieldPath, upper: Any) -> Any:
    if not path:
        return overlaid(lower, upper)
    step = path[0]
    inner = _overlaid_at(lower[step] if holds(lower, step) else None, path[1:], upper)
    if isinstance(step, str):
        return {**(lower if type(lower) is dict else {}), step: inner}
    items = list(lower) if type(lower) is list else []
    items += [None] * (step + 1 - len(items))
    items[step] = inner
    return items


def _entry_of(assignment: SetValue, at: Field | None) -> Callable[[FieldPath], Location] | None:
    if at is None:
        return None
    return lambda below: at.follow(assignment.written + below).location
