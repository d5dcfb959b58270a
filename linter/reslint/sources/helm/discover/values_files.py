"""Finds the values files in a folder, and the chart that each is plainly for."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import reslint_schemas
from reslint.read.encoding import searchable
from reslint.read.paths import is_within
from reslint.read.resemblance import resembles_manifest
from reslint.read.root import RootFolder
from reslint.record import Record, replace
from reslint.sources.environments.names import FOLDERS, REGION, SHARED, environment_of
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.values_file import read_values
from reslint.sources.programs.git import untracked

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
_COUNT = re.compile(rb"\b(?:replicas|replicaCount|minReplicas)[\"']?\s*:")

#: Within its environment: `values.yaml`, one like `image.yaml`, or one like `eu.yaml`.
ValuesRole = Literal["base", "part", "variant"]


class FoundValues(Record):
    """A values file that discovery has found."""

    path: str
    #: None where that is not plain to see.
    chart: str | None
    #: What its name or its folder calls it; empty for a bare `values.yaml`.
    environment: str
    #: Nothing in its path suggests another chart.
    is_plain: bool = False
    role: ValuesRole = "variant"
    keys: frozenset[str] = frozenset()


def find_values(
    root: RootFolder, paths: Iterable[str], charts: Sequence[str], top: str
) -> list[FoundValues]:
    """`charts` are all those below `top`. What git ignores is not the repository's."""
    owners = {chart: _LocalChart(root, chart) for chart in charts}
    candidates = (_Candidate(root, path, list(owners.values()), top) for path in sorted(paths))
    found = [file for candidate in candidates if (file := candidate.as_values())]
    ignored = untracked(root.join(top), ignored=True) if found else ()
    below = tuple(os.path.join(path, "") for path in ignored)
    # Beside `shop.yaml`, `search.yaml` is for the chart of that name.
    named = (f.path for f in found if f.chart and _stem(f.path) in owners[f.chart].known_as)
    by_chart = set(map(os.path.dirname, named))
    return [
        file
        if file.is_plain or os.path.dirname(file.path) not in by_chart
        else replace(file, chart=None)
        for file in found
        if not f"{root.realpath(file.path)}{os.sep}".startswith(below)
    ]


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _words(*names: str) -> list[str]:
    return re.findall(r"[^\W_]+", " ".join(names).lower())


def _vocabulary(name: str) -> list[str]:
    words: list[str] = reslint_schemas.load("values_files")[name]
    return words


def _has_helm_keys(value: Any) -> bool:
    """At any depth. A translation has `image` or `service` too, but as a text."""
    return type(value) is dict and any(
        key.lower() in _vocabulary("setting_keys")
        or (key.lower() in _vocabulary("section_keys") and type(item) is not str)
        or _has_helm_keys(item)
        for key, item in value.items()
    )


def _names_other_software(words: Iterable[str]) -> bool:
    known = reslint_schemas.load("stateful")
    images = (
        i for store in reslint_schemas.load("stores")["stores"] for i in store.get("images", ())
    )
    names = {*images, *known["undescribed_stores"], *known["applications"]}
    return not names.isdisjoint(words)


def neither_samples_nor_read(root: RootFolder, chart: str, paths: Iterable[str]) -> Iterator[str]:
    """Of these paths in a chart's folder, those that are no sample, and that no template reads."""
    owner = _LocalChart(root, chart)
    for path in paths:
        steps = root.relpath(path, chart).split(os.sep)
        if not _is_among_samples(steps) and not owner.reads_file(path):
            yield path


def _is_among_samples(folders: Sequence[str]) -> bool:
    """`envs/test` is an environment."""
    return any(
        _SAMPLE_FOLDER.fullmatch(name) and parent not in (*FOLDERS, "values")
        for parent, name in pairwise(["", *folders])
    )


class _LocalChart(Chart):
    """A chart that a file may be for."""

    @cached_property
    def absolute(self) -> str:
        return self.root.abspath(self.path)

    @cached_property
    def known_as(self) -> set[str]:
        return {self.name, os.path.basename(self.absolute)} - {""}

    def knows(self, keys: frozenset[str], share: float) -> bool:
        keys = keys - {"global"}
        return len(keys & self.value_keys) >= share * len(keys)

    def reads_file(self, path: str) -> bool:
        """Whether a template may take it in through `.Files`."""
        first = self.root.relpath(path, self.path).split(os.sep)[0]
        quoted = re.escape(os.fsencode(f'"{first}')) + rb'[/"*]'
        return b".Files" in self.template_text and bool(re.search(quoted, self.template_text))


class _Candidate:
    """A YAML or JSON file, which may hold values."""

    def __init__(
        self, root: RootFolder, path: str, owners: Sequence[_LocalChart], top: str
    ) -> None:
        self._root = root
        self._path, self._absolute, self._owners = path, root.abspath(path), owners
        self._home = next((o for o in owners if is_within(self._absolute, o.absolute)), None)
        self._keys: frozenset[str] = frozenset()
        start = self._home.path if self._home else top
        *self._folders, self._stem = os.path.splitext(root.relpath(path, start))[0].split(os.sep)
        above = [] if self._home else [os.path.basename(root.abspath(top))]
        self._is_called_values = (
            any(map(_VALUES.search, [self._stem, *self._folders[-2:]])) or "values" in above
        )
        steps = (_VALUES.sub("-", step).strip("-") for step in (*self._folders, self._stem))
        self._steps = [name for name in above if name in FOLDERS] + list(filter(None, steps))

    def as_values(self) -> FoundValues | None:
        if _SAMPLE_FILE.search(self._stem.lower()) or _is_among_samples(self._folders):
            return None
        if self._path.endswith(".json") and not _VALUES.search(self._stem):
            return None
        is_named = self._is_called_values or environment_of(self._steps) is not None
        if not (is_named or self._owners):
            return None
        content = searchable(self._root.content_of(self._path))
        has_count = bool(_COUNT.search(content))
        if resembles_manifest(content) or not (is_named or has_count or self._home):
            return None
        if _SOPS.search(content) or (_SECRET.search(self._stem) and not has_count):
            return None
        data = read_values(content, self._path).data
        keys = self._keys = frozenset(data)
        if self._home and self._is_called_values and not self._folders:
            return self._for(self._home)
        if not (keys or self._is_called_values):
            return None
        share = 0.5 if is_named else 1
        if self._home and self._home.knows(keys, share):
            return self._for(self._home)
        if self._home:
            return self._for(None) if self._is_called_values else None
        owners = [
            owner
            for owner in self._nearest()
            if owner.knows(keys, share) or (self._is_called_values and not owner.value_keys)
        ]
        if len(owners) == 1 and not _names_other_software(self._other_words(owners[0])):
            return self._for(owners[0])
        is_placed = not set(_words(*self._folders)).isdisjoint(_vocabulary("deployment_words"))
        has_signs = owners or is_placed or _has_helm_keys(data)
        is_helms = (self._is_called_values and has_signs) or (has_count and owners)
        return self._for(None) if keys and (is_helms or b"replicaCount" in content) else None

    def _other_words(self, owner: _LocalChart) -> list[str]:
        """What its path names beside an environment, unless it names the chart or lies in it."""
        if self._home or self._longest_name(owner):
            return []
        common = os.path.commonpath([owner.absolute, self._absolute])
        steps = os.path.splitext(os.path.relpath(self._absolute, common))[0].split(os.sep)
        return [
            word
            for word in _words(*(step for step in steps if not REGION.fullmatch(step)))
            if not (_is_of_an_environment(word) or REGION.fullmatch(word) or self._is_aspect(word))
            and word not in _vocabulary("folder_words")
        ]

    def _is_aspect(self, word: str) -> bool:
        """Whether the word says what the file sets, as `image` or `replicas` does."""
        is_key = all(word.removesuffix("s") in key.lower() for key in self._keys)
        return (is_key and bool(self._keys)) or word in _vocabulary("part_words")

    def _longest_name(self, owner: _LocalChart) -> int:
        """The length of the chart's name, if its path has that."""
        words = "-" + re.sub(r"[_./]", "-", "/".join([*self._folders, self._stem])) + "-"
        names = (name for name in owner.known_as if f"-{re.sub('[_.]', '-', name)}-" in words)
        return max(map(len, names), default=0)

    def _nearest(self) -> list[_LocalChart]:
        """The charts that its path names, else all; of those, the nearest."""

        def rank(owner: _LocalChart) -> tuple[int, int]:
            common = os.path.commonpath([owner.absolute, self._absolute])
            return self._longest_name(owner), len(common)

        ranks = [rank(owner) for owner in self._owners]
        best = max(ranks, default=None)
        return [owner for owner, own in zip(self._owners, ranks, strict=True) if own == best]

    def _for(self, owner: _LocalChart | None) -> FoundValues:
        names = owner.known_as if owner else set()
        steps = [step for step in self._steps if step not in names]
        is_bare = self._stem.lower() == "values" or self._stem in names
        parent = self._folders[-1] if self._folders else ""
        own = "" if is_bare and parent not in SHARED else (steps or [""])[-1]
        environment = environment_of(steps) or own
        for name in names:
            environment = environment.removeprefix(f"{name}-").removeprefix(f"{name}.")
        if owner is None:
            return FoundValues(self._path, None, environment)
        role: ValuesRole = "variant"
        words = (word for word in _words(self._stem) if word not in _words(*names))
        rest = [word for word in words if not _is_of_an_environment(word)]
        if not rest:
            role = "base"
        elif environment_of(steps) and all(map(self._is_aspect, rest)):
            role = "part"
            for word in rest:  # `prod-image` is of `prod`
                environment = re.sub(rf"[-_.]{word}\b|\b{word}[-_.]", "", environment)
        is_plain = not self._other_words(owner)
        return FoundValues(self._path, owner.path, environment, is_plain, role, self._keys)


def _is_of_an_environment(word: str) -> bool:
    return word in ("values", *SHARED) or environment_of([word]) is not None
