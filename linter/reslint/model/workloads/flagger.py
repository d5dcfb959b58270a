"""Flagger serves from a copy of its target, the primary, whose pods have another label.

As in Flagger's `createPrimaryDeployment`, `reconcilePrimaryHpa` and `KubernetesDefaultRouter`.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reslint.model.kube.int_or_percent import read_count
from reslint.model.kube.inventory import Inventory
from reslint.model.workloads.workload import Autoscaler
from reslint.read.document import Document
from reslint.record import replace

#: The default of its `-selector-labels`. The first that the target's selector has is used.
SELECTOR_LABELS = ("app", "name", "app.kubernetes.io/name")
SUFFIX = "-primary"


class Canary(NamedTuple):
    """A Flagger Canary, and the Deployment or DaemonSet that it copies."""

    document: Document
    target: Document

    @property
    def primary_selector(self) -> dict[str, str]:
        """Empty where the target's selector has none of the labels that Flagger looks for."""
        labels = self.target["spec"]["selector"]["matchLabels"].labels
        key = next((key for key in SELECTOR_LABELS if key in labels), None)
        return {key: labels[key] + SUFFIX} if key else {}

    @property
    def service_names(self) -> tuple[str, ...]:
        """The Services that Flagger points at the primary, also where the user wrote them."""
        apex = self.document["spec"]["service"]["name"].text or self.target.name
        return (apex, apex + SUFFIX) if self.primary_selector else ()

    def copy_of(self, autoscaler: Autoscaler) -> Autoscaler | None:
        """Return the primary's autoscaler. Only the one in `autoscalerRef` is copied."""
        reference = self.document["spec"]["autoscalerRef"]
        if reference["name"].text != autoscaler.document.name:
            return None
        bounds = reference["primaryScalerReplicas"]
        if at := bounds["minReplicas"]:
            lowest = read_count(at, autoscaler.minimum)
            autoscaler = replace(autoscaler, minimum=lowest, minimum_at=at)
        if at := bounds["maxReplicas"]:
            autoscaler = replace(autoscaler, maximum=read_count(at, 1), maximum_at=at)
        if autoscaler.maximum is not None and autoscaler.maximum < autoscaler.minimum:
            autoscaler = replace(autoscaler, maximum=autoscaler.minimum)
        return autoscaler


def read_canaries(inventory: Inventory) -> dict[Document, Canary]:
    """By target. A primary that is there itself, as in a cluster's objects, needs no stand-in."""
    canaries = {}
    for document in inventory.of_kind("Canary", "flagger.app"):
        reference, namespace = document["spec"]["targetRef"], inventory.namespace_of(document)
        kind, name = reference["kind"].text, reference["name"].text
        target = inventory.find(kind, namespace, name)
        is_copied = kind in ("Deployment", "DaemonSet")
        if target and is_copied and not inventory.find(kind, namespace, name + SUFFIX):
            canaries[target] = Canary(document, target)
    return canaries


def autoscalers_of_primaries(
    autoscalers: Iterable[Autoscaler], inventory: Inventory
) -> Iterator[Autoscaler]:
    """Yield the autoscalers, with the primary's in place of those of a Canary's target."""
    canaries = read_canaries(inventory)
    for autoscaler in autoscalers:
        namespace = autoscaler.target_namespace or inventory.namespace_of(autoscaler.document)
        target = inventory.find(autoscaler.target_kind, namespace, autoscaler.target_name)
        canary = canaries.get(target) if target else None
        if kept := canary.copy_of(autoscaler) if canary else autoscaler:
            yield kept
