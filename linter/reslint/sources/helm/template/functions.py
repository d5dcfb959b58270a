"""The template functions that carry a value, or decide a branch. Any other gives an unknown."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from reslint.record import replace
from reslint.sources.helm.template.value import (
    UNKNOWN,
    Output,
    Piece,
    Printed,
    SkippedBranch,
    Text,
    Value,
    printed,
)

Arguments = Sequence[Value]
_WIDEST_INDENT = 200
_KINDS = {dict: "map", list: "slice", str: "string", bool: "bool", type(None): "invalid"}


def call(name: str, arguments: Arguments) -> Value:
    least, function = _FUNCTIONS.get(name, (0, lambda _: Value()))
    return function(arguments) if len(arguments) >= least else Value()


def _derived(answer: Any, arguments: Arguments) -> Value:
    return Value(answer, None, tuple(key for value in arguments for key in value.keys))


def _first_that_is(wanted: bool, arguments: Arguments) -> Value:
    """`or` and `and` give the operand that settles the matter, else the last."""
    settled = [value for value in arguments if value.truth is wanted]
    if any(value.truth is None for value in arguments):
        return _derived(wanted, settled) if settled else _derived(UNKNOWN, arguments)
    if settled:
        return Value(settled[0].data, settled[0].key, _derived(None, settled).causes)
    return _derived(arguments[-1].data, arguments)


def _default(arguments: Arguments) -> Value:
    fallback, given = arguments[:2]
    if given.truth is None:
        return Value()
    if given.truth:
        return given
    if fallback.truth and (fallback.key or isinstance(fallback.data, Output)):
        return fallback
    # The empty key is still the one to set.
    key = None if fallback.data is UNKNOWN else given.key
    return Value(fallback.data, key, fallback.keys)


def _not(arguments: Arguments) -> Value:
    truth = arguments[0].truth
    return _derived(UNKNOWN if truth is None else not truth, arguments)


def _ternary(arguments: Arguments) -> Value:
    truth = arguments[2].truth
    return Value() if truth is None else arguments[0 if truth else 1]


def _of_scalars(function: Callable[..., Any]) -> Callable[[Arguments], Value]:
    def apply(arguments: Arguments) -> Value:
        scalars = [value.scalar for value in arguments]
        try:
            return _derived(UNKNOWN if UNKNOWN in scalars else function(*scalars), arguments)
        except (TypeError, ValueError):
            return _derived(UNKNOWN, arguments)

    return apply


def _index(arguments: Arguments) -> Value:
    found = arguments[0]
    for step in arguments[1:]:
        found = found[step.scalar]
    return found


def _dig(arguments: Arguments) -> Value:
    found = _index([arguments[-1], *arguments[:-2]])
    return _default([arguments[-2], found]) if found.data is None else found


def _has_key(arguments: Arguments) -> Value:
    data, step = arguments[0].data, arguments[1].scalar
    is_known = (type(data) is dict or data is None) and step is not UNKNOWN
    found = arguments[0][step]
    return _derived(found.data is not None if is_known else UNKNOWN, [found])


def _is_kind(arguments: Arguments) -> Value:
    wanted, kind = arguments[0].scalar, _KINDS.get(type(arguments[1].data))
    is_number = type(arguments[1].data) in (int, float)
    is_known = wanted in _KINDS.values() and (kind or is_number)
    return _derived(wanted == kind if is_known else UNKNOWN, arguments)


def _dict(arguments: Arguments) -> Value:
    pairs = zip(arguments[::2], arguments[1::2], strict=False)
    return Value({name.scalar: value for name, value in pairs if type(name.scalar) is str})


def _merge(arguments: Arguments) -> Value:
    """The first wins, and each part keeps the key that it came from."""
    if any(value.truth is None or isinstance(value.data, Output) for value in arguments):
        return Value()
    filled = [value for value in arguments if value.truth]
    if not filled:
        return next((value for value in arguments if value.key), arguments[0])
    if len(filled) == 1 or type(filled[0].data) is not dict:
        return filled[0]
    mappings = [value for value in arguments if type(value.data) is dict]
    steps = {step for value in mappings for step in value.data}
    data = {step: _merge([v[step] for v in mappings if step in v.data]) for step in steps}
    return Value(data, next((value.key for value in filled if value.key), None))


def _omit(arguments: Arguments) -> Value:
    whole, names = arguments[0], [value.scalar for value in arguments[1:]]
    if type(whole.data) is not dict:
        return whole
    return Value({step: part for step, part in whole.data.items() if step not in names}, whole.key)


def _concat(arguments: Arguments) -> Value:
    if any(value.truth is None for value in arguments):
        return Value()
    items = [item for value in arguments for _, item in value.entries()]
    return Value(items, None, _derived(None, arguments).causes)


def _computed(arguments: Arguments) -> Value:
    """A number worked out from one key is still that key's doing."""
    keyed = [value for value in arguments if value.key or value.data is UNKNOWN]
    return Value(UNKNOWN, keyed[0].key if len(keyed) == 1 else None)


def _indent(arguments: Arguments, lead: str = "") -> Value:
    width, value = arguments[0].scalar, arguments[1]
    if type(width) is not int or width > _WIDEST_INDENT:
        return value
    output = value.data if isinstance(value.data, Output) else Output([Printed(value, None)])
    return Value(Output([Text(lead + " " * width), *_shifted(output.pieces, " " * width)]))


def _shifted(pieces: list[Piece], margin: str) -> list[Piece]:
    shifted = pieces.copy()
    for index, piece in enumerate(pieces):
        if isinstance(piece, Text):
            shifted[index] = Text(piece.text.replace("\n", "\n" + margin), piece.place)
        elif isinstance(piece, SkippedBranch):
            shifted[index] = replace(piece, pieces=_shifted(piece.pieces, margin))
    return shifted


def _trim(arguments: Arguments) -> Value:
    if not isinstance(arguments[0].data, Output):
        return arguments[0]
    pieces = arguments[0].data.pieces.copy()
    for index, piece in enumerate(pieces):
        if isinstance(piece, Text):
            kept, place = piece.text.lstrip(), piece.place
            dropped = piece.text.count("\n") - kept.count("\n")
            pieces[index] = Text(kept, place and place._replace(line=place.line + dropped))
        if pieces[index].text != "":
            break
    return Value(Output(pieces), None, arguments[0].causes)


def _decoded(arguments: Arguments) -> Value:
    """`include "x" . | fromYaml` is the value itself, when that is all the helper prints."""
    if isinstance(arguments[0].data, Output):
        shown = [p for p in arguments[0].data.pieces if p.text is None or p.text.strip()]
        if len(shown) == 1 and isinstance(shown[0], Printed):
            return shown[0].value
    return arguments[0]


def _to_string(arguments: Arguments) -> Value:
    value = arguments[0]
    return replace(value, data=printed(value.data)) if type(value.data) in (bool, int) else value


def _printf(layout: Any, *parts: Any) -> str:
    return printed(layout).replace("%v", "%s").replace("%d", "%s") % tuple(map(printed, parts))


_PASSING_THROUGH = (
    "deepCopy mustDeepCopy quote squote toJson toPrettyJson toRawJson toYaml toYamlPretty"
    " mustToJson mustToYaml tpl uniq compact"
)
_FUNCTIONS: dict[str, tuple[int, Callable[[Arguments], Value]]] = {
    **dict.fromkeys(_PASSING_THROUGH.split(), (1, operator.itemgetter(0))),
    **dict.fromkeys(("int", "int64", "float64", "fromYaml", "fromYamlArray"), (1, _decoded)),
    **dict.fromkeys(("fromJson", "fromJsonArray"), (1, _decoded)),
    **dict.fromkeys(("add", "add1", "sub", "mul", "div", "max", "min"), (1, _computed)),
    **dict.fromkeys(("merge", "mustMerge"), (1, _merge)),
    **dict.fromkeys(("mergeOverwrite", "mustMergeOverwrite"), (1, lambda a: _merge(a[::-1]))),
    **dict.fromkeys(("or", "coalesce"), (1, lambda a: _first_that_is(True, a))),
    **dict.fromkeys(("not", "empty"), (1, _not)),
    **dict.fromkeys(("index", "get"), (1, _index)),
    **dict.fromkeys(("kindIs", "typeIs"), (2, _is_kind)),
    **{n: (2, _of_scalars(getattr(operator, n))) for n in ("ne", "lt", "le", "gt", "ge")},
    "eq": (2, _of_scalars(lambda first, *others: first in others)),
    "contains": (2, _of_scalars(lambda part, whole: part in whole)),
    "lower": (1, _of_scalars(str.lower)),
    "printf": (1, _of_scalars(_printf)),
    "and": (1, lambda a: _first_that_is(False, a)),
    "concat": (0, _concat),
    "default": (2, _default),
    "dict": (0, _dict),
    "dig": (3, _dig),
    "hasKey": (2, _has_key),
    "indent": (2, _indent),
    "list": (0, lambda a: Value(list(a))),
    "nindent": (2, lambda a: _indent(a, "\n")),
    "omit": (1, _omit),
    "required": (2, operator.itemgetter(1)),
    "ternary": (3, _ternary),
    "toString": (1, _to_string),
    "trim": (1, _trim),
}
