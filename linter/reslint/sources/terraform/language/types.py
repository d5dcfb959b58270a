"""Converts a variable's value to its `type`, and fills in its `optional` attributes."""

from collections.abc import Callable

from reslint.record import replace
from reslint.sources.terraform.language.nodes import (
    Expression,
    FunctionCall,
    Literal,
    Name,
    ObjectOf,
    TupleOf,
)
from reslint.sources.terraform.language.values import EvaluationError, Value, first_unknown


def converted(value: Value, to: Expression, evaluate: Callable[[Expression], Value]) -> Value:
    if value.data is None or value.is_unknown:
        return value
    match to:
        case Name("string") | Literal("string"):
            return value if type(value.data) is str else replace(value, data=value.text)
        case Name("number"):
            return replace(value, data=as_number(value))
        case Name("bool"):
            return replace(value, data=as_bool(value))
        case FunctionCall("list" | "set" | "map" as kind, [element]) if value.is_collection:
            found = value.with_parts(lambda part: converted(part, element, evaluate))
            return (
                as_set(_unified(found)) if kind == "set" else replace(_unified(found), is_set=False)
            )
        case FunctionCall("tuple", [TupleOf(items)]) if len(value.parts) == len(items):
            pairs = zip(value.parts, items, strict=True)
            return replace(value, data=[converted(v, item.value, evaluate) for v, item in pairs])
        case FunctionCall("object", [ObjectOf(attributes)]) if value.is_mapping:
            data = {}
            for key, item in attributes:
                name, inner = evaluate(key).text, item.value
                part = value.get(name)
                if (
                    isinstance(inner, FunctionCall)
                    and inner.function == "optional"
                    and inner.arguments
                ):
                    inner, *default = inner.arguments
                    if part.data is None and default:
                        part = evaluate(default[0]).placed(item.at)
                data[name] = converted(part, inner, evaluate)
            return replace(value, data=data)
        case FunctionCall():
            raise EvaluationError("a value does not fit its variable's type")
    return value


def as_bool(value: Value) -> bool:
    if value.text not in ("true", "false"):
        raise EvaluationError("true or false is needed")
    return value.text == "true"


def as_number(value: Value) -> float:
    try:
        number = float(value.text)
    except ValueError:
        raise EvaluationError("a number is needed") from None
    return int(number) if number.is_integer() else number


def as_set(value: Value) -> Value:
    """Without repeats, and in Terraform's order."""
    if type(value.data) is not list:
        raise EvaluationError("a list is needed")
    # Unknown elements may be alike or not.
    unique = {id(p) if first_unknown([p], deep=True) else repr(p.plain): p for p in value.parts}
    parts = list(unique.values())
    is_sortable = {type(part.data) for part in parts} in ({str}, {int})
    parts.sort(key=lambda part: part.data if is_sortable else repr(part.plain))
    return replace(value, data=parts, is_set=True)


def _unified(value: Value) -> Value:
    """The elements of a `list(any)` or a `map(any)` are all strings if one is."""
    if not any(type(part.data) is str and not part.is_unknown for part in value.parts):
        return value
    return value.with_parts(
        lambda part: (
            replace(part, data=part.text) if type(part.data) in (int, float, bool) else part
        )
    )
