"""What Pod Security Admission holds against a pod, where its Namespace enforces a level.

These are the controls that manifests commonly break. Those on SELinux, AppArmor, sysctls and /proc
are left to the API server.
"""

import re
from collections.abc import Iterator, Mapping

from reslint.model.pod import Pod
from reslint.model.workload import Doubt
from reslint.read.document import Field

_ENFORCE = "pod-security.kubernetes.io/enforce"
#: Earlier versions of the standards had other controls.
_KNOWN_VERSIONS = r"latest|v1\.(2[5-9]|[3-9]\d)"
_BASELINE_CAPABILITIES = (
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD"),
    *("NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
)
_RESTRICTED_VOLUMES = (
    *("name", "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image"),
    *("persistentVolumeClaim", "projected", "secret"),
)
#: A field, and what the level asks of it.
_Breach = tuple[Field, str]


def pod_security_refusal(pod: Pod, namespace_labels: Mapping[str, str]) -> Doubt | None:
    level = namespace_labels.get(_ENFORCE)
    version = namespace_labels.get(f"{_ENFORCE}-version", "latest")
    if level not in ("baseline", "restricted") or not re.fullmatch(_KNOWN_VERSIONS, version):
        return None
    for at, wanted in (*_baseline(pod), *(_restricted(pod) if level == "restricted" else ())):
        message = f"the API server will refuse its pods: their Namespace enforces the {level} level"
        return Doubt(at, f"{message}, which {wanted}", f"Change {at}, or the label {_ENFORCE}.")
    return None


def _baseline(pod: Pod) -> Iterator[_Breach]:
    spec = pod.fields.spec
    for key in ("hostNetwork", "hostPID", "hostIPC"):
        if spec[key].value is True:
            yield spec[key], f"forbids {key}"
    yield from ((v["hostPath"], "forbids hostPath") for v in spec["volumes"] if v["hostPath"])
    for context in (spec["securityContext"], *(c.at["securityContext"] for c in pod.containers)):
        if context["privileged"].value is True:
            yield context["privileged"], "forbids privileged containers"
        if context["seccompProfile"]["type"].text == "Unconfined":
            yield context["seccompProfile"], "forbids an Unconfined seccompProfile"
        if not set(context["capabilities"]["add"].texts).issubset(_BASELINE_CAPABILITIES):
            yield context["capabilities"]["add"], "forbids adding these capabilities"
    ports = (port["hostPort"] for container in pod.containers for port in container.at["ports"])
    yield from ((port, "forbids hostPort") for port in ports if port.integer)


def _restricted(pod: Pod) -> Iterator[_Breach]:
    spec = pod.fields.spec
    for source in (at for volume in spec["volumes"] for _, at in volume.entries()):
        if source and source.path[-1] not in _RESTRICTED_VOLUMES:
            yield source, f"forbids {source.path[-1]} volumes"
    shared = spec["securityContext"]
    # From 1.35, root in a user namespace is no root.
    may_be_root = spec["hostUsers"].value is False
    for own in (container.at["securityContext"] for container in pod.containers):
        for context in () if may_be_root else (own, shared):
            if context["runAsUser"].value == 0:
                yield context["runAsUser"], "forbids runAsUser: 0"
            if not (context["runAsNonRoot"] or own["runAsNonRoot"] or shared["runAsNonRoot"]).value:
                yield context["runAsNonRoot"], "asks for runAsNonRoot: true"
        if spec["os"]["name"].text == "windows":
            continue
        if own["allowPrivilegeEscalation"].value is not False:
            yield own["allowPrivilegeEscalation"], "asks for allowPrivilegeEscalation: false"
        if not (own["seccompProfile"]["type"] or shared["seccompProfile"]["type"]):
            yield own["seccompProfile"], "asks for a seccompProfile"
        if "ALL" not in own["capabilities"]["drop"].texts:
            yield own["capabilities"]["drop"], "asks for capabilities.drop: [ALL], in capitals"
        if set(own["capabilities"]["add"].texts) - {"NET_BIND_SERVICE"}:
            yield own["capabilities"]["add"], "allows adding only NET_BIND_SERVICE"
