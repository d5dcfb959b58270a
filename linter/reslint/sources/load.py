"""Reads or renders each target. One that fails costs only itself."""

from collections.abc import Sequence
from functools import partial

from reslint.config.settings import ALLOW_COMMANDS_VARIABLE
from reslint.errors import InputError, NotJudgedError, Unjudged
from reslint.read.document import Reading
from reslint.sources.source import LoadedTarget, Progress, Target


def read_targets(targets: Sequence[Target], progress: Progress | None = None) -> list[LoadedTarget]:
    """Return one result for each target, in order."""
    to_render = [target for target in targets if target.is_rendered]
    rendered = dict(zip(to_render, _render(to_render, progress), strict=True)) if to_render else {}
    return [rendered.get(target) or _load(target) for target in targets]


def _render(targets: Sequence[Target], progress: Progress | None) -> list[LoadedTarget]:
    from reslint.sources.programs.process import in_parallel

    ended: list[int] = []

    def on_done(index: int) -> None:
        ended.append(index)
        if progress:
            progress(len(ended), len(targets), targets[index].name or "")

    if progress:
        progress(0, len(targets), targets[0].name or "")
    return in_parallel([partial(_load, target) for target in targets], on_done)


def _load(target: Target) -> LoadedTarget:
    if target.runs_commands and not target.settings.allow_commands:
        return LoadedTarget(target, Reading(errors=[_not_allowed(target)]))
    try:
        return target.load()
    except InputError as error:
        named = InputError(f"{target.name}: {error.message}", error.location or target.home)
        return LoadedTarget(target, Reading(errors=[named]))


def _not_allowed(target: Target) -> NotJudgedError:
    message = (
        f"{target.name} is not judged, as that would run a command of this repository;"
        f" if you trust it, add --allow-commands or set {ALLOW_COMMANDS_VARIABLE}=1"
    )
    return NotJudgedError(message, [Unjudged(target.noun, target.name or "", target.home)])
