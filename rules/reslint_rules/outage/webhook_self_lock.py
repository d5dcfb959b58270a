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
from collections.abc import Iterator, Sequence

from reslint.api import Field, Finding, Release, Scope, Severity, Workload, rule
from reslint.model.workloads.webhooks import Webhook, refuses_new_pods, selects_namespace
from reslint.wording import listed
from reslint_rules.advice.snippets import flow

_SYSTEM = "kube-system"


@rule(
    "webhook-self-lock", severity=Severity.WARNING, scope=Scope.RELEASE, group="Outage and rollout"
)
def check(release: Release) -> Iterator[Finding]:
    serving = [workload for workload in release.all_workloads if workload.webhooks]
    for webhook in release.webhooks:
        backends = [workload for workload in serving if webhook in workload.webhooks]
        locked = [ns for ns in _at_stake(webhook) if _intercepts(webhook, ns, backends, release)]
        if locked and webhook.at.document not in release.inventory.given:
            yield _finding(webhook.name, locked, webhook.at["namespaceSelector"])
    for workload in release.workloads:
        if any(w.is_registered_at_run_time and not w.fails_open for w in workload.webhooks):
            yield from _kyverno(workload, release)


def _at_stake(webhook: Webhook) -> list[str]:
    return list(dict.fromkeys(filter(None, (webhook.service["namespace"].text, _SYSTEM))))


def _intercepts(
    webhook: Webhook, namespace: str, backends: Sequence[Workload], release: Release
) -> bool:
    pods = [w.pod.labels for w in backends if w.namespace == namespace and namespace != _SYSTEM]
    return refuses_new_pods(webhook, namespace, pods or [{}], release.inventory)


def _kyverno(workload: Workload, release: Release) -> Iterator[Finding]:
    """Kyverno takes the scope of its webhooks from JSON in its ConfigMap."""
    if "admission" not in workload.webhooks[0].name:
        return
    for config in release.inventory.in_namespace(
        "ConfigMap", workload.namespace, workload.document
    ):
        at = config["data"]["webhooks"]
        try:
            scope = Field(config, at.path, json.loads(at.text))
        except (ValueError, RecursionError):
            continue
        selector = (scope[0] or scope)["namespaceSelector"]
        at_stake = dict.fromkeys((workload.namespace, _SYSTEM))
        if locked := [
            namespace
            for namespace in at_stake
            if selects_namespace(selector, namespace, release.inventory)
        ]:
            yield _finding("Kyverno's webhook", locked, at)


def _finding(name: str, locked: list[str], at: Field) -> Finding:
    exclusion = {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": locked}
    return Finding(
        f"while {name} is down, no pod can be created in {listed(locked, 'or')}",
        at,
        f"Add to its namespaceSelector.matchExpressions: {flow(exclusion)}",
        part=name,
    )
