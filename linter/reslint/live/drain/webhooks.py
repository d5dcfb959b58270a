"""The admission webhooks that fail closed, and the pods that answer them now."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reslint.live.drain.unknowns import Unknown, fetch
from reslint.live.snapshot import LivePod, Snapshot
from reslint.model.kube.inventory import NAMESPACE_NAME
from reslint.model.workloads.webhooks import (
    covers_creation,
    refuses_eviction,
    refuses_replacement,
    service_of,
)
from reslint.model.workloads.workload import Webhook
from reslint.selector import Selector, read_selector


class ServedWebhook(NamedTuple):
    """An admission webhook, and the ready pods behind its Service."""

    webhook: Webhook
    pods: list[LivePod]


class Webhooks:
    """The webhooks that fail closed. One behind a URL or a selectorless Service counts as up."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._inventory = inventory = snapshot.inventory
        self.served: list[ServedWebhook] = []
        #: The webhooks whose Service may exist, in a snapshot without Services.
        self._unseen: list[Webhook] = []
        for webhook in snapshot.release.webhooks:
            if webhook.fails_open or webhook.is_conversion or not webhook.service:
                continue
            if service := service_of(webhook, inventory):
                if labels := service["spec"]["selector"].labels:
                    pods = snapshot.select(inventory.namespace_of(service), Selector.of(labels))
                    self.served.append(ServedWebhook(webhook, [p for p in pods if p.is_ready]))
            elif inventory.find("Service", "default", "kubernetes"):
                self.served.append(ServedWebhook(webhook, []))
            else:
                self._unseen.append(webhook)

    def refusing_eviction(self, pod: LivePod) -> Webhook | None:
        down = (served.webhook for served in self.served if not served.pods)
        return next((webhook for webhook in down if self.covers_eviction(webhook, pod)), None)

    def covers_eviction(self, webhook: Webhook, pod: LivePod) -> bool:
        return refuses_eviction(webhook, pod.namespace, self._inventory)

    def obstacles(self, pod: LivePod, down: Iterable[ServedWebhook]) -> Iterator[str]:
        for webhook, pods in down:
            if self._refuses_replacement(webhook, pod):
                whose = "its own webhook" if pod in pods else "webhook"
                when = "once its pods are evicted" if pods else "as it has no ready pod"
                yield f"{whose} {webhook.name} refuses new pods, {when}"

    def unknowns(self, pod: LivePod, down: Iterable[ServedWebhook]) -> Iterator[Unknown]:
        for webhook in self._unseen:
            if self._refuses_replacement(webhook, pod):
                cause = f"the snapshot lacks the Service of webhook {webhook.name}, which covers it"
                yield Unknown("webhook", cause, fetch("svc"))
        for webhook, _ in () if self._inventory.of_kind("Namespace") else down:
            selector = read_selector(webhook.at["namespaceSelector"]) or Selector()
            needs_labels = any(wanted.key != NAMESPACE_NAME for wanted in selector.requirements)
            if needs_labels and covers_creation(webhook):
                cause = f"webhook {webhook.name} is down, and may cover its Namespace"
                yield Unknown("namespaces", cause, fetch("ns"))

    def _refuses_replacement(self, webhook: Webhook, pod: LivePod) -> bool:
        return refuses_replacement(webhook, pod.namespace, pod.labels, self._inventory)
