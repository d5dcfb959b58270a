"""The releases that are declared in a run's search area, and the targets that judge them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from reslint.sources.config import Config
from reslint.sources.declaration import Declaration
from reslint.sources.declared.area import AreaFilter, SearchArea
from reslint.sources.discover.declarations import declared_by, declared_in
from reslint.sources.discover.targets import targets_for
from reslint.sources.registry import kind_for_file
from reslint.sources.source import LoadedTarget, Target

if TYPE_CHECKING:
    from reslint.sources.declared.coverage import Coverage, JudgedBy


class DeclaredReleases:
    """What is declared in a search area, and what a run and its config judge of that."""

    def __init__(
        self,
        loaded: Sequence[LoadedTarget],
        config: Config,
        area: SearchArea,
        *,
        are_fixed: bool = False,
    ) -> None:
        """`are_fixed`: `fix` has rendered them, perhaps with values of its own."""
        self.loaded, self.config, self.area = list(loaded), config, area
        self.filter = AreaFilter(area, config)
        usable = (own for own in loaded if not (are_fixed and own.target.takes_values))
        self._read = {own.target: own.reading for own in usable}
        self._owners = {found: own.target for own in loaded for found in own.reading.documents}
        #: The targets that were read for a declaration's sake.
        self._added: set[Target] = set()

    def add(self, loaded: Sequence[LoadedTarget]) -> None:
        for own in loaded:
            self.loaded.append(own)
            self._read[own.target] = own.reading
            self._added.add(own.target)
            self._owners |= dict.fromkeys(own.reading.documents, own.target)
        del self.judged_by

    @cached_property
    def targets(self) -> list[Target]:
        """The run's own, and those that a whole run would add."""
        targets = [own.target for own in self.loaded]
        if self.config.targets or self.area.changed is not None:
            unflagged = self.config.flags._replace(values=(), set=())
            targets += targets_for([], replace(self.config, flags=unflagged), self.area.scans)
        return targets

    @cached_property
    def judged_by(self) -> dict[Declaration, JudgedBy]:
        return self.match(list(self._declarations()))

    def match(self, declarations: Sequence[Declaration]) -> dict[Declaration, JudgedBy]:
        return self._coverage.match(declarations) if declarations else {}

    def unread_targets(self) -> list[Target]:
        """The targets that judge the run's declarations, and that it has not read."""
        names = {own.target.name for own in self.loaded}
        needed = {
            target.name: target
            for declaration, targets in self.judged_by.items()
            if type(targets) is list and self._needs_a_verdict(declaration)
            for target in targets
        }
        return [target for name, target in needed.items() if name not in names]

    def is_unlisted(self, declaration: Declaration) -> bool:
        """By its file, the chart or kustomization that renders it, or its name."""
        kind, name, document = declaration.kind, declaration.name, declaration.document
        target = self._owners.get(document) if document else None
        paths = [declaration.location.path, target and target.folder]
        names = [f"{kind}/{name}", *([f"{kind}/{document.namespace}/{name}"] if document else [])]
        return any(self.config.is_unlisted(path) for path in paths if path) or any(
            self.config.is_unlisted_name(name) for name in names
        )

    def _needs_a_verdict(self, declaration: Declaration) -> bool:
        """A change to the deployed path itself touches just the targets that it bears on."""
        owner = self._owners.get(declaration.document) if declaration.document else None
        if owner and (owner.is_rendered or owner in self._added):
            return True
        return self.filter.is_touched(replace(declaration, path=None))

    @cached_property
    def _coverage(self) -> Coverage:
        from reslint.sources.declared.coverage import Coverage

        return Coverage(self.targets, self.config, self._read, self.area.scans)

    def _declarations(self) -> Iterator[Declaration]:
        """Those among the objects that were read, and in files that no target can read."""
        search, is_read, is_touched = (
            self.area.scans.search,
            self.filter.is_read,
            self.filter.is_touched,
        )
        yield from declared_by(self.config.root, self._owners, search)
        files = list(filter(kind_for_file, self.area.paths))
        for scan in self.area.folders:
            files += scan.unread_files
        read = (
            set(map(self.config.root.realpath, {document.path for document in self._owners}))
            if files
            else set()
        )
        unread = (
            path for path in dict.fromkeys(files) if self.config.root.realpath(path) not in read
        )
        others = list(declared_in(self.config.root, filter(is_read, unread), search))
        if self.area.changed is None:
            yield from others
            return
        # A change to its values or its path bears on an object that is itself unchanged.
        written = (found for scan in self.area.folders for found in scan.declarations)
        others += [found for found in written if found.document and is_touched(found, itself=False)]
        yield from (found for found in others if is_read(found.location.path) and is_touched(found))
