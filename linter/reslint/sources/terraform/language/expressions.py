"""Evaluates an expression in a scope."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from msgspec import Struct, field

from reslint.errors import InputError, Location
from reslint.read.paths import as_posix
from reslint.record import Record, replace
from reslint.sources.terraform.language import nodes
from reslint.sources.terraform.language.console import Console, literal
from reslint.sources.terraform.language.files import Files, OutsideError
from reslint.sources.terraform.language.functions import call, element_of
from reslint.sources.terraform.language.nodes import Expression, Item
from reslint.sources.terraform.language.syntax import parse_template
from reslint.sources.terraform.language.types import as_bool, as_set
from reslint.sources.terraform.language.values import EvaluationError, Value, first_unknown, unknown

_MOST_STEPS = 2_000_000
_BEFORE_A_VALUE = re.compile(r"""[:-][ \t]+["']?\Z""")


class Walk(Struct):
    """What all scopes share while a configuration is walked once."""

    console: Console
    files: Files
    steps: int = 0

    def step(self) -> None:
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise InputError(f"evaluating it takes more than {_MOST_STEPS:,} steps")


class NameScope(Record):
    """The names that an expression can refer to."""

    walk: Walk
    names: Mapping[str, Value] = field(default_factory=dict)
    #: Inside `try` or `can`.
    is_tried: bool = False

    def with_names(self, names: Mapping[str, Value]) -> NameScope:
        return NameScope(self.walk, {**self.names, **names}, self.is_tried)

    def value_of(self, item: Item) -> Value:
        return self.evaluate(item.value).placed(item.at)

    def evaluate(self, expression: Expression) -> Value:
        self.walk.step()
        try:
            return self._evaluate(expression)
        except EvaluationError as error:
            if self.is_tried:
                raise
            return unknown(str(error))

    def _evaluate(self, expression: Expression) -> Value:
        match expression:
            case nodes.Literal(value):
                return Value(value)
            case nodes.Name(name):
                return self.names.get(name) or unknown(f"{name} is not declared")
            case nodes.Index(target, key):
                return element_of(self.evaluate(target), self.evaluate(key))
            case nodes.FunctionCall():
                return self._call(expression)
            case nodes.Operation(operator, operands):
                return self._operation(operator, operands)
            case nodes.Conditional():
                return self._conditional(expression)
            case nodes.TupleOf(items):
                return Value([self.value_of(item) for item in items])
            case nodes.ObjectOf(entries):
                pairs = [(self.evaluate(key), self.value_of(item)) for key, item in entries]
                missing = first_unknown(key for key, _ in pairs)
                return missing or Value({key.text: value for key, value in pairs})
            case nodes.For():
                return self._for(expression)
            case nodes.Splat(target, each):
                if (source := self.evaluate(target)).is_unknown:
                    return unknown(source.cause)
                single = [] if source.data is None else [source]
                parts = source.data if type(source.data) is list else single
                return Value([self.with_names({"*": part}).evaluate(each) for part in parts])
            case nodes.StringPart(text, at):
                return Value(text, lines=(at,) if at and at.path else ())
            case nodes.StringTemplate(template):
                return _joined(map(self.evaluate, template))
            case nodes.Directive(inner, spans_lines):
                found = self.evaluate(inner)
                if spans_lines and found.is_unknown and not found.lines:
                    # A line of its own, so that no YAML can take it for a part of one value.
                    return replace(found, data=f"\n{found.data}: {found.data}\n")
                return _joined(found.data) if type(found.data) is list else found

    def _operation(self, operator: str, operands: list[Expression]) -> Value:
        if operator in ("&&", "||"):
            # Either side may decide, whatever the other is.
            deciding, lenient = operator == "||", replace(self, is_tried=False)
            known = (side for side in map(lenient.evaluate, operands) if not side.is_unknown)
            if any(as_bool(side) == deciding for side in known):
                return Value(deciding)
            return first_unknown(map(self.evaluate, operands)) or Value(not deciding)
        values = list(map(self.evaluate, operands))
        if operator in ("==", "!="):
            is_equal = _equal(*values)
            return is_equal if is_equal.is_unknown else Value(is_equal.data == (operator == "=="))
        if missing := first_unknown(values):
            return missing
        if operator == "!":
            return Value(not as_bool(values[0]))
        *left, right = map(literal, values)
        return self.walk.console.ask(f"{''.join(left)} {operator} {right}", f"`{operator}`")

    def _conditional(self, expression: nodes.Conditional) -> Value:
        condition, lenient = self.evaluate(expression.condition), replace(self, is_tried=False)
        branches = [expression.if_true, expression.if_false]
        if condition.is_unknown:
            return _either(*map(lenient.evaluate, branches), cause=condition.cause)
        taken, other = branches if as_bool(condition) else branches[::-1]
        value = self.evaluate(taken)
        if value.data is None or type(value.data) is str:
            return value
        # Both results are converted to one type, which can make a string of `false`.
        both = [value, lenient.evaluate(other)]
        if first_unknown(both, deep=True) or not any(map(_has_text, both)):
            return value
        with suppress(EvaluationError):
            unified = self.walk.console.ask("true ? {} : {}".format(*map(literal, both)), "`?`")
            return _converted_like(value, unified)
        return value

    def _for(self, loop: nodes.For) -> Value:
        if (collection := self.evaluate(loop.collection)).is_unknown:
            return unknown(collection.cause)
        pairs = []
        for key, element in collection.entries():
            inner = self.with_names({loop.key_name or "": key, loop.value_name: element})
            is_kept = inner.evaluate(loop.condition) if loop.condition else Value(True)
            if is_kept.is_unknown:
                return unknown(is_kept.cause)
            if as_bool(is_kept):
                own_key = inner.evaluate(loop.key) if loop.key else key
                pairs.append((own_key, inner.evaluate(loop.value)))
        if loop.key is None:
            return Value([value for _, value in pairs])
        groups: dict[str, list[Value]] = {}
        for key, value in pairs:
            groups.setdefault(key.text, []).append(value)
        entries = {key: Value(own) if loop.is_grouped else own[0] for key, own in groups.items()}
        return first_unknown(key for key, _ in pairs) or Value(entries)

    def _call(self, expression: nodes.FunctionCall) -> Value:
        name = expression.function.removeprefix("core::")
        if name in ("try", "can"):
            for argument in expression.arguments:
                with suppress(EvaluationError):
                    value = replace(self, is_tried=True).evaluate(argument)
                    return value if name == "try" else first_unknown([value]) or Value(True)
            if name == "can":
                return Value(False)
            raise EvaluationError("each argument of try() fails")
        arguments = list(map(self.evaluate, expression.arguments))
        if expression.is_expanded:
            if arguments[-1].is_unknown:
                return unknown(arguments[-1].cause)
            arguments += arguments.pop().parts
        return self.call(name, *arguments)

    def call(self, name: str, *given: Value) -> Value:
        arguments = list(given)
        try:
            return self._read(name, arguments) or call(name, arguments, self.walk.console)
        except OutsideError as error:
            return unknown(error.message)

    def _read(self, name: str, arguments: list[Value]) -> Value | None:
        """The functions that read files or templates, which the program is never given."""
        files = self.walk.files
        if missing := first_unknown(arguments[:1] if name.startswith("template") else arguments):
            return missing if name.startswith(("file", "template")) else None
        match name, arguments:
            case "file", [path]:
                return files.text(files.resolve(path.text))
            case "filebase64", [path]:
                return Value(base64.b64encode(files.content(files.resolve(path.text))).decode())
            case "fileexists", [path]:
                return Value(files.root.isfile(files.resolve(path.text)))
            case "fileset", [path, pattern]:
                names = files.matching(files.resolve(path.text), pattern.text)
                return as_set(Value(list(map(Value, names))))
            case "abspath", [path]:
                return Value(as_posix(files.root.abspath(files.resolve(path.text))))
            case "templatefile", [path, variables]:
                return self._rendered(lambda: files.template(files.resolve(path.text)), variables)
            case "templatestring", [text, variables]:
                return self._rendered(lambda: parse_template(text.text, ""), variables)
        return None

    def _rendered(self, template: Callable[[], Expression], variables: Value) -> Value:
        names = variables.data if variables.is_mapping else {}
        return NameScope(self.walk, names, self.is_tried).evaluate(template())


def _joined(pieces: Iterable[Value]) -> Value:
    """A line is where it is written, unless its value is a bare reference to another."""
    texts: list[str] = []
    lines: list[Location | None] = [None]
    cause = ""
    for piece in pieces:
        text, cause = piece.text, cause or (piece.cause if piece.is_unknown else "")
        own = [*piece.lines, *[None] * (text.count("\n") + 1 - len(piece.lines))]
        if piece.at and "\n" not in text and texts and _BEFORE_A_VALUE.search(texts[-1][-8:]):
            lines[-1] = piece.at
        elif text:
            lines[-1] = lines[-1] or own[0]
        inherited = None if piece.lines else piece.at or lines[-1]
        lines += (line or inherited for line in own[1:])
        texts.append(text)
    return Value("".join(texts), cause=cause, lines=tuple(lines))


def _equal(left: Value, right: Value) -> Value:
    for partly, other in ((left, right), (right, left)):
        is_text = partly.is_unknown and partly.data != unknown("").data
        if is_text and other.data in (None, ""):
            return Value(False)
    if missing := first_unknown([left, right], deep=True):
        return missing
    if left.plain != right.plain or (type(left.data) is bool) != (type(right.data) is bool):
        return Value(False)
    if left.is_collection:  # A list never equals a tuple, nor a map an object.
        return unknown("`==` on collections depends on their types")
    return Value(True)


def _either(first: Value, second: Value, *, cause: str) -> Value:
    """What is true of both results of a condition that is not known."""
    if first.is_mapping and second.is_mapping and first.data.keys() == second.data.keys():
        return Value({k: _either(v, second.data[k], cause=cause) for k, v in first.data.items()})
    return first if first.plain == second.plain else unknown(cause).placed(first.at)


def _has_text(value: Value) -> bool:
    return type(value.data) is str or any(map(_has_text, value.parts))


def _converted_like(value: Value, unified: Value) -> Value:
    """Return the unified value, with the lines of the one that it was made of."""
    if not value.is_collection or len(value.parts) != len(unified.parts):
        return value if value.data == unified.data else unified.placed(value.at)
    if value.is_mapping:
        data = {key: _converted_like(part, unified.get(key)) for key, part in value.data.items()}
        return replace(value, data=data)
    return replace(value, data=list(map(_converted_like, value.parts, unified.parts)))
