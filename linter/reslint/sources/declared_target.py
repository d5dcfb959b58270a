"""The base of the targets that no config lists, because another target declares them."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable

from reslint.errors import InputError, Location
from reslint.record import Record
from reslint.sources.source import PathTest, Target, default_namespace, is_any_without_namespace


class Provenance(Record):
    """Where a declared target comes from."""

    #: Its declaration.
    location: Location
    #: The target that holds the declaration.
    parent: Target
    #: The files that went into the declaration, from the top down.
    inputs: tuple[str, ...]


class DeclaredTarget(Target, frozen=True, kw_only=True):
    """What a `Declaration` deploys. A kind needs `kind`, `noun`, `load` and `own_inputs`.

    It has no `folder`: two releases of one chart are no alternatives, and may share a cluster.
    """

    is_declared = True
    is_editable = False

    provenance: Provenance

    @abstractmethod
    def own_inputs(self) -> Iterable[str]:
        """Return each file and chart folder that it is rendered from. None is judged again."""

    def inputs(self) -> list[str]:
        return [*self.own_inputs(), *self.provenance.inputs]

    def is_rendered_like(self, listed: Target) -> bool:
        """Whether this target of the config, which has the same folder or chart, may stand for it.

        It is asked only if the declaration has no `obstacle`.
        """
        return True

    def needs_its_namespace(self) -> bool:
        """Whether a target without a `namespace` would put one of its objects in another."""
        try:
            documents = self.load().reading.documents
        except InputError:
            return False  # That target fails too, and reports why.
        is_guessed = default_namespace(documents, None) == self.settings.namespace
        return not is_guessed and is_any_without_namespace(documents)

    @property
    def forces_updates(self) -> bool:
        """Whether an object that cannot be updated is deleted and made again."""
        return False

    @property
    def ancestors(self) -> list[Target]:
        """The targets that lead to it, the nearest first."""
        parent = self.provenance.parent
        return [parent, *(parent.ancestors if isinstance(parent, DeclaredTarget) else ())]

    @property
    def paths(self) -> tuple[str, ...]:
        return self.provenance.parent.paths or (self.home.path,)

    @property
    def home(self) -> Location:
        return self.provenance.location

    def as_committed(self, is_tracked: PathTest) -> Target | None:
        parent = self.provenance.parent
        is_kept = parent.as_committed(is_tracked) if parent.is_rendered else None
        return self if is_kept or (not parent.is_rendered and is_tracked(self.home.path)) else None
