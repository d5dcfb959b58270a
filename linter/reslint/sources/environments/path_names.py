"""Reads from the paths of a target's files which environments each is named after."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from reslint.read.document import Document
from reslint.read.root import RootFolder
from reslint.sources.environments.names import (
    SHARED,
    environment_named,
    sort_of,
    stages_in,
    words_in,
)
from reslint.sources.workloads import TIED_TO_WORKLOADS

_OF_NO_ENVIRONMENT = frozenset((*SHARED, "base"))


class ObjectName(NamedTuple):
    """What the copies of one object have in common."""

    group: str
    kind: str
    namespace: str
    name: str


Copies = dict[ObjectName, list[Document]]


class PathNames:
    """What the path of each file says, below the folder that they all share."""

    def __init__(self, copies: Copies, workload_kinds: Collection[str], root: RootFolder) -> None:
        self._workload_kinds = workload_kinds
        paths = {d.path: root.abspath(d.path) for same in copies.values() for d in same}
        depth = len(Path(os.path.commonpath([os.path.dirname(p) for p in paths.values()])).parts)
        steps = {p: os.path.splitext(paths[p].lower())[0].split(os.sep)[depth:] for p in paths}
        words = {p: [*steps[p][:-1], *re.split(r"[-_.]", steps[p][-1])] for p in paths}
        #: The words that tell a workload's copies apart, as `blue` does, with those workloads.
        self.told_apart = self._told_apart(copies, words)
        #: By path, the stages in it, such as `prod`.
        self.stages = {p: tuple(dict.fromkeys(stages_in(steps[p]))) for p in paths}
        others = {p: [word for word in words[p] if word in self.told_apart] for p in paths}
        for path, hints in self._hints(copies, steps).items() if self.told_apart else ():
            if hint := "-".join(word for word in hints if word not in others[path]):
                others[path].append(hint)
        #: By path, all the environments that it names.
        self.names = {p: dict.fromkeys([*self.stages[p], *others[p]]) for p in paths}
        #: The environments that a path names come first, as if each had one folder for everything.
        self.steps = {p: [*self.names[p], *paths[p].split(os.sep)[depth:]] for p in paths}

    def relative_path(self, document: Document) -> str:
        return "/".join(self.steps[document.path][len(self.names[document.path]) :])

    def _told_apart(
        self, copies: Copies, words: dict[str, list[str]]
    ) -> dict[str, set[ObjectName]]:
        found: dict[str, set[ObjectName]] = defaultdict(set)
        for name, same in copies.items():
            if name.kind in self._workload_kinds:
                counts = Counter(word for document in same for word in set(words[document.path]))
                for word in {w for w in counts if counts[w] < len(same)} - _OF_NO_ENVIRONMENT:
                    found[word].add(name)
        return dict(found)

    def _hints(self, copies: Copies, steps: dict[str, list[str]]) -> dict[str, list[str]]:
        """By file, the words that refer to a workload's copies, as `scaling/eu` does to `web-eu`.

        Only a folder or file without workloads is taken to do so.
        """
        telling: set[str] = set()
        with_workloads: set[tuple[str, ...]] = set()
        protecting: set[str] = set()
        for name, same in copies.items():
            if name.kind in TIED_TO_WORKLOADS:
                protecting.update(document.path for document in same)
            elif name.kind in self._workload_kinds:
                paths = [tuple(steps[document.path]) for document in same]
                with_workloads.update(path[: n + 1] for path in paths for n in range(len(path)))
                if len(paths) > 1:
                    words = [words_in("/".join(path)) for path in paths]
                    telling.update(frozenset().union(*words) - frozenset.intersection(*words))
        telling = {w for w in telling - _OF_NO_ENVIRONMENT if not environment_named(w)}
        sorts = set(map(sort_of, telling)) - {None}
        # Beside `scaling/eu/hpa.yaml`, `scaling/tokyo/hpa.yaml` is for a place of that name.
        in_its_place: dict[str, set[str]] = defaultdict(set)
        for same in (s for name, s in copies.items() if s[1:] and name.kind in TIED_TO_WORKLOADS):
            rests = {(d.path, w): rest for d in same for w, rest in _without_each(steps[d.path])}
            known = {rest for (_, word), rest in rests.items() if word in telling}
            for path, word in (key for key in rests if rests[key] in known):
                in_its_place[path].add(word)
        return {
            path: [
                word
                for n, step in enumerate(own)
                if tuple(own[: n + 1]) not in with_workloads
                for word in sorted(words_in(step))
                if word in telling
                or (path in protecting and sort_of(word) in sorts)
                or word in in_its_place.get(path, ())
            ]
            for path, own in steps.items()
        }


def _without_each(steps: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each word of a path, with the rest. A top folder such as `policies` may be shared."""
    path = "/".join(steps)
    for word in re.finditer(r"[^\W_]+", path):
        if word.start() and word[0] not in _OF_NO_ENVIRONMENT:
            yield word[0], f"{path[: word.start()]}*{path[word.end() :]}"
