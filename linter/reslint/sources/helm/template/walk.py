"""Runs through a template, keeping track of where each piece of its output came from."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Sequence

from reslint.errors import Location
from reslint.record import Record
from reslint.sources.helm.template import functions
from reslint.sources.helm.template.syntax import Access, Pipeline, Statement, Term, parse_pipeline
from reslint.sources.helm.template.value import Output, Piece, Printed, SkippedBranch, Text, Value

#: Real templates take a few thousand steps. Past this, locations fall back to the file.
_MOST_STEPS = 100_000
_DEEPEST_INCLUDE = 12

Variables = ChainMap[str, Value]


class Template(Record):
    """A parsed template file, or a `define` in one."""

    statements: list[Statement]
    #: None for one that the user cannot open.
    path: str | None


class _TooLongError(Exception):
    pass


def walk(template: Template, root: Value, named: Callable[[str], Template | None]) -> list[Piece]:
    try:
        return _Walker(named).enter(template, root)
    except (_TooLongError, RecursionError):
        return []


class _Walker:
    def __init__(self, named: Callable[[str], Template | None]) -> None:
        self._named = named
        self._steps = 0
        self._skipped_depth = 0
        self._calls: list[Template] = []
        #: The line being run. Inside a package, it stays at the line that called into it.
        self._place: Location | None = None

    def enter(self, template: Template, dot: Value) -> list[Piece]:
        caller = self._place
        self._calls.append(template)
        pieces = self._block(template.statements, ChainMap({".": dot, "$": dot}))
        self._calls.pop()
        self._place = caller
        return pieces

    def _block(self, statements: list[Statement], variables: Variables) -> list[Piece]:
        self._spend(len(statements) + 1)
        pieces: list[Piece] = []
        path = self._calls[-1].path
        for statement in statements:
            if path:
                self._place = Location(path, statement.line)
            if statement.keyword == "text":
                pieces.append(Text(statement.source, self._place if path else None))
            elif statement.keyword in ("assignment", "print"):
                pieces += self._action(parse_pipeline(statement.source), variables)
            elif statement.keyword == "range":
                pieces += self._range(statement, variables)
            elif statement.keyword != "define":
                pieces += self._branch(statement, variables.new_child())
        return pieces

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise _TooLongError

    def _action(self, pipeline: Pipeline, variables: Variables) -> list[Piece]:
        value = self._evaluate(pipeline, variables)
        if pipeline.variables:
            _assign(pipeline, value, variables)
            return []
        if not isinstance(value.data, Output):
            return [Printed(value, self._place)]
        self._spend(len(value.data.pieces))
        pieces, place = value.data.pieces, self._place
        return [Printed(p.value, p.place or place) if isinstance(p, Printed) else p for p in pieces]

    def _branch(self, statement: Statement, variables: Variables) -> list[Piece]:
        pipeline = parse_pipeline(statement.source)
        test = self._evaluate(pipeline, variables)
        _assign(pipeline, test, variables)
        inner = {".": test} if statement.keyword == "with" else {}
        taken, untaken = (statement.body, inner), (statement.otherwise, dict[str, Value]())
        if test.truth is False:
            taken, untaken = untaken, taken
        skipped = self._skipped(*untaken, test, variables)
        return skipped + self._block(taken[0], variables.new_child(taken[1]))

    def _range(self, statement: Statement, variables: Variables) -> list[Piece]:
        pipeline = parse_pipeline(statement.source)
        items = self._evaluate(pipeline, variables)

        def bound(step: Value, item: Value) -> dict[str, Value]:
            return {".": item, **dict(zip(pipeline.variables[::-1], (item, step), strict=False))}

        if not items.entries():
            skipped = self._skipped(statement.body, bound(Value(), items[0]), items, variables)
            return skipped + self._block(statement.otherwise, variables.new_child())
        scopes = (variables.new_child(bound(Value(step), item)) for step, item in items.entries())
        return [piece for scope in scopes for piece in self._block(statement.body, scope)]

    def _skipped(
        self, body: list[Statement], inner: dict[str, Value], test: Value, variables: Variables
    ) -> list[Piece]:
        if not body:
            return []
        # On a copy, so that what it assigns stays inside.
        self._skipped_depth += 1
        pieces = self._block(body, ChainMap({**variables, **inner}))
        self._skipped_depth -= 1
        return [SkippedBranch(pieces, test.keys, test.truth is not None)]

    def _evaluate(self, pipeline: Pipeline, variables: Variables) -> Value:
        piped: list[Value] = []
        for head, *rest in pipeline.commands:
            arguments = [self._term(term, variables) for term in rest] + piped
            if isinstance(head, str):
                piped = [self._call(head, arguments)]
            else:  # with arguments, it is a method such as .Files.Get
                piped = [Value() if arguments else self._term(head, variables)]
        return piped[0] if piped else Value()

    def _term(self, term: Term, variables: Variables) -> Value:
        if isinstance(term, Value):
            return term
        if not isinstance(term, Access):
            return self._call(term, [])
        if isinstance(term.start, str):
            value = variables.get(term.start, Value())
        else:
            value = self._evaluate(term.start, variables)
        for name in term.fields:
            value = value[name]
        return value

    def _call(self, name: str, arguments: Sequence[Value]) -> Value:
        if name in ("include", "template") and arguments:
            return self._include(arguments[0].scalar, arguments[-1])
        if name == "set" and len(arguments) == 3:
            return arguments[0] if self._skipped_depth else _set(*arguments)
        return functions.call(name, arguments)

    def _include(self, name: object, dot: Value) -> Value:
        template = self._named(name) if isinstance(name, str) else None
        if not template or len(self._calls) > _DEEPEST_INCLUDE or self._calls.count(template) > 1:
            return Value()
        pieces = self.enter(template, dot)
        skipped = (piece for piece in pieces if isinstance(piece, SkippedBranch))
        blockers = (key for branch in skipped for key in branch.blockers)
        return Value(Output(pieces), None, tuple(dict.fromkeys(blockers)))


def _assign(pipeline: Pipeline, value: Value, variables: Variables) -> None:
    for name in pipeline.variables:
        owners = [] if pipeline.declares else [scope for scope in variables.maps if name in scope]
        (owners or variables.maps)[0][name] = value


def _set(mapping: Value, name: Value, value: Value) -> Value:
    """Only a template's own dictionaries change: the values are shared between templates."""
    if type(mapping.data) is dict and mapping.key is None and type(name.scalar) is str:
        mapping.data[name.scalar] = value
    return mapping
