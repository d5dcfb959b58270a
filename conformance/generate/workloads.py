"""Writes a plan as a Deployment or a StatefulSet."""

from conformance.api import Obj
from conformance.generate.plans import EVERY_TAINT, NAMESPACE, Plan, Pods, Spread, pod_labels

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
MEMORY_MI = 256


def namespaced(api_version: str, kind: str, name: str, spec: Obj) -> Obj:
    metadata = {"name": name, "namespace": NAMESPACE}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}


def priority_class(name: str, value: int, **fields: str) -> Obj:
    head = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass"}
    return {**head, "metadata": {"name": name}, "value": value, **fields}


def storage_class(name: str, provisioner: str, mode: str = "WaitForFirstConsumer") -> Obj:
    head = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": name}}
    return {**head, "provisioner": provisioner, "volumeBindingMode": mode}


def claim_spec(plan: Plan) -> Obj:
    shared = plan.claim == "shared"
    return {
        "accessModes": ["ReadWriteMany" if shared else "ReadWriteOnce"],
        "storageClassName": "nfs" if shared else "sbs-default",
        "resources": {"requests": {"storage": "5Gi"}},
    }


def workload(plan: Plan) -> Obj:
    spec = {
        "replicas": plan.replicas,
        **plan.update,
        "selector": {"matchLabels": {"app": plan.name}},
        "template": {"metadata": {"labels": pod_labels(plan.name)}, "spec": pod_spec(plan)},
    }
    if plan.kind == "StatefulSet":
        spec["serviceName"] = plan.name
    if plan.claim == "per-pod":
        spec["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim_spec(plan)}]
    return namespaced("apps/v1", plan.kind, plan.name, spec)


def _present(**fields: object) -> Obj:
    return {name: value for name, value in fields.items() if value}


def pod_spec(plan: Plan) -> Obj:
    selection, memory = plan.selection, {"memory": f"{MEMORY_MI}Mi"}
    container = _present(
        name="app",
        image="registry.example/app:1",
        resources={"requests": {"cpu": f"{plan.millicores}m", **memory}, "limits": memory},
        volumeMounts=plan.claim and [{"name": "data", "mountPath": "/data"}],
    )
    volume = {"name": "data", "persistentVolumeClaim": {"claimName": plan.name}}
    return _present(
        tolerations=[
            _present(key=key != EVERY_TAINT and key, operator="Exists") for key in plan.tolerated
        ],
        nodeSelector=selection
        and selection.operator == "nodeSelector"
        and {selection.key: selection.values[0]},
        topologySpreadConstraints=list(map(_constraint, plan.spreads)),
        affinity=_present(
            nodeAffinity=_node_affinity(plan),
            podAffinity=_pod_affinity(plan, repels=False),
            podAntiAffinity=_pod_affinity(plan, repels=True),
        ),
        terminationGracePeriodSeconds=1,
        volumes=plan.claim in ("block", "shared") and [volume],
        containers=[container],
    )


def _selector(pods: Pods) -> Obj:
    return _present(labelSelector={"matchLabels": pods.labels}, matchLabelKeys=list(pods.keys))


def _constraint(spread: Spread) -> Obj:
    return _present(
        maxSkew=spread.max_skew,
        minDomains=spread.min_domains,
        topologyKey=spread.key,
        whenUnsatisfiable="DoNotSchedule" if spread.hard else "ScheduleAnyway",
        nodeAffinityPolicy=spread.affinity_policy,
        nodeTaintsPolicy=spread.taints_policy,
        **_selector(spread.pods),
    )


def _node_affinity(plan: Plan) -> Obj:
    chosen = plan.selection
    if chosen is None or chosen.operator == "nodeSelector":
        return {}
    expression = _present(key=chosen.key, operator=chosen.operator, values=list(chosen.values))
    return {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": [expression]}]}}


def _pod_affinity(plan: Plan, repels: bool) -> Obj:
    terms = [{"topologyKey": t.key, **_selector(t.pods)} for t in plan.terms if t.repels == repels]
    return {REQUIRED: terms} if terms else {}
