"""The signs that a workload keeps state, so that more pods would break it."""

import re
from collections.abc import Iterator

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
_FIXED_MEMBERS = (
    "Its settings list its members, and a new pod would not be one: change both at once."
)
#: A tag or a digest, and before it a version in the name, as in `rhel9/postgresql-15`.
_VERSION = re.compile(r"(-\d+(-(rhel\d+|centos\d+|c\d+s|el\d+))?)?(:[^/@]*)?(@.*)?$")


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
    if workload.document.group not in _PLAIN_GROUPS:
        return None
    return _why_not_another(workload) if workload.floor > 1 else _why_not_a_second(workload)


def _why_not_another(workload: Workload) -> str | None:
    """Several pods show that copies can run, but not that a new one would join them."""
    quorum = workload.quorum
    if quorum and quorum.system != "declared":
        return _FIXED_MEMBERS if 0 < len(quorum.members) <= workload.floor else None
    if _runs(workload, "majority_systems"):
        advice = "" if quorum else ' If they vote, set the annotation reslint/quorum: "true".'
        return (
            f"Its members may be fixed, or need an odd count: add one by its own procedure.{advice}"
        )
    settings = "\n".join(_settings(workload))
    last_pod = rf"(?<![\w-]){re.escape(workload.name)}-({workload.floor - 1}(?![\w-])|\{{\d+\.\.)"
    if workload.controller == "StatefulSet" and re.search(last_pod, settings):
        return _FIXED_MEMBERS
    signs = reslint_schemas.load("stateful")["signs_of_replication"]
    if _runs(workload, "databases") and not re.search("|".join(signs), settings):
        return (
            "Nothing shows that this database replicates, so a new pod may keep its own data: add"
            f" one only if it would get a copy, or run one pod and {_SINGLETON}."
        )
    return None


def _why_not_a_second(workload: Workload) -> str | None:
    if path := _written_host_path(workload):
        return (
            f"More pods would each write to their own node's {path}: move the data to shared"
            f" storage or mount it read-only first, or {_SINGLETON}."
        )
    keeps_data = any(claim.keeps_own_data for claim in workload.claims)
    is_known = _runs(workload, "majority_systems", "databases", "applications")
    if keeps_data or workload.quorum or is_known:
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


def _runs(workload: Workload, *groups: str) -> bool:
    known = reslint_schemas.load("stateful")
    endings = tuple(f"/{name}" for group in groups for name in known[group])
    images = (one.image for one in workload.pod.containers if not one.is_init)
    return any(_VERSION.sub("", f"/{image}").endswith(endings) for image in images)


def _settings(workload: Workload) -> Iterator[str]:
    for at in (container.at for container in workload.pod.containers):
        yield from (*at["command"].texts, *at["args"].texts)
        yield from (f"{one['name'].text}={one['value'].as_written}" for one in at["env"])
