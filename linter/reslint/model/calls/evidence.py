"""The addresses that workloads are given: in their own fields, and by ConfigMaps and Secrets."""

import posixpath
import re
from collections.abc import Iterator

from reslint.model.calls.dns import ClusterDns, ServiceDestination
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.resources import Container
from reslint.model.programs.config import (
    VARIABLE_SOURCES,
    ConfigSources,
    ConfigText,
    fill_variables,
    volume_sources,
)
from reslint.model.workloads.workload import Workload
from reslint.read.addresses import addresses_in, may_name
from reslint.read.document import Document, Field
from reslint.read.words import fits
from reslint.record import Record, replace

_SWITCH = r"(?i)(?:(\w+?)_+(?:ENABLED?|(DISABLED?))|(?:ENABLE|(DISABLE))_(\w+))"
_FETCHED = r"(?i)-config-?map(?:-name)?[= ](?:[a-z0-9-]+/)?([a-z0-9.-]+)"
_LONGEST_LEAD = 8


class Mention(Record):
    """An address that leads to workloads of the cluster."""

    destination: ServiceDestination
    #: What it is written under, from the outside in.
    keys: tuple[str, ...]
    at: Field
    #: The index of its line in that field's text.
    line: int = 0


class Reader(Record):
    """A container that is given some text."""

    workload: Workload
    container: Container


class SharedText(Record):
    """A mounted file, or all the variables of one `envFrom`, and everyone who is given it."""

    mentions: list[Mention]
    readers: list[Reader]
    is_file: bool


class Evidence:
    """Reads the containers of a cluster. A ConfigMap or a Secret is searched once for all."""

    def __init__(self, inventory: Inventory, dns: ClusterDns) -> None:
        self._inventory = inventory
        self._dns = dns
        self._sources = ConfigSources(inventory)
        self._files: dict[Document, dict[str, SharedText]] = {}
        self._variables: dict[tuple[Document, str], SharedText | None] = {}

    @property
    def shared(self) -> list[SharedText]:
        """What the containers that were read get through `envFrom` and volumes."""
        files = (file for by_key in self._files.values() for file in by_key.values())
        return [text for text in (*self._variables.values(), *files) if text and text.readers]

    def read(self, workload: Workload, container: Container) -> list[Mention]:
        """Return what a container's own fields name, and count it as a reader of `shared`."""
        written, reader = container.at.value, Reader(workload, container)
        if type(written) is not dict:
            return []
        if "envFrom" in written:
            self._take_variables(reader)
        if "volumeMounts" in written:
            self._mount(reader)
        if "env" in written or "command" in written or "args" in written:
            return list(self._own(reader))
        return []

    def mentions(
        self, text: str, at: Field, namespace: str, key: str = "", lead: str = ""
    ) -> Iterator[Mention]:
        for address in addresses_in(text, self._dns.names, key, lead):
            if destination := self._dns.resolve(address, namespace):
                yield Mention(destination, address.keys, at, address.line)

    def _own(self, reader: Reader) -> Iterator[Mention]:
        at, namespace = reader.container.at, reader.workload.namespace
        variables: dict[str, ConfigText] = {}

        def value_of(name: str) -> str | None:
            known = variables.get(name) or self._inherited(reader, name)
            return known.value if known else _service_link(name)

        for item in at["env"]:
            text = self._sources.variable(item)
            if text.value is None and text.at["fieldRef"]["fieldPath"].text == "metadata.namespace":
                text = replace(text, value=namespace)
            elif text.value:
                text = replace(text, value=fill_variables(text.value, value_of))
            variables[text.name] = text
        yield from self._in_variables(variables, namespace)
        if reader.container.image_name == "k8s-sidecar":
            self._collect(reader, {name: text.value or "" for name, text in variables.items()})
        earlier: list[str] = []
        for word in (*at["command"], *at["args"]):
            filled = fill_variables(word.as_written, value_of)
            lead = " ".join([*earlier[-_LONGEST_LEAD:], ""])
            yield from self.mentions(filled, word, namespace, lead=lead)
            earlier.append(filled)
        self._fetch(reader, " ".join(earlier))

    def _fetch(self, reader: Reader, command: str) -> None:
        """A program that is told `--configmap NAME` reads it from the API server."""
        namespace = reader.workload.namespace
        for name in re.findall(_FETCHED, command) if "map" in command.lower() else ():
            if source := self._inventory.find("ConfigMap", namespace, name):
                for file in self._files_of(source, namespace).values():
                    file.readers.append(reader)

    def _inherited(self, reader: Reader, name: str) -> ConfigText | None:
        """Return a variable that `envFrom` sets. The last source wins."""
        for source, prefix in reversed(list(self._variable_sources(reader))):
            entries = self._sources.entries_of(source)
            if name.startswith(prefix) and (text := entries.get(name.removeprefix(prefix))):
                return text
        return None

    def is_overridden(self, reader: Reader, at: Field) -> bool:
        """Whether the container gets another value for a variable of one of its `envFrom`."""
        sources = self._variable_sources(reader)
        prefix = next(prefix for source, prefix in sources if source is at.document)
        name = f"{prefix}{at.path[-1]}"
        winner = self._inherited(reader, name)
        is_own = any(item["name"].text == name for item in reader.container.at["env"])
        return is_own or (winner is not None and winner.at.document is not at.document)

    def _in_variables(self, variables: dict[str, ConfigText], namespace: str) -> list[Mention]:
        found = [
            (name, mention)
            for name, text in variables.items()
            if text.value
            for mention in self.mentions(text.value, text.at, namespace, name)
        ]
        switched_off = tuple(_switched_off(variables)) if found else ()
        return [mention for name, mention in found if not name.startswith(switched_off)]

    def _variable_sources(self, reader: Reader) -> Iterator[tuple[Document, str]]:
        for source in reader.container.at["envFrom"]:
            for kind, key in VARIABLE_SOURCES:
                if type(source.value) is dict and key in source.value:
                    name = source[key]["name"].text
                    if document := self._inventory.find(kind, reader.workload.namespace, name):
                        yield document, source["prefix"].text

    def _take_variables(self, reader: Reader) -> None:
        for source in self._variable_sources(reader):
            if source not in self._variables:
                self._variables[source] = self._as_variables(*source, reader.workload.namespace)
            if shared := self._variables[source]:
                shared.readers.append(reader)

    def _as_variables(self, source: Document, prefix: str, namespace: str) -> SharedText | None:
        if not self._may_name_a_service(source):
            return None
        variables = {prefix + key: text for key, text in self._sources.entries_of(source).items()}
        return SharedText(self._in_variables(variables, namespace), [], is_file=False)

    def _mount(self, reader: Reader) -> None:
        workload, at = reader.workload, reader.container.at
        volumes = {volume["name"].text: volume for volume in workload.pod.fields.spec["volumes"]}
        for mount in at["volumeMounts"]:
            volume, only = volumes.get(mount["name"].text), mount["subPath"].text
            for kind, origin in volume_sources(volume) if volume else ():
                name = (origin["name"] or origin["secretName"]).text
                source = self._inventory.find(kind, workload.namespace, name)
                if source and (files := self._files_of(source, workload.namespace)):
                    for key in self._keys_read(source, origin, only, at):
                        if key in files:
                            files[key].readers.append(reader)

    def _collect(self, reader: Reader, settings: dict[str, str]) -> None:
        """k8s-sidecar copies labelled ConfigMaps into its pod, such as Grafana's data sources."""
        label, namespace = settings.get("LABEL", ""), reader.workload.namespace
        if fits(label, "unread_files"):
            return
        for kind, _ in VARIABLE_SOURCES:
            for source in self._inventory.in_namespace(kind, namespace):
                value = source["metadata"]["labels"][label]
                if value and settings.get("LABEL_VALUE", "") in ("", value.as_written):
                    for file in self._files_of(source, namespace).values():
                        file.readers.append(reader)

    def _keys_read(self, source: Document, origin: Field, only: str, container: Field) -> list[str]:
        """Of several files of one format, a program that names some reads only those."""
        if origin["items"].value:
            paths = {item["path"].text: item["key"].text for item in origin["items"]}
            return [key for path, key in paths.items() if only in ("", path)]
        if only:
            return [only]
        line = " ".join((*container["command"].texts, *container["args"].texts))
        texts = self._sources.entries_of(source)
        named = [word for word in re.findall(r"[\w.-]+", line) if word in texts]
        # Such a file often includes those beside it.
        endings = {posixpath.splitext(key)[1] for key in named} - {".conf", ".sh", ""}
        files = self._files[source]
        return [key for key in files if key in named or posixpath.splitext(key)[1] not in endings]

    def _files_of(self, source: Document, namespace: str) -> dict[str, SharedText]:
        """Return those of its files that name a Service."""
        if source not in self._files:
            files = self._files[source] = {}
            for key, text in self._sources.entries_of(source).items():
                if text.value and not fits(key, "unread_files"):
                    # A file that holds one value is named as a variable would be.
                    name = "" if "\n" in text.value.strip() else key
                    if mentions := list(self.mentions(text.value, text.at, namespace, name)):
                        files[key] = SharedText(mentions, [], is_file=True)
        return self._files[source]

    def _may_name_a_service(self, source: Document) -> bool:
        """A shortcut for the usual ConfigMap, which names none."""
        data = source.data.get("data")
        if source.kind == "Secret" or type(data) is not dict:
            return True
        return may_name(" ".join(map(str, data.values())), self._dns.names)


def _service_link(name: str) -> str:
    """The kubelet sets `CART_DB_SERVICE_HOST` for the Service `cart-db`."""
    if not name.endswith("_SERVICE_HOST"):
        raise KeyError(name)
    return name.removesuffix("_SERVICE_HOST").lower().replace("_", "-")


def _switched_off(variables: dict[str, ConfigText]) -> Iterator[str]:
    """`SEARCH_ENABLED=false` and `DISABLE_SEARCH=1` switch off the variables in `SEARCH_`."""
    for name, text in variables.items():
        if found := re.fullmatch(_SWITCH, name):
            is_negative = found[2] or found[3]
            off = ("true", "1", "yes", "on") if is_negative else ("false", "0", "no", "off")
            if (text.value or "").lower() in off:
                yield f"{found[1] or found[4]}_"
