"""A kustomization as a target. What builds and traces it is imported on demand."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from reslint.errors import InputError, Location
from reslint.read.document import Document, Field
from reslint.sources.kustomize.kustomization import (
    Kustomization,
    KustomizationEdit,
    kustomization_file,
    layers_of,
)
from reslint.sources.registry import mentions_deployer
from reslint.sources.source import LoadedTarget, Target, Trace, read_rendered

if TYPE_CHECKING:
    from reslint.sources.kustomize.command import Build


class KustomizeTarget(Target, frozen=True, kw_only=True):
    """A kustomization, with the bases and components that it builds on."""

    kind = "kustomize"
    noun = "kustomization"

    kustomize: str
    edit: KustomizationEdit | None = None
    #: It stands for a declared release, of which one folder may have several.
    is_deployed: bool = False

    @property
    def kustomization(self) -> Kustomization:
        return Kustomization(self.root, self.folder, self.edit)

    @property
    def folder(self) -> str:
        return self.kustomize

    @property
    def home(self) -> Location:
        path = kustomization_file(self.root, self.folder) or self.folder
        return Location(path) if self.root.isfile(path) else super().home

    def inputs(self) -> Iterator[str]:
        from reslint.sources.helm.chart import chart_inputs
        from reslint.sources.kustomize.inputs import indirect_inputs

        kustomization = self.kustomization
        for path in kustomization.inputs():
            yield from chart_inputs(self.root, path) if self.root.isdir(path) else [path]
        yield from indirect_inputs(kustomization)

    def may_declare(self) -> bool:
        files = self.kustomization.inputs()
        return any(mentions_deployer(self.root.content_of(path)) for path in files)

    def load(self) -> LoadedTarget:
        from reslint.sources.kustomize.command import Build
        from reslint.sources.kustomize.secrets import hide_stray_lines

        if not kustomization_file(self.root, self.folder):
            raise InputError(f"there is no kustomization.yaml in {self.folder}")
        build = Build(self.settings, self.kustomization)
        output = build.objects()
        trace = partial(self._trace, build, output)
        loaded = read_rendered(self, output, trace, self._layers, build.cached)
        hide_stray_lines(self.kustomization, loaded.reading.documents)
        return loaded

    def _trace(self, build: "Build", output: bytes, documents: Sequence[Document]) -> Trace:
        from reslint.sources.cache.render import digest_of
        from reslint.sources.kustomize.trace import KustomizeOrigins

        if self.edit:  # Its lines are in a file that is no input of the build.
            return KustomizeOrigins(self.kustomization).locate
        origins = cache(lambda: KustomizeOrigins(self.kustomization))
        facts = build.cached.facts("lines", self.folder, digest_of(output))

        def locate(found: Field) -> Location:
            built = found.document
            question = built.api_version, built.kind, built.namespace, built.name, found.path
            return Location(*facts.answer(question, lambda: origins().locate(found)))

        return locate

    def _layers(self) -> list[str]:
        return layers_of(self.kustomization.family())
