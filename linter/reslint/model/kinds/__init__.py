"""Turns an object into its workloads, by the description of its kind.

`description.py` reads the language of descriptions, and `workloads.py` makes a `Workload` by one.
`additions.py` and `operated.py` add what an operator puts into its pods, and around them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from copy import copy
from typing import TYPE_CHECKING

import reslint_schemas
from reslint.config.settings import Settings
from reslint.model.kinds.description import (
    DescribedObject,
    Description,
    find_related,
    runs_pods,
    shipped_kinds,
)
from reslint.model.kinds.workloads import read_workload
from reslint.model.kube.inventory import Inventory, is_of_group
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document

if TYPE_CHECKING:
    from reslint.model.workloads.flagger import Canary

__all__ = ["Description", "Kinds"]

_MADE_BY_CONTROLLERS = ("Pod", "ReplicaSet", "ReplicationController")


class Kinds:
    """The kinds that we know: ours, and those that the config describes."""

    def __init__(self, settings: Settings, inventory: Inventory) -> None:
        self._settings = settings
        self._inventory = inventory
        self._by_kind: dict[str, list[Description]] = defaultdict(list)
        descriptions = [*settings.kinds, *reslint_schemas.load("kinds")]
        for description in descriptions:
            self._by_kind[description["kind"]].append(description)
        for group, kinds in reslint_schemas.load("operators/index").items():
            if any(inventory.of_kind(kind, group) for kind in kinds):
                descriptions += shipped_kinds(group)
        #: Objects that only lend their pod template to another.
        self._lenders = {
            find_related(document, description, inventory)
            for description in descriptions
            if description.get("related", {}).get("lends_pods")
            for document in inventory.of_kind(description["kind"], description["group"])
        }
        #: Flagger's Canaries, by the object that each one makes a primary of.
        self.canaries: Mapping[Document, Canary] = {}
        if inventory.of_kind("Canary", "flagger.app"):
            from reslint.model.workloads.flagger import read_canaries

            self.canaries = read_canaries(inventory)

    def under(self, settings: Settings) -> Kinds:
        """The same kinds, for a release with other settings on the same cluster."""
        kinds = copy(self)
        kinds._settings = settings
        return kinds

    def describe(self, document: Document) -> Description | None:
        for entry in self._by_kind.get(document.kind, ()):
            if is_of_group(document, entry["group"]):
                return entry
        return next((e for e in shipped_kinds(document.group) if e["kind"] == document.kind), None)

    def workloads(self, document: Document) -> Iterator[Workload]:
        description = self.describe(document)
        if description is None or self._is_judged_through_another(document):
            return
        inventory = self._inventory
        related = find_related(document, description, inventory)
        described = DescribedObject(document, inventory.namespace_of(document), related)
        for bound, pods in described.sets_of_pods(description):
            if canary := self.canaries.get(document):
                from reslint.model.kinds.flagger import primary_and_canary

                yield from primary_and_canary(canary, bound, pods, inventory, self._settings)
            else:
                yield read_workload(bound, pods, inventory, self._settings)

    def is_made_by_an_operator(self, document: Document) -> bool:
        """Whether its owner is a custom resource that is here, and is judged in its place."""
        for reference in document["metadata"]["ownerReferences"]:
            kind, name = reference["kind"].text, reference["name"].text
            namespace = self._inventory.namespace_of(document)
            owner = self._inventory.find(kind, namespace, name)
            if owner is None or owner is document or "." not in owner.group:
                continue
            is_meant = reference["apiVersion"].text.partition("/")[0] in ("", owner.group)
            if is_meant and runs_pods(self.describe(owner) or {}):
                return True
        return False

    def _is_judged_through_another(self, document: Document) -> bool:
        if document["metadata"]["ownerReferences"].value:
            if document.kind in _MADE_BY_CONTROLLERS:
                return True
            if "." not in document.group and self.is_made_by_an_operator(document):
                return True
        return document in self._lenders
