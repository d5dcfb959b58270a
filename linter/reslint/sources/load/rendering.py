"""Renders charts and kustomizations, several at a time."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from reslint.config.entries import one_or_more
from reslint.config.settings import Target
from reslint.errors import InputError, Location
from reslint.read.document import Document, FieldPath, Reading
from reslint.read.paths import beside
from reslint.read.stream import read_bytes
from reslint.sources.discover.targets import EnvironmentTarget, is_upstream
from reslint.sources.helm import command as helm
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.dependencies import mismatches
from reslint.sources.helm.installation import installation_of
from reslint.sources.kustomize import command as kustomize
from reslint.sources.kustomize.kustomization import kustomization_file
from reslint.sources.kustomize.secrets import hide_stray_lines
from reslint.sources.load.tracing import layers_of, rendered_trace
from reslint.sources.programs.process import in_parallel
from reslint.sources.source import LoadedTarget, Progress, Trace


class _Output(NamedTuple):
    text: bytes
    installation: helm.Installation | None = None


def render_targets(targets: Sequence[Target], progress: Progress | None) -> list[LoadedTarget]:
    ended: list[int] = []

    def on_done(index: int) -> None:
        ended.append(index)
        if progress:
            progress(len(ended), len(targets), targets[index].name or "")

    if progress:
        progress(0, len(targets), targets[0].name or "")
    outputs = in_parallel([partial(_render, target) for target in targets], on_done)
    return [_source(target, output) for target, output in zip(targets, outputs, strict=True)]


def _render(target: Target) -> _Output | InputError:
    try:
        if not target.kustomize:
            installation = installation_of(target)
            return _Output(helm.template(installation), installation)
        if not kustomization_file(target.kustomize):
            return InputError(f"there is no kustomization.yaml in {target.kustomize}")
        return _Output(kustomize.build(target.kustomize))
    except InputError as error:
        return error


def _source(target: Target, output: _Output | InputError) -> LoadedTarget:
    home = _home(target)
    if isinstance(output, InputError):
        error = InputError(f"{target.name}: {output.message}", output.location or home)
        return LoadedTarget(target, Reading(errors=[error]), is_rendered=True)
    reading = read_bytes(output.text, home.path)
    reading.errors = [
        InputError(f"{target.name}: in the rendered output, {error.message}", home)
        for error in reading.errors
    ]
    if target.kustomize:
        hide_stray_lines(reading.documents, target.kustomize)
    trace = rendered_trace(target, output.installation, reading.documents, home)
    for document in reading.documents:  # nobody can open a line of the output
        document.locate = partial(_traced, trace, document)
        document.may_fall_back = False
    notes = list(_notes(target, output.installation, reading))
    source = LoadedTarget(target, reading, notes, is_rendered=True, layer_of=layers_of(target))
    if output.installation and not is_upstream(target) and os.path.isdir(output.installation.chart):
        _check_dependencies(source, Chart(output.installation.chart), home)
    return source


def _traced(trace: Trace, document: Document, path: FieldPath) -> Location:
    return trace(document.root.follow(path))


def _notes(
    target: Target, installation: helm.Installation | None, reading: Reading
) -> Iterator[str]:
    if not reading.documents and not reading.errors:
        yield f"{target.name} renders no object."
    if not installation:
        return
    own = len(one_or_more(target.at["values"])) if target.at is not None else 0
    if isinstance(target, EnvironmentTarget) and not target.declared_in:
        if len(target.values) > 1:
            yield f"{target.values[0]} is taken to lie under other values files of its chart."
        yield (
            "Each values file is taken for a release of its own, named CHART@ENVIRONMENT;"
            " -f or a target says how a chart is really deployed."
        )
    elif len(target.values) > own and (own or target.set):
        layers = [*target.values, *(["its `set`"] if target.set else [])]
        yield (
            f"{target.name} is rendered with {', then '.join(layers)}: -f adds to a target's"
            f" values. For yours alone, add --config {os.devnull}."
        )
    if not target.release:
        # The same words for every chart, so that a report on many says it once.
        yield "The release name is the chart's name; --release or a target's release sets another."


def _check_dependencies(source: LoadedTarget, chart: Chart, home: Location) -> None:
    source.notes += [
        f"{stale.path} is out of date, so {stale.source} was rendered in its place."
        for stale in chart.stale_dependencies
    ]
    remedy = "run `helm dependency update` in each chart that depends on it"
    for words, is_deployed in mismatches(chart):
        if is_deployed:
            source.notes.append(f"{words}; {remedy}.")
        else:
            message = f"{source.target.name}: what will be deployed was not judged: {words}"
            source.reading.errors.append(InputError(f"{message}; {remedy}", home))


def _home(target: Target) -> Location:
    """The place that stands for the whole target."""
    folder = target.kustomize or target.chart or "."
    if not is_upstream(target):
        own = kustomization_file(folder) if target.kustomize else beside(folder, "Chart.yaml")
        for path in (own, folder):
            if path and os.path.isfile(path):
                return Location(path)
    return target.at.location if target.at is not None else Location(folder)
