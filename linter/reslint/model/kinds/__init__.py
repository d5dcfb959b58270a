"""Turns an object into its workloads, by the description of its kind."""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy

import reslint_schemas
from reslint.config.settings import Settings
from reslint.model.kinds.description import DescribedObject, Description, find_related, runs_pods
from reslint.model.kinds.workloads import read_workload
from reslint.model.kube.inventory import Inventory, is_of_group
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document

__all__ = ["Description", "Kinds"]

_MADE_BY_CONTROLLERS = ("Pod", "ReplicaSet", "ReplicationController")


class Kinds:
    """The kinds that we know: ours, and those that the config describes."""

    def __init__(self, settings: Settings, inventory: Inventory) -> None:
        self._settings = settings
        self._inventory = inventory
        self._by_kind: dict[str, list[Description]] = defaultdict(list)
        descriptions = (*settings.kinds, *reslint_schemas.load("kinds"))
        for description in descriptions:
            self._by_kind[description["kind"]].append(description)
        #: Objects that only lend their pod template to another.
        self._lenders = {
            find_related(document, description, inventory)
            for description in descriptions
            if description.get("related", {}).get("lends_pods")
            for document in inventory.of_kind(description["kind"], description["group"])
        }

    def under(self, settings: Settings) -> "Kinds":
        """The same kinds, for a release with other settings on the same cluster."""
        kinds = copy(self)
        kinds._settings = settings
        return kinds

    def describe(self, document: Document) -> Description | None:
        candidates = self._by_kind.get(document.kind, ())
        return next((entry for entry in candidates if is_of_group(document, entry["group"])), None)

    def workloads(self, document: Document) -> Iterator[Workload]:
        description = self.describe(document)
        if description is None or self._is_judged_through_another(document):
            return
        inventory = self._inventory
        related = find_related(document, description, inventory)
        described = DescribedObject(document, inventory.namespace_of(document), related)
        for pods in described.sets_of_pods(description):
            yield read_workload(described, pods, inventory, self._settings)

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
