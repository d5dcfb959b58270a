"""Reads each target. One that fails costs only itself."""

from collections.abc import Sequence

from reslint.config.settings import Config, Target
from reslint.read.document import Reading
from reslint.read.files import read_file, read_stdin
from reslint.sources.declared import is_deployer
from reslint.sources.discover.targets import PlainTarget, targets_for
from reslint.sources.helm.piped import PipedTrace
from reslint.sources.source import LoadedTarget, Progress


def read_targets(targets: Sequence[Target], progress: Progress | None = None) -> list[LoadedTarget]:
    """One source for each target, in order."""
    sources = {}
    if to_render := [target for target in targets if target.chart or target.kustomize]:
        from reslint.sources.load.rendering import render_targets

        sources = dict(zip(to_render, render_targets(to_render, progress), strict=True))
    return [sources.get(target) or _read_plain(target) for target in targets]


def with_lines(source: LoadedTarget) -> LoadedTarget:
    """A fix's own renders lead back to no file, and a declaration is `unlisted` by its file."""
    if source.is_rendered and any(map(is_deployer, source.reading.documents)):
        return read_targets([source.target])[0]
    return source


def _read_plain(target: Target) -> LoadedTarget:
    reading = Reading()
    for plain in _searched(target):
        reading.errors += plain.errors
        for path in plain.named:
            reading.add(read_stdin() if path == "-" else read_file(path))
        for path in plain.found:
            reading.add(read_file(path, lenient=True))
    if isinstance(target, PlainTarget) and target.is_undeployed:
        note = f"{target.name} is judged apart: no Application or Flux Kustomization deploys it."
        return LoadedTarget(target, reading, [note])
    if "-" not in target.paths:
        return LoadedTarget(target, reading)
    trace = PipedTrace(reading.documents)
    trace.rule_out_fallbacks()
    return LoadedTarget(target, reading, trace=trace)


def _searched(target: Target) -> list[PlainTarget]:
    if isinstance(target, PlainTarget):
        return [target]
    found = targets_for(target.paths, Config(target.settings)) if target.paths else []
    return [plain for plain in found if isinstance(plain, PlainTarget)]
