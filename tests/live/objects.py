"""Small snapshots. A node's zone is the first letter of its name."""

import copy
from functools import reduce

BLOCKED, OUTAGE, PENDING = "live-drain-blocked", "live-drain-outage", "live-drain-pending"
UNKNOWN = "live-drain-unknown"
HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
APP = [{"name": "app", "image": "app:1"}]
MOUNTS = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
SPREAD = {
    "maxSkew": 1,
    "topologyKey": ZONE,
    "whenUnsatisfiable": "DoNotSchedule",
    "labelSelector": {"matchLabels": {"app": "web"}},
}
MASTER = {"node-role.kubernetes.io/control-plane": ""}
VOTERS = {"reslint/quorum": "true"}


def thing(api_version, kind, name, spec, namespace="shop", **metadata):
    metadata = {"name": name, "namespace": namespace, **metadata}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}


def condition(is_ready):
    return [{"type": "Ready", "status": str(is_ready)}]


def node(name, ready=True, zoned=True, labels=None, **spec):
    labels = {**({ZONE: name[0]} if zoned else {}), **(labels or {})}
    status = {"conditions": condition(ready), "allocatable": {"cpu": "4", "pods": "110"}}
    return thing("v1", "Node", name, spec, None, labels=labels) | {"status": status}


def nodes(names="a1 a2 b1 b2", **options):
    return [node(name, **options) for name in names.split()]


def owned_by(kind, name, api_version="apps/v1"):
    return [{"apiVersion": api_version, "kind": kind, "name": name, "controller": True}]


def pod(name, on, owners=None, labels=None, spec=None, phase="Running", **metadata):
    """`a1!` is a pod on a1 that is not ready."""
    spec = {"containers": APP, **(spec or {}), "nodeName": on.rstrip("!")}
    status = {"phase": phase, "conditions": condition(not on.endswith("!"))}
    made = thing("v1", "Pod", name, spec, labels=labels or {}, ownerReferences=owners, **metadata)
    return made | {"status": status}


def workload(on, name="web", kind="Deployment", replicas=None, spec=None, labels=None, **metadata):
    """The object and its pods, without the ReplicaSet between them."""
    labels, places = labels or {"app": name}, on.split()
    template = {"metadata": {"labels": labels}, "spec": {"containers": APP, **(spec or {})}}
    wanted = len(places) if replicas is None else replicas
    body = {"replicas": wanted, "selector": {"matchLabels": labels}, "template": template}
    owners = owned_by(kind, name)
    if kind == "Deployment":
        owners, labels = owned_by("ReplicaSet", f"{name}-5d"), labels | {"pod-template-hash": "5d"}
    namespace = metadata.get("namespace", "shop")
    return [
        thing("apps/v1", kind, name, body, **metadata),
        *(
            pod(f"{name}-{number}", place, owners, labels, spec, namespace=namespace)
            for number, place in enumerate(places)
        ),
    ]


def budget(name="web", app="web", status=None, **spec):
    spec["selector"] = {"matchLabels": {"app": app}}
    return thing("policy/v1", "PodDisruptionBudget", name, spec, generation=2) | {"status": status}


def apart(key=HOSTNAME, app="web", kind="podAntiAffinity"):
    term = {"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}}
    return {"affinity": {kind: {REQUIRED: [term]}}}


def disk(**volume):
    claim = thing("v1", "PersistentVolumeClaim", "data", {"volumeName": "pv"})
    return [claim, thing("v1", "PersistentVolume", "pv", volume, None)]


def sized(cpu, **spec):
    return {"containers": [{"name": "app", "resources": {"requests": {"cpu": cpu}}}], **spec}


def with_port(**port):
    return {"containers": [{"name": "app", "ports": [{"containerPort": 80, **port}]}]}


def changed(objects, path, value):
    """The first of them."""
    first = copy.deepcopy(objects[0])
    *parents, key = path.split(".")
    reduce(lambda data, step: data.setdefault(step, {}), parents, first)[key] = value
    return [first, *objects[1:]]


def running(image, **env):
    variables = [{"name": name, "value": value} for name, value in env.items()]
    return {"containers": [{"name": "main", "image": image, "env": variables}]}


#: A volume that follows its pod to any node.
KEEPS_DATA = {"volumes": [{"name": "data", "nfs": {"server": "files", "path": "/data"}}]}


def etcd(listed):
    members = ",".join(f"m{n}=http://q-{n}.peers:2380" for n in range(listed))
    return running("etcd:3", ETCD_INITIAL_CLUSTER=members)
