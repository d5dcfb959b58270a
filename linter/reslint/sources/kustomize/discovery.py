"""Tells the kustomizations that are deployed from their bases, components and files."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from reslint.read.paths import as_posix, is_within
from reslint.sources.environments.names import FOLDERS, REGION, environment_of, is_a_stage
from reslint.sources.kustomize.inputs import indirect_inputs
from reslint.sources.kustomize.kustomization import Kustomization, kustomization_file
from reslint.sources.kustomize.target import KustomizeTarget
from reslint.sources.source import (
    Discovery,
    PathTest,
    Proposal,
    SearchedFolder,
    Target,
    TargetContext,
)
from reslint.wording import listed

_MOST_NAMED = 20
_SHARED = re.compile(r"(?:^|[-_.])(?:bases?|common|shared|components?|templates?)(?:$|[-_.])")
_CHANGES = ("namespace", "patches", "patchesStrategicMerge", "patchesJson6902", "replicas")


class KustomizeDiscovery(Discovery):
    """The kustomizations of a searched folder."""

    def __init__(self, scan: SearchedFolder, folders: Sequence[str]) -> None:
        self._scan, self._root = scan, scan.root
        self._all = {folder: Kustomization(self._root, folder) for folder in folders}
        #: By real path, the kustomizations that take a file or folder in, at any depth.
        self._users: dict[str, list[Kustomization]] = defaultdict(list)
        for kustomization in self._all.values():
            named = (path for member in kustomization.family() for path in member.references)
            paths = self._root.realpaths([*named, *indirect_inputs(kustomization)])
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

    def targets(self, folder: str, context: TargetContext) -> Iterator[Target]:
        if not self._scan.is_taken(folder) or context.is_free(folder):  # else it is only a base
            name = context.name_of(folder)
            yield KustomizeTarget(context.settings, name, context.at, kustomize=folder)

    def proposal(self) -> Proposal:
        names = listed(self._bases, most=_MOST_NAMED)
        note = f"No target for {names}, which others build on; add any that you deploy too."
        entries = [{"kustomize": as_posix(folder)} for folder in self.folders()]
        return Proposal(entries, [note] if names else [])

    def unread_files(self) -> list[str]:
        """The files beside a kustomization that it does not name, not even in a comment."""
        texts = {folder: self._root.content_of(own.file) for folder, own in self._all.items()}
        return [
            path
            for path in self._scan.contents.files
            if (folder := os.path.dirname(path) or ".") in texts
            and os.fsencode(os.path.basename(path)) not in texts[folder]
            and not self._scan.is_taken(path)
        ]

    def notes(self, is_unjudged: PathTest) -> Iterator[str]:
        doubtful = (folder for folder, base in self._bases.items() if self._is_doubtful(base))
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
        """Whether one that others build on is deployed as well. If nothing says so, by names."""
        if any(not declaration.obstacle for declaration in self._scan.deploying(base.folder)):
            return True
        if self._is_called_a_base(base):
            return False
        if environment := self._environment(base):
            # What its own environment takes in is a part of that, and is judged there.
            return environment not in map(self._environment, self._users_of(base))
        users = self._users_but_stages(base)
        if not users:
            return True  # Production is nowhere else.
        if any(map(self._environment, users)):
            return False
        is_alone = len(users) == 1 and not self._scan.deploying(users[0].folder)
        if is_alone and not self._assembles(users[0], base):
            return True  # Nothing says which of the two runs.
        has_a_base = any(kustomization_file(self._root, path) for path in base.references)
        is_overlay = has_a_base and any(base.content[key].value for key in _CHANGES)
        return is_overlay and all(self._steps(u)[:-1] == self._steps(base)[:-1] for u in users)

    def _is_doubtful(self, base: Kustomization) -> bool:
        """For one that is not judged: whether production may run it all the same."""
        users = self._users_of(base)
        if any(self._scan.deploying(user.folder) for user in users):
            return False
        if not self._users_but_stages(base):
            return True
        is_placed = any(self._environment(user) or self._assembles(user, base) for user in users)
        return not (is_placed or self._is_called_a_base(base))

    def _is_called_a_base(self, base: Kustomization) -> bool:
        steps, environment = self._steps(base), self._environment(base)
        own_steps = steps[steps.index(environment) :] if environment else steps
        return any(_SHARED.search(step.lower()) for step in own_steps)

    def _assembles(self, user: Kustomization, base: Kustomization) -> bool:
        """Whether it puts a release together, of which the base is a part."""
        root, parts = self._root, user.paths("resources", "bases")
        has_several = sum(1 for path in parts if kustomization_file(root, path)) > 1
        return has_several or is_within(root.abspath(base.folder), root.abspath(user.folder))

    def _steps(self, kustomization: Kustomization) -> list[str]:
        """Its path, from the name of the searched folder itself, which may be `overlays`."""
        steps = self._root.relpath(kustomization.folder, self._scan.folder).split(os.sep)
        name = os.path.basename(self._root.abspath(self._scan.folder))
        return [name, *steps] if name in FOLDERS else steps

    def _environment(self, kustomization: Kustomization) -> str | None:
        steps = self._steps(kustomization)
        return environment_of(steps) or next(filter(REGION.fullmatch, steps[-1:]), None)

    def _users_of(self, base: Kustomization) -> list[Kustomization]:
        return self._users.get(self._root.realpath(base.folder), [])

    def _users_but_stages(self, base: Kustomization) -> list[Kustomization]:
        root, top, users = self._root, self._scan.folder, self._users_of(base)
        return [user for user in users if not is_a_stage(root, user.folder, base.folder, top)]
