"""Tells a kustomization that is only built on from one that is deployed as well."""

import os
import re
from collections.abc import Sequence
from functools import partial

from reslint.read.paths import is_within
from reslint.sources.environment_names import FOLDERS, REGION, environment_of, is_a_stage
from reslint.sources.kustomize.kustomization import Kustomization, kustomization_file

_SHARED = re.compile(r"(?:^|[-_.])(?:bases?|common|shared|components?|templates?)(?:$|[-_.])")
_CHANGES = ("namespace", "patches", "patchesStrategicMerge", "patchesJson6902", "replicas")


def is_deployed_too(
    base: Kustomization, users: Sequence[Kustomization], declared: Sequence[Kustomization], top: str
) -> bool:
    """By the names below `top`.

    `users` build on it, at any depth; a controller deploys the `declared` ones among them.
    """
    if _is_called_a_base(base, top):
        return False
    steps = _steps(base, top)
    theirs = [_environment(_steps(user, top)) for user in users]
    if environment := _environment(steps):
        # What its own environment takes in is a part of that, and is judged there.
        return environment not in theirs
    others = [user for user in users if not is_a_stage(base.root, user.folder, base.folder, top)]
    if not others:
        return True  # Production is nowhere else.
    if any(_environment(_steps(user, top)) for user in others):
        return False
    if len(others) == 1 and others[0] not in declared and not _assembles(others[0], base):
        return True  # Nothing says which of the two runs.
    is_overlay = any(map(partial(kustomization_file, base.root), base.references)) and any(
        base.content[key].value for key in _CHANGES
    )
    return is_overlay and all(_steps(user, top)[:-1] == steps[:-1] for user in others)


def is_doubtful(base: Kustomization, users: Sequence[Kustomization], top: str) -> bool:
    """For one that is not judged: whether production may run it all the same."""
    if all(is_a_stage(base.root, user.folder, base.folder, top) for user in users):
        return True
    is_placed = any(_environment(_steps(user, top)) or _assembles(user, base) for user in users)
    return not (is_placed or _is_called_a_base(base, top))


def _is_called_a_base(base: Kustomization, top: str) -> bool:
    steps = _steps(base, top)
    environment = _environment(steps)
    own_steps = steps[steps.index(environment) :] if environment else steps
    return any(_SHARED.search(step.lower()) for step in own_steps)


def _assembles(user: Kustomization, base: Kustomization) -> bool:
    """Whether it puts a release together, of which the base is a part."""
    parts = (
        user.path_of(item.text) for key in ("resources", "bases") for item in user.content[key]
    )
    has_several = sum(1 for path in parts if path and kustomization_file(base.root, path)) > 1
    return has_several or is_within(base.root.abspath(base.folder), base.root.abspath(user.folder))


def _steps(kustomization: Kustomization, top: str) -> list[str]:
    """From the name of `top` itself, which may be `overlays`."""
    steps = kustomization.root.relpath(kustomization.folder, top).split(os.sep)
    name = os.path.basename(kustomization.root.abspath(top))
    return [name, *steps] if name in FOLDERS else steps


def _environment(steps: Sequence[str]) -> str | None:
    return environment_of(steps) or next(filter(REGION.fullmatch, steps[-1:]), None)
