"""Reads or renders each target. One that fails costs only itself."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from reslint.config.settings import ALLOW_COMMANDS_VARIABLE, Settings
from reslint.errors import FetchError, InputError, NotJudgedError, Unjudged
from reslint.read.document import Document, Reading
from reslint.record import replace
from reslint.sources.registry import is_deployer
from reslint.sources.source import Environment, LoadedTarget, Progress, Target, default_namespace


def read_targets(
    targets: Sequence[Target],
    progress: Progress | None = None,
    known: Callable[[Target], LoadedTarget | None] = lambda target: None,
) -> list[LoadedTarget]:
    """Return one result for each target, in order. `known` gives those that are loaded already."""
    loaded = {target: known(target) for target in targets}
    if to_render := [target for target in targets if target.is_rendered and not loaded[target]]:
        loaded |= zip(to_render, _render(to_render, progress), strict=True)
    return [loaded[target] or _load(target) for target in targets]


def mark_encrypted(reading: Reading) -> None:
    """Take what SOPS hides for unknown, and not for invalid."""
    for document in (document for document in reading.documents if "sops" in document.data):
        from reslint.sources.stand_ins import mark_hidden

        mark_hidden(document)


def declares(source: LoadedTarget) -> bool:
    """Whether it declares a further release."""
    return bool(source.declarations) or any(map(is_deployer, source.reading.documents))


def environments_of(documents: Sequence[Document], settings: Settings) -> list[Environment]:
    """Return a target's objects as the sets that can be applied together."""
    namespace = default_namespace(documents, settings.namespace)
    names = {(d.group, d.kind, d.namespace or namespace, d.name) for d in documents}
    if len(names) == len(documents) and len({d.path for d in documents}) < 2:
        return [Environment(documents, namespace=namespace)]
    from reslint.sources.environments.split import split_environments

    return split_environments(documents, settings, namespace)


def _render(targets: Sequence[Target], progress: Progress | None) -> list[LoadedTarget]:
    from reslint.sources.programs.process import in_parallel

    pending = OrderedDict(enumerate(target.name or "" for target in targets))

    def report(ended: int) -> None:
        """Names the oldest that is left, since a slow fetch is what the user waits for."""
        pending.pop(ended, None)
        if progress:
            oldest = next(iter(pending.values()), "")
            progress(len(targets) - len(pending), len(targets), f"Rendering {oldest}")

    report(-1)  # None has ended yet.
    return in_parallel([partial(_load, target) for target in targets], report)


def _load(target: Target) -> LoadedTarget:
    if target.runs_commands and not target.settings.allow_commands:
        return LoadedTarget(target, Reading(errors=[_not_allowed(target)]))
    try:
        loaded = target.load()
        _offer_secret_data(loaded)
        mark_encrypted(loaded.reading)
        return loaded
    except InputError as error:
        kind = type(error) if isinstance(error, FetchError) else InputError
        named = kind(f"{target.name}: {error.message}", error.location or target.home)
        return LoadedTarget(target, Reading(errors=[named]))


def _offer_secret_data(loaded: LoadedTarget) -> None:
    """The cache has only the facts in a Secret. Whoever needs more has the target loaded again."""
    target, settings = loaded.target, loaded.target.settings
    is_cached = settings.reuse == "between runs" and target.is_rendered and not target.runs_commands
    if not is_cached or settings.reads_secrets:
        return
    again = cache(lambda: _load(replace(target, settings=settings.with_secret_data())).reading)

    def whole(position: int, secret: Document) -> dict[str, Any]:
        for found in again().documents[position : position + 1]:
            return secret.data | {
                k: v for k, v in found.data.items() if k in ("data", "stringData")
            }
        raise next(iter(again().errors), InputError(f"{target.name} has changed meanwhile"))

    for position, document in enumerate(loaded.reading.documents):
        if document.kind == "Secret" and "sops" not in document.data:
            document.whole = partial(whole, position, document)


def _not_allowed(target: Target) -> NotJudgedError:
    message = (
        f"{target.name} is not judged, as that would run a command of this repository;"
        f" if you trust it, add --allow-commands or set {ALLOW_COMMANDS_VARIABLE}=1"
    )
    return NotJudgedError(message, [Unjudged(target.noun, target.name or "", target.home)])
