"""What holds for the target of a source, whichever tool renders it."""

import os
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from msgspec import Struct

from reslint.errors import InputError
from reslint.read.document import Document, Reading
from reslint.read.encoding import searchable
from reslint.record import replace
from reslint.sources.argocd.application import Source
from reslint.sources.declared_target import DeclaredTarget
from reslint.sources.registry import MARKERS
from reslint.sources.source import LoadedTarget, Target

_Key = tuple[str, str, str, str]
_IGNORES_REPLICAS = {
    "jsonPointers": "/spec/replicas",
    "jqPathExpressions": ".spec.replicas",
    "managedFieldsManagers": "kube-controller-manager",
}


class LaterSource(Struct, eq=False):
    """A source that overrides the objects of the sources before it."""

    make_target: Callable[..., DeclaredTarget]
    _keys: set[_Key] | None = None

    def keys(self, earlier: DeclaredTarget) -> set[_Key]:
        """Return those of its objects."""
        if self._keys is None:
            own = self.make_target(earlier.settings, earlier.name, provenance=earlier.provenance)
            self._keys = _keys_of(own)
        return self._keys


class SourceTarget(DeclaredTarget, frozen=True, kw_only=True):
    """One source of an Application."""

    if TYPE_CHECKING:  # Each subclass holds them, as only one base of a struct may add fields.
        source: Source
        later: Sequence[LaterSource] = ()

    def is_rendered_like(self, listed: Target) -> bool:
        """Not if a later source replaces one of its objects."""
        if replaced := {key for source in self.later for key in source.keys(self)}:
            return replaced.isdisjoint(_keys_of(replace(self, later=())))
        return True

    @property
    def extra_inputs(self) -> tuple[str, ...]:
        return (*super().extra_inputs, *self.parameter_files)

    def inputs(self) -> list[str]:
        return [*super().inputs(), *self.source.override_files]

    @property
    def parameter_files(self) -> list[str]:
        """The generators' files that hold nothing else. They may look like a chart's values."""
        files = (f for f in self.source.application.files if os.path.basename(f) not in MARKERS)
        return [f for f in files if b"apiVersion" not in searchable(self.root.content_of(f))]

    def deployed(self, render: Callable[[], LoadedTarget]) -> LoadedTarget:
        """Render it, and leave out the objects that a later source repeats."""
        if not self.source.is_remote_chart:
            for path in self.own_inputs():
                if not self.source.repository.holds(path):
                    cause = f"it reads {self.root.relpath(path)}, outside the repository"
                    raise InputError(f"{cause}, which Argo CD would refuse")
        loaded = render()
        loaded.notes += self.source.notes
        loaded.keeps_live_replicas = self._keeps_live_replicas
        if repeated := {key for source in self.later for key in source.keys(self)}:
            # A trace keeps the list that it was made for.
            documents = (d for d in loaded.reading.documents if _key(d, self) not in repeated)
            loaded.reading = Reading(list(documents), loaded.reading.errors)
        return loaded

    def _keeps_live_replicas(self, document: Document) -> bool:
        """By default `ignoreDifferences` only hides a difference, and a sync still undoes it."""
        spec = self.source.application.spec
        if "RespectIgnoreDifferences=true" not in spec["syncPolicy"]["syncOptions"].texts:
            return False
        group, kind, namespace, name = _key(document, self)
        return any(
            fnmatchcase(group, entry["group"].text)
            and fnmatchcase(kind, entry["kind"].text)
            and entry["namespace"].text in ("", namespace)
            and entry["name"].text in ("", name)
            and any(value in entry[key].texts for key, value in _IGNORES_REPLICAS.items())
            for entry in spec["ignoreDifferences"]
        )


def _keys_of(target: DeclaredTarget) -> set[_Key]:
    """Why a source cannot be rendered is for its own target to say."""
    try:
        return {_key(document, target) for document in target.load().reading.documents}
    except InputError:
        return set()


def _key(document: Document, target: DeclaredTarget) -> _Key:
    namespace = document.namespace or target.settings.namespace or ""
    return document.group, document.kind, namespace, document.name
