"""A pod as a whole: what its containers and volumes must agree on."""

from collections.abc import Collection, Iterator

from reslint.model.kube.pod import POD_RESOURCES_SINCE
from reslint.read.document import FieldPath
from reslint.record import replace
from reslint.validate.checks.containers import resource_faults
from reslint.validate.checks.registry import checks
from reslint.validate.checks.scheduling import merged_key_faults, repeated_spreads
from reslint.validate.faults import Fault, Faults, Stage, Struct, forbidden, missing, repeats, under
from reslint.wording import closest, did_you_mean, shortened

_SLEEP_IN = 30
_CONTAINER_RESTARTS_IN = 34
_DEFAULT_GRACE = 30
# Looking for a likely name is slow, and no use among very many.
_MOST_SUGGESTIONS = 100

_SIDECAR_ONLY = ("lifecycle", "livenessProbe", "readinessProbe", "startupProbe")


def pod_faults(
    spec: Struct, labels: Collection[str], minor: int, claims: Collection[str] = ()
) -> Faults:
    """What depends on the pod's owner: the label keys it gets, and the volumes added to it."""
    volumes = {*claims, *(volume["name"] for volume in spec.get("volumes") or ())}
    for place, container in _containers(spec):
        for key in ("volumeMounts", "volumeDevices"):
            for index, mount in enumerate(container.get(key) or ()):
                if mount["name"] not in volumes:
                    yield _no_volume(mount["name"], volumes).under(*place, key, index, "name")
    yield from merged_key_faults(spec, labels, minor)


def _no_volume(name: str, volumes: Collection[str]) -> Fault:
    likely = closest(name, sorted(volumes)) if len(volumes) <= _MOST_SUGGESTIONS else ""
    text = f'"{shortened(name)}" is not a volume of the pod{did_you_mean(shortened(likely))}'
    return Fault((), text, "Add the volume under volumes, or remove the mount.")


def _containers(spec: Struct) -> Iterator[tuple[FieldPath, Struct]]:
    for key in ("containers", "initContainers"):
        for index, container in enumerate(spec.get(key) or ()):
            yield (key, index), container


@checks("Pod")
def _pod(pod: Struct, minor: int) -> Faults:
    metadata = pod.get("metadata") or {}
    # A pod read from a cluster has had its label keys merged into its selectors already.
    is_stored = metadata.get("uid") or metadata.get("creationTimestamp") or pod.get("status")
    labels = () if is_stored else metadata.get("labels") or ()
    for fault in pod_faults(pod["spec"], labels, minor):
        yield replace(fault.under("spec"), stage=Stage.VALUE)


@checks("PodSpec")
def _pod_spec(spec: Struct, minor: int) -> Faults:
    names = set()
    for place, container in _containers(spec):
        if container["name"] in names:
            yield Fault((*place, "name"), "repeats that of another container", "Rename one.")
        names.add(container["name"])
        if container.get("lifecycle") and minor >= _SLEEP_IN:
            yield from under(_sleeps(container["lifecycle"], spec), *place, "lifecycle")
        if place[0] == "initContainers":
            yield from under(_init_container(container, minor), *place)
        elif container.get("restartPolicy") and minor < _CONTAINER_RESTARTS_IN:
            yield forbidden(*place, "restartPolicy", when="outside initContainers")
    yield from _host_ports(spec)
    yield from repeats(spec, "volumes", "name")
    yield from repeated_spreads(spec)
    if spec.get("resources") and minor >= POD_RESOURCES_SINCE:
        yield from under(resource_faults(spec["resources"]), "resources")
    if spec.get("dnsPolicy") == "None" and not (spec.get("dnsConfig") or {}).get("nameservers"):
        yield missing("dnsConfig", "nameservers", when="with dnsPolicy None")
    if spec.get("shareProcessNamespace") and spec.get("hostPID"):
        yield forbidden("shareProcessNamespace", when="beside hostPID")


def _init_container(container: Struct, minor: int) -> Faults:
    policy = container.get("restartPolicy")
    if policy == "Always":
        return
    if policy and minor < _CONTAINER_RESTARTS_IN:
        yield Fault(("restartPolicy",), "can only be Always", "Use Always, or remove it.")
        return
    for key in _SIDECAR_ONLY:
        if container.get(key) is not None:
            yield forbidden(key, when="in an init container without restartPolicy Always")


def _sleeps(lifecycle: Struct, spec: Struct) -> Faults:
    grace = spec.get("terminationGracePeriodSeconds")
    grace = _DEFAULT_GRACE if grace is None else grace
    for hook in ("postStart", "preStop"):
        sleep = (lifecycle.get(hook) or {}).get("sleep")
        if sleep and not 0 <= (sleep.get("seconds") or 0) <= grace:
            text = f"must be between 0 and the grace period of {grace} s"
            hint = "Shorten the sleep, or raise terminationGracePeriodSeconds."
            yield Fault((hook, "sleep", "seconds"), text, hint)


def _host_ports(spec: Struct) -> Faults:
    on_host_network, taken = spec.get("hostNetwork"), set()
    for number, container in enumerate(spec["containers"]):
        for index, port in enumerate(container.get("ports") or ()):
            host_port = port.get("hostPort") or (on_host_network and port["containerPort"])
            if not host_port:
                continue
            place = ("containers", number, "ports", index)
            address = (host_port, port.get("protocol") or "TCP", port.get("hostIP") or "")
            if on_host_network and host_port != port["containerPort"]:
                text = "must equal containerPort with hostNetwork"
                yield Fault((*place, "hostPort"), text, "Remove hostPort.")
            elif address in taken:
                yield Fault(place, "takes a host port a second time", "Choose another port.")
            taken.add(address)


@checks("Volume")
def _volume(volume: Struct, _minor: int) -> Faults:
    sources = [key for key, value in volume.items() if key != "name" and value is not None]
    for key in sources[1:]:
        yield forbidden(key, when=f"beside {sources[0]}")
