"""Whether a chart target renders what a declaration deploys.

It does if Helm is given the same, or else if Helm makes the same of both.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import zip_longest
from typing import Any, NamedTuple

import reslint_schemas
from reslint.errors import InputError
from reslint.read.data import ABSENT, differences, value_at
from reslint.read.document import Document, FieldPath, Reading, format_path
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes
from reslint.record import replace
from reslint.sources.declaration import (
    NO_TARGET,
    OTHER_NAMESPACE,
    OTHER_RELEASE,
    OTHER_VALUES,
    OTHER_VERSION,
    UNREAD_VALUES,
    Declaration,
    Reason,
    unknown_keys,
)
from reslint.sources.helm import command as helm
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.dependencies import has_version
from reslint.sources.helm.remote_chart import is_exact
from reslint.sources.helm.render import cached_template
from reslint.sources.helm.set_values import assignments
from reslint.sources.helm.target import ChartTarget
from reslint.sources.helm.values_file import Layer, merged, values_in
from reslint.sources.source import Target
from reslint.wording import listed

_CHECKSUM = re.compile(r"[0-9a-f]{32,128}")
_IMAGE = re.compile(r"(.*?)(?::([\w.-]+))?(?:@[\w:]+)?", re.DOTALL)


class _Difference(NamedTuple):
    """A field, or a whole object, in which two renders of one chart differ."""

    #: The object's place in the render. Helm's order does not depend on names.
    position: int
    document: Document
    #: Empty where only one render has the object.
    path: FieldPath
    old: Any
    new: Any

    @property
    def place(self) -> tuple[int, FieldPath]:
        return self.position, self.path

    @property
    def is_of_texts(self) -> bool:
        return type(self.old) is type(self.new) is str

    def __str__(self) -> str:
        about = f"{self.document.kind} {self.document.name}"
        return f"{format_path(self.path)} of {about} differs" if self.path else f"{about} differs"


class ChartMatcher:
    """Finds the chart target that renders what a declaration deploys."""

    def __init__(
        self, root: RootFolder, targets: Sequence[Target], read: Mapping[Target, Reading]
    ) -> None:
        self._root, self._read = root, read
        self._charts = [
            (self._root.realpath(own.chart), own) for own in targets if isinstance(own, ChartTarget)
        ]
        self._chart = cache(partial(Chart, self._root))
        self._file = cache(partial(values_in, self._root))
        self._installation = cache(ChartTarget.installation)
        self._given = cache(lambda target: merged(self._installation(target).layers()))
        self._renders: dict[tuple[str, bool], Reading] = {}

    def target_for(self, declaration: Declaration) -> Target | Reason:
        """The target that judges it, or why the likeliest one does not."""
        reasons, alike = [], []
        for target in self._targets_of(declaration):
            try:
                deployed = self._as_deployed(target, declaration)
            except InputError:
                return target  # Its chart cannot be had, which the run reports.
            if isinstance(deployed, Reason):
                reasons.append(deployed)
            elif not any(self._mismatches(target, deployed)):
                return target
            else:
                alike.append((target, deployed))
        gaps = []
        for target, deployed in sorted(alike, key=lambda pair: self._mismatches(*pair)):
            if not (reason := self._render_gap(target, deployed)):
                return target
            gaps.append(reason)
        is_unread = None in declaration.layers
        return (gaps or reasons or [UNREAD_VALUES if is_unread else NO_TARGET])[0]

    def _targets_of(self, declaration: Declaration) -> Iterator[ChartTarget]:
        if declaration.path:
            real = self._root.realpath(declaration.path)
            yield from (target for chart, target in self._charts if chart == real)
            return
        for _, target in self._charts:
            if target.at is None:
                continue  # A chart that only has the same name may be another one.
            chart = target.chart
            own = {os.path.basename(chart), "" if target.is_upstream else self._chart(chart).name}
            names = {target.name, *([target.release] if target.release else own)}
            is_namesake = not names.isdisjoint({declaration.release, declaration.name} - {""})
            if is_namesake and declaration.chart in ("", *own):
                yield target

    def _as_deployed(self, target: Target, declaration: Declaration) -> helm.Installation | Reason:
        """What cannot be read is taken from a target of the config, which must state it."""
        own, version = self._installation(target), declaration.version
        is_pinned = not declaration.path and is_exact(version)
        if is_pinned and not has_version(self._chart(own.chart), version):
            return OTHER_VERSION.about(f"{version} is deployed")
        stated = self._given(target) if target.at is not None else {}
        if None in declaration.layers and not stated:
            return UNREAD_VALUES
        layers = [stated] if None in declaration.layers else []
        for layer in declaration.layers:
            layers.append(self._file(layer) if type(layer) is str else layer or {})
        values = merged([*(Layer((), layer) for layer in layers), *assignments(declaration.set)])
        unknown = list(unknown_keys(values))
        if missing := [key for key in unknown if value_at(stated, key) is None]:
            return UNREAD_VALUES.about(listed(map(format_path, missing)))
        filled = (Layer(key, value_at(stated, key)) for key in unknown)
        return replace(
            own,
            release=declaration.release or own.release,
            namespace=declaration.namespace or own.namespace,
            values=(),
            extra_values=merged([Layer((), values), *filled]),
            # Only `--set` gives a template a true integer.
            set={key: value for key, value in declaration.set.items() if type(value) is int},
            set_flags=(),
        )

    def _mismatches(self, target: Target, deployed: helm.Installation) -> tuple[bool, bool, bool]:
        """Whether the namespace differs, the release's name, and its values."""
        own, sides = self._installation(target), (self._given(target), deployed.extra_values)
        given, declared = (json.dumps(values, sort_keys=True) for values in sides)
        is_elsewhere = (own.namespace or "default") != (deployed.namespace or "default")
        return is_elsewhere, own.release != deployed.release, given != declared

    def _render_gap(self, target: Target, deployed: helm.Installation) -> Reason | None:
        own = self._installation(target)
        is_elsewhere, is_renamed, _ = self._mismatches(target, deployed)
        reading = self._read.get(target) or self._render(own)
        if reading.errors:
            return None  # The run reports them, and fails.
        checked = reading.documents
        if is_elsewhere and not _lands_in(checked, own, deployed.namespace):
            return OTHER_NAMESPACE.about(f"it is deployed in {deployed.namespace}")
        if (declared := self._render(deployed)).errors:
            return OTHER_VALUES.about("Helm refuses the declared ones")
        found = _differences(checked, declared.documents)
        if found and all(difference.is_of_texts for difference in found):
            # Passwords, certificates and the names of hooks may be drawn anew each time.
            second = self._render(own, again=True).documents
            random = {difference.place for difference in _differences(checked, second)}
            found = [difference for difference in found if difference.place not in random]
        if found and is_renamed:
            return OTHER_RELEASE.about(f"it is deployed as {deployed.release}")
        return OTHER_VALUES.about(str(found[0])) if found else None

    def _render(self, installation: helm.Installation, *, again: bool = False) -> Reading:
        if (key := (repr(replace(installation, settings=None)), again)) not in self._renders:
            try:
                output = helm.template(installation) if again else cached_template(installation)
                self._renders[key] = read_bytes(output, installation.chart)
            except InputError as error:
                self._renders[key] = Reading(errors=[error])
        return self._renders[key]


def _lands_in(documents: Sequence[Document], own: helm.Installation, namespace: str | None) -> bool:
    """Whether a chart that is checked with another namespace writes the right one itself."""
    written = {document.namespace for document in documents}
    return written - {""} == {namespace} and not (own.namespace and "" in written)


def _differences(old: Sequence[Document], new: Sequence[Document]) -> list[_Difference]:
    """Without image tags, checksums, and the kinds that no verdict reads."""
    unread = reslint_schemas.load("deployers")["kinds_without_bearing"]
    sides = ([found for found in side if found.kind not in unread] for side in (old, new))
    found = []
    for position, (before, after) in enumerate(zip_longest(*sides)):
        if not (before and after) or (before.kind, before.template) != (after.kind, after.template):
            is_added = after and all(other.template != after.template for other in old)
            return [_Difference(position, after if is_added else before or after, (), None, None)]
        for path, was, now in differences(before.data, after.data):
            if not (was in (None, ABSENT) and now in (None, ABSENT)):
                found.append(_Difference(position, after, path, was, now))
    tags = {difference.place: pair for difference in found if (pair := _tags(difference))}
    # A chart may repeat the tag in a label or a variable.
    pairs = list(tags.values())
    return [
        difference
        for difference in found
        if difference.place not in tags
        and (difference.old, difference.new) not in pairs
        and not _is_checksum(difference)
    ]


def _tags(difference: _Difference) -> tuple[str, str] | None:
    """The two tags, if it is one image in two versions."""
    if difference.path[-1] != "image" or not difference.is_of_texts:
        return None
    old, new = (_IMAGE.fullmatch(image) for image in (difference.old, difference.new))
    return (old[2] or "", new[2] or "") if old and new and old[1] == new[1] else None


def _is_checksum(difference: _Difference) -> bool:
    is_annotation = difference.path[-2:-1] == ("annotations",) and difference.is_of_texts
    return is_annotation and bool(_CHECKSUM.fullmatch(difference.old))
