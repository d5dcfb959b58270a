"""What a manifest shows of the program in a pod: its data, whether it may run twice, its heap.

The facts are in `stateful.json`. Evidence names a port, a path or a variable, and never a value.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

import reslint_schemas
from reslint.model.inventory import Inventory
from reslint.model.quantity import UNIT
from reslint.model.quorum.process import Process
from reslint.model.resources import Container
from reslint.model.selector import Selector
from reslint.model.workload import Workload

#: A tag or a digest, and before it a version in the name, as in `rhel9/postgresql-15`.
_VERSION = re.compile(r"(-\d+(-(rhel\d+|centos\d+|c\d+s|el\d+))?)?(:[^/@]*)?(@.*)?$")
#: Clients have a server's variables too, and one of these beside them.
_ADDRESS_VARIABLE = r"(?i).*(?<!ROOT_)(HOST(NAME)?|URL|URI|DSN|ADDR(ESS)?|SERVER|ENDPOINT)S?"
_PROBES = ("readinessProbe", "livenessProbe", "startupProbe")
#: What a pod mounts to talk to its node, not to keep data.
_NODE_PATH = (
    r"/(dev|proc|sys|run|var/run|lib/modules|usr/share/(zoneinfo|ca-certificates))(/.*)?"
    r"|/etc/(localtime|timezone|machine-id|os-release|hosts|resolv\.conf|ssl|pki)(/.*)?"
    r"|/var/lib/kubelet(/.*)?|.*\.sock(et)?"
)
_NODE_TYPES = ("Socket", "CharDevice")
_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


def runs_image(workload: Workload, *groups: str) -> str | None:
    """The name of an image of these groups that it runs."""
    names = [name for group in groups for name in reslint_schemas.load("stateful")[group]]
    for container in _lasting(workload):
        image = _VERSION.sub("", f"/{container.image}")
        if found := next((name for name in names if image.endswith(f"/{name}")), None):
            return str(found)
    return None


def data_store_evidence(workload: Workload, inventory: Inventory) -> str | None:
    """`it serves port 3306`: why its pods are taken to hold a database, a queue or a cache."""
    if image := runs_image(workload, "majority_systems", "databases"):
        return f"it runs {image}"
    for container in _lasting(workload):
        process = Process(workload, container, inventory)
        if not _is_go_between(container, process):
            if sure := next(_sure_signs(process), None):
                return sure
            if len(signs := list(_weak_signs(process))) > 1:
                return " and ".join(signs[:2])
    return None


def run_once_evidence(workload: Workload, inventory: Inventory) -> str | None:
    """`Celery beat`: what it runs that would do its work twice in two pods."""
    for container in _lasting(workload):
        process = Process(workload, container, inventory)
        command = f"{container.image} {process.actions}"
        for program in reslint_schemas.load("stateful")["run_once"]:
            is_excepted = re.search(program.get("unless", "(?!)"), _settings(process))
            if re.search(program["command"], command) and not is_excepted:
                return str(program["name"])
    return None


def written_host_path(workload: Workload) -> str | None:
    """A folder of the node in which the pods keep data."""
    mounts = (mount for each in workload.pod.containers for mount in each.at["volumeMounts"])
    written = {mount["name"].text for mount in mounts if mount["readOnly"].value is not True}
    for volume in workload.pod.fields.spec["volumes"]:
        path, kind = volume["hostPath"]["path"].text, volume["hostPath"]["type"].text
        holds_data = path and kind not in _NODE_TYPES and not re.fullmatch(_NODE_PATH, path)
        if holds_data and volume["name"].text in written:
            return path
    return None


def heap_of(workload: Workload, container: Container, inventory: Inventory) -> int:
    """The most memory that its settings give one heap or cache, in thousandths; 0 if none do."""
    process = Process(workload, container, inventory)
    files = (re.sub(r"(?m)^\s*#.*", "", file.value or "") for file in process.files)
    settings = "\n".join((f"{process.image} {_settings(process)}", *files))
    sizes = [
        float(match["number"]) * _UNITS[(match["unit"] or heap["unit"]).lower()]
        for heap in reslint_schemas.load("stateful")["heaps"]
        for match in re.finditer(
            rf"(?:{heap['setting']})(?P<number>\d{{1,15}}(?:\.\d+)?)(?P<unit>[kKmMgGtT])?", settings
        )
    ]
    return int(max(sizes, default=0)) * UNIT


def _lasting(workload: Workload) -> Iterator[Container]:
    return (container for container in workload.pod.containers if not container.is_init)


def _any_of(key: str) -> str:
    return "|".join(reslint_schemas.load("stateful")[key])


def _settings(process: Process) -> str:
    variables = (f"{name}={text.value or ''}" for name, text in process.environment.items())
    return "\n".join((process.expanded(process.command), *variables))


def _is_go_between(container: Container, process: Process) -> bool:
    """A proxy or a pooler listens on a database's port, and keeps nothing."""
    names = f"{process.image} {container.name} {process.workload.name}"
    image_path = container.image.rpartition("/")[0].rpartition("/")[2]
    is_named = re.search(rf"(?<![a-z])({_any_of('go_betweens')})(?![a-z])", f"{image_path} {names}")
    return bool(is_named) and not _data_path(process)


def _sure_signs(process: Process) -> Iterator[str]:
    if path := _data_path(process):
        yield f"it keeps data in {path}"
    if ports := _ports(process).intersection(reslint_schemas.load("stateful")["ports"]):
        yield f"it serves port {min(ports)}"
    if process.runs(_any_of("server_programs")) or process.says(_any_of("server_arguments")):
        yield "its command starts a data store"
    if re.search(_any_of("embedded_databases"), _settings(process)):
        yield "its settings name an embedded database, such as SQLite"
    if not _ports(process) and (name := _variable(process, "server_variables")):
        yield f"it has the server's variable {name}"


def _weak_signs(process: Process) -> Iterator[str]:
    """Each of these is found in clients too."""
    ending = rf"(.*[-_.])?({_any_of('name_endings')})"
    if any(re.fullmatch(ending, name) for name in (process.image, process.workload.name)):
        yield "it is named like a data store"
    if ports := _ports(process).intersection(reslint_schemas.load("stateful")["shared_ports"]):
        yield f"it serves port {min(ports)}"
    if name := _variable(process, "server_variables") or _variable(process, "shared_variables"):
        yield f"it has the variable {name}"


def _data_path(process: Process) -> str | None:
    mounts = (mount for mount in process.at["volumeMounts"] if mount["readOnly"].value is not True)
    paths = (mount["mountPath"].text for mount in mounts)
    return next((p for p in paths if re.fullmatch(f"({_any_of('data_paths')})(/.*)?", p)), None)


def _variable(process: Process, key: str) -> str | None:
    names = process.environment
    if any(re.fullmatch(_ADDRESS_VARIABLE, name) for name in names):
        return None
    return next((name for name in names if re.fullmatch(_any_of(key), name)), None)


def _ports(process: Process) -> set[int]:
    """Those that it declares or is probed on; with none, those that its Services lead to."""
    at, workload = process.at, process.workload
    declared = [port["containerPort"] for port in at["ports"] if "metric" not in port["name"].text]
    ports = [*declared, *(at[probe]["tcpSocket"]["port"] for probe in _PROBES)]
    if not any(ports) and len(list(_lasting(workload))) == 1:
        services = process.inventory.in_namespace("Service", workload.namespace, workload.document)
        for spec in (service["spec"] for service in services):
            selected = spec["selector"].labels
            if selected and Selector.of(selected).matches(workload.pod.labels):
                ports += (port["targetPort"] or port["port"] for port in spec["ports"])
    return {port.integer for port in ports if port.integer}
