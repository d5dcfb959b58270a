"""A webhook that fails closed intercepts the pods of its own namespace, or of kube-system.

Why: once its pods are lost, the API server refuses their replacements and those of DNS and the
network, because nothing answers the webhook. Someone has to delete it by hand.

Bad:
    kind: ValidatingWebhookConfiguration
    webhooks:
      - name: pods.shop.example
        admissionReviewVersions: [v1]
        sideEffects: None
        clientConfig: {service: {namespace: shop, name: web}}
        rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
Good:
    kind: ValidatingWebhookConfiguration
    webhooks:
      - name: pods.shop.example
        admissionReviewVersions: [v1]
        sideEffects: None
        clientConfig: {service: {namespace: shop, name: web}}
        rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
        namespaceSelector:
          matchExpressions:
            - {key: kubernetes.io/metadata.name, operator: NotIn, values: [shop, kube-system]}
"""

import json
from collections.abc import Iterator, Mapping

from reslint.api import (
    Field,
    Finding,
    Release,
    Scope,
    Severity,
    Workload,
    flow,
    listed,
    read_selector,
    refuses_new_pods,
    rule,
)

_SYSTEM = "kube-system"


@rule(
    "webhook-self-lock",
    severity=Severity.WARNING,
    scope=Scope.RELEASE,
    ci_only="needs the webhooks and their Services",
)
def check(release: Release) -> Iterator[Finding]:
    serving = [workload for workload in release.all_workloads if workload.webhooks]
    for webhook in release.webhooks:
        backends = [workload for workload in serving if webhook in workload.webhooks]
        at_stake = dict.fromkeys(filter(None, (webhook.service["namespace"].text, _SYSTEM)))
        locked = [
            namespace
            for namespace in at_stake
            if refuses_new_pods(webhook, namespace, _labels(backends, namespace), release.inventory)
        ]
        if locked and webhook.at.document not in release.inventory.given:
            yield _finding(webhook.name, locked, webhook.at["namespaceSelector"])
    for workload in release.workloads:
        if any(w.is_registered_at_run_time and not w.fails_open for w in workload.webhooks):
            yield from _kyverno(workload, release)


def _labels(backends: list[Workload], namespace: str) -> list[Mapping[str, str]]:
    """The labels of the pods that must be able to start in a namespace; none if not known."""
    pods = [w.pod.labels for w in backends if w.namespace == namespace and namespace != _SYSTEM]
    return pods or [{}]


def _kyverno(workload: Workload, release: Release) -> Iterator[Finding]:
    """Kyverno takes the scope of its webhooks from JSON in its ConfigMap."""
    if "admission" not in workload.webhooks[0].name:
        return
    for config in release.inventory.in_namespace("ConfigMap", workload.namespace):
        at = config["data"]["webhooks"]
        try:
            scope = Field(config, at.path, json.loads(at.text))
        except (ValueError, RecursionError):
            continue
        selector = read_selector((scope[0] or scope)["namespaceSelector"])
        at_stake = dict.fromkeys((workload.namespace, _SYSTEM))
        if locked := [
            namespace
            for namespace in at_stake
            if selector is None or selector.matches(release.inventory.namespace_labels(namespace))
        ]:
            yield _finding("Kyverno's webhook", locked, at)


def _finding(name: str, locked: list[str], at: Field) -> Finding:
    exclusion = {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": locked}
    return Finding(
        f"no pod can be created in {listed(locked, 'or')} while {name} is down: it fails closed",
        at,
        f"Add to its namespaceSelector.matchExpressions: {flow(exclusion)}",
        part=name,
    )
