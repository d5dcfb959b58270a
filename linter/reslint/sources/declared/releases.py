"""The releases that are declared in a run's search area, and the targets that judge them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from reslint.read.document import Document
from reslint.record import replace
from reslint.sources.config import Config
from reslint.sources.declaration import NO_TARGET, NOT_CHECKED, UNREAD_VALUES, Declaration, Reason
from reslint.sources.discover.declarations import declared_in
from reslint.sources.discover.scan import SearchArea
from reslint.sources.discover.targets import targets_for
from reslint.sources.discover.unlisted import belongs_to, unlisted
from reslint.sources.load import declares
from reslint.sources.plain.source import PlainTarget
from reslint.sources.registry import kind_for_file
from reslint.sources.source import LoadedTarget, Target

if TYPE_CHECKING:
    from reslint.sources.declared.coverage import Coverage, JudgedBy

_LACKS_A_TARGET = Reason(
    "no target covers the root module or the helmfile that declares it", "add a target, or"
)
_DECLARING_SUFFIXES = (".yaml", ".yml", ".json", ".gotmpl", ".tpl", ".tftpl", ".tmpl")


def may_bear_on_declarations(path: str) -> bool:
    """Whether a change to a file of this name may bear on a declared release."""
    return path.endswith(_DECLARING_SUFFIXES) or bool(kind_for_file(path))


class AreaFilter:
    """Tells which of the paths and declarations in a SearchArea concern the run."""

    def __init__(self, area: SearchArea, config: Config) -> None:
        self._area, self._config, self._root = area, config, config.root
        self._belongs_to_config = belongs_to(config)
        self._changed = self._root.realpaths(area.changed or ())
        self._changed_folders = self._root.with_parents(self._changed)

    def is_own(self, path: str) -> bool:
        """Whether it is neither `unlisted`, nor another config's, nor left out of the commit."""
        if self._area.changed is not None:
            real = self._root.realpath(path)
            return self._belongs_to_config(path) and real not in self._untracked
        if self._area.is_config:
            return self._belongs_to_config(path)
        return not self._config.is_unlisted(path)

    def is_read(self, path: str) -> bool:
        """What is `unlisted` is still read, so that it can be counted."""
        return self.is_own(path) or self._config.is_unlisted(path)

    def has_changed(self, path: str) -> bool:
        """Outside the hook, every path counts as changed."""
        if self._area.changed is None:
            return True
        if self._config.path and self._root.realpath(self._config.path) in self._changed:
            return True
        return self._root.realpath(path) in self._changed_folders

    def is_touched(self, declaration: Declaration, *, itself: bool = True) -> bool:
        """Whether what it reads has changed; with `itself`, its own file counts too."""
        paths = [declaration.path, *declaration.values_files, *declaration.referenced_files]
        paths += [declaration.location.path] if itself else []
        return any(self.has_changed(path) for path in paths if path)

    @cached_property
    def _untracked(self) -> set[str]:
        from reslint.sources.programs.git import untracked

        return untracked(self._root.join(self._config.folder), ignored=False) - self._changed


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
        """With `are_fixed`, `fix` has rendered those `loaded`, perhaps with values of its own."""
        self.loaded, self.config, self.area = list(loaded), config, area
        self.filter = AreaFilter(area, config)
        usable = (own for own in loaded if not (are_fixed and own.target.takes_values))
        self._read = {own.target: own.reading for own in usable}
        #: The target of each object that was read.
        self.owners = {found: own.target for own in loaded for found in own.reading.documents}
        #: The targets that were read for a declaration's sake.
        self._added: set[Target] = set()
        #: The target that each declaration stands in, if any.
        self._holders: dict[Declaration, Target] = {}

    def add(self, loaded: Sequence[LoadedTarget]) -> None:
        for own in loaded:
            self.loaded.append(own)
            self._read[own.target] = own.reading
            self._added.add(own.target)
            self.owners |= dict.fromkeys(own.reading.documents, own.target)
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
        chosen = self.config.flags.cluster
        declared = (d for d in self._declarations() if not chosen or d.cluster in (None, chosen))
        judged_by = self.match(list(dict.fromkeys(declared)))
        # A chart target may stand for a release whose own root module the config does not list.
        sources = filter(
            None, (self.area.scans.loaded(t) for t in self.left_out if t.only_declares)
        )
        theirs = [replace(own) for source in sources for own in source.declarations]
        for found, by in self.match(theirs).items():
            is_lacking = by in (NO_TARGET.about(found.gap), NOT_CHECKED)
            judged_by[found] = _LACKS_A_TARGET if is_lacking else by
        return judged_by

    @cached_property
    def left_out(self) -> list[Target]:
        """What discovery finds beside the config's targets."""
        is_whole = self.area.is_config and self.area.changed is None
        return unlisted(self.config, self.area.scans) if is_whole else []

    def match(self, declarations: Sequence[Declaration]) -> dict[Declaration, JudgedBy]:
        """One that is switched off needs no target."""
        if not declarations:
            return {}
        rendering = self.area.scans.declared_targets(self.config).targets
        others = [d for d in declarations if not (d in rendering or d.is_switched_off)]
        matched = self._coverage.match(others) if others else {}
        for found in (d for d in others if matched[d] in (NO_TARGET, UNREAD_VALUES)):
            matched[found] = (UNREAD_VALUES if None in found.layers else NO_TARGET).about(found.gap)
        return {d: [rendering[d]] if d in rendering else matched.get(d, []) for d in declarations}

    def written(self, declarations: Iterable[Declaration]) -> Iterator[Declaration]:
        """Yield declarations that were read from their files anew, with what renders them."""
        seen: set[Document] = set()
        for found in declarations:
            if not found.document:
                yield found
            elif found.document not in seen:
                seen.add(found.document)
                declared = self.area.scans.declared_targets(self.config)
                yield from (own for own, _ in declared.declared_in(found.document))

    def unread_targets(self) -> list[Target]:
        """The targets that judge the run's declarations, and that it has not read."""
        names = {own.target.name for own in self.loaded}
        needed = {
            target.name: target
            for declaration, targets in self.judged_by.items()
            if type(targets) is list and self._needs_a_verdict(declaration)
            for target in filter(self.config.is_chosen, targets)
        }
        return [target for name, target in needed.items() if name not in names]

    def is_unlisted(self, declaration: Declaration) -> bool:
        from reslint.sources.discover.declared_targets import is_unlisted

        return is_unlisted(declaration, self._holders.get(declaration), self.config)

    def _needs_a_verdict(self, declaration: Declaration) -> bool:
        """A change to the deployed path itself touches just the targets that it bears on."""
        owner = self._holders.get(declaration)
        if owner and (owner.is_rendered or owner in self._added):
            return True
        return self.filter.is_touched(replace(declaration, path=None))

    @cached_property
    def _coverage(self) -> Coverage:
        from reslint.sources.declared.coverage import Coverage

        return Coverage(self.targets, self.config, self._read, self.area.scans)

    def _declarations(self) -> Iterator[Declaration]:
        """Those among the objects that were read, and in files that no target can read."""
        root, scans = self.config.root, self.area.scans
        is_read, is_touched = self.filter.is_read, self.filter.is_touched
        others = (scans.loaded(t) if t.is_rendered else t.load() for t in self.on_other_clusters)
        elsewhere = [source for source in others if source and declares(source)]
        if elsewhere or any(map(declares, self.loaded)):
            declared, chosen = scans.declared_targets(self.config), self.config.flags.cluster
            self._holders = dict(declared.declared_by(self.loaded))
            self._holders |= (
                pair for pair in declared.declared_by(elsewhere) if pair[0].cluster == chosen
            )
            yield from self._holders
        files = [path for scan in self.area.folders for path in scan.unread_files]
        read = root.realpaths(self._files_read()) if files else set()
        unread = (path for path in dict.fromkeys(files) if root.realpath(path) not in read)
        found_in_files = list(declared_in(root, filter(is_read, unread), scans.search))
        if self.area.changed is None:
            yield from self.written(found_in_files)
            return
        # A change to its values or its path bears on an object that is itself unchanged.
        # Where a target reads the object, its releases were picked by their inputs.
        written = (found for scan in self.area.folders for found in scan.declarations)
        objects = [found for found in written if found.document and is_touched(found, itself=False)]
        held = self._files_of_targets() if objects else set()
        loose = (d for d in objects if d.make_target and root.realpath(d.location.path) not in held)
        rest = [
            *self.written([*found_in_files, *loose]),
            *(d for d in objects if not d.make_target),
        ]
        yield from (found for found in rest if is_read(found.location.path) and is_touched(found))

    @cached_property
    def on_other_clusters(self) -> list[Target]:
        """Those that `--cluster` leaves out. They may declare a release on the chosen one."""
        area, config = self.area, self.config
        if not (config.flags.cluster and area.paths) or area.changed is not None:
            return []
        found = targets_for([] if area.is_config else area.paths, config, area.scans)
        return [target for target in found if not config.is_chosen(target)]

    def _files_of_targets(self) -> set[str]:
        files = (
            own.files if isinstance(own, PlainTarget) else own.inputs() for own in self.targets
        )
        return self.config.root.realpaths(path for paths in files for path in paths)

    def _files_read(self) -> Iterator[str]:
        yield from {document.path for document in self.owners}
        for own in self.loaded:
            if own.declarations or (own.target.is_declared and declares(own)):
                yield from own.target.inputs()
