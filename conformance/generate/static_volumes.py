"""PersistentVolumes made beforehand: local disks, and zonal disks of a CSI driver."""

from random import Random

from conformance.api import Obj
from conformance.generate.chance import maybe, pick
from conformance.generate.machines import HOSTNAME, Machine
from conformance.generate.workloads import storage_class
from conformance.objects import ZONE


def draw_static_volumes(
    rng: Random, owner: str, claim: Obj, count: int, machines: list[Machine]
) -> list[Obj]:
    """A StorageClass with about ``count`` volumes. The spec ``claim`` is changed to ask for it."""
    form = pick(rng, {"local": 3, "zonal": 1, "labelled": 1})
    claim["storageClassName"] = name = f"{form}-{owner}"
    count = max(1, count + pick(rng, {-1: 1, 0: 4, 1: 2}))
    hosts = rng.sample(machines * count, count)
    if count <= len(machines) and maybe(rng, 0.7):
        hosts = rng.sample(machines, count)
    mode = pick(rng, {"WaitForFirstConsumer": 4, "Immediate": 1})
    volumes = [_volume(name, form, index, host) for index, host in enumerate(hosts)]
    if maybe(rng, 0.1):
        volumes[0]["spec"]["capacity"] = {"storage": "1Gi"}  # too small for the claim
    return [storage_class(name, "kubernetes.io/no-provisioner", mode), *volumes]


def _volume(class_name: str, form: str, index: int, host: Machine) -> Obj:
    metadata: Obj = {"name": f"{class_name}-{index}"}
    spec: Obj = {
        "capacity": {"storage": "10Gi"},
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": class_name,
    }
    if form == "local":
        spec["local"] = {"path": f"/mnt/disk-{index}"}
    else:
        spec["csi"] = {"driver": "csi.scaleway.com", "volumeHandle": metadata["name"]}
    if form == "labelled":
        metadata["labels"] = {ZONE: host.labels[ZONE]}
    else:
        key = HOSTNAME if form == "local" else ZONE
        there = {"key": key, "operator": "In", "values": [host.labels[key]]}
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [{"matchExpressions": [there]}]}}
    return {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": spec}
