"""Tells the kustomizations that are deployed from their bases, components and files."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from reslint.config.settings import Flags
from reslint.read.paths import as_posix
from reslint.sources.kustomize.bases import is_deployed_too, is_doubtful
from reslint.sources.kustomize.kustomization import Kustomization
from reslint.sources.kustomize.target import KustomizeTarget
from reslint.sources.source import Discovery, PathTest, Proposal, SearchedFolder, Target
from reslint.wording import listed

_MOST_NAMED = 20


class KustomizeDiscovery(Discovery):
    """The kustomizations of a searched folder."""

    def __init__(self, scan: SearchedFolder, folders: Sequence[str]) -> None:
        self._scan, self._root = scan, scan.root
        self._all = {folder: Kustomization(self._root, folder) for folder in folders}
        #: By real path, the kustomizations that take a file or folder in, at any depth.
        self._users: dict[str, list[Kustomization]] = defaultdict(list)
        for kustomization in self._all.values():
            named = (path for member in kustomization.family() for path in member.references)
            paths = set(map(self._root.realpath, named))
            # Kustomizations that use each other are kept, so that kustomize reports the cycle.
            for path in () if self._root.realpath(kustomization.folder) in paths else paths:
                self._users[path].append(kustomization)

    def taken(self) -> list[str]:
        return [*self._users, *(folder for folder, own in self._all.items() if own.is_component)]

    def folders(self) -> list[str]:
        return [
            folder
            for folder, own in self._all.items()
            if not self._scan.is_taken(folder) or not (own.is_component or folder in self._bases)
        ]

    def targets(
        self,
        folder: str,
        parent: Target,
        flags: Flags,
        name: Callable[[str], str],
        is_free: PathTest,
    ) -> Iterator[Target]:
        if not self._scan.is_taken(folder) or is_free(folder):  # else it is only a base
            yield KustomizeTarget(parent.settings, name(folder), parent.at, kustomize=folder)

    def proposal(self) -> Proposal:
        names = listed(self._bases, most=_MOST_NAMED)
        note = f"No target for {names}, which others build on; add any that you deploy too."
        entries = [{"kustomize": as_posix(folder)} for folder in self.folders()]
        return Proposal(entries, [note] if names else [])

    def withholds(self, path: str) -> bool:
        return (os.path.dirname(path) or ".") in self._all

    def unread_files(self) -> list[str]:
        """The files beside a kustomization that it does not name, not even in a comment."""
        texts = {folder: self._root.content_of(own.file) for folder, own in self._all.items()}
        return [
            path
            for path in filter(self.withholds, self._scan.contents.files)
            if os.fsencode(os.path.basename(path)) not in texts[os.path.dirname(path) or "."]
            and not self._scan.is_taken(path)
        ]

    def notes(self, is_unjudged: PathTest) -> Iterator[str]:
        doubtful = (
            folder
            for folder, base in self._bases.items()
            if not self._declared_users(base)
            and is_doubtful(base, self._users_of(base), self._scan.folder)
        )
        if names := listed(folder for folder in doubtful if is_unjudged(folder)):
            remedy = "name a base, or give it a target, to have it judged as it is"
            yield f"Judged only through overlays, none for production: {names}; {remedy}."

    @cached_property
    def _bases(self) -> dict[str, Kustomization]:
        """Those that are passed over, because they are only built on."""
        return {
            folder: own
            for folder, own in self._all.items()
            if self._scan.is_taken(folder) and not own.is_component and not self._is_deployed(own)
        }

    def _is_deployed(self, base: Kustomization) -> bool:
        if any(not declaration.obstacle for declaration in self._scan.deploying(base.folder)):
            return True
        users, declared = self._users_of(base), self._declared_users(base)
        return is_deployed_too(base, users, declared, self._scan.folder)

    def _users_of(self, base: Kustomization) -> list[Kustomization]:
        return self._users.get(self._root.realpath(base.folder), [])

    def _declared_users(self, base: Kustomization) -> list[Kustomization]:
        return [user for user in self._users_of(base) if self._scan.deploying(user.folder)]
