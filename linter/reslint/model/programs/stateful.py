"""What a manifest shows of the program in a pod: its data, whether it may run twice, its heap.

The facts are in `stateful.json`. Evidence names a port, a path or a variable, and never a value.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import reslint_schemas
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.quantity import UNIT
from reslint.model.kube.resources import PROBES, Container
from reslint.model.programs.process import Process
from reslint.model.programs.store_images import may_be_a_store
from reslint.model.workloads.workload import Workload
from reslint.record import Record

if TYPE_CHECKING:
    from reslint.model.programs.stores import Store

_FACTS = reslint_schemas.load("stateful")
#: A tag or a digest, and before it a version in the name, as in `rhel9/postgresql-15`.
_VERSION = re.compile(r"(-\d+(-(rhel\d+|centos\d+|c\d+s|el\d+))?)?(:[^/@]*)?(@.*)?$")
#: Clients have a server's variables too, and one of these beside them.
_ADDRESS_VARIABLE = r"(?i).*(?<!ROOT_)(HOST(NAME)?|URL|URI|DSN|ADDR(ESS)?|SERVER|ENDPOINT)S?"
#: What a pod mounts to talk to its node, not to keep data.
_NODE_PATH = (
    r"/(dev|proc|sys|run|var/run|lib/modules|usr/share/(zoneinfo|ca-certificates))(/.*)?"
    r"|/etc/(localtime|timezone|machine-id|os-release|hosts|resolv\.conf|ssl|pki)(/.*)?"
    r"|/var/lib/kubelet(/.*)?|.*\.sock(et)?"
)
_OTHER_HOST = (
    r"""\s(-h ?|--host[= ])(?!["']?(localhost|127\.|0\.|::1|/|\$[({]?(?i:hostname|pod_ip)))"""
)
_NO_STORAGE = ("emptyDir", "ephemeral", "configMap", "secret", "projected", "downwardAPI")
_NODE_TYPES = ("Socket", "CharDevice")
_SIZE = r"(?P<number>\d{1,15}(?:\.\d+)?)(?P<unit>[kKmMgGtT])?"
_HEX_SIZE = r"(?:0[xX])?(?P<number>[\da-fA-F]{1,15})"
_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


class Program(Record):
    """What the manifests show of the program that a workload runs."""

    workload: Workload
    inventory: Inventory

    def image_among(self, *groups: str) -> str | None:
        """The name of an image of these groups that it runs."""
        names = [name for group in groups for name in _FACTS[group]]
        for container in self.workload.pod.app_containers:
            image = _VERSION.sub("", f"/{container.image}")
            if found := next((name for name in names if image.endswith(f"/{name}")), None):
                return str(found)
        return None

    def described_store(self) -> "tuple[str, Store | None]":
        """The name of the first image that is a described store's, and that store."""
        for container in self.workload.pod.app_containers:
            name = _VERSION.sub("", container.image_name)
            if may_be_a_store(name):
                from reslint.model.programs.stores import store_of_image

                if store := store_of_image(name):
                    return name, store
        return "", None

    def data_store_evidence(self) -> str | None:
        """`it serves port 3306`: why its pods are taken to hold a database, a queue or a cache."""
        if image := self.described_store()[0] or self.image_among("undescribed_stores"):
            return f"it runs {image}"
        for process in map(self._process, self.workload.pod.app_containers):
            signs = list(islice(_sure_signs(process), 1)) or _weak_signs(process)[:2]
            if signs and not _is_proxy(process):
                return " and ".join(signs)
        return None

    def run_once_evidence(self) -> str | None:
        """`Celery beat`: what it runs that would do its work twice in two pods."""
        for process in map(self._process, self.workload.pod.app_containers):
            shown = {
                "command": f"{process.container.image} {process.actions}",
                "settings": _settings(process),
                "workload": self.workload.name,
            }
            for program in _FACTS["run_once"]:
                asked = ((program[key], text) for key, text in shown.items() if key in program)
                is_shown = any(text and re.search(pattern, text) for pattern, text in asked)
                if is_shown and not re.search(program.get("unless", "(?!)"), shown["settings"]):
                    return str(program["name"])
        return None

    def written_host_path(self) -> str | None:
        """A folder of the node in which the pods keep data."""
        mounts = (mount for c in self.workload.pod.containers for mount in c.at["volumeMounts"])
        written = {mount["name"].text for mount in mounts if mount["readOnly"].value is not True}
        for volume in self.workload.pod.fields.spec["volumes"]:
            path, kind = volume["hostPath"]["path"].text, volume["hostPath"]["type"].text
            holds_data = path and kind not in _NODE_TYPES and not re.fullmatch(_NODE_PATH, path)
            if holds_data and volume["name"].text in written:
                return path
        return None

    def saves_its_data(self) -> bool:
        """Whether a volume that outlives the pod holds its data, not just its backups or logs."""
        volumes = self.workload.pod.fields.spec["volumes"]
        has_claim = any(not claim.is_ephemeral for claim in self.workload.claims)
        if not has_claim and not any(volume["nfs"] for volume in volumes):
            return False
        # A claim template takes the place of a volume of the same name.
        templates = {claim.name for claim in self.workload.claims if claim.keeps_own_data}
        scratch = {v["name"].text for v in volumes if v["emptyDir"] or v["ephemeral"]} - templates
        lasting = templates | {
            v["name"].text for v in volumes if not any(v[k] for k in _NO_STORAGE)
        }
        mounts = [(m, c) for c in self.workload.pod.containers for m in c.at["volumeMounts"]]
        kept = [mount for mount, _ in mounts if mount["name"].text in lasting]
        if not kept:  # An operator mounts it, or it is a raw device.
            return True
        written = (mount["mountPath"].text for mount in kept if mount["readOnly"].value is not True)
        side_path = f".*({_any_of('side_paths')})/?"
        paths = [path for path in written if not re.fullmatch(side_path, path)]
        for mount, container in mounts:
            if mount["name"].text in scratch and _is_data_path(mount["mountPath"].text):
                settings = _settings(self._process(container))
                return any(_is_data_path(path) or path in settings for path in paths)
        return bool(paths)

    def heap_of(self, container: Container) -> int:
        """The most memory that its settings give one heap or cache, in thousandths; else 0."""
        process = self._process(container)
        files = (re.sub(r"(?m)^\s*#.*", "", file.value or "") for file in process.files)
        settings = "\n".join((f"{process.image} {_settings(process)}", *files))
        sizes = [
            int(match["number"], 16)
            if heap["unit"] == "hex"
            else float(match["number"]) * _UNITS[(match["unit"] or heap["unit"]).lower()]
            for heap in _FACTS["heaps"]
            for match in re.finditer(
                f"(?:{heap['setting']}){_HEX_SIZE if heap['unit'] == 'hex' else _SIZE}", settings
            )
        ]
        return int(max(sizes, default=0)) * UNIT

    def _process(self, container: Container) -> Process:
        return Process(self.workload, container, self.inventory)


def _any_of(key: str) -> str:
    return "|".join(_FACTS[key])


def _settings(process: Process) -> str:
    variables = (f"{name}={text.value or ''}" for name, text in process.environment.items())
    return "\n".join((process.expanded(process.command), *variables))


def _is_proxy(process: Process) -> bool:
    """A proxy or a pooler listens on a database's port, and keeps nothing."""
    names = f"{process.image} {process.container.name} {process.workload.name}"
    image_path = process.container.image.rpartition("/")[0].rpartition("/")[2]
    is_named = re.search(rf"(?<![a-z])({_any_of('go_betweens')})(?![a-z])", f"{image_path} {names}")
    return bool(is_named) and not _data_path(process)


def _sure_signs(process: Process) -> Iterator[str]:
    if path := _data_path(process):
        yield f"it keeps data in {path}"
    served = _ports(process)
    if ports := served.intersection(_FACTS["ports"]):
        yield f"it serves port {min(ports)}"
    if process.runs(_any_of("server_programs")) or process.says(_any_of("server_arguments")):
        yield "its command starts a data store"
    if (settings := _settings(process)) and re.search(_any_of("embedded_databases"), settings):
        yield "its settings name an embedded database, such as SQLite"
    if _is_a_client(process):
        return
    if _is_probed_as_a_server(process):
        yield "it is probed as a data store"
    if served:
        return
    if name := _variable(process, "server_variables"):
        yield f"it has the server's variable {name}"
    if re.fullmatch(rf".*[-_.]({_any_of('server_names')})", process.image):
        yield "its image is named after a data store"


def _weak_signs(process: Process) -> list[str]:
    """Return two or more, or none: each of these is found in clients too."""
    signs = []
    if ports := _ports(process).intersection(_FACTS["shared_ports"]):
        signs.append(f"it serves port {min(ports)}")
    if name := _variable(process, "server_variables") or _variable(process, "shared_variables"):
        signs.append(f"it has the variable {name}")
    ending = rf"(.*[-_.])?({_any_of('name_endings')}|{_any_of('server_names')})"
    if signs and any(re.fullmatch(ending, name) for name in (process.image, process.workload.name)):
        signs.insert(0, "it is named like a data store")
    return signs if len(signs) > 1 else []


def _data_path(process: Process) -> str | None:
    mounts = (mount for mount in process.at["volumeMounts"] if mount["readOnly"].value is not True)
    paths = (mount["mountPath"].text for mount in mounts)
    return next(filter(_is_data_path, paths), None)


def _is_data_path(path: str) -> bool:
    return re.fullmatch(f"({_any_of('data_paths')})(/.*)?", path) is not None


def _is_a_client(process: Process) -> bool:
    return any(re.fullmatch(_ADDRESS_VARIABLE, name) for name in process.environment)


def _is_probed_as_a_server(process: Process) -> bool:
    """By a data store's own client, which names no other host."""
    commands = (" ".join(process.at[probe]["exec"]["command"].texts) for probe in PROBES)
    probing = (c for c in filter(None, commands) if re.search(_any_of("server_probes"), c))
    return any(not re.search(_OTHER_HOST, command) for command in probing)


def _variable(process: Process, key: str) -> str | None:
    names = () if _is_a_client(process) else process.environment
    return next((name for name in names if re.fullmatch(_any_of(key), name)), None)


def _ports(process: Process) -> set[int]:
    """Those that it declares or is probed on; with none, those that its Services lead to."""
    at, workload = process.at, process.workload
    declared = [port["containerPort"] for port in at["ports"] if "metric" not in port["name"].text]
    ports = [*declared, *(at[probe]["tcpSocket"]["port"] for probe in PROBES)]
    if not any(ports) and len(workload.pod.app_containers) == 1:
        for service in process.services:
            ports += (port["targetPort"] or port["port"] for port in service["spec"]["ports"])
    return {port.integer for port in ports if port.integer}
