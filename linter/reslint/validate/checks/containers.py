"""One container: its resources, probes, environment and privileges."""

import re

from reslint.model.kube.quantity import UNIT, format_quantity, parse_quantity
from reslint.validate.checks.registry import CHECKS, checks, exactly_one
from reslint.validate.faults import Fault, Faults, Stage, Struct, forbidden, missing, repeats, under
from reslint.validate.syntax import one_of, pattern
from reslint.wording import closest, did_you_mean

_ENV_NAMES_RELAXED_IN = 32

_RESOURCES = ("cpu", "memory", "ephemeral-storage")
_strict_env_name = pattern(
    "[-._a-zA-Z][-._a-zA-Z0-9]*",
    2**20,
    "a variable's name",
    "letters, digits, '_', '-' and '.', not starting with a digit",
)
_env_name = pattern("[ -<>-~]+", 2**20, "a variable's name", "printable ASCII other than '='")
_env_field = one_of(
    *("metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName"),
    *("spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP"),
    "status.podIPs",
)
# `spec.host` is the first name of `spec.nodeName`, and still understood.
_OTHER_ENV_FIELDS = r"metadata\.(labels|annotations)\['.+'\]|spec\.host"
_one_env_source = exactly_one(
    "fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"
)

CHECKS["EnvFromSource"] = exactly_one("configMapRef", "secretRef")
CHECKS["LifecycleHandler"] = exactly_one("exec", "httpGet", "tcpSocket", "sleep")
CHECKS["Probe"] = exactly_one("exec", "httpGet", "tcpSocket", "grpc")


@checks("Container")
def _container(container: Struct, _minor: int) -> Faults:
    if container["image"] != container["image"].strip():
        yield Fault(("image",), "starts or ends with a space", "Remove the space.", Stage.POD)
    yield from repeats(container, "ports", "name")
    yield from repeats(container, "volumeMounts", "mountPath")
    if not (container.get("securityContext") or {}).get("privileged"):
        for index, mount in enumerate(container.get("volumeMounts") or ()):
            if mount.get("mountPropagation") == "Bidirectional":
                text = "can be Bidirectional only in a privileged container"
                yield Fault(
                    ("volumeMounts", index, "mountPropagation"), text, "Use HostToContainer."
                )
    if resources := container.get("resources"):
        yield from under(resource_faults(resources), "resources")
    for key in ("livenessProbe", "startupProbe"):
        if (probe := container.get(key)) and (probe.get("successThreshold") or 1) > 1:
            yield Fault((key, "successThreshold"), "must be 1", "Remove successThreshold.")
    if (container.get("readinessProbe") or {}).get("terminationGracePeriodSeconds"):
        yield forbidden("readinessProbe", "terminationGracePeriodSeconds", when="in this probe")


def resource_faults(resources: Struct) -> Faults:
    requests, limits = resources.get("requests") or {}, resources.get("limits") or {}
    for side, amounts in (("requests", requests), ("limits", limits)):
        for name, value in amounts.items():
            if name not in _RESOURCES:
                yield from under(_other_resource(name, value, limits), side, name)
    for name, value in requests.items():
        if name in limits:
            request, limit = parse_quantity(value) or 0, parse_quantity(limits[name]) or 0
            if request > limit >= 0:
                yield _above_limit(name, request, limit, limits[name] is None)


def _above_limit(name: str, request: int, limit: int, is_null: bool) -> Fault:
    if is_null:
        text = "is null, which is read as a limit of 0, below the request"
        return Fault(("limits", name), text, "Remove the key, or give it a value.")
    # An absurd amount can have more digits than Python will print.
    asked, allowed = (format_quantity(name, min(n, 2**80)) for n in (request, limit))
    text = f"is {asked}, above its limit of {allowed}"
    return Fault(("requests", name), text, "Lower the request, or raise the limit.")


def _other_resource(name: str, value: object, limits: Struct) -> Faults:
    is_pages = name.startswith("hugepages-")
    if "/" not in name and not is_pages:
        hint = "Use cpu, memory, ephemeral-storage, hugepages-SIZE, or a name with a domain."
        yield Fault((), f"is not a resource{did_you_mean(closest(name, _RESOURCES, 0.6))}", hint)
    elif "kubernetes.io/" not in name:
        amount = parse_quantity(value) or 0
        if not is_pages and amount % UNIT:
            yield Fault((), "must be a whole number", "Ask for whole devices.")
        elif name not in limits or (parse_quantity(limits[name]) or 0) != amount:
            yield Fault((), "needs a limit equal to the request", "Set both to the same value.")


@checks("EnvVar")
def _env_var(variable: Struct, minor: int) -> Faults:
    check = _env_name if minor >= _ENV_NAMES_RELAXED_IN else _strict_env_name
    yield from under(check(variable["name"]), "name")
    if variable.get("value") and variable.get("valueFrom") is not None:
        yield forbidden("valueFrom", when="beside a value")


@checks("EnvVarSource")
def _env_source(source: Struct, minor: int) -> Faults:
    yield from _one_env_source(source, minor)
    if (field := source.get("fieldRef")) and not re.fullmatch(
        _OTHER_ENV_FIELDS, field["fieldPath"]
    ):
        yield from under(_env_field(field["fieldPath"]), "fieldRef", "fieldPath")


@checks("VolumeMount")
def _mount(mount: Struct, _minor: int) -> Faults:
    if mount.get("subPath") and mount.get("subPathExpr"):
        yield forbidden("subPathExpr", when="beside subPath")


@checks("SecurityContext")
def _security_context(context: Struct, _minor: int) -> Faults:
    if context.get("allowPrivilegeEscalation") is False:
        added = (context.get("capabilities") or {}).get("add") or ()
        if context.get("privileged") or "CAP_SYS_ADMIN" in added:
            text = "cannot be false for a container that is privileged or has CAP_SYS_ADMIN"
            yield Fault(("allowPrivilegeEscalation",), text, "Remove one of the two.")


@checks("AppArmorProfile", "SeccompProfile")
def _profile(profile: Struct, _minor: int) -> Faults:
    if profile["type"] == "Localhost":
        if profile.get("localhostProfile") is None:
            yield missing("localhostProfile", when="with type Localhost")
    elif profile.get("localhostProfile"):
        yield forbidden("localhostProfile", when="without type Localhost")
