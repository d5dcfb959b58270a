"""Renders one chart with many sets of values, reading only what differs."""

import json
import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from reslint.errors import InputError, Location
from reslint.fix.chart.keys import KeySpace
from reslint.fix.chart.values_file import FixValuesFile
from reslint.fix.plan.nondeterminism import Nondeterminism
from reslint.read.document import Document, Reading
from reslint.read.stream import read_bytes
from reslint.record import replace
from reslint.sources.helm import command as helm
from reslint.sources.helm.target import ChartTarget
from reslint.sources.helm.values_file import overlaid
from reslint.sources.source import LoadedTarget, Target

_SEPARATOR = b"\n---\n"


class Naming(NamedTuple):
    """The release name and the namespace that a chart is rendered under."""

    release: str
    namespace: str | None


class CachingRenderer(ABC):
    """Renders one release with trial values, each set of them once."""

    #: The values need not hold under another release name.
    is_name_fixed = False

    def __init__(self, naming: Naming, unchanged: LoadedTarget | None = None) -> None:
        self.naming, self.renders = naming, 0
        self._sources: dict[tuple[str, Naming], LoadedTarget | InputError] = {}
        self._sources |= {("{}", naming): unchanged} if unchanged else {}
        self._readings: dict[tuple[bytes, int], Reading] = {}

    @abstractmethod
    def render_afresh(self, values: Mapping[str, Any], naming: Naming) -> LoadedTarget: ...

    @abstractmethod
    def key_space(self, documents: Sequence[Document]) -> KeySpace: ...

    def render(self, values: Mapping[str, Any], naming: Naming | None = None) -> LoadedTarget:
        """Raises InputError. What was rendered before is not rendered again."""
        key = json.dumps(values, sort_keys=True), naming or self.naming
        if key not in self._sources:
            try:
                self._sources[key] = self.render_afresh(values, key[1])
            except InputError as error:
                self._sources[key] = error
        if isinstance(known := self._sources[key], InputError):
            raise known
        return known

    def render_sentinels(self, values: Mapping[str, Any]) -> Sequence[Document]:
        return self.render(values).reading.documents

    @cached_property
    def nondeterminism(self) -> Nondeterminism:
        first, second = self.render({}), self.render_afresh({}, self.naming)
        return Nondeterminism(first.reading.documents, second.reading.documents)

    def _run_helm(
        self, target: Target, installation: helm.Installation, naming: Naming, chart: str
    ) -> LoadedTarget:
        """`chart` is the path that the objects are said to come from."""
        self.renders += 1
        release, namespace = naming
        output = helm.template(replace(installation, release=release, namespace=namespace))
        if namespace != self.naming.namespace:
            target = replace(target, settings=replace(target.settings, namespace=namespace))
        return LoadedTarget(target, self.read(output, chart))

    def read(self, output: bytes, chart: str) -> Reading:
        reading, seen = Reading(), Counter[bytes]()
        for text in output.split(_SEPARATOR):
            seen[text] += 1
            if (key := (text, seen[text])) not in self._readings:
                self._readings[key] = read_bytes(b"---\n" + text + b"\n", chart)
            reading.add(self._readings[key])
        for document in reading.documents:
            document.may_fall_back = False  # Helm was told which APIs are served.
        messages = (f"in the rendered output, {error.message}" for error in reading.errors)
        reading.errors = [InputError(message, Location(chart)) for message in messages]
        return reading


class Renderer(CachingRenderer):
    """Runs `helm template` for one target, with trial values in the place of `fix`'s file."""

    def __init__(self, target: ChartTarget, scratch: str, file: FixValuesFile) -> None:
        """A copy of `file` in `scratch` stands where the user gives that to Helm, else last."""
        self._target = target
        self._existing = dict(file.values)
        self._copy = os.path.join(scratch, "overlay.json")
        files = [self._copy if file.is_at(target.root, p) else p for p in target.values]
        files += [] if self._copy in files else [self._copy]
        self._installation = replace(target.installation(), values=tuple(files))
        super().__init__(Naming(self._installation.release, self._installation.namespace))

    def render_afresh(self, values: Mapping[str, Any], naming: Naming) -> LoadedTarget:
        self._write_values(values)
        return self._run_helm(self._target, self._installation, naming, self._installation.chart)

    def key_space(self, documents: Sequence[Document]) -> KeySpace:
        self._write_values({})
        return KeySpace(self._installation, self._installation.values.index(self._copy), documents)

    def _write_values(self, values: Mapping[str, Any]) -> None:
        with open(self._copy, "w", encoding="utf-8") as file:
            json.dump(overlaid(self._existing, dict(values)), file, ensure_ascii=False)
