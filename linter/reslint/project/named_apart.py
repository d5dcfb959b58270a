"""Keeps one environment's PodDisruptionBudgets and autoscalers from another's workloads.

`web-prod` and `scaling-staging` repeat no object, so they are no alternatives and are simulated
together. Only their names tell that the one does nothing for the other.
"""

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cache, cached_property
from itertools import chain

from reslint.model.kube.inventory import object_key
from reslint.project.members import Member
from reslint.read.document import Document
from reslint.read.paths import as_posix
from reslint.sources.environments.destination import ANYWHERE, Destination, destination_of
from reslint.sources.source import Target
from reslint.sources.workloads import TIED_TO_WORKLOADS


class NamedApart:
    """Whether a PodDisruptionBudget or an autoscaler is for another environment than a workload."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._members = members
        self._destination = cache(_destination)

    def __call__(self, protector: Document, workload: Document) -> bool:
        owner, other = self._member_of.get(protector), self._member_of.get(workload)
        if owner is None or other is None:  # It is in the cluster already.
            return False
        is_same_file = owner is other and protector.path == workload.path
        if is_same_file or self._of(protector) == ANYWHERE:
            return False
        wanted = self._of(workload).without_name(workload.name)
        if not self._of(protector).differs_from(wanted):
            return False
        # The workload is judged with each copy, so another's may stand in for its own.
        copies = self._copies[object_key(protector, owner.namespace)]
        return not any(copy.is_like(wanted) for copy in copies)

    @cached_property
    def _member_of(self) -> dict[Document, Member]:
        return {document: member for member in self._members for document in member.documents}

    @cached_property
    def _copies(self) -> dict[Hashable, set[Destination]]:
        found: dict[Hashable, set[Destination]] = defaultdict(set)
        for document, member in self._member_of.items():
            if document.kind in TIED_TO_WORKLOADS:
                found[object_key(document, member.namespace)].add(self._of(document))
        return found

    def _of(self, document: Document) -> Destination:
        target = self._member_of[document].source.target
        return self._destination(target, None if target.is_rendered else document.path)


def _destination(target: Target, file: str | None) -> Destination:
    """All that a target renders goes to one place, whatever its templates are called."""
    if target.is_declared and target.settings.cluster.name:  # That is known, and needs no guess.
        return ANYWHERE
    top = os.path.dirname(target.at.document.path) if target.at is not None else ""

    def steps(path: str) -> list[str]:
        return as_posix(target.root.relpath(path, top or ".")).split("/")

    def steps_to_file(path: str) -> list[list[str]]:
        """Its name is set apart: `envs/web.yaml` is in no environment called `web`."""
        *folders, name = steps(os.path.splitext(path)[0])
        return [folders, [name]]

    names = [[part] for part in re.split("[/@]", target.name or "")]
    if file:
        return destination_of([*names, *steps_to_file(file)])
    values = map(steps_to_file, target.extra_inputs if target.takes_values else ())
    return destination_of([steps(target.folder or top or "."), *chain(*values), *names])
