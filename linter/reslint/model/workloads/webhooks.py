"""Admission and conversion webhooks, and the workloads that answer them."""

import json
from collections.abc import Callable, Iterator, Sequence

from reslint.model.kube.inventory import Inventory
from reslint.model.workloads.workload import Webhook, Workload
from reslint.read.document import Document, Field
from reslint.selector import Labels, Selector, read_selector

_CONFIGURATIONS = ("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration")
_KYVERNO_ADMISSION = "Kyverno's admission webhooks"
_KYVERNO_FAILS_OPEN = ("--forceFailurePolicyIgnore", "--forceFailurePolicyIgnore=true")


def read_webhooks(inventory: Inventory) -> Iterator[Webhook]:
    for kind in _CONFIGURATIONS:
        for document in inventory.of_kind(kind):
            default = "Ignore" if document.api_version.endswith("v1beta1") else "Fail"
            for at in document["webhooks"]:
                fails_open = (at["failurePolicy"].text or default) == "Ignore"
                yield Webhook(at["name"].text, at, fails_open, at["clientConfig"]["service"])
    for document in inventory.of_kind("CustomResourceDefinition"):
        at = document["spec"]["conversion"]
        if at["strategy"].text == "Webhook":
            service = at["webhook"]["clientConfig"]["service"]
            yield Webhook(document.name, at, False, service, is_conversion=True)


def refuses_new_pods(
    webhook: Webhook,
    namespace: str,
    pods: Sequence[Labels],
    inventory: Inventory,
    subresource: str = "",
) -> bool:
    """Whether one of these pods, or its `subresource`, is refused while the webhook is down."""
    at = webhook.at
    if webhook.fails_open or not covers_creation(webhook, subresource):
        return False
    # CEL is not evaluated: a negation that names the namespace is taken to spare it.
    conditions = (condition["expression"].text for condition in at["matchConditions"])
    if any("!" in text and f"'{namespace}'" in text.replace('"', "'") for text in conditions):
        return False
    objects = read_selector(at["objectSelector"]) or Selector()
    namespaces = read_selector(at["namespaceSelector"]) or Selector()
    is_selected = namespaces.matches(inventory.namespace_labels(namespace))
    return is_selected and any(map(objects.matches, pods))


def refuses_replacement(
    webhook: Webhook, namespace: str, labels: Labels, inventory: Inventory
) -> bool:
    """Whether a pod is not created, or not bound to a node, while the webhook is down."""
    # An objectSelector tests the Binding, which has no labels.
    return refuses_new_pods(webhook, namespace, [labels], inventory) or refuses_new_pods(
        webhook, namespace, [{}], inventory, "binding"
    )


def refuses_eviction(webhook: Webhook, namespace: str, inventory: Inventory) -> bool:
    """Whether no pod of the namespace can be evicted while the webhook is down."""
    # An objectSelector tests the Eviction, which has no labels.
    return refuses_new_pods(webhook, namespace, [{}], inventory, "eviction")


def refuses_pods_of(
    workload: Workload, webhook: Webhook, backend: Workload, inventory: Inventory
) -> bool:
    """Whether a webhook that fails closed refuses a workload's pods while `backend` is down."""
    namespace = workload.namespace
    if not webhook.is_registered_at_run_time:
        return refuses_replacement(webhook, namespace, workload.pod.labels, inventory)
    if webhook.name != _KYVERNO_ADMISSION:
        return False
    # Its policies are not read: any that is about pods puts them under its webhooks.
    if scopes := [selector for _, selector in kyverno_scopes(backend, inventory)]:
        return any(scope.matches(inventory.namespace_labels(namespace)) for scope in scopes)
    return namespace not in (backend.namespace, "kube-system")


def kyverno_scopes(kyverno: Workload, inventory: Inventory) -> Iterator[tuple[Field, Selector]]:
    """Yield the namespaceSelector of Kyverno's admission webhooks, from JSON in its ConfigMap."""
    if not any(webhook.name == _KYVERNO_ADMISSION for webhook in kyverno.webhooks):
        return
    for config in inventory.in_namespace("ConfigMap", kyverno.namespace):
        at = config["data"]["webhooks"]
        try:
            scope = Field(config, at.path, json.loads(at.text))
        except (ValueError, RecursionError):
            continue
        yield at, read_selector((scope[0] or scope)["namespaceSelector"]) or Selector()


def covers_creation(webhook: Webhook, subresource: str = "") -> bool:
    """Whether a rule of it matches the creation of a pod, or of that subresource of one."""
    return _covers(webhook, "CREATE", "", "pods", subresource)


def refuses_nodes(webhook: Webhook) -> bool:
    """Whether a Node cannot register, report its status or be tainted while the webhook is down."""
    requests = (("CREATE", ""), ("UPDATE", ""), ("UPDATE", "status"))
    is_covered = any(_covers(webhook, verb, "", "nodes", part) for verb, part in requests)
    # No namespaceSelector spares an object that is in no namespace.
    return is_covered and _refuses_the_system(webhook, "node")


def refuses_leases(webhook: Webhook, namespace: str, inventory: Inventory) -> bool:
    """Whether no Lease of this namespace can be renewed while the webhook is down."""
    namespaces = read_selector(webhook.at["namespaceSelector"]) or Selector()
    return (
        _covers(webhook, "UPDATE", "coordination.k8s.io", "leases")
        and namespaces.matches(inventory.namespace_labels(namespace))
        and _refuses_the_system(webhook, "lease", "coordination", namespace)
    )


def _refuses_the_system(webhook: Webhook, *words: str) -> bool:
    """Whether it fails closed for requests of Kubernetes' own, which have no label of the user's.

    CEL is not evaluated: only a negation that names none of the `words` is taken to hold.
    """
    conditions = (entry["expression"].text.lower() for entry in webhook.at["matchConditions"])
    may_spare = any(
        "!" not in text or any(word in text for word in (*words, "system:")) for text in conditions
    )
    objects = read_selector(webhook.at["objectSelector"]) or Selector()
    return not webhook.fails_open and not may_spare and objects.matches({})


def _covers(webhook: Webhook, verb: str, group: str, resource: str, subresource: str = "") -> bool:
    suffixes = ("/*", f"/{subresource}" if subresource else "")
    wanted = {
        "apiGroups": {group, "*"},
        "apiVersions": {"v1", "*"},
        "operations": {verb, "*"},
        "resources": {name + suffix for name in (resource, "*") for suffix in suffixes},
    }
    other_scope = "Namespaced" if resource == "nodes" else "Cluster"
    return any(
        entry["scope"].text != other_scope
        and all(values.intersection(entry[key].texts) for key, values in wanted.items())
        for entry in webhook.at["rules"]
    )


def join_webhooks(
    webhooks: Sequence[Webhook],
    workloads: Sequence[Workload],
    select: Callable[[Document, dict[str, str]], Sequence[Workload]],
    inventory: Inventory,
) -> dict[Document, Webhook]:
    """Returns the Services that leave a webhook which fails closed with no pod."""
    unmatched: dict[Document, Webhook] = {}
    for webhook in webhooks:
        service = service_of(webhook, inventory)
        labels = service["spec"]["selector"].labels if service else {}
        if service is None or not labels:
            continue
        selected = select(service, labels)
        for workload in selected:
            workload.webhooks += (webhook,)
        if webhook.fails_open:
            continue
        if not selected:
            unmatched.setdefault(service, webhook)
        elif all(workload.is_switched_off for workload in selected):
            refused = f"the API server refuses all that {webhook.name} covers"
            message, hint = f"{refused}: no pod runs to answer it", "Run it, or remove the webhook."
            selected[0].add_unsupported(selected[0].floor_at, message, hint)
    for workload in workloads:
        if not workload.webhooks:
            workload.webhooks = _kyverno_webhooks(workload)
    return unmatched


def service_of(webhook: Webhook, inventory: Inventory) -> Document | None:
    name = webhook.service["name"].text
    named = inventory.find("Service", webhook.service["namespace"].text, name)
    if named is not None:
        return named
    # A chart may write the release's namespace in the webhook, and leave it out of the Service.
    unnamed = inventory.find("Service", inventory.default_namespace_of(webhook.at.document), name)
    return unnamed if unnamed is not None and not unnamed.namespace else None


def _kyverno_webhooks(workload: Workload) -> tuple[Webhook, ...]:
    labels = workload.pod.labels
    for container in workload.pod.app_containers:
        if "kyverno" not in container.image + workload.name + container.name:
            continue
        program = container.image_name
        component = labels.get("app.kubernetes.io/component")
        if program == "kyverno" or component == "admission-controller":
            name = _KYVERNO_ADMISSION
        elif "cleanup-controller" in (program, component):
            name = "Kyverno's cleanup webhooks"
        else:
            continue
        fails_open = any(flag in _KYVERNO_FAILS_OPEN for flag in container.at["args"].texts)
        at = container.at
        return (Webhook(name, at, fails_open, at["service"], is_registered_at_run_time=True),)
    return ()
