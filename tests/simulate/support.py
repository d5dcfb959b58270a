"""Runs the simulator on objects given as plain data."""

from reslint.config.load import load_profile
from reslint.config.settings import ClusterSettings, Settings
from reslint.errors import Location
from reslint.model.cluster.load import cluster_of_nodes, load_cluster
from reslint.model.release import Release
from reslint.read.document import Document
from reslint.read.root import RootFolder
from reslint.simulate.simulator import Simulator
from tests.manifests import other

ZONE, HOSTNAME = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
TAINT = "k8s.scaleway.com/multiaz"


def document(data):
    return Document(data, "-", lambda _: Location("-"))


def simulate(objects, nodes=None, pools=None, profile="scaleway-multi-az"):
    """The simulator, and the workloads by name."""
    pools = pools and document({"pools": pools})["pools"]
    settings = Settings(
        load_profile(profile), RootFolder("."), cluster=ClusterSettings(pools=pools)
    )
    if nodes is None:
        cluster = load_cluster(settings)
    else:
        cluster = cluster_of_nodes(map(document, nodes), settings.profile, "nodes.yaml")
    release = Release([document(data) for data in objects], settings, cluster=cluster)
    return Simulator(release, cluster), {w.name: w for w in release.workloads}


def outcome(*objects, **cluster):
    """That of the workload called web."""
    simulator, workloads = simulate(objects, **cluster)
    return simulator.outcome(workloads["web"])


def nodes(*sizes, cpu="4", labels=None):
    """So many nodes in each zone; `labels` gives a node's further labels by its number."""
    zones = [f"fr-par-{zone}" for zone, size in enumerate(sizes, 1) for _ in range(size)]
    return [
        {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {
                "name": f"node-{number}",
                "labels": {ZONE: zone, **(labels(number) if labels else {})},
            },
            "status": {"allocatable": {"cpu": cpu, "memory": "16Gi", "pods": "110"}},
        }
        for number, zone in enumerate(zones)
    ]


def spread(key=ZONE, app="web", **fields):
    return {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", **term(key, app), **fields}


def term(key=HOSTNAME, app="web", **fields):
    return {"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}, **fields}


def workload(
    replicas, name="web", *, kind="Deployment", spreads=(), apart=(), beside=(), cpu="100m", **more
):
    """`spec` and `container` add to those parts; any other field goes to the pod."""
    spec, labels = more.pop("spec", {}), {"app": name, **more.pop("labels", {})}
    container = {"name": "app", "resources": {"requests": {"cpu": cpu}}}
    pod = {
        "tolerations": [{"key": TAINT, "operator": "Exists"}],
        "topologySpreadConstraints": list(spreads),
        "affinity": {
            "podAntiAffinity": {REQUIRED: list(apart)},
            "podAffinity": {REQUIRED: list(beside)},
        },
        "containers": [{"image": "app", **container, **more.pop("container", {})}],
        **more,
    }
    spec = {
        **({} if replicas is None else {"replicas": replicas}),
        "selector": {"matchLabels": {"app": name}},
        "template": {"metadata": {"labels": labels}, "spec": pod},
        **spec,
    }
    return other("apps/v1", kind, name, spec=spec)


def checklist(replicas, name="web", **more):
    spreads = [spread(app=name, matchLabelKeys=["pod-template-hash"])]
    return workload(replicas, name, **{"spreads": spreads, "apart": [term(app=name)], **more})


def daemon_set(name="agent", **more):
    return workload(None, name, kind="DaemonSet", **more)


def rolling(surge, unavailable):
    return {"strategy": {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}}


def budget(app="web", **limit):
    spec = {"selector": {"matchLabels": {"app": app}}, **(limit or {"maxUnavailable": 1})}
    return other("policy/v1", "PodDisruptionBudget", app, spec=spec)


def quota(hard, **spec):
    return other("v1", "ResourceQuota", "room", spec={"hard": hard, **spec})


def priority_class(name, value, **fields):
    made = other("scheduling.k8s.io/v1", "PriorityClass", value=value, **fields)
    return {**made, "metadata": {"name": name}}


def claim(mode="ReadWriteOnce", **spec):
    spec = {"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}, **spec}
    return other("v1", "PersistentVolumeClaim", "data", spec=spec)


MOUNT = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
OWN_CLAIMS = {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim()["spec"]}]}
