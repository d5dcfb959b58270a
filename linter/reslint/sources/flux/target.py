"""A Flux Kustomization as a target."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

from reslint.errors import InputError, Location
from reslint.read.document import Document, Field, Reading
from reslint.read.objects import ToolConfigError
from reslint.read.stream import read_bytes
from reslint.sources.declared_target import DeclaredTarget
from reslint.sources.flux.artifact import Artifact
from reslint.sources.flux.build import build_copy
from reslint.sources.flux.envsubst import substituted
from reslint.sources.flux.plan import BuildPlan
from reslint.sources.flux.trace import FluxTrace
from reslint.sources.flux.variables import ClusterVariables
from reslint.sources.kustomize.kustomization import Kustomization, layers_of
from reslint.sources.kustomize.secrets import hide_stray_lines
from reslint.sources.source import LoadedTarget, Target
from reslint.sources.stand_ins import mark_hidden

_SWITCH = "kustomize.toolkit.fluxcd.io/substitute"
_SEPARATOR = b"\n---\n"


class KustomizationTarget(DeclaredTarget, frozen=True, kw_only=True, dict=True):
    """A folder as kustomize-controller builds it for one cluster."""

    kind = "flux"
    noun = "Flux Kustomization"
    is_editable = True

    artifact: Artifact
    spec: Field
    variables: ClusterVariables
    #: The folder of the root Kustomization that leads to it.
    cluster_folder: str | None

    @cached_property
    def plan(self) -> BuildPlan:
        return BuildPlan(self.artifact, self.spec)

    @property
    def forces_updates(self) -> bool:
        return self.spec["force"].value is True

    def is_rendered_like(self, listed: Target) -> bool:
        """Flux's source may ignore a file, or put another in its place."""
        written = Kustomization(self.root, self.artifact.in_work_tree(self.plan.folder))
        inputs = self.root.realpaths(path for path in written.inputs() if self.root.isfile(path))
        files = filter(self.artifact.isfile, self.plan.inputs())
        given = self.root.realpaths(own for file in files for own in self.artifact.sources_of(file))
        return given == inputs and self.plan.builds_like(written)

    def own_inputs(self) -> list[str]:
        files = filter(self.artifact.holds, self.plan.files)
        return [source for file in files for source in self.artifact.sources_of(file)]

    def inputs(self) -> list[str]:
        """A file that leaves a folder without a kustomization leaves the cluster too."""
        folder = [self.artifact.in_work_tree(self.plan.folder)] if self.plan.scans_files else []
        rules = {path for file in self.plan.files for path in self.artifact.ignore_files(file)}
        return [*super().inputs(), *folder, *filter(self.root.isfile, sorted(rules))]

    def may_declare(self) -> bool:
        """Even without a declaration, it may bring an object that another refers to."""
        return True

    def recipe(self, portable: Callable[[str], str]) -> list[Any]:
        return [portable(self.artifact.in_work_tree(self.plan.folder)), {}, []]

    def load(self) -> LoadedTarget:
        trace, reading = FluxTrace(self.plan, self.variables, self.home), Reading()
        try:
            output, errors = build_copy(self.plan, self.settings)
        except InputError as error:
            location = error.location and trace.in_work_tree(error.location)
            raise type(error)(error.message, location) from None
        for text in output.split(_SEPARATOR):
            try:
                reading.documents += self._objects(text + b"\n", trace)
            except InputError as error:
                errors.append(error)
        reading.errors = [
            type(error)(
                f"{self.name}: {error.message}", trace.in_work_tree(error.location or self.home)
            )
            for error in errors
        ]
        hide_stray_lines(self.plan, reading.documents)
        layers = layers_of(self.plan.members)
        ranks = {self.artifact.in_work_tree(path): rank for rank, path in enumerate(layers, 1)}
        ranks[self.home.path] = len(layers) + 1
        return LoadedTarget(self, reading, layer_of=lambda path: ranks.get(path, 0))

    def _objects(self, text: bytes, trace: FluxTrace) -> Iterator[Document]:
        for built in _read(text, self.home.path):
            metadata = built["metadata"]
            is_off = "disabled" in (
                metadata[key][_SWITCH].text for key in ("labels", "annotations")
            )
            is_substituted = self.variables.are_applied and b"$" in text and not is_off
            final = self._substituted(text, built, trace) if is_substituted else built
            for key, common in self.spec["commonMetadata"].entries():
                if common.labels and type(final.data.get("metadata")) is dict:
                    final.data["metadata"][key] = final["metadata"][key].labels | common.labels
            final.locate = partial(trace.locate, built, is_substituted)
            mark_hidden(final)
            yield final

    def _substituted(self, text: bytes, built: Document, trace: FluxTrace) -> Document:
        try:
            replaced = substituted(text.decode(errors="replace"), self.variables.value_of)
            [final] = _read(replaced.encode(errors="replace"), self.home.path)
        except InputError as error:
            # The parser's own words could quote a variable's value.
            cause = "the result is no valid object" if error.location else error.message
            message = f"Flux cannot substitute in {built.kind} {built.name}: {cause}"
            remedy = f"write `$${{` for a plain `${{`, or annotate it with {_SWITCH}: disabled"
            raise InputError(f"{message}; {remedy}", trace.locate(built, False, ())) from None
        return final


def _read(text: bytes, path: str) -> list[Document]:
    """Another tool's settings, which a scanned folder may hold, are passed over."""
    reading = read_bytes(text, path)
    for error in reading.errors:
        if not isinstance(error, ToolConfigError):
            raise InputError(f"in the rendered output, {error.message}", Location(path))
    return reading.documents
