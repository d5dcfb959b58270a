"""Reads one set of pods from the fields that its description names."""

from reslint.config.settings import Settings
from reslint.model.kinds.description import DescribedObject, Description
from reslint.model.kube.classes import add_namespace_selector, add_runtime_class
from reslint.model.kube.constraints import PER_POD_LABELS, PodIdentity
from reslint.model.kube.hooks import (
    hook_annotation,
    is_hook,
    is_lasting_hook,
    is_remade_by_upgrades,
)
from reslint.model.kube.int_or_percent import IntOrPercent, read_count
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.pod import PodFields, read_pod
from reslint.model.kube.resources import NO_RESOURCES
from reslint.model.kube.strategy import Strategy, deployment_strategy, stateful_strategy
from reslint.model.workloads.pvcs import read_claims
from reslint.model.workloads.workload import Controller, Workload, WorkloadType
from reslint.read.document import Document
from reslint.record import replace
from reslint.selector import Selector, read_selector

_REVISION_LABELS = {
    "Deployment": "pod-template-hash",
    "StatefulSet": "controller-revision-hash",
    "DaemonSet": "controller-revision-hash",
}
_JOB_NAME_LABELS = ("batch.kubernetes.io/job-name", "job-name")
_JOB_UID_LABELS = ("batch.kubernetes.io/controller-uid", "controller-uid")


def read_workload(
    described: DescribedObject,
    pods: Description,
    inventory: Inventory,
    settings: Settings,
    fields: PodFields | None = None,
) -> Workload:
    """`fields` are the pod's settings, where a controller departs from what is written."""
    document, namespace = described.document, described.namespace
    controller: Controller = pods.get("controller", "Deployment")
    fields = fields or pod_fields(described, pods)
    revision_label = pods.get("revision_label", _REVISION_LABELS.get(controller))
    labels = _pod_labels(described, pods, fields)
    labels |= _controller_labels(document, controller, revision_label)
    namespace_labels = inventory.namespace_labels(namespace)
    identity = PodIdentity(labels, revision_label, namespace, namespace_labels, settings.minor)
    ranges = inventory.limit_ranges(namespace)
    defaults = ranges.defaults if ranges else NO_RESOURCES
    replicas_at = described.at(pods.get("replicas"))
    declared = read_count(replicas_at, pods.get("default_replicas", 1) or 0)
    replicas = pods.get("fixed_replicas", declared) * pods.get("pods_per_replica", 1)
    if "more_replicas" in pods:
        replicas += read_count(described.at(pods["more_replicas"]), 0)
    claim_templates = described.at(pods.get("claim_templates"))
    workload = Workload(
        document=document,
        namespace=namespace,
        name=document.name,
        type=_type(document, controller),
        controller=controller,
        pod=read_pod(fields, identity, defaults),
        selector=_selector(described, pods),
        strategy=_strategy(described, pods, controller, settings.minor),
        replicas_at=replicas_at,
        floor=replicas,
        floor_at=replicas_at,
        ceiling=replicas,
        component=described.component or None,
        claims=read_claims(fields.spec, claim_templates, inventory, settings.cluster),
    )
    if workload.type is WorkloadType.TASK:
        from reslint.model.workloads.tasks import count_task_pods

        count_task_pods(workload, inventory)
    # Kubernetes' own kinds, whose groups have no dot, have no operator to add anything.
    if "." in pods["group"]:
        from reslint.model.kinds.additions import add_operator_settings
        from reslint.model.kinds.operated import add_operator_behaviour, operated_volumes

        add_operator_settings(workload, described, pods, identity, defaults)
        add_operator_behaviour(workload, described, pods, inventory)
        workload.claims += tuple(operated_volumes(described, pods, inventory, settings.cluster))
    if workload.type is not WorkloadType.TASK and is_remade_by_upgrades(document):
        at = hook_annotation(document)
        strategy = workload.strategy or Strategy("Hook", at, at)
        workload.strategy = replace(strategy, type="Hook")
    add_runtime_class(workload.pod, inventory)
    add_namespace_selector(workload.pod, namespace, inventory)
    return workload


def _controller_labels(
    document: Document, controller: Controller, revision_label: str | None
) -> dict[str, str]:
    """The labels that a controller adds to its pods. A value in brackets is a stand-in."""
    labels = {}
    if revision_label:
        labels[revision_label] = f"({document.kind}/{document.name})"
        if controller == "StatefulSet":
            labels |= dict.fromkeys(sorted(PER_POD_LABELS), f"({document.name}-N)")
    if controller == "Job":
        labels |= dict.fromkeys((*_JOB_NAME_LABELS, *_JOB_UID_LABELS), f"({document.name})")
        if document.kind == "Job" and document["metadata"]["name"]:
            labels |= dict.fromkeys(_JOB_NAME_LABELS, document.name)
    return labels


def _strategy(
    described: DescribedObject, pods: Description, controller: Controller, minor: int
) -> Strategy | None:
    field = described.at(pods.get("strategy"))
    limits = described.at(pods["limits"]) if "limits" in pods else field["rollingUpdate"]
    updates = pods.get("updates")
    if updates == "managed":
        return Strategy("Managed", field, limits)
    if updates in ("blue-green", "traffic-shift"):
        doubling = Strategy("Managed", field, limits, IntOrPercent(100, True), IntOrPercent(0))
        return replace(doubling, keeps_old_pods=updates == "blue-green")
    if controller == "StatefulSet":
        policy = described.document["spec"]["podManagementPolicy"].text
        return stateful_strategy(field, "Parallel" if pods.get("parallel") else policy, minor)
    if controller != "Deployment":
        return None
    strategy = deployment_strategy(field, limits)
    return _with_lone_limit(strategy) if pods.get("lone_limit") else strategy


def _with_lone_limit(strategy: Strategy) -> Strategy:
    """One limit that is above 0 leaves the other at 0, not at its default."""
    surge, unavailable = strategy.limits_at["maxSurge"], strategy.limits_at["maxUnavailable"]
    if surge and not unavailable and strategy.surge(1):
        return replace(strategy, max_unavailable=IntOrPercent(0))
    if unavailable and not surge and strategy.max_unavailable.of(1, round_up=True):
        return replace(strategy, max_surge=IntOrPercent(0))
    return strategy


def _selector(described: DescribedObject, pods: Description) -> Selector | None:
    field = described.at(pods.get("selector"))
    if field["matchLabels"] or field["matchExpressions"]:
        return read_selector(field)
    labels = field.labels or described.labels(pods.get("selector_labels", {}))
    return Selector.of(labels) if labels else None


def _type(document: Document, controller: Controller) -> WorkloadType:
    is_passing = is_hook(document) and (controller == "Pod" or not is_lasting_hook(document))
    if controller == "Job" or is_passing:
        return WorkloadType.TASK
    if controller == "Pod":
        from reslint.model.workloads.tasks import has_finished

        ends = document["spec"]["restartPolicy"].text in ("Never", "OnFailure")
        return WorkloadType.TASK if ends or has_finished(document) else WorkloadType.BARE_POD
    return WorkloadType.DAEMON_SET if controller == "DaemonSet" else WorkloadType.SCALABLE


def pod_fields(described: DescribedObject, pods: Description) -> PodFields:
    named = {key: described.at(paths) for key, paths in pods.get("pod", {}).items()}
    if "template" in pods:
        template = described.at(pods["template"])
        spec, labels = template["spec"], template["metadata"]["labels"]
    else:
        spec = named.get("spec", described.document["spec"])
        labels = spec["metadata"]["labels"]
    return PodFields.of(spec, labels)._replace(**named)


def _pod_labels(described: DescribedObject, pods: Description, fields: PodFields) -> dict[str, str]:
    """The operator's own labels win over the user's."""
    labels = fields.labels.labels
    if "inherits" in pods:
        labels = described.at(pods["inherits"].get("labels")).labels | labels
    for key in ("labels", "selector_labels"):
        if key in pods:
            labels |= described.labels(pods[key])
    for key in pods.get("varying_labels", ()):
        labels[key] = "(differs from pod to pod)"
    return labels
