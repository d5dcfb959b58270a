"""Tells a kustomization that is only built on from one that is deployed as well."""

import os
import re
from collections.abc import Sequence

from reslint.read.render.kustomization import Kustomization, kustomization_file
from reslint.sources.environments import FOLDERS, environment_of, is_production

_SHARED = re.compile(r"(?:^|[-_.])(?:bases?|common|shared|components?|templates?)(?:$|[-_.])")
_REGION = re.compile(r"(?:eu|us|ap|ca|uk|fr|de|asia|europe)(?:-[\w-]+)?")
_CHANGES = ("namespace", "patches", "patchesStrategicMerge", "patchesJson6902", "replicas")


def is_deployed_too(base: Kustomization, users: Sequence[Kustomization], top: str) -> bool:
    """By the names below `top`. `users` are those that build on it, at any depth."""
    steps = _steps(base, top)
    environment = _environment(steps)
    own_steps = steps[steps.index(environment) :] if environment else steps
    if any(_SHARED.search(step.lower()) for step in own_steps):
        return False
    theirs = [_environment(_steps(user, top)) for user in users]
    if environment:
        # What its own environment takes in is a part of that, and is judged there.
        return environment not in theirs
    if all(other and not is_production(other) and _is_a_stage(other) for other in theirs):
        return True  # Production is nowhere else.
    is_overlay = any(map(kustomization_file, base.references)) and any(
        base.root[key].value for key in _CHANGES
    )
    return is_overlay and not any(theirs) and all(_steps(u, top)[:-1] == steps[:-1] for u in users)


def _steps(kustomization: Kustomization, top: str) -> list[str]:
    """From the name of `top` itself, which may be `overlays`."""
    steps = os.path.relpath(kustomization.folder, top).split(os.sep)
    name = os.path.basename(os.path.abspath(top))
    return [name, *steps] if name in FOLDERS else steps


def _environment(steps: Sequence[str]) -> str | None:
    return environment_of(steps) or next(filter(_REGION.fullmatch, steps[-1:]), None)


def _is_a_stage(environment: str) -> bool:
    """Named like `staging`, and not only placed like it."""
    return environment_of([environment]) is not None
