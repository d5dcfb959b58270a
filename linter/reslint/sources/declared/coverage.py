"""Which targets judge what a declaration deploys."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from os.path import realpath
from typing import TYPE_CHECKING

from reslint.read.document import Document, Reading
from reslint.sources.config import Config
from reslint.sources.declaration import (
    NOT_CHECKED,
    OTHER_NAMESPACE,
    WITH_UNDEPLOYED,
    Declaration,
    Reason,
)
from reslint.sources.declared.folders import UndeployedPart, Workloads, deploys, undeployed_parts
from reslint.sources.declared.unlisted import is_unlisted
from reslint.sources.discover.scan import FolderScan, survey
from reslint.sources.kustomize.kustomization import kustomization_file
from reslint.sources.plain.source import PlainTarget, is_manifest
from reslint.sources.source import Target
from reslint.wording import listed

if TYPE_CHECKING:
    from reslint.sources.declared.chart_coverage import ChartCoverage

#: The targets that judge a declaration, or why none does.
Cover = list[Target] | Reason


class Coverage:
    def __init__(
        self, targets: Sequence[Target], config: Config, read: Mapping[Target, Reading]
    ) -> None:
        """Of several targets that would do, the first is taken. `read` may grow."""
        self._targets, self._config, self._read = targets, config, read
        self._owners: dict[str, list[Target]] = defaultdict(list)
        for target in targets:
            paths = _files_of(target) or filter(
                None, [None if target.takes_values else target.folder]
            )
            for path in paths:
                self._owners[realpath(path)].append(target)
        self._survey = cache(survey)

    def covers(self, declarations: Sequence[Declaration]) -> list[Cover]:
        """One for each declaration."""
        undeployed = cache(lambda target: self._undeployed(target, declarations))
        by_path = cache(lambda target: _by_path(self._read.get(target, Reading()).documents))
        covers: dict[Declaration, Cover] = {d: d.obstacle for d in declarations if d.obstacle}
        for declaration in declarations:
            if declaration.release is None and not declaration.obstacle:
                covers[declaration] = self._path_cover(declaration, by_path, undeployed)
        if charts := [declaration for declaration in declarations if declaration not in covers]:
            from reslint.sources.programs.process import in_parallel

            jobs = [partial(self._charts.stand_in, declaration) for declaration in charts]
            for declaration, found in zip(charts, in_parallel(jobs), strict=True):
                covers[declaration] = found if isinstance(found, Reason) else [found]
        return [covers[declaration] for declaration in declarations]

    @cached_property
    def _charts(self) -> "ChartCoverage":
        from reslint.sources.declared.chart_coverage import ChartCoverage

        return ChartCoverage(self._targets, self._read)

    def _path_cover(
        self,
        declaration: Declaration,
        by_path: Callable[[Target], dict[str, list[Document]]],
        undeployed: Callable[[Target], list[UndeployedPart]],
    ) -> Cover:
        owned: dict[Target, set[str]] = defaultdict(set)
        for part in self._parts(declaration):
            if owners := self._owners.get(realpath(part)):
                namesakes = (t for t in owners if t.settings.namespace == declaration.namespace)
                owned[next(namesakes, owners[0])].add(realpath(part))
            elif not is_unlisted(self._config, part) and (os.path.isdir(part) or is_manifest(part)):
                return NOT_CHECKED
        for target, parts in owned.items():
            others = undeployed(target)
            if lifting := [p.path for p in others if parts & set(map(realpath, p.workload_files))]:
                return WITH_UNDEPLOYED.about(listed(lifting))
            if declaration.namespace not in ("", target.settings.namespace):
                by_file = by_path(target)
                own = [
                    d for path in (by_file if target.is_rendered else parts) for d in by_file[path]
                ]
                if _is_split(own, declaration.namespace):
                    return OTHER_NAMESPACE.about(f"it is deployed in {declaration.namespace}")
        return list(owned)

    def _parts(self, declaration: Declaration) -> list[str]:
        """The kustomizations and the plain files that it deploys."""
        path = declaration.path or "."
        is_whole = not os.path.isdir(path) or kustomization_file(path)
        found = FolderScan(kustomizations=[path]) if is_whole else self._survey(path)
        inner = found.kustomizations if is_whole or declaration.is_recursive else []
        return [*inner, *(file for file in found.files if deploys(declaration, file))]

    def _undeployed(
        self, target: Target, declarations: Sequence[Declaration]
    ) -> list[UndeployedPart]:
        if not undeployed_parts(_files_of(target), declarations):
            return []
        # What deploys them may stand in a file that the run has not read.
        others = self._survey(self._config.folder).declarations if self._config.path else []
        return undeployed_parts(_files_of(target), [*declarations, *others])


def _files_of(target: Target) -> tuple[str, ...]:
    files = (*target.named, *target.found) if isinstance(target, PlainTarget) else ()
    return tuple(file for file in files if file != "-")


def _by_path(documents: Sequence[Document]) -> dict[str, list[Document]]:
    found, real = defaultdict(list), cache(realpath)
    for document in documents:
        found[real(document.path)].append(document)
    return found


def _is_split(documents: Sequence[Document], namespace: str) -> bool:
    """Whether an object lands in another namespace than its workload, for naming none itself."""
    pairs = Workloads(documents).attachments(documents)
    written = ({attached.namespace, workload.namespace} for attached, workload in pairs)
    return any("" in names and names - {"", namespace} for names in written)
