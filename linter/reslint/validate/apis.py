"""Which API groups are Kubernetes' own, and why an apiVersion and kind are not served."""

from functools import lru_cache

from reslint.config.versions import shipped_versions
from reslint.record import replace
from reslint.validate.faults import FACTS, Fault, missing
from reslint.validate.schemas import Schemas, schemas_of
from reslint.wording import closest, did_you_mean, shortened

BUILT_IN_GROUPS = frozenset(FACTS["built_in_groups"])
_NEAR_CERTAIN = 0.93


def is_misspelt_group(schemas: Schemas, group: str, kind: str) -> bool:
    """Whether a group that is not Kubernetes' own was surely meant to be."""
    right = _served_as(schemas, kind)
    if not right or group.endswith(".x-k8s.io"):
        return False
    right_group = right.rpartition("/")[0]
    # The group of a custom resource always has a dot.
    if "." not in group or group == f"{right_group or 'core'}.k8s.io":
        return True
    return bool(closest(group, [right_group], _NEAR_CERTAIN))


@lru_cache(maxsize=256)
def not_served(schemas: Schemas, api_version: str, kind: str, may_fall_back: bool) -> Fault:
    right = _served_as(schemas, kind)
    if not api_version:
        hint = f"Add `apiVersion: {right}`." if right else "Set apiVersion."
        return Fault(("apiVersion",), "is required", hint)
    if not kind:
        return missing("kind")
    if kind == "PodSecurityPolicy":
        hint = "Remove it, and label the namespace for Pod Security Admission."
        return Fault(("kind",), f"{kind} was removed in 1.25", hint)
    fault = _of_another_version(schemas, api_version, kind, right)
    if fault and right and may_fall_back:
        return replace(
            fault,
            hint="Without a cluster, `helm template` may make a chart fall back to it. Pass the"
            f" chart itself to reslint, or give Helm `--api-versions {right}/{kind}`."
            f" If it stays, write {right} in the chart.",
        )
    return fault or _misspelt(schemas, api_version, kind, right)


def _of_another_version(schemas: Schemas, api_version: str, kind: str, right: str) -> Fault | None:
    versions = shipped_versions()
    # Stable APIs are never removed, so that one file tells whether the rest are worth reading.
    if "alpha" not in api_version and "beta" not in api_version:
        versions = versions if schemas_of(versions[-1]).name_of(api_version, kind) else []
    serving = [version for version in versions if schemas_of(version).name_of(api_version, kind)]
    if serving and versions.index(serving[0]) > versions.index(schemas.version):
        hint = f"Pass --kube-version if the cluster is newer than {schemas.version}."
        text = f"{api_version} is not served for {kind} until {serving[0]}"
        return Fault(("apiVersion",), text, hint)
    if serving:
        removed = versions[versions.index(serving[-1]) + 1]
    elif right and api_version in FACTS["removed_in"]:
        removed = "1.22" if kind == "Ingress" else FACTS["removed_in"][api_version]
    else:
        return None
    text = f"{api_version} was removed for {kind} in {removed}"
    if not right:
        return Fault(("apiVersion",), text, "Remove the object.")
    hint = f"Write `apiVersion: {right}`; some fields may differ there."
    return Fault(("apiVersion",), f"{text}; use {right}", hint)


def _misspelt(schemas: Schemas, api_version: str, kind: str, right: str) -> Fault:
    if right:
        text = f"{shortened(api_version)} has no {kind}{did_you_mean(right)}"
        return Fault(("apiVersion",), text, f"Write `apiVersion: {right}`.")
    spelling = closest(kind, (known for _, known in schemas.kinds), 0.8)
    text = f"{shortened(kind)} is not served in {shortened(api_version)}{did_you_mean(spelling)}"
    hint = f"Write `kind: {spelling}`." if spelling else "A custom resource needs its own group."
    return Fault(("kind",), text, hint)


@lru_cache(maxsize=256)
def _served_as(schemas: Schemas, kind: str) -> str:
    """The most stable, then the newest, apiVersion that has this kind."""
    return max(
        (api_version for api_version, _ in schemas.titled(kind)),
        key=lambda name: ("alpha" not in name, "beta" not in name, name),
        default="",
    )
