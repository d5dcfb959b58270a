"""The order of a HelmRelease's values, as in `ChartValuesFromReferences` of fluxcd/pkg.

Flux's docs say that a `targetPath` always beats `values`. Its code takes `valuesFrom` in order,
merges `values` in before each `targetPath`, and merges them in again at the end. That undoes the
`targetPath`, unless it has changed a list or a mapping of `values` in place.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from reslint.read.data import holds, value_at
from reslint.read.document import FieldPath
from reslint.sources.helm.values_file import Layer, merged


def in_order(entries: Sequence[Sequence[Layer]], inline: Layer) -> list[Layer]:
    """Return the layers of each entry of `valuesFrom` and that of `values`, the weakest first."""
    references = [layer for entry in entries for layer in entry]
    ends = set(accumulate(map(len, entries)))
    earlier: list[Layer] = []  # What the entries before this one have applied.
    applied: list[Layer] = []
    weaker, stronger, changed = [], [], inline
    for position, layer in enumerate(references):
        if not (key := layer.prefix):
            weaker.append(layer)
        elif _is_in_place(key, changed.data, merged(earlier)):
            in_list = next((key[:n] for n, step in enumerate(key) if type(step) is int), ())
            if value_at(changed.data, in_list) is None:
                stronger.append(Layer(in_list, []))  # A new list replaces that of a later entry.
            stronger.append(layer)
            changed = Layer((), merged([changed, layer]))
        elif _is_replaced(key, [*references[position + 1 :], changed]):
            weaker.append(layer)
        else:
            stronger.append(layer)  # If `fix` added the key to `values`, that might still lose.
        applied += [changed, layer] if key else [layer]
        earlier = list(applied) if position + 1 in ends else earlier
    return [*weaker, inline, *stronger]


def _is_in_place(key: FieldPath, inline: Any, earlier: Any) -> bool:
    """`MergeMaps` copies a mapping only where both sides have one, and never copies a list."""
    for depth in range(1, len(key)):
        parent = value_at(inline, key[:depth])
        if type(parent) is not dict:
            return holds(parent, key[depth])  # A list that has to grow is made anew.
        if type(value_at(earlier, key[:depth])) is not dict:
            return True
    return False


def _is_replaced(key: FieldPath, later: Sequence[Layer]) -> bool:
    mark = object()
    return value_at(merged([Layer(key, mark), *later]), key) is not mark
