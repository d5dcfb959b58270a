"""A chart as something to fix: how its values are tried, proven and kept."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from reslint.config.settings import Target
from reslint.engine.assemble import assemble
from reslint.engine.result import Reported
from reslint.errors import InputError, Location
from reslint.fix.chart.overlay import OverlayFile, overlay_text
from reslint.fix.chart.renderer import Renderer
from reslint.fix.chart.search import Search
from reslint.fix.chart.selectors import Selectors
from reslint.fix.chart.settings import Setting, Way, as_values
from reslint.fix.chart.space import KeySpace
from reslint.fix.drift import Drift, drifts
from reslint.fix.harm import Harm
from reslint.fix.patches import post_render_patch
from reslint.fix.plan import plan
from reslint.fix.result import Overlay, Repair
from reslint.fix.state import Linter, State
from reslint.fix.trials import Trials
from reslint.fix.wishes import Wish, wishes_of
from reslint.fix.workspace import Workspace
from reslint.read.document import Document, FieldPath, Reading
from reslint.read.origin.values import overlaid
from reslint.sources import Source
from reslint.wording import listed

_OTHER_NAMES = ("second-name", "third-name")


def fix_chart(target: Target, lint: Linter, workspace: Workspace, path: str | None) -> Repair:
    """`path` is the values file to write, if there is one."""
    file = OverlayFile(path, workspace)
    with tempfile.TemporaryDirectory(prefix="reslint-") as scratch:
        try:
            renderer = Renderer(target, scratch, path, file.values)
            source = renderer.render({})
        except InputError as error:
            location = error.location or Location(target.chart or ".")
            failure = InputError(f"{target.name}: {error.message}", location)
            source = Source(target, Reading(errors=[failure]), is_rendered=True)
        state = lint(source)
        if source.reading.errors:
            return Repair(state, state)
        medium = _Medium(renderer, lint, file, state)
        trials = Trials(medium, lint, state)
        repair = trials.run()
    name = " ".join((target.name or "").split())
    text = overlay_text(medium.values, medium.comments, name)
    repair.overlay = Overlay(medium.values, text, renderer.renders)
    # A patch must not do without the chart what the chart would not do without more.
    repair.patch = post_render_patch(wishes_of(plan(repair.after, lint, trials.rejected).draft))
    if path and (medium.values or not workspace.exists(path)):
        workspace.put(path, file.merged(medium.values, medium.comments, name))
    return repair


class _Medium:
    def __init__(self, renderer: Renderer, lint: Linter, file: OverlayFile, state: State) -> None:
        #: What has been kept.
        self.values: dict[str, Any] = {}
        self._reasons: dict[FieldPath, dict[str, dict[str, None]]] = {}
        self._renderer = renderer
        self._lint = lint
        self._file = file
        self._start = state
        self._other_name = next(n for n in _OTHER_NAMES if n != renderer.installation.release)

    @property
    def comments(self) -> dict[FieldPath, str]:
        return {
            path: "\n".join(f"{listed(names)}: {rules}" for rules, names in reasons.items())
            for path, reasons in self._reasons.items()
        }

    def ways(self, wishes: Sequence[Wish], state: State) -> dict[Wish, list[Way]]:
        return self._search.ways(wishes, state)

    def why_no_way(self, wish: Wish) -> str:
        return self._search.why_no_way(wish)

    def render(self, ways: Sequence[Way]) -> Source:
        values = self._values_with(ways)
        self._file.merged(values, {}, "")  # what cannot be written need not be tried
        return self._renderer.render(values)

    def is_noise(self, drift: Drift) -> bool:
        return drift.place in self._noise

    def objections(self, ways: Mapping[Wish, Way], after: State) -> Iterator[Harm]:
        """The fix must hold under another release name too."""
        if self._renamed is None:
            return
        values = self._values_with(ways.values())
        here, there = map(
            _tally, (after, self._lint(self._renderer.render(values, self._other_name)))
        )
        for wish in ways:
            if any(there[key] > here[key] for key in map(_likeness, wish.findings)):
                yield Harm("it would hold under this release name only", culprit=wish.key)

    def keep(self, ways: Mapping[Wish, Way]) -> None:
        self.values = self._values_with(ways.values())
        self._space.values = overlaid(self._space.values, self.values)
        for wish, way in ways.items():
            rules = ", ".join(dict.fromkeys(finding.rule for finding in wish.findings))
            name = ascii(str(wish.findings[0].workload or wish.findings[0].object))[1:-1]
            for path in [way.heading] if way.heading else {s.key.path for s in way.settings}:
                self._reasons.setdefault(path, {}).setdefault(rules, {})[name] = None

    def _values_with(self, ways: Iterable[Way]) -> dict[str, Any]:
        settings = (setting for way in ways for setting in way.settings)
        return as_values(settings, self.values, self._space)

    def _probe(self, settings: Iterable[Setting]) -> Sequence[Document]:
        values = as_values(settings, self.values, self._space)
        return self._renderer.render(values).reading.documents

    @cached_property
    def _space(self) -> KeySpace:
        self._renderer.write_overlay({})
        return KeySpace(self._renderer.installation, self._start.documents)

    @cached_property
    def _search(self) -> Search:
        return Search(self._space, self._probe, lambda: self._selectors)

    @cached_property
    def _renamed(self) -> Source | None:
        with suppress(InputError):
            return self._renderer.render({}, self._other_name)
        return None

    @cached_property
    def _selectors(self) -> Selectors:
        renamed = assemble([self._renamed]).releases[0].release if self._renamed else None
        charts = [scope.chart.metadata for scope in self._space.key_map.scope.family()]
        versions = {chart[key].as_written for chart in charts for key in ("version", "appVersion")}
        return Selectors(renamed, self._renderer.installation.release, versions)

    @cached_property
    def _noise(self) -> set[object]:
        again = self._renderer.render_afresh({}, self._renderer.installation.release)
        return {drift.place for drift in drifts(self._start.documents, again.reading.documents)}


def _likeness(finding: Reported) -> tuple[str | None, str]:
    """What is the same about a finding under any release name."""
    return finding.workload.document.template if finding.workload else None, finding.rule


def _tally(state: State) -> Counter[tuple[str | None, str]]:
    return Counter(map(_likeness, (*state.report.findings, *state.report.waived)))
