"""Turns an object into its workloads, by the description of its kind."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import reslint_schemas
from reslint.config.settings import Settings
from reslint.model.claims import read_claims
from reslint.model.constraints import PER_POD_LABELS, PodIdentity
from reslint.model.inventory import Inventory, is_of_group
from reslint.model.pod import PodFields, read_pod
from reslint.model.resources import limit_range_defaults
from reslint.model.selector import Selector, read_selector
from reslint.model.share import read_count
from reslint.model.strategy import Strategy, deployment_strategy, stateful_strategy
from reslint.model.workload import Controller, Role, Workload
from reslint.read.document import Document, Field, FieldPath

Description = Mapping[str, Any]

_HOOK_ANNOTATIONS = ("helm.sh/hook", "argocd.argoproj.io/hook")
_REVISION_LABELS = {
    "Deployment": "pod-template-hash",
    "StatefulSet": "controller-revision-hash",
    "DaemonSet": "controller-revision-hash",
}


class Kinds:
    """The kinds that run pods: ours, and those that the config describes."""

    def __init__(self, settings: Settings, inventory: Inventory) -> None:
        self._settings = settings
        self._inventory = inventory
        self._by_kind: dict[str, list[Description]] = defaultdict(list)
        for description in (*settings.kinds, *reslint_schemas.load("kinds")):
            self._by_kind[description["kind"]].append(description)

    def describe(self, document: Document) -> Description | None:
        candidates = self._by_kind.get(document.kind, ())
        return next((one for one in candidates if is_of_group(document, one["group"])), None)

    def workloads(self, document: Document) -> Iterator[Workload]:
        description = self.describe(document)
        if description is not None and not _is_made_by_a_controller(document):
            yield self._read(document, description)

    def _read(self, document: Document, description: Description) -> Workload:
        inventory, root = self._inventory, document.root
        namespace, name = inventory.namespace_of(document), document.name
        controller: Controller = description.get("controller", "Deployment")
        template = _at(root, description, "template")
        fields = PodFields.of(template["spec"], template["metadata"]["labels"])
        revision_label = description.get("revision_label", _REVISION_LABELS.get(controller))
        labels = fields.labels.labels
        if revision_label:
            labels[revision_label] = f"({document.kind}/{name})"
        if controller == "StatefulSet":
            labels |= dict.fromkeys(sorted(PER_POD_LABELS), f"({name}-N)")
        namespace_labels = inventory.namespace_labels(namespace, document)
        pod = read_pod(
            fields,
            PodIdentity(labels, revision_label, namespace, namespace_labels, self._settings.minor),
            limit_range_defaults(inventory.in_namespace("LimitRange", namespace, document)),
        )
        replicas_at = _at(root, description, "replicas")
        replicas = read_count(replicas_at, 1)
        claim_templates = _at(root, description, "claim_templates")
        return Workload(
            document=document,
            namespace=namespace,
            name=name,
            role=_role(document, controller),
            controller=controller,
            pod=pod,
            selector=_selector(_at(root, description, "selector")),
            strategy=self._strategy(_at(root, description, "strategy"), controller),
            replicas_at=replicas_at,
            floor=replicas,
            floor_at=replicas_at,
            ceiling=replicas,
            claims=read_claims(fields.spec, claim_templates, inventory, self._settings.cluster),
        )

    def _strategy(self, field: Field, controller: Controller) -> Strategy | None:
        if controller == "StatefulSet":
            policy = field.document["spec"]["podManagementPolicy"]
            return stateful_strategy(field, policy, self._settings.minor)
        if controller == "Deployment":
            return deployment_strategy(field, field["rollingUpdate"])
        return None


def _at(root: Field, description: Description, key: str) -> Field:
    """The field that the description names; an absent one if it names none."""
    if key not in description:
        return Field(root.document, ("spec",), None)
    return root.follow(_steps(description[key]))


@cache
def _steps(path: str) -> FieldPath:
    return tuple(path.split(".")) if path else ()


def _selector(field: Field) -> Selector | None:
    if field["matchLabels"] or field["matchExpressions"]:
        return read_selector(field)
    return Selector.of(field.labels) if field.labels else None


def _role(document: Document, controller: Controller) -> Role:
    annotations = document["metadata"]["annotations"]
    if controller in ("Job", "Pod") or any(annotations[key] for key in _HOOK_ANNOTATIONS):
        return Role.TASK
    return Role.DAEMON if controller == "DaemonSet" else Role.SERVICE


def _is_made_by_a_controller(document: Document) -> bool:
    made = document.kind in ("Pod", "ReplicaSet", "ReplicationController")
    return made and bool(document["metadata"]["ownerReferences"].value)
