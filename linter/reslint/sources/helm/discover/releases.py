"""The ways in which a chart is deployed, where no target says so."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reslint.read.paths import is_within
from reslint.read.root import RootFolder
from reslint.sources.environments.names import SHARED, is_production
from reslint.sources.helm.discover.values_files import FoundValues


class ChartRelease(NamedTuple):
    """One way in which a chart is deployed."""

    #: What follows `CHART@` in its name; empty for the chart's defaults.
    label: str = ""
    values: tuple[str, ...] = ()
    #: Production plainly runs this, and so not the defaults.
    is_production: bool = False


def releases_of(
    root: RootFolder, files: Sequence[FoundValues], *, is_named: bool, is_dependency: bool
) -> list[ChartRelease]:
    """Return the releases that a chart's values files stand for, with its defaults if those run."""
    releases = list(_guessed(root, files))
    if is_named or not (is_dependency or any(release.is_production for release in releases)):
        releases.insert(0, ChartRelease())
    return list(_with_distinct_labels(releases))


def _guessed(root: RootFolder, files: Sequence[FoundValues]) -> Iterator[ChartRelease]:
    """Each file, over its environment's own and one like `values-common.yaml`."""
    shared = [file for file in files if file.environment in SHARED and file.is_plain]
    lower = shared if len(shared) == 1 else []
    environments: dict[str, list[FoundValues]] = defaultdict(list)
    for file in (file for file in files if file not in lower):
        environments[file.environment].append(file)
    if lower and not any(file.is_plain and is_production(file.environment) for file in files):
        yield ChartRelease(lower[0].environment or lower[0].path, (lower[0].path,))
    for environment, members in environments.items():
        for stack in _stacks(root, members):
            paths = tuple(file.path for file in (*lower, *stack))
            is_live = is_production(environment) and stack[-1].is_plain
            yield ChartRelease(environment or paths[-1], paths, is_live)


def _stacks(root: RootFolder, files: Sequence[FoundValues]) -> Iterator[list[FoundValues]]:
    """The files of one environment, each over the base and the parts of its folder.

    Those are judged without it too, as it may be an alternative, or another chart's.
    """
    folders: dict[str, list[FoundValues]] = defaultdict(list)
    for file in files:
        folders[os.path.dirname(root.abspath(file.path))].append(file)
    stacks: dict[str, list[FoundValues]] = {}
    for folder in sorted(folders):
        above = max((other for other in stacks if is_within(folder, other)), key=len, default="")
        members = folders[folder]
        bases = [file for file in members if file.role == "base"]
        own = bases if len(bases) == 1 else []
        for file in members:
            if file.role == "part" and all(file.keys.isdisjoint(other.keys) for other in own):
                own = [*own, file]
        stack = [*stacks.get(above, []), *own]
        if os.path.basename(folder) == members[0].environment:
            stacks[folder] = stack  # `prod/values.yaml` lies under `prod/eu/values.yaml` too.
        rest = [file for file in members if file not in own]
        if own and (len(bases) == 1 or not rest):
            yield stack
        yield from ([*stack, file] for file in rest)


def _with_distinct_labels(releases: Sequence[ChartRelease]) -> Iterator[ChartRelease]:
    """Namesakes are called after their file."""
    namesakes = Counter(release.label for release in releases)
    taken: Counter[str] = Counter()
    for release in releases:
        label = release.values[-1] if namesakes[release.label] > 1 else release.label
        taken[label] += 1
        yield release._replace(label=label if taken[label] == 1 else f"{label}-{taken[label]}")
