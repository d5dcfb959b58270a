"""What is declared within a run's reach, set against what its targets judge."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from os.path import realpath
from typing import TYPE_CHECKING, NamedTuple

from reslint.errors import Location, Unjudged
from reslint.read.files import read_file
from reslint.read.folders import search_folder
from reslint.read.paths import is_within, with_parents
from reslint.sources.config import Config
from reslint.sources.declaration import Declaration
from reslint.sources.discover.coverage import answers_for, unlisted
from reslint.sources.discover.declarations import declared_by, declared_in
from reslint.sources.discover.scan import FolderScan, survey
from reslint.sources.discover.targets import targets_for
from reslint.sources.discover.unlisted import is_unlisted, is_unlisted_name
from reslint.sources.helm.environments import environment_of
from reslint.sources.plain.source import is_manifest
from reslint.sources.registry import is_shared_file, kind_for_file
from reslint.sources.source import LoadedTarget, Target
from reslint.wording import listed

if TYPE_CHECKING:
    from reslint.sources.declared.coverage import Cover, Coverage

_WORKLOADS = ("Deployment", "StatefulSet")
_SETTINGS = (".yaml", ".yml", ".json", ".gotmpl", ".tpl", ".tftpl", ".tmpl")


class Extent(NamedTuple):
    """What a run answers for, beside its targets."""

    #: The files and folders to search.
    paths: Sequence[str] = ()
    #: The run stands for the config: what its targets leave out is named, unless another
    #: config is nearer to it.
    is_config: bool = False
    #: Only what these files bear on is named.
    changed: Sequence[str] | None = None
    #: A values file that the run writes, and so has judged.
    written: str | None = None


class Ledger:
    """What is declared within an extent, and what a run and its config judge of that."""

    def __init__(
        self,
        sources: Sequence[LoadedTarget],
        config: Config,
        extent: Extent,
        *,
        are_fixed: bool = False,
    ) -> None:
        """A fix's render of a chart is not what its target gives."""
        self._read = {
            s.target: s.reading for s in sources if not (are_fixed and s.target.takes_values)
        }
        self.sources, self._config, self._extent = list(sources), config, extent
        self._owners = {d: source.target for source in sources for d in source.reading.documents}
        self._answers_for = answers_for(config)
        #: The targets that were read for a declaration's sake.
        self._added: set[Target] = set()

    def add(self, sources: Sequence[LoadedTarget]) -> None:
        self.sources += sources
        self._read.update((source.target, source.reading) for source in sources)
        self._added.update(source.target for source in sources)
        self._owners |= {d: source.target for source in sources for d in source.reading.documents}
        del self.covers

    @cached_property
    def covers(self) -> list[tuple[Declaration, Cover]]:
        return self.covers_of(list(self._declarations()))

    def covers_of(self, declarations: Sequence[Declaration]) -> list[tuple[Declaration, Cover]]:
        if not declarations:
            return []
        return list(zip(declarations, self._coverage.covers(declarations), strict=True))

    def unread_stand_ins(self) -> list[Target]:
        """The targets that judge the run's declarations, and that it has not read."""
        names = {source.target.name for source in self.sources}
        covers = (cover for d, cover in self.covers if type(cover) is list and self._is_asked(d))
        found = {target.name: target for cover in covers for target in cover}
        return [target for name, target in found.items() if name not in names]

    def _is_asked(self, declaration: Declaration) -> bool:
        """A change to the deployed path itself touches just the targets that it bears on."""
        owner = self._owners.get(declaration.document) if declaration.document else None
        if owner and (owner.is_rendered or owner in self._added):
            return True
        return self._is_touched(replace(declaration, path=None))

    @cached_property
    def _coverage(self) -> Coverage:
        from reslint.sources.declared.coverage import Coverage

        return Coverage(self._targets, self._config, self._read)

    def _declarations(self) -> Iterator[Declaration]:
        """Those among the objects that were read, and in files that no target can read."""
        yield from declared_by(self._owners, search_folder)
        files = [path for path in self._extent.paths if kind_for_file(path)]
        for found in self.surveys:
            files += (*found.contents.deployers, *found.in_charts.deployers)
            files += (*found.in_charts.files, *found.strays)
        read = set(map(realpath, {document.path for document in self._owners})) if files else set()
        unread = (path for path in dict.fromkeys(files) if realpath(path) not in read)
        others = list(declared_in(filter(self._is_in_reach, unread), search_folder))
        if self._extent.changed is None:
            yield from others
            return
        # A change to its values or its path bears on an object that is itself unchanged.
        written = (d for found in self.surveys for d in found.declarations if d.document)
        others += [d for d in written if self._is_touched(d, itself=False)]
        yield from (d for d in others if self._is_in_reach(d.location.path) and self._is_touched(d))

    def is_unlisted(self, declaration: Declaration) -> bool:
        """By its file, the chart or kustomization that renders it, or its name."""
        kind, name, document = declaration.kind, declaration.name, declaration.document
        target = self._owners.get(document) if document else None
        paths = [declaration.location.path, target and target.folder]
        names = [f"{kind}/{name}", *([f"{kind}/{document.namespace}/{name}"] if document else [])]
        return any(is_unlisted(self._config, path) for path in paths if path) or any(
            is_unlisted_name(self._config, name) for name in names
        )

    def uncovered(self) -> Iterator[Unjudged]:
        """The charts, kustomizations and manifests that the config's targets leave out."""
        for target in self._left_out if self._extent.changed is None else ():
            for path in filter(is_manifest, target.files):
                yield Unjudged(target.noun, path, Location(path))
            if target.folder:
                yield Unjudged(target.noun, target.folder, target.home)

    def hidden_by_charts(self) -> Iterator[Unjudged]:
        """The workloads and charts inside a chart's folder, which a search does not enter."""
        for found in self.surveys:
            inner = [("chart", path) for path in found.in_charts.charts]
            inner += [("manifest", path) for path in found.in_charts.files if _has_workload(path)]
            for kind, path in inner:
                if self._is_own(path) and self._has_changed(path) and not self._is_target(path):
                    home = os.path.join(path, "Chart.yaml") if kind == "chart" else path
                    yield Unjudged(kind, path, Location(home))

    def _is_target(self, path: str) -> bool:
        from reslint.sources.changed.touched import inputs_of

        for target in self._targets:
            parts: Iterable[str] = target.files
            if target.is_rendered:
                parts = target.places if target.takes_values else inputs_of(target)
            if realpath(path) in map(realpath, parts):
                return True
        return False

    def unused_values(self) -> Iterator[str]:
        if self._config.flags.values:
            return  # The user has said which release is meant.
        targets = (*self._targets, *self._left_out)
        used = {realpath(path) for target in targets for path in target.extra_inputs}
        used.update(map(realpath, filter(None, [self._extent.written])))
        for found in self.surveys:
            unused = [file for file in found.values if realpath(file.path) not in used]
            # A declaration stands for its own values.
            declarations = found.declarations if unused else []
            declared = {realpath(path) for d in declarations for path in d.values_files}
            homes = {d.settings_folder for d in declarations if d.settings_folder}
            for path, chart, environment, *_ in unused:
                real = realpath(path)
                if real in declared or (not chart and any(is_within(real, h) for h in homes)):
                    continue
                if not chart and self._stands_beside_its_render(path):
                    continue
                if (
                    chart
                    and not environment_of([environment])
                    and self._is_named_alone(chart, found)
                ):
                    continue
                paths = list(filter(None, (path, chart)))
                if all(map(self._is_own, paths)) and any(map(self._has_changed, paths)):
                    yield path

    def notes(self) -> list[str]:
        """Where no target says what is deployed, the bases that discovery may have misjudged."""
        if self._config.targets or self._extent.changed is not None:
            return []
        built = {realpath(target.folder) for target in self._targets if target.folder}
        bases = [b for found in self.surveys for b in found.doubtful_bases if self._is_own(b)]
        names = listed(base for base in bases if realpath(base) not in built)
        remedy = "name a base, or give it a target, to have it judged as it is"
        return (
            [f"Judged only through overlays, none for production: {names}; {remedy}."]
            if names
            else []
        )

    def _is_named_alone(self, chart: str, found: FolderScan) -> bool:
        """`fix CHART` is about that chart as it is, not about variants such as `openshift`."""
        is_listed = any(
            t.folder and realpath(t.folder) == realpath(chart) for t in self._config.targets
        )
        return realpath(chart) == realpath(found.folder) and not (
            is_listed or self._extent.is_config
        )

    def _stands_beside_its_render(self, path: str) -> bool:
        """As `helm template -f values.yaml > web.yaml` leaves it."""
        folder, name = os.path.split(os.path.abspath(path))
        return name in ("values.yaml", "values.yml") and folder in self._workload_folders

    @cached_property
    def _workload_folders(self) -> set[str]:
        paths = {document.path for document in self._owners if document.kind in _WORKLOADS}
        return {os.path.dirname(os.path.abspath(path)) for path in paths}

    @cached_property
    def surveys(self) -> list[FolderScan]:
        return [survey(path) for path in self._extent.paths if os.path.isdir(path)]

    @cached_property
    def _targets(self) -> list[Target]:
        """The run's own, and those that a whole run would add."""
        targets = [source.target for source in self.sources]
        if self._config.targets or self._extent.changed is not None:
            unflagged = self._config.flags._replace(values=(), set=())
            targets += targets_for([], replace(self._config, flags=unflagged))
        return targets

    @cached_property
    def _left_out(self) -> list[Target]:
        return unlisted(self._config) if self._extent.is_config else []

    def _is_own(self, path: str) -> bool:
        if self._extent.changed is not None:
            return self._answers_for(path) and realpath(path) not in self._untracked
        if self._extent.is_config:
            return self._answers_for(path)
        return not is_unlisted(self._config, path)

    @cached_property
    def _untracked(self) -> set[str]:
        from reslint.sources.programs.git import untracked

        return untracked(self._config.folder, ignored=False) - self._changed

    def _is_in_reach(self, path: str) -> bool:
        """What is `unlisted` is still read, so that it can be counted."""
        return self._is_own(path) or is_unlisted(self._config, path)

    def _is_touched(self, declaration: Declaration, *, itself: bool = True) -> bool:
        paths = [declaration.path, *declaration.values_files, *declaration.referenced_files]
        paths += [declaration.location.path] if itself else []
        if any(self._has_changed(path) for path in paths if path):
            return True
        folder, kind = declaration.settings_folder, kind_for_file(declaration.location.path)
        if not (folder and kind):
            return False
        return any(
            kind.shares(path)
            or (
                path.endswith(_SETTINGS)
                and is_within(path, folder)
                and f"{os.sep}." not in path.removeprefix(folder)
            )
            for path in self._changed
        )

    def _has_changed(self, path: str) -> bool:
        if self._extent.changed is None:
            return True
        if self._config.path and realpath(self._config.path) in self._changed:
            return True
        return realpath(path) in self._changed_folders

    @cached_property
    def _changed(self) -> set[str]:
        return set(map(realpath, self._extent.changed or ()))

    @cached_property
    def _changed_folders(self) -> set[str]:
        return with_parents(self._changed)


def _has_workload(path: str) -> bool:
    documents = read_file(path, lenient=True).documents
    return any(d.kind in _WORKLOADS and d["spec"]["selector"] for d in documents)


def may_declare(path: str) -> bool:
    return path.endswith(_SETTINGS) or is_shared_file(path)
