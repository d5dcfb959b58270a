"""A declared release's own layer of values: whether `fix` may write there, and the new text."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from reslint.errors import Location
from reslint.fix.backends import FixRun
from reslint.fix.chart.values_file import Comments, FixValuesFile
from reslint.fix.files.data import UnsafeEditError, with_value
from reslint.fix.files.file import TextFile
from reslint.fix.other_configs import unverifiable_inputs
from reslint.read.data import ABSENT, differences, value_at
from reslint.read.document import Document, FieldPath, format_path
from reslint.read.encoding import as_text
from reslint.read.files import SUFFIXES
from reslint.read.mapping import mapping_or_empty
from reslint.read.paths import is_part_of_a_chart, is_within
from reslint.read.stream import read_bytes
from reslint.sources.declaration import unknown_keys
from reslint.sources.helm.values_file import Layer, overlaid
from reslint.sources.release.target import ReleaseTarget
from reslint.sources.source import Target


class OwnLayer:
    """The most specific layer of a release: a values file, or a mapping in an object."""

    def __init__(self, target: ReleaseTarget, run: FixRun) -> None:
        self._target, self._run, self._root = target, run, target.root
        self._layer = layer = target.release.own_layer or Layer((), {})
        self.values: dict[str, Any] = layer.data
        self.location = target.home if layer.at is None else layer.at.location
        self.path = self.location.path
        #: Among the objects of the file, the one that holds it; None for a whole file.
        self._position = self._find_object()
        #: Why the user has to add the values, if so.
        self.obstacle = next(self._obstacles(), None)

    def merged(self, values: Mapping[str, Any], comments: Comments, chart: str) -> bytes:
        """Return the file with the values; nothing if it is not written. Raises UnsafeEditError."""
        if key := next(unknown_keys(values), None):
            raise UnsafeEditError(f"{format_path(key[:1])} would repeat a value that is not known")
        self._require_no_copy(values, ())
        if self._position is None or self._layer.at is None:
            if self.obstacle or self._layer.at is None:
                return b""
            return FixValuesFile(self.path, self._run.workspace).merged(values, comments, chart)
        content, prefix = self._run.workspace.read(self.path), self._layer.at.path
        document = self._objects(content)[self._position]
        written = value_at(document.data, prefix) or {}
        for key, _, _ in differences(self.values, overlaid(self.values, dict(values))):
            self._require_as_written(key, written)
        if self.obstacle:
            return b""
        file = TextFile(content)
        file.change(document, with_value(document.data, prefix, overlaid(written, dict(values))))
        return file.content({(*prefix, *key): text for key, text in comments.items()})

    def _require_no_copy(self, values: Any, key: FieldPath) -> None:
        """What another layer takes from a Secret or a variable must not be laid open or frozen."""
        if type(values) is dict:
            for step, inner in values.items():
                self._require_no_copy(inner, (*key, step))
            return
        layer = next((own for own in self._target.release.layers[::-1] if own.sets(key)), None)
        if layer is None or layer is self._layer or layer.file or layer.prefix or layer.at is None:
            return
        given = layer.at.follow(key)
        path, number = given.location.path, given.location.line
        line = "".join(as_text(self._root.content_of(path)).split("\n")[number - 1 : number])
        is_plain = str(key[-1]) in line and not re.search(r"\$\{|\{\{", line)
        is_repeated = bool(given.value) and (type(given.value) is list or "\n" in given.text)
        is_written = not self.obstacle
        if (is_written or not is_plain) if is_repeated else (is_written and not is_plain):
            cause = f"{format_path(key)} may come from a Secret or a variable"
            raise UnsafeEditError(f"{cause}: change it at {path}:{number}")

    def _require_as_written(self, key: FieldPath, written: Any) -> None:
        """A variable must stay, and a later patch would undo the change."""
        given, own = value_at(self.values, key, ABSENT), value_at(written, key, ABSENT)
        if given == own or self._layer.at is None:
            return
        place = self._layer.at.follow(key).location
        patches_the_declaration = self.path != place.path and place.path == self._target.home.path
        if own is not ABSENT or not patches_the_declaration:
            cause = f"{format_path(key)} comes from a variable or a patch"
            raise UnsafeEditError(f"{cause}: change it at {place.path}:{place.line}")

    def _objects(self, content: bytes) -> list[Document]:
        return read_bytes(content, self.path, lenient=True).documents

    def _find_object(self) -> int | None:
        at = self._layer.at
        if at is None or not at.path:
            return None
        for position, document in enumerate(self._objects(self._root.content_of(self.path))):
            written = document.root.follow(at.path)
            is_mapping = not written or type(written.value) is dict
            if is_mapping and (document.kind, written.location) == (at.document.kind, at.location):
                return position
        return None

    def _obstacles(self) -> Iterator[str]:
        root, lint = self._root, self._run.lint
        content = root.content_of(self.path)
        if self._position is None:
            document = mapping_or_empty(content, self.path)
            is_file = self._layer.file or (self.values and self.path.endswith(SUFFIXES))
            if not is_file or document.data != self.values:
                yield "they are not plain YAML there"
        if is_part_of_a_chart(root.join(self.path)):
            yield "a chart's own files are never edited"
        if TextFile(content).is_signed:
            yield "SOPS signs the file"
        for path, reader in unverifiable_inputs(lint.config, lint.scans, self.path):
            if is_within(root.realpath(self.path), path):
                yield reader
        top = root.relpath(lint.config.top)
        for other in (*self._run.targets, *lint.listed_targets, *lint.targets_below(top)):
            if other.name != self._target.name and self._is_read_by(other):
                yield f"{other.name} has the same values, so give this release some of its own"
        # Those that are not rendered, such as the `unlisted`.
        for declared in lint.scans.scan(top).declarations:
            is_other = self._place(declared.location) != self._place(self._target.home)
            if is_other and root.realpath(self.path) in root.realpaths(declared.values_files):
                yield f"{declared.kind} {declared.name} reads the file too"

    def _is_read_by(self, other: Target) -> bool:
        root, own = self._root, self._place(self.location)
        if own[0] in root.realpaths(other.extra_inputs):
            return True
        if not isinstance(other, ReleaseTarget):
            return False
        places = (layer.at.location for layer in other.release.layers if layer.at is not None)
        is_copy = self._place(other.home) == self._place(self._target.home)
        return own in map(self._place, places) or (
            is_copy and own[0] in root.realpaths(other.inputs())
        )

    def _place(self, location: Location) -> tuple[str, int, int]:
        return self._root.realpath(location.path), location.line, location.column
