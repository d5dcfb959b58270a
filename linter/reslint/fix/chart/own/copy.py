"""Renders a chart with edits that are not written yet."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from reslint.errors import InputError
from reslint.fix.chart.keys import KeySpace
from reslint.fix.chart.renderer import CachingRenderer, Naming
from reslint.read.document import Document
from reslint.read.paths import is_within
from reslint.record import replace
from reslint.sources.helm import command as helm
from reslint.sources.helm.chart import Chart
from reslint.sources.source import LoadedTarget, Target

#: Contents by real path.
EditedFiles = Mapping[str, bytes]
_DEEPEST = 10


class Mirror:
    """Copies of charts and values files, laid out as they are, so that `file://` paths hold."""

    def __init__(self, scratch: str) -> None:
        self.scratch = tempfile.mkdtemp(dir=scratch)
        #: By the real path of each file and folder, its copies: links may give it several.
        self._copies: dict[str, set[str]] = {}
        self._charts: set[str] = set()
        self._shown: dict[str, bytes] = {}
        self._unsaved: EditedFiles = {}

    def of(self, installation: helm.Installation) -> helm.Installation:
        root, self._unsaved = installation.root, installation.root.unsaved
        for chart in _folders(Chart(root, installation.chart)):
            if (folder := root.abspath(chart.path)) not in self._charts:
                self._charts.add(folder)
                for name in chart.loaded_names():
                    self._add(os.path.join(folder, name))
        values = (p if "://" in p else self._add(root.abspath(p)) for p in installation.values)
        is_folder = root.isdir(installation.chart)
        copy = self._place(root.abspath(installation.chart)) if is_folder else installation.chart
        return replace(installation, chart=copy, values=tuple(values))

    def show(self, files: EditedFiles) -> None:
        """Have the copies hold these contents, and otherwise what is on disk."""
        for path in {*self._shown, *files}:
            if self._shown.get(path) != files.get(path):
                for copy in self._copies_of(path):
                    _put(copy, files[path] if path in files else self._content(path))
        self._shown = dict(files)

    def _copies_of(self, path: str) -> set[str]:
        folder, name = os.path.split(path)
        beside = {os.path.join(copy, name) for copy in self._copies.get(folder, ())}
        return self._copies.get(path) or beside

    def _add(self, path: str) -> str:
        copy, real = self._place(path), os.path.realpath(path)
        _put(copy, self._shown[real] if real in self._shown else self._content(real))
        self._copies.setdefault(real, set()).add(copy)
        folder = os.path.realpath(os.path.dirname(path))
        self._copies.setdefault(folder, set()).add(os.path.dirname(copy))
        return copy

    def _content(self, real: str) -> bytes | None:
        if real in self._unsaved:
            return self._unsaved[real]
        return Path(real).read_bytes() if os.path.isfile(real) else None

    def _place(self, path: str) -> str:
        return os.path.join(self.scratch, os.path.splitdrive(path)[1].lstrip(os.sep))


class ChartCopy(CachingRenderer):
    """Renders one release from a mirror, with other values or other files."""

    def __init__(
        self, target: Target, installation: helm.Installation, mirror: Mirror, pending: EditedFiles
    ) -> None:
        """`pending` are the changes that other targets' fixes have made."""
        super().__init__(Naming(installation.release, installation.namespace))
        self.target, self.installation, self._mirror = target, installation, mirror
        with _copying():
            self._pending, self._copy = pending, mirror.of(installation)
        self._edited: dict[tuple[frozenset[tuple[str, bytes]], Naming], LoadedTarget] = {}

    @cached_property
    def _inputs(self) -> list[str]:
        root = self.installation.root
        return list(root.realpaths([*self.target.inputs(), *self.installation.values]))

    def reads(self, path: str) -> bool:
        return any(is_within(path, own) for own in self._inputs)

    def with_files(self, files: EditedFiles, naming: Naming | None = None) -> LoadedTarget:
        """Render what is on disk, with these files in its place. Raises InputError."""
        own = {path: content for path, content in files.items() if self.reads(path)}
        key = frozenset(own.items()), naming or self.naming
        if key not in self._edited:
            self._edited[key] = self._render(own, {}, key[1])
        return self._edited[key]

    def render(self, values: Mapping[str, Any], naming: Naming | None = None) -> LoadedTarget:
        return super().render(values, naming) if values else self.with_files(self._pending, naming)

    def render_afresh(self, values: Mapping[str, Any], naming: Naming) -> LoadedTarget:
        return self._render(self._pending, values, naming)

    def key_space(self, documents: Sequence[Document]) -> KeySpace:
        # The space reads files as it needs them, so its copy must not change with each trial.
        still = self.installation
        if self._pending:
            mirror = Mirror(self._mirror.scratch)
            still = mirror.of(still)
            mirror.show(self._pending)
        return KeySpace(still, len(still.values), documents)

    def _render(
        self, files: EditedFiles, values: Mapping[str, Any], naming: Naming
    ) -> LoadedTarget:
        with _copying():
            self._mirror.show(files)
        trial = replace(self._copy, extra_values=values)
        return self._run_helm(self.target, trial, naming, self.installation.chart)


@contextmanager
def _copying() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot copy the chart to a temporary folder: {error}") from None


def _folders(chart: Chart, depth: int = 0) -> Iterator[Chart]:
    """The chart, and the folders that its dependencies are built from, at any depth."""
    if not chart.is_packaged or chart.source:
        own = Chart(chart.root, chart.source) if chart.source else chart
        yield own
        for part in own.local_parts if depth < _DEEPEST else ():
            yield from _folders(part, depth + 1)


def _put(path: str, content: bytes | None) -> None:
    if content is None:
        Path(path).unlink(missing_ok=True)
    else:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content)
