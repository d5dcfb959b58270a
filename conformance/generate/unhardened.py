"""Random releases that still need fixing, on the clusters where a fix may do harm."""

from pathlib import Path
from random import Random

import yaml

from conformance.api import Obj
from conformance.case import MANIFESTS, NODES
from conformance.generate import generate
from conformance.generate.chance import maybe
from conformance.generate.workloads import storage_class
from conformance.objects import WORKLOAD_KINDS, ZONE

#: What a case is about, by its index.
SETTINGS = ("few-nodes", "unlabelled-nodes", "bound-volumes")
_CLASS = storage_class("sbs-default", "csi.scaleway.com")
_CLAIM = {
    "accessModes": ["ReadWriteOnce"],
    "storageClassName": "sbs-default",
    "resources": {"requests": {"storage": "1Gi"}},
}


def write_unhardened(into: Path, seed: int, index: int) -> Path:
    rng, setting = Random(f"unhardened/{seed}/{index}"), SETTINGS[index % len(SETTINGS)]
    files = generate(seed, index)
    nodes = yaml.safe_load(files[NODES])
    objects = [obj for obj in yaml.safe_load_all(files[MANIFESTS]) if _is_kept(rng, obj)]
    workloads = [obj for obj in objects if obj["kind"] in WORKLOAD_KINDS]
    for workload in workloads:
        _strip(rng, workload["spec"]["template"]["spec"], has_zones=setting != "unlabelled-nodes")
    if setting == "few-nodes":
        nodes["items"] = rng.sample(nodes["items"], min(len(nodes["items"]), rng.randint(2, 4)))
    elif setting == "unlabelled-nodes":
        for node in nodes["items"]:
            node["metadata"]["labels"].pop(ZONE, None)
    else:
        _give_volumes(workloads[0])
        objects[:0] = [] if _CLASS in objects else [_CLASS]
    folder = into / f"{setting}-{seed}-{index:03}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / NODES).write_text(yaml.safe_dump(nodes, sort_keys=False))
    (folder / MANIFESTS).write_text(yaml.safe_dump_all(objects, sort_keys=False))
    return folder


def _is_kept(rng: Random, obj: Obj) -> bool:
    return obj["kind"] != "PodDisruptionBudget" or maybe(rng, 0.4)


def _strip(rng: Random, pod: Obj, *, has_zones: bool) -> None:
    """Without zone labels, whatever names a zone would keep today's pods from running."""
    for key in ("topologySpreadConstraints", "affinity", "nodeSelector", "tolerations"):
        if maybe(rng, 0.7) or (not has_zones and ZONE in str(pod.get(key))):
            pod.pop(key, None)
    sizes = pod["containers"][0]["resources"]
    if maybe(rng, 0.4):
        sizes["limits"] = {"memory": rng.choice(["512Mi", "6Gi", "12Gi", "32Gi"])}


def _give_volumes(workload: Obj) -> None:
    spec = workload["spec"]
    if workload["kind"] == "Deployment":
        workload["kind"], spec["serviceName"] = "StatefulSet", workload["metadata"]["name"]
        spec.pop("strategy", None)
    claims = [{"metadata": {"name": "own"}, "spec": dict(_CLAIM)}]
    spec.setdefault("volumeClaimTemplates", claims)
