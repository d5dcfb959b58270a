"""Walks a root module and the modules that it calls, and gives each resource its values."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from reslint.errors import InputError, Location
from reslint.read.paths import as_posix, beside
from reslint.record import replace
from reslint.sources.terraform.attributes import with_derived
from reslint.sources.terraform.language.console import Console
from reslint.sources.terraform.language.expressions import NameScope, Walk
from reslint.sources.terraform.language.files import Files
from reslint.sources.terraform.language.nodes import (
    Block,
    Expression,
    Index,
    Item,
    Literal,
    Name,
    ObjectOf,
)
from reslint.sources.terraform.language.types import as_number, converted
from reslint.sources.terraform.language.values import (
    Deferred,
    EvaluationError,
    Value,
    masked,
    unknown,
)
from reslint.sources.terraform.module import (
    Module,
    is_local_source,
    nested_type,
    parse,
    read_module,
    source_files,
    written_text,
)
from reslint.sources.terraform.resource import Resource, deploys, is_deploying_module

_MOST_ROUNDS = 200
_META = ("count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection")


class Inputs(NamedTuple):
    """What a run of Terraform is given beside the root module."""

    #: The weakest first.
    var_files: Sequence[str]
    #: Laid over those.
    variables: Mapping[str, Value]
    workspace: str | None
    #: Given a remote module's source and version, its folder; or InputError.
    fetch: Callable[[str, str], str]


class UnreadModule(NamedTuple):
    """A call of a module whose files are not at hand."""

    name: str
    at: Location
    cause: str
    #: It is one of the user's own, or its address says that it installs something.
    may_deploy: bool


class _Instance(NamedTuple):
    """One of those that `count` or `for_each` makes of a block."""

    key: str | int | None
    scope: NameScope
    doubt: str = ""


class Configuration:
    """A root module with its inputs."""

    def __init__(self, files: Files, inputs: Inputs) -> None:
        self.files, self.inputs = files, inputs
        self.module_in = cache(self._read)
        self._called: dict[Block, Module | str] = {}

    def evaluate(self) -> list[Resource | UnreadModule]:
        """Raise InputError if a file is broken, or the program is needed and missing."""
        console, module = Console(), self.module_in(self.files.folder)
        given: dict[str, Item] = {}
        for path in self.inputs.var_files:
            given |= parse(self.files.content(path), path, are_variables=True).arguments
        for _ in range(_MOST_ROUNDS):
            scope = NameScope(Walk(console, self.files))
            values = {name: scope.value_of(item) for name, item in given.items()}
            root = _ModuleInstance(self, module, scope.walk, {**values, **self.inputs.variables})
            try:
                found = list(root.resources())
            except EvaluationError as error:
                raise InputError(f"it cannot be evaluated: {error}") from None
            except RecursionError:
                raise InputError("its modules or references are nested too deeply") from None
            if not console.answer_questions():
                return found
        raise InputError(f"more than {_MOST_ROUNDS} function calls depend on each other")

    def called(self, caller: Module, call: Block, scope: NameScope) -> Module | str:
        """Return the module that a block calls, or why it cannot be read."""
        source, version = (
            scope.value_of(call.arguments[name]) if name in call.arguments else Value("")
            for name in ("source", "version")
        )
        if source.is_unknown or type(source.data) is not str:
            return "its source is not known"
        if call not in self._called:
            try:
                if is_local_source(source.data):
                    folder = self.files.allowed(beside(caller.folder, source.data))
                else:
                    folder = self.inputs.fetch(source.data, str(version.data or ""))
            except InputError as error:
                self._called[call] = error.message
            else:
                is_there = bool(source_files(self.files.root, folder))
                self._called[call] = self.module_in(folder) if is_there else "its folder is missing"
        return self._called[call]

    def _read(self, folder: str) -> Module:
        paths = source_files(self.files.root, folder)
        try:
            return read_module(folder, ((path, self.files.content(path)) for path in paths))
        except InputError as error:
            raise InputError(error.message, error.location or Location(folder)) from None


class _ModuleInstance:
    """A module with the values of its variables. Nothing is evaluated before it is needed."""

    def __init__(
        self, configuration: Configuration, module: Module, walk: Walk, given: Mapping[str, Value]
    ) -> None:
        self._configuration, self._module, self._walk = configuration, module, walk
        self._given = given
        self._instances = cache(self._expand)
        self._child = cache(self._call)
        walk.step()

    def resources(self, prefix: str = "", doubt: str = "") -> Iterator[Resource | UnreadModule]:
        for (block_type, *labels), block in self._module.blocks.items():
            name = prefix + labels[-1]
            if block_type == "resource" and deploys(labels[0]):
                chosen = block.arguments.get("provider")
                provider = _provider(chosen.value) if chosen else labels[0].partition("_")[0]
                bare = Resource(labels[0], name, block.at, Value({}), provider=provider)
                if not self._instances(block):
                    chart = Value({"chart": _argument(block, "chart", self._scope)})
                    yield bare._replace(is_switched_off=True, body=chart)
                for key, scope, own_doubt in self._instances(block):
                    yield bare._replace(
                        name=_keyed(name, key),
                        body=_evaluated(_body(block, scope)),
                        doubt=doubt or own_doubt,
                        ignores_replicas=_ignores_replicas(block),
                    )
            elif block_type == "module":
                for index, (key, _, own_doubt) in enumerate(self._instances(block)):
                    if isinstance(child := self._child(block, index), str):
                        source = written_text(block, "source")
                        may_deploy = not source or is_local_source(source)
                        may_deploy |= is_deploying_module(source)
                        yield UnreadModule(name, block.at, child, may_deploy)
                        break
                    found = child.resources(f"{_keyed(name, key)}.", doubt or own_doubt)
                    found = (_with_providers_of(block, own) for own in found)
                    is_local = is_local_source(written_text(block, "source"))
                    yield from found if is_local else (_called_at(own, block.at) for own in found)

    @cached_property
    def _scope(self) -> NameScope:
        module, files = self._module, self._walk.files
        by_type: dict[tuple[str, str], dict[str, Block]] = defaultdict(dict)
        for (mode, *labels), block in module.blocks.items():
            if mode in ("resource", "data"):
                by_type[mode, labels[0]][labels[1]] = block
        resources = {key: _deferred(blocks, self._resource) for key, blocks in by_type.items()}
        workspace = self._configuration.inputs.workspace
        settings = {
            "workspace": Value(workspace) if workspace else unknown("no workspace is given")
        }
        top = files.root.abspath(files.folder)
        relative = os.path.relpath(files.root.abspath(module.folder), top)
        paths = {"module": relative, "root": ".", "cwd": top}
        names = {
            **{name: value for (mode, name), value in resources.items() if mode == "resource"},
            "data": Value(_named({n: v for (mode, n), v in resources.items() if mode == "data"})),
            "var": _deferred(module.named("variable"), self._variable),
            "local": Value(
                Deferred(module.locals, lambda k: self._scope.value_of(module.locals[k]))
            ),
            "module": _deferred(module.named("module"), self._outputs),
            "path": Value({key: Value(as_posix(path)) for key, path in paths.items()}),
            "terraform": Value(settings),
            "tofu": Value(settings),
        }
        return NameScope(self._walk, names)

    def _variable(self, block: Block) -> Value:
        [name], arguments, constant = block.labels, block.arguments, NameScope(self._walk)
        value = self._given.get(name)
        if value is None or (value.data is None and written_text(block, "nullable") == "false"):
            if "default" not in arguments:
                return unknown(f"var.{name} has no value")
            value = constant.value_of(arguments["default"])
        try:
            if "type" in arguments:
                value = converted(value, arguments["type"].value, constant.evaluate)
        except EvaluationError:
            return unknown(f"var.{name} does not fit its type").placed(value.at)
        is_secret = "true" in (written_text(block, "sensitive"), written_text(block, "ephemeral"))
        return masked(value) if is_secret else value

    def _resource(self, block: Block) -> Value:
        address = ".".join(block.labels if block.type == "resource" else ["data", *block.labels])

        def attributes(_: int, scope: NameScope) -> Value:
            return with_derived(block.labels[0], _body(block, scope, address), scope, address)

        return self._each(block, attributes)

    def _outputs(self, block: Block) -> Value:
        def outputs(index: int, _: NameScope) -> Value:
            if isinstance(child := self._child(block, index), str):
                return unknown(f"it comes from module.{block.labels[0]}")
            return _deferred(child._module.named("output"), child._output)

        return self._each(block, outputs)

    def _output(self, block: Block) -> Value:
        value = _argument(block, "value", self._scope)
        return masked(value) if written_text(block, "sensitive") == "true" else value

    def _each(self, block: Block, value_of: Callable[[int, NameScope], Value]) -> Value:
        """What a reference to the block gives: one value, a list or a map."""
        instances = self._instances(block)
        if instances and instances[0].doubt:
            return unknown(instances[0].doubt)
        values = {str(own.key): value_of(at, own.scope) for at, own in enumerate(instances)}
        if "for_each" in block.arguments:
            return Value(values)
        return Value(list(values.values())) if "count" in block.arguments else values["None"]

    def _call(self, block: Block, index: int) -> _ModuleInstance | str:
        module = self._configuration.called(self._module, block, self._scope)
        if isinstance(module, str):
            return module
        scope = self._instances(block)[index].scope
        given = Deferred(block.arguments, lambda name: _argument(block, name, scope))
        return _ModuleInstance(self._configuration, module, self._walk, given)

    def _expand(self, block: Block) -> list[_Instance]:
        """Where their number is not known, one instance stands for all."""
        scope = self._scope

        def instance(key: str | int | None, doubt: str = "", /, **parts: Value) -> _Instance:
            self._walk.step()
            names = {"count" if "index" in parts else "each": Value(parts)}
            return _Instance(key, scope.with_names(names), doubt)

        if "count" in block.arguments:
            count = _argument(block, "count", scope)
            try:
                return [instance(at, index=Value(at)) for at in range(int(as_number(count)))]
            except (EvaluationError, OverflowError, ValueError):
                return [instance(0, count.cause or "count is no number", index=Value(0))]
        if "for_each" not in block.arguments:
            return [_Instance(None, scope)]
        each = _argument(block, "for_each", scope)
        keys = [key for key, _ in each.entries()] if each.is_collection else [each]
        if faulty := next(
            (key for key in keys if key.is_unknown or type(key.data) is not str), None
        ):
            missing = unknown(faulty.cause or "for_each is neither a map nor a set of strings")
            return [instance(None, missing.cause, key=missing, value=missing)]
        return [instance(key.data, key=key, value=value) for key, value in each.entries()]


def _provider(reference: Expression) -> str:
    if isinstance(reference, Index):
        return f"{_provider(reference.target)}.{_provider(reference.key)}"
    return str(reference[0]) if isinstance(reference, Name | Literal) else ""


def _with_providers_of(call: Block, found: Resource | UnreadModule) -> Resource | UnreadModule:
    """With the name that its provider has in the calling module."""
    passed = call.arguments.get("providers")
    if not (isinstance(found, Resource) and passed and isinstance(passed.value, ObjectOf)):
        return found
    outer = {_provider(key): _provider(item.value) for key, item in passed.value.items}
    return found._replace(provider=outer.get(found.provider, found.provider))


def _called_at(found: Resource | UnreadModule, call: Location) -> Resource | UnreadModule:
    """A remote module's files are in the cache, where nobody should edit them."""

    def own(at: Location | None) -> Location | None:
        return None if at and os.path.isabs(at.path) else at

    def without_their_lines(value: Value) -> Value:
        encoded = value.encoded and without_their_lines(value.encoded)
        file = None if os.path.isabs(value.file or "") else value.file
        lines = tuple(map(own, value.lines))
        value = replace(value, at=own(value.at), lines=lines, encoded=encoded, file=file)
        return value.with_parts(without_their_lines) if value.is_collection else value

    if isinstance(found, UnreadModule):
        return found._replace(at=call)
    return found._replace(at=call, body=without_their_lines(found.body))


def _deferred(blocks: Mapping[str, Block], read: Callable[[Block], Value]) -> Value:
    return Value(Deferred(blocks, lambda name: read(blocks[name])))


def _named(values: Mapping[str, Value]) -> Deferred:
    return Deferred(values, values.__getitem__)


def _keyed(name: str, key: str | int | None) -> str:
    return name if key is None else f"{name}[{key}]"


def _argument(block: Block, name: str, scope: NameScope) -> Value:
    return scope.value_of(block.arguments[name]) if name in block.arguments else Value(None)


def _body(block: Block, scope: NameScope, owner: str = "") -> Value:
    """With an `owner`, what is not written is not null, but for the provider to work out."""

    def read(name: str) -> Value:
        if name in block.arguments:
            return _argument(block, name, scope)
        nested = [inner for inner in block.blocks if nested_type(inner) == name]
        bodies = [body for inner in nested for body in _nested_bodies(inner, scope, owner)]
        return Value(bodies, nested[0].at)

    names = [*block.arguments, *map(nested_type, block.blocks)]
    is_top = block.type in ("resource", "data")
    return Value(Deferred((n for n in names if not (is_top and n in _META)), read, owner), block.at)


def _evaluated(value: Value) -> Value:
    """With nothing left for later, so that the walk asks all its questions."""
    return value.with_parts(_evaluated) if value.is_collection else value


def _nested_bodies(block: Block, scope: NameScope, owner: str) -> Iterator[Value]:
    if block.type != "dynamic":
        yield _body(block, scope, owner)
        return
    each, iterator = _argument(block, "for_each", scope), block.arguments.get("iterator")
    name = iterator.value.name if iterator and isinstance(iterator.value, Name) else None
    if not each.is_collection:
        yield unknown(each.cause or "for_each is no collection").placed(block.at)
        return
    for key, value in each.entries():
        inner = scope.with_names({name or nested_type(block): Value({"key": key, "value": value})})
        yield from (_body(own, inner, owner) for own in block.blocks if own.type == "content")


def _ignores_replicas(block: Block) -> bool:
    lifecycles = (inner for inner in block.blocks if inner.type == "lifecycle")
    ignored = (inner.arguments.get("ignore_changes") for inner in lifecycles)
    return any(repr(Literal("replicas")) in repr(item) for item in ignored)
