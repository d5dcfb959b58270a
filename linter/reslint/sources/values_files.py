"""Finds the values files in a folder, and the chart that each is plainly for."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from reslint.read.git import untracked
from reslint.read.paths import content_of, is_within
from reslint.read.render.chart import Chart
from reslint.read.render.values_file import read_values
from reslint.read.resemblance import resembles_manifest
from reslint.sources.environments import FOLDERS, environment_of, is_production

_VALUES = re.compile(r"(?:^|[-_.])values(?:$|[-_.])", re.IGNORECASE)
_SAMPLE_FILE = re.compile(
    r"(?:^|[-_.])(?:ci|lint|e2e|unittests?|examples?|samples?|templates?|schema|compose)(?:$|[-_.])"
    r"|^tests?[-_.]|_test$|^\.|^kustomization$"
)
_SAMPLE_FOLDER = re.compile(
    r"ci|tests?|unittests?|e2e|examples?|samples?|docs?|fixtures|testdata|hack"
)
_SECRET = re.compile(r"secret|sops|\benc$")
_SOPS = re.compile(rb'^sops:|"sops":', re.MULTILINE)
_SHARED = ("", "common", "shared", "global", "default", "defaults")
_COUNT = re.compile(rb"\b(?:replicas|replicaCount|minReplicas)[\"']?\s*:")
_READ_KEY = re.compile(rb'\.Values\.(\w+)|\.Values "([^"]+)"')


class ValuesFile(NamedTuple):
    path: str
    #: None where that is not plain to see.
    chart: str | None
    #: What its name or its folder calls it; empty for a bare `values.yaml`.
    environment: str


class Environment(NamedTuple):
    """One way in which a chart is presumably deployed."""

    name: str
    values: tuple[str, ...]
    is_production: bool


def find_values(paths: Iterable[str], charts: Sequence[str], top: str) -> list[ValuesFile]:
    """`charts` are all those below `top`. What git ignores is not the repository's."""
    owners = [_Owner(chart) for chart in charts]
    found = [file for path in sorted(paths) if (file := _Candidate(path, owners, top).as_values())]
    ignored = untracked(top, ignored=True) if found else ()
    below = tuple(os.path.join(path, "") for path in ignored)
    return [
        file for file in found if not f"{os.path.realpath(file.path)}{os.sep}".startswith(below)
    ]


def stand_apart(chart: str, paths: Iterable[str]) -> Iterator[str]:
    """Of these paths in a chart's folder, those that are no sample, and that no template reads."""
    owner = _Owner(chart)
    for path in paths:
        steps = os.path.relpath(path, chart).split(os.sep)
        if not _is_among_samples(steps) and not owner.reads_file(path):
            yield path


def _is_among_samples(folders: Sequence[str]) -> bool:
    """`envs/test` is an environment."""
    return any(
        _SAMPLE_FOLDER.fullmatch(name) and parent not in (*FOLDERS, "values")
        for parent, name in pairwise(["", *folders])
    )


def environments_in(files: Sequence[ValuesFile]) -> Iterator[Environment]:
    """Each file of one chart, laid over the one that is named like `values-common.yaml`."""
    shared = [file.path for file in files if file.environment in _SHARED]
    lower = tuple(shared) if len(shared) == 1 else ()
    has_production = any(is_production(file.environment) for file in files)
    namesakes = Counter(file.environment for file in files)
    for path, _, environment in files:
        name = environment if environment and namesakes[environment] == 1 else path
        if path not in lower:
            yield Environment(name, (*lower, path), is_production(environment))
        elif not has_production:
            yield Environment(name, lower, False)


class _Owner:
    """A chart that a file may be for."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.absolute = os.path.abspath(folder)
        self._chart = Chart(folder)

    @cached_property
    def names(self) -> set[str]:
        return {self._chart.name, os.path.basename(self.absolute)} - {""}

    @cached_property
    def templates(self) -> bytes:
        return b"\n".join(map(self._chart.read, self._chart.names("templates")))

    @cached_property
    def keys(self) -> set[str]:
        """The top-level keys that it has a default for, reads, or hands to a subchart."""
        read = {(a or b).decode(errors="replace") for a, b in _READ_KEY.findall(self.templates)}
        handed = {entry["alias"].text or entry["name"].text for entry in self._chart.dependencies}
        return {*self._chart.values.data, *read, *handed}

    def knows(self, keys: set[str], share: float) -> bool:
        keys = keys - {"global"}
        return len(keys & self.keys) >= share * len(keys)

    def reads_file(self, path: str) -> bool:
        """Whether a template may take it in through `.Files`."""
        first = os.path.relpath(path, self.folder).split(os.sep)[0]
        quoted = re.escape(os.fsencode(f'"{first}')) + rb'[/"*]'
        return b".Files" in self.templates and bool(re.search(quoted, self.templates))


class _Candidate:
    """A YAML or JSON file, which may hold values."""

    def __init__(self, path: str, owners: Sequence[_Owner], top: str) -> None:
        self._path, self._absolute, self._owners = path, os.path.abspath(path), owners
        self._home = next((o for o in owners if is_within(self._absolute, o.absolute)), None)
        start = self._home.folder if self._home else top
        *self._folders, self._stem = os.path.splitext(os.path.relpath(path, start))[0].split(os.sep)
        above = [] if self._home else [os.path.basename(os.path.abspath(top))]
        self._is_called_values = (
            any(map(_VALUES.search, [self._stem, *self._folders[-2:]])) or "values" in above
        )
        steps = (_VALUES.sub("-", step).strip("-") for step in (*self._folders, self._stem))
        self._steps = [name for name in above if name in FOLDERS] + list(filter(None, steps))

    def as_values(self) -> ValuesFile | None:
        if _SAMPLE_FILE.search(self._stem.lower()) or _is_among_samples(self._folders):
            return None
        if self._path.endswith(".json") and not _VALUES.search(self._stem):
            return None
        is_named = self._is_called_values or environment_of(self._steps) is not None
        if not (is_named or self._owners):
            return None
        content = content_of(self._path)
        has_count = bool(_COUNT.search(content))
        if resembles_manifest(content) or not (is_named or has_count or self._home):
            return None
        if _SOPS.search(content) or (_SECRET.search(self._stem) and not has_count):
            return None
        if self._home and self._is_called_values and not self._folders:
            return self._for(self._home)
        keys = set(read_values(content, self._path).data)
        if not (keys or self._is_called_values):
            return None
        if self._home:
            return self._of_home(self._home, keys, is_named)
        owners = [
            owner
            for owner in self._nearest()
            if owner.knows(keys, 0.5 if is_named else 1)
            or (self._is_called_values and not owner.keys)
        ]
        if len(owners) == 1:
            return self._for(owners[0])
        is_helms = self._is_called_values or (has_count and owners) or b"replicaCount" in content
        return self._for(None) if keys and is_helms else None

    def _of_home(self, home: _Owner, keys: set[str], is_named: bool) -> ValuesFile | None:
        if home.knows(keys, 0.5 if is_named else 1):
            return self._for(home)
        return self._for(None) if self._is_called_values else None

    def _nearest(self) -> list[_Owner]:
        """The charts that its path names, else all; of those, the nearest."""
        words = "-" + re.sub(r"[_./]", "-", "/".join([*self._folders, self._stem])) + "-"

        def rank(owner: _Owner) -> tuple[int, int]:
            common = os.path.commonpath([owner.absolute, self._absolute])
            names = (name for name in owner.names if f"-{re.sub('[_.]', '-', name)}-" in words)
            return max(map(len, names), default=0), len(common)

        ranks = [rank(owner) for owner in self._owners]
        best = max(ranks, default=None)
        return [owner for owner, own in zip(self._owners, ranks, strict=True) if own == best]

    def _for(self, owner: _Owner | None) -> ValuesFile:
        names = owner.names if owner else set()
        steps = [step for step in self._steps if step not in names]
        is_bare = self._stem.lower() == "values" or self._stem in names
        parent = self._folders[-1] if self._folders else ""
        own = "" if is_bare and parent not in _SHARED else (steps or [""])[-1]
        environment = environment_of(steps) or own
        for name in names:
            environment = environment.removeprefix(f"{name}-").removeprefix(f"{name}.")
        return ValuesFile(self._path, owner.folder if owner else None, environment)
