"""Which targets of an earlier commit stand for those that are being checked."""

import shlex
from collections.abc import Sequence
from functools import cache, partial

from reslint.errors import InputError
from reslint.read.paths import is_within
from reslint.sources.config import Config
from reslint.sources.discover.targets import targets_for
from reslint.sources.plain.source import PlainTarget
from reslint.sources.programs.checkout import Checkout
from reslint.sources.registry import TARGET_KINDS
from reslint.sources.source import Target


class BaseTargets:
    """Finds the targets of the base commit. `same` and `gone` take that commit's config."""

    def __init__(self, targets: Sequence[Target], config: Config, earlier: Checkout) -> None:
        self.targets = targets
        self._config, self._checkout = config, earlier
        self._root = root = config.root
        self._top = root.relpath(earlier.top)
        listed = {target.name for target in config.targets}
        unlisted = [target for target in targets if target.at is None or target.name not in listed]
        places = [place for target in unlisted for place in target.paths]
        for place in places:
            if not earlier.overlaps(place):
                raise InputError(f"--base: {place} is outside this git repository")
        self._places = list(map(earlier.as_seen_from_copy, places))
        #: The targets that a config lists, with what they declare.
        self.listed = cache(partial(targets_for, ()))

    def same(self, config: Config) -> list[Target]:
        """Those that have kept their name."""
        existing = list(filter(config.root.exists, self._places))
        named = {t.name: t for t in targets_for(existing, config)} if existing else {}
        listed = {t.name: t for t in self.listed(config)} if config.targets else {}
        found = (
            (listed.get(t.name) if t.at is not None else None) or named.get(t.name)
            for t in self.targets
        )
        return list(filter(None, found))

    def gone(self, config: Config, same: Sequence[Target]) -> list[Target]:
        """The others, if a target is new and may have been one of them.

        Those that are still there, and merely not being checked, are left out.
        """
        names = {target.name for target in same}
        if not (new := [target for target in self.targets if target.name not in names]):
            return []
        is_listed = config.targets and all(target.at is not None for target in new)
        found = self.listed(config) if is_listed else targets_for([self._top], config)
        if not (earlier := [target for target in found if target.name not in names]):
            return []
        others = {target.name for target in targets_for([self._top], self._config)}
        others -= {target.name for target in self.targets}
        # A manifest that a new kustomization has taken in is no plain one any more.
        root, rendered = self._root, (target for target in self.targets if target.is_rendered)
        taken = root.realpaths(path for target in rendered for path in target.inputs())
        gone: list[Target] = []
        for target in earlier:
            if isinstance(target, PlainTarget) and target.name is None:
                left = target.narrowed(lambda p: not root.exists(p) or root.realpath(p) in taken)
                gone += [left] if left.files else []
            elif target.name not in others:
                gone.append(target)
        return gone

    def require_own_tree(self, earlier: Sequence[Target]) -> None:
        """Raise InputError where comparing with those targets would hide a part of the change."""
        checkout, root = self._checkout, self._root
        for folder, commit in checkout.absent_submodules.items():
            read = root.realpaths(path for t in self.targets for path in (*t.paths, *t.inputs()))
            if any(is_within(path, folder) or is_within(folder, path) for path in read):
                name = root.relpath(folder)
                raise InputError(
                    f"--base: the submodule {name} lacks the commit that the base has;"
                    f" run git -C {shlex.quote(name)} fetch --depth=1 origin {commit}"
                )
        for target in earlier:
            for path in sorted(target.root.realpaths(target.inputs())):
                is_todays = checkout.holds(path) and not is_within(path, checkout.scratch)
                if is_todays and checkout.has_changed(path):
                    raise InputError(
                        f"--base: {target.name} names {path} by its absolute path, so its earlier"
                        " content cannot be rendered; first commit a relative path on its own"
                    )

    def prepare(self, earlier: Sequence[Target]) -> list[InputError]:
        """Give the earlier targets what git does not hold, and return what could not be had."""
        used = {target.kind for target in earlier}
        kinds = (row.load() for key, row in TARGET_KINDS.items() if key in used)
        found = (kind.prepare_base(self.targets, earlier, self._checkout) for kind in kinds)
        return [error for errors in found for error in errors]
