"""Plain manifests as a kind of source. They are the files that no other kind takes."""

from __future__ import annotations

from collections.abc import Iterable

from reslint.config.entries import path_in_config
from reslint.config.settings import Flags, Settings
from reslint.errors import InputError
from reslint.read.document import Field, Reading
from reslint.read.files import read_file
from reslint.read.root import RootFolder
from reslint.record import replace
from reslint.sources.registry import mentions_deployer
from reslint.sources.source import LoadedTarget, PathTest, SourceKind, Target


class PlainTarget(Target, frozen=True):
    """Plain manifests. Discovery searches its `paths`, and fills in the other fields."""

    kind = "path"
    noun = "manifest"
    is_rendered = False

    paths: tuple[str, ...] = ()
    #: Read strictly; "-" is standard input.
    named: tuple[str, ...] = ()
    #: Read leniently, as they may not be meant for Kubernetes.
    found: tuple[str, ...] = ()
    errors: tuple[InputError, ...] = ()
    #: It was taken out of the other manifests, as no declaration deploys it with them.
    is_undeployed: bool = False

    @property
    def files(self) -> tuple[str, ...]:
        return (*self.named, *self.found)

    def inputs(self) -> Iterable[str]:
        """A file that was only found bears on the release only while it is a manifest."""
        return self.named

    def narrowed(self, is_kept: PathTest) -> PlainTarget:
        """Return it as if discovery had found only the files that are kept."""
        return replace(self, found=tuple(filter(is_kept, self.found)))

    def may_declare(self) -> bool:
        """The search of a folder has looked into the files that it found."""
        named = (self.root.content_of(path) for path in self.named if path != "-")
        return any(map(mentions_deployer, named))

    def without(self, is_deployed: PathTest) -> Target | None:
        kept = self.narrowed(lambda path: not is_deployed(path))
        return kept if kept.files or kept.errors or not self.files else None

    def as_committed(self, is_tracked: PathTest) -> Target | None:
        kept = self.narrowed(is_tracked)
        has_manifest = kept.named or any(is_manifest(self.root, path) for path in kept.found)
        return kept if has_manifest or kept.errors else None

    def load(self) -> LoadedTarget:
        reading = Reading(errors=list(self.errors))
        for path in self.named:
            reading.add(read_file(self.root, path))
        for path in self.found:
            reading.add(read_file(self.root, path, lenient=True))
        loaded = LoadedTarget(self, reading)
        if self.is_undeployed:
            cause = "no Application or Flux Kustomization deploys it"
            loaded.notes.append(f"{self.name} is judged apart: {cause}.")
        if "-" in self.named and any(document.template for document in reading.documents):
            from reslint.sources.helm.piped import PipedTrace

            loaded.trace = trace = PipedTrace(self.root, reading.documents)
            trace.rule_out_fallbacks()
        return loaded


def plain_targets(targets: Iterable[Target]) -> list[PlainTarget]:
    return [target for target in targets if isinstance(target, PlainTarget)]


def is_manifest(root: RootFolder, path: str) -> bool:
    reading = read_file(root, path, lenient=True)
    return bool(reading.documents or reading.errors)


class PlainSource(SourceKind):
    def target(self, entry: Field, name: str, settings: Settings, flags: Flags) -> Target:
        return PlainTarget(settings, name, entry, paths=(path_in_config(entry["path"]),))


SOURCE = PlainSource()
