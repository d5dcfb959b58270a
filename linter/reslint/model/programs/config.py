"""The environment and the files that a container gets from ConfigMaps and Secrets."""

import binascii
import posixpath
import re
from collections.abc import Callable, Iterator

from reslint.model.kube.inventory import Inventory
from reslint.read.document import Document, Field
from reslint.record import Record, replace

VARIABLE_SOURCES = (("ConfigMap", "configMapRef"), ("Secret", "secretRef"))
_VARIABLE = r"\$(?:\((\w+)\)|\{(\w+)(?::?-([^{}$]*))?\}|(\w+))"
_LONGEST_VARIABLE = 4096


class ConfigText(Record):
    """The value of a variable, a flag or a mounted file."""

    #: What a report may call it: a variable's name, a flag, a file's path.
    name: str
    #: None where it is set but the release does not show to what.
    value: str | None
    at: Field

    @property
    def label(self) -> str:
        return posixpath.basename(self.name)


class ConfigSources:
    """Follows references to ConfigMaps and Secrets, and decodes each of them once."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._texts: dict[Document, dict[str, ConfigText]] = {}

    def environment(self, container: Field) -> dict[str, ConfigText]:
        found = {}
        for source in container["envFrom"]:
            for kind, key in VARIABLE_SOURCES:
                for text in (self._entries(kind, source[key]["name"]) or {}).values():
                    name = source["prefix"].text + text.name
                    found[name] = replace(text, name=name)
        for item in container["env"]:
            found[item["name"].text] = self.variable(item)
        return found

    def lacks_variables(self, container: Field) -> bool:
        """Whether an `envFrom` names a source that is not in the release."""
        return any(
            source[key] and self._entries(kind, source[key]["name"]) is None
            for source in container["envFrom"]
            for kind, key in VARIABLE_SOURCES
        )

    def files(self, pod_spec: Field, container: Field) -> Iterator[ConfigText]:
        """A volume whose source is not in the release is one file without a value."""
        volumes = {volume["name"].text: volume for volume in pod_spec["volumes"]}
        for mount in container["volumeMounts"]:
            volume = volumes.get(mount["name"].text)
            folder, only = mount["mountPath"].text.rstrip("/"), mount["subPath"].text
            for file in self._volume(volume) if volume else ():
                if file.value is None or file.name == only:
                    yield replace(file, name=folder)
                elif not only:
                    yield replace(file, name=f"{folder}/{file.name}")

    def variable(self, item: Field) -> ConfigText:
        """Return the value of an entry of `env`."""
        name, origin = item["name"].text, item["valueFrom"]
        if not origin:
            return ConfigText(name, item["value"].as_written, item["value"])
        for kind, key in (("ConfigMap", "configMapKeyRef"), ("Secret", "secretKeyRef")):
            entries = self._entries(kind, at["name"]) if (at := origin[key]) else None
            if text := entries and entries.get(at["key"].text):
                return replace(text, name=name)
        return ConfigText(name, None, origin)

    def _volume(self, volume: Field) -> Iterator[ConfigText]:
        for kind, at in volume_sources(volume):
            entries = self._entries(kind, at["name"] or at["secretName"])
            if entries is None:
                yield ConfigText("", None, at)
            elif not at["items"].value:
                yield from entries.values()
            else:
                paths = {item["path"].text: item["key"].text for item in at["items"]}
                for path, key in paths.items():
                    if key in entries:
                        yield replace(entries[key], name=path)

    def _entries(self, kind: str, name: Field) -> dict[str, ConfigText] | None:
        if not name:
            return None
        source = self._inventory.find(kind, self._inventory.namespace_of(name.document), name.text)
        return self.entries_of(source) if source else None

    def entries_of(self, source: Document) -> dict[str, ConfigText]:
        """Return those of a ConfigMap or a Secret, by key."""
        if source not in self._texts:
            self._texts[source] = {text.name: text for text in _decoded_entries(source)}
        return self._texts[source]


def volume_sources(volume: Field) -> Iterator[tuple[str, Field]]:
    """Yield a volume's references to ConfigMaps and Secrets, each after its kind."""
    for source in (volume, *volume["projected"]["sources"]):
        for kind, at in (("ConfigMap", source["configMap"]), ("Secret", source["secret"])):
            if at:
                yield kind, at


def fill_variables(text: str, value_of: Callable[[str], str | None]) -> str:
    """Fill in `$(A)`, `$A`, `${A}` and `${A:-default}`. `value_of` raises KeyError if unset."""

    def fill(match: re.Match[str]) -> str:
        try:
            value = value_of(match[1] or match[2] or match[4])
        except KeyError:
            value = match[3]
        return match[0] if value is None or len(value) > _LONGEST_VARIABLE else value

    return re.sub(_VARIABLE, fill, text) if "$" in text else text


def _decoded_entries(document: Document) -> Iterator[ConfigText]:
    encoded, plain = ("data", "stringData") if document.kind == "Secret" else ("binaryData", "data")
    for key, at in document[encoded].entries():
        yield ConfigText(key, _decoded(at.text), at)
    for key, at in document[plain].entries():
        yield ConfigText(key, at.as_written, at)


def _decoded(text: str) -> str | None:
    try:
        return binascii.a2b_base64(text).decode()
    except ValueError:
        return None
