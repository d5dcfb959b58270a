"""The signs that a workload keeps state, so that more pods would break it."""

import re

import reslint_schemas
from reslint.api import Workload
from reslint.model.claims import Storage

#: Their controllers run plain copies of a pod. An operator sets up replication itself.
_PLAIN_GROUPS = ("", "apps", "argoproj.io", "apps.openshift.io", "apps.kruise.io")
#: What a pod mounts to talk to its node, not to keep data.
_NODE_PATH = re.compile(
    r"/(dev|proc|sys|run|var/run|lib/modules|usr/share/(zoneinfo|ca-certificates))(/.*)?"
    r"|/etc/(localtime|timezone|machine-id|os-release|hosts|resolv\.conf|ssl|pki)(/.*)?"
    r"|/var/lib/kubelet(/.*)?|.*\.sock(et)?"
)
_NODE_TYPES = ("Socket", "CharDevice")
_SINGLETON = "declare it a singleton (annotation reslint/singleton, or workloads in the config)"


def why_not_more(workload: Workload) -> str | None:
    """Why more pods would not help or would do harm, and what to do instead."""
    for claim in workload.claims:
        if claim.is_block and not claim.per_pod:
            return (
                f"More pods cannot share its block volume {claim.name}: move the data to shared"
                f" storage or a claim for each pod first, or {_SINGLETON}."
            )
        if claim.storage is Storage.UNKNOWN and not claim.per_pod and workload.floor <= 1:
            return (
                f"Its claim {claim.name} is not in the release, so it may be a block volume: add"
                f" pods only if they can share it, or {_SINGLETON}."
            )
    if workload.floor > 1 or workload.document.group not in _PLAIN_GROUPS:
        return None
    if path := _written_host_path(workload):
        return (
            f"More pods would each write to their own node's {path}: move the data to shared"
            f" storage or mount it read-only first, or {_SINGLETON}."
        )
    keeps_data = any(claim.per_pod and not claim.is_ephemeral for claim in workload.claims)
    if keeps_data or workload.quorum or _runs_a_stateful_image(workload):
        return (
            f"More pods would each keep their own data: set up replication first, or {_SINGLETON}."
        )
    if workload.controller == "StatefulSet":
        return (
            "A StatefulSet's pods usually keep their own state: add pods only if they replicate"
            f" it, or {_SINGLETON}."
        )
    if workload.strategy is not None and workload.strategy.type == "Recreate":
        return f"Recreate suggests that two pods must never run at once: if so, {_SINGLETON}."
    return None


def _written_host_path(workload: Workload) -> str | None:
    mounts = (mount for one in workload.pod.containers for mount in one.at["volumeMounts"])
    written = {mount["name"].text for mount in mounts if mount["readOnly"].value is not True}
    for volume in workload.pod.fields.spec["volumes"]:
        path, kind = volume["hostPath"]["path"].text, volume["hostPath"]["type"].text
        holds_data = path and kind not in _NODE_TYPES and not _NODE_PATH.fullmatch(path)
        if holds_data and volume["name"].text in written:
            return path
    return None


def _runs_a_stateful_image(workload: Workload) -> bool:
    endings = tuple(f"/{name}" for name in reslint_schemas.load("stateful")["images"])
    images = (one.image for one in workload.pod.containers if not one.is_init)
    return any(re.sub(r"(:[^/@]*)?(@.*)?$", "", f"/{image}").endswith(endings) for image in images)
