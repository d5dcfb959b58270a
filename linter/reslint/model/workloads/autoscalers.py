"""What decides a workload's replicas: HorizontalPodAutoscalers, KEDA, the proportional one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.hooks import is_transient_hook
from reslint.model.kube.int_or_percent import read_count
from reslint.model.kube.inventory import Inventory
from reslint.model.workloads.workload import Autoscaler, Workload, WorkloadType
from reslint.read.document import Document

_KEDA_PAUSE = "autoscaling.keda.sh/paused-replicas"
_KEDA_MAXIMUM = 100
_PROPORTIONAL = "cluster-proportional-autoscaler"


def read_autoscalers(inventory: Inventory) -> Iterator[Autoscaler]:
    if inventory.of_kind("Canary", "flagger.app"):
        from reslint.model.workloads.flagger import autoscalers_of_primaries

        return autoscalers_of_primaries(_read_written(inventory), inventory)
    return _read_written(inventory)


def _read_written(inventory: Inventory) -> Iterator[Autoscaler]:
    yield from map(_read_keda, inventory.of_kind("ScaledObject", "keda.sh"))
    for document in inventory.of_kind("HorizontalPodAutoscaler"):
        owners = document["metadata"]["ownerReferences"]
        if not any(owner["kind"].text == "ScaledObject" for owner in owners):
            yield _read_horizontal(document)


def read_proportional_autoscalers(
    workloads: Sequence[Workload], inventory: Inventory, cluster: Cluster | None
) -> Iterator[Autoscaler]:
    for workload in workloads:
        for container in workload.pod.containers:
            is_autoscaler = (
                _PROPORTIONAL in container.image or _PROPORTIONAL in container.at["command"][0].text
            )
            if is_autoscaler and workload.keeps_running:
                from reslint.model.workloads.proportional import read_proportional

                yield from read_proportional(workload, container, inventory, cluster)


def _read_horizontal(document: Document) -> Autoscaler:
    spec = document["spec"]
    target, minimum, maximum = spec["scaleTargetRef"], spec["minReplicas"], spec["maxReplicas"]
    lowest = read_count(minimum, 1)
    highest = max(read_count(maximum, lowest), lowest, 1)
    kind, name = target["kind"].text, target["name"].text
    bounds, api = (lowest, minimum, highest, maximum), target["apiVersion"].text
    return Autoscaler(document, kind, name, target, *bounds, target_api=api)


def _read_keda(document: Document) -> Autoscaler:
    spec = document["spec"]
    target, maximum = spec["scaleTargetRef"], spec["maxReplicaCount"]
    minimum = spec["idleReplicaCount"] or spec["minReplicaCount"]
    lowest, highest = read_count(minimum, 0), max(read_count(maximum, _KEDA_MAXIMUM), 1)
    paused = document["metadata"]["annotations"][_KEDA_PAUSE]
    if (pinned := read_count(paused, -1)) >= 0:
        minimum = maximum = paused
        lowest = highest = pinned
    kind, name = target["kind"].text or "Deployment", target["name"].text
    bounds = (lowest, minimum, max(highest, lowest), maximum)
    api = target["apiVersion"].text or "apps/v1"
    return Autoscaler(document, kind, name, target, *bounds, target_api=api)


def join_autoscalers(
    autoscalers: Sequence[Autoscaler], workloads: Sequence[Workload], inventory: Inventory
) -> list[Autoscaler]:
    """Give each workload its floor and ceiling. Returns the autoscalers that found no target."""
    by_name: dict[tuple[str, str, str], list[Workload]] = defaultdict(list)
    for workload in workloads if autoscalers else ():
        by_name[workload.kind, workload.namespace, workload.name].append(workload)
    unmatched = []
    for autoscaler in autoscalers:
        namespace = autoscaler.target_namespace or inventory.namespace_of(autoscaler.document)
        kind, name = autoscaler.target_kind, autoscaler.target_name
        for workload in by_name.get((kind, namespace, name), ()):
            if not inventory.may_protect(autoscaler.document, workload.document):
                continue
            if workload.type is WorkloadType.SCALABLE and autoscaler.can_scale(workload.document):
                _apply_bounds(workload, autoscaler)
                if not is_transient_hook(autoscaler.document):
                    workload.autoscalers += (autoscaler,)
        target = inventory.find(kind, namespace, name)
        if target is None or not autoscaler.can_scale(target):
            unmatched.append(autoscaler)
    return unmatched


def _apply_bounds(workload: Workload, autoscaler: Autoscaler) -> None:
    if autoscaler.unsupported is not None:
        workload.unsupported += (autoscaler.unsupported,)
        return
    if workload.autoscaler is not None and workload.autoscaler.minimum <= autoscaler.minimum:
        return
    if workload.replicas_at.value == 0 and autoscaler.document.kind == "HorizontalPodAutoscaler":
        message = f"no pod runs until someone scales it: replicas: 0 switches {autoscaler} off"
        workload.add_unsupported(workload.replicas_at, message, "Remove the replicas field.")
    workload.autoscaler = autoscaler
    workload.floor, workload.floor_at = autoscaler.minimum, autoscaler.minimum_at
    workload.ceiling = autoscaler.maximum
