"""Whether a chart target renders what a declaration deploys.

It does if Helm is given the same, or else if Helm makes the same of both.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial

from reslint.errors import InputError
from reslint.read.data import value_at
from reslint.read.document import Document, Reading, format_path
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
from reslint.sources.helm.matching.differences import render_differences
from reslint.sources.helm.remote_chart import is_exact
from reslint.sources.helm.render import cached_template
from reslint.sources.helm.set_values import assignments
from reslint.sources.helm.target import ChartTarget
from reslint.sources.helm.values_file import Layer, merged, values_in
from reslint.sources.source import Target, default_namespace, is_any_without_namespace
from reslint.wording import listed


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
        return (
            own.namespace != deployed.namespace,
            own.release != deployed.release,
            given != declared,
        )

    def _render_gap(self, target: Target, deployed: helm.Installation) -> Reason | None:
        own = self._installation(target)
        is_elsewhere, is_renamed, has_other_values = self._mismatches(target, deployed)
        reading = self._read.get(target) or self._render(own)
        if reading.errors:
            return None  # The run reports them, and fails.
        checked = reading.documents
        if is_elsewhere and not _lands_in(checked, own, deployed.namespace):
            return OTHER_NAMESPACE.about(f"it is deployed in {deployed.namespace}")
        is_helms_default = not own.namespace and deployed.namespace == "default"
        if is_helms_default and not (is_renamed or has_other_values):
            return None
        if (declared := self._render(deployed)).errors:
            return OTHER_VALUES.about("Helm refuses the declared ones")
        found = render_differences(checked, declared.documents)
        if found and all(difference.is_of_texts for difference in found):
            # Passwords, certificates and the names of hooks may be drawn anew each time.
            second = self._render(own, again=True).documents
            random = {difference.place for difference in render_differences(checked, second)}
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
    """Whether a chart that is checked with another namespace, or none, ends up in the right one."""
    if not own.namespace and namespace == "default":  # Helm assumes that, but the check guesses.
        is_guessed = default_namespace(documents, None) == namespace
        return is_guessed or not is_any_without_namespace(documents)
    written = {document.namespace for document in documents}
    return written - {""} == {namespace} and not (own.namespace and "" in written)
