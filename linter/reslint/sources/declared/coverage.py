"""Which targets judge what a declaration deploys."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

from reslint.read.document import Document, Reading
from reslint.sources.config import Config
from reslint.sources.declaration import (
    NOT_CHECKED,
    OTHER_NAMESPACE,
    WITH_UNDEPLOYED,
    Declaration,
    Reason,
)
from reslint.sources.discover.scan import FolderScans
from reslint.sources.discover.undeployed import (
    UndeployedPart,
    deploys,
    is_overlay,
    undeployed_parts,
)
from reslint.sources.plain.source import is_manifest, plain_targets
from reslint.sources.registry import OVERLAY_KINDS, TARGET_KINDS
from reslint.sources.source import Target, default_namespace, is_any_without_namespace
from reslint.wording import listed

#: The targets that judge a declaration, or why none does.
JudgedBy = list[Target] | Reason


class Coverage:
    """Finds the targets that read or render the same as a declaration deploys."""

    def __init__(
        self,
        targets: Sequence[Target],
        config: Config,
        read: Mapping[Target, Reading],
        scans: FolderScans,
    ) -> None:
        """Of several targets that would do, the first is taken. `read` may grow."""
        self._config, self._read, self._scans = config, read, scans
        self._root = config.root
        self._owners: dict[str, list[Target]] = defaultdict(list)
        for target in targets:
            # What takes values is not deployed by naming its folder alone.
            is_built = target.folder and not target.takes_values
            for path in target.paths if is_built else _files_of(target):
                self._owners[self._root.realpath(path)].append(target)
        self._matcher = cache(
            lambda key: TARGET_KINDS[key].load().matcher(self._root, targets, read)
        )

    def match(self, declarations: Sequence[Declaration]) -> dict[Declaration, JudgedBy]:
        undeployed = cache(lambda target: self._undeployed(target, declarations))
        by_path, assumed = cache(self._by_path), cache(self._assumed_namespace)
        judged_by: dict[Declaration, JudgedBy] = {}
        jobs: dict[Declaration, Callable[[], Target | Reason]] = {}
        for declaration in declarations:
            if declaration.obstacle:
                judged_by[declaration] = declaration.obstacle
            elif declaration.target_kind:
                jobs[declaration] = partial(self._matcher(declaration.target_kind), declaration)
            else:
                judged_by[declaration] = self._match_path(declaration, by_path, assumed, undeployed)
        if jobs:
            from reslint.sources.programs.process import in_parallel

            for declaration, found in zip(jobs, in_parallel([*jobs.values()]), strict=True):
                judged_by[declaration] = found if isinstance(found, Reason) else [found]
        return {declaration: judged_by[declaration] for declaration in declarations}

    def _match_path(
        self,
        declaration: Declaration,
        by_path: Callable[[Target], dict[str, list[Document]]],
        assumed: Callable[[Target], str],
        undeployed: Callable[[Target], list[UndeployedPart]],
    ) -> JudgedBy:
        namespace = declaration.namespace
        owned: dict[Target, set[str]] = defaultdict(set)
        for part in self._parts(declaration):
            if owners := self._owners.get(self._root.realpath(part)):
                namesakes = (own for own in owners if own.settings.namespace == namespace)
                owned[next(namesakes, owners[0])].add(self._root.realpath(part))
            elif not self._config.is_unlisted(part) and (
                self._root.isdir(part) or is_manifest(self._root, part)
            ):
                return NOT_CHECKED
        for target, parts in owned.items():
            counted = [
                other.path
                for other in undeployed(target)
                if parts & self._root.realpaths(other.workload_files)
            ]
            if counted:
                return WITH_UNDEPLOYED.about(listed(counted))
            if namespace and namespace != assumed(target):
                by_file = by_path(target)
                paths = by_file if target.is_rendered else parts
                if is_any_without_namespace(own for path in paths for own in by_file[path]):
                    return OTHER_NAMESPACE.about(f"it is deployed in {namespace}")
        return list(owned)

    def _parts(self, declaration: Declaration) -> list[str]:
        """The overlays and the plain files that it deploys."""
        path = declaration.path or "."
        if not self._root.isdir(path) or is_overlay(self._root, path):
            return [path]
        found = self._scans.scan(path)
        kinds = sorted(OVERLAY_KINDS) if declaration.is_recursive else []
        inner = [folder for kind in kinds for folder in found.folders(kind)]
        return [*inner, *(file for file in found.files if deploys(self._root, declaration, file))]

    def _by_path(self, target: Target) -> dict[str, list[Document]]:
        found, real = defaultdict(list), cache(self._root.realpath)
        for document in self._read.get(target, Reading()).documents:
            found[real(document.path)].append(document)
        return found

    def _assumed_namespace(self, target: Target) -> str:
        documents = self._read.get(target, Reading()).documents
        return default_namespace(documents, target.settings.namespace)

    def _undeployed(
        self, target: Target, declarations: Sequence[Declaration]
    ) -> list[UndeployedPart]:
        if not undeployed_parts(self._root, _files_of(target), declarations):
            return []
        # What deploys them may stand in a file that the run has not read.
        others = self._scans.scan(self._config.folder).declarations if self._config.path else []
        return undeployed_parts(self._root, _files_of(target), [*declarations, *others])


def _files_of(target: Target) -> tuple[str, ...]:
    return tuple(file for own in plain_targets([target]) for file in own.files if file != "-")
