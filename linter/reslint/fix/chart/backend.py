"""A chart as something to fix: how its values are tried, proven and kept."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from reslint.engine.result import ReportedFinding
from reslint.errors import InputError, Location
from reslint.fix.chart.copies import Secrets, copies_in
from reslint.fix.chart.keys import KeySpace
from reslint.fix.chart.other_targets import Sharer, sharers_of
from reslint.fix.chart.overlay import OverlayFile, overlay_text
from reslint.fix.chart.renderer import Naming, Renderer
from reslint.fix.chart.search import Search
from reslint.fix.chart.selectors import Selectors
from reslint.fix.chart.settings import Setting, Way, as_values
from reslint.fix.files.workspace import Workspace
from reslint.fix.plan.changes import DesiredChange, wishes_of
from reslint.fix.plan.patches import post_render_patch
from reslint.fix.plan.planner import plan
from reslint.fix.plan.regressions import Regression
from reslint.fix.plan.result import Overlay, Repair
from reslint.fix.plan.side_effects import SideEffect
from reslint.fix.plan.state import Consent, Linter, State
from reslint.fix.plan.trials import Trials
from reslint.fix.safety.risks import risks
from reslint.project.assemble import assemble
from reslint.read.data import value_at
from reslint.read.document import Document, FieldPath, Reading
from reslint.sources.helm.target import ChartTarget
from reslint.sources.helm.values_file import overlaid
from reslint.sources.source import LoadedTarget
from reslint.wording import listed

_OTHER_NAMES = ("second-name", "third-name")
_OTHER_NAMESPACES = ("second-space", "third-space")
_FROZEN = "Helm replaces this whole, so it repeats values that now have to be changed here."


def fix_chart(target: ChartTarget, lint: Linter, workspace: Workspace, path: str | None) -> Repair:
    """`path` is the values file to write, if there is one."""
    file = OverlayFile(path, workspace)
    with tempfile.TemporaryDirectory(prefix="reslint-") as scratch:
        try:
            renderer = Renderer(target, scratch, path, file.values)
            source = renderer.render({})
            sharers = list(sharers_of(target, path, file.values, lint, scratch))
        except InputError as error:
            location = error.location or Location(target.chart)
            failure = InputError(f"{target.name}: {error.message}", location)
            source = LoadedTarget(target, Reading(errors=[failure]))
        state = lint(source)
        if source.reading.errors:
            return Repair(state, state)
        medium = _Medium(renderer, lint, file, state, sharers)
        trials = Trials(medium, lint, state, state)
        repair = trials.run()
        if medium.values:
            repair.also_changed = [found for s in sharers for found in s.changed_by(medium.values)]
    name = " ".join((target.name or "").split())
    text = overlay_text(medium.values, medium.comments, name)
    repair.overlay = Overlay(medium.values, text, renderer.renders)
    # A patch must not do without the chart what the chart would not do without more.
    rest = plan(repair.after, lint, trials.rejected, today=state)
    repair.patch = post_render_patch(wishes_of(rest.draft))
    if path and (medium.values or not workspace.exists(path)):
        workspace.put(path, file.merged(medium.values, medium.comments, name))
    return repair


class _Medium:
    def __init__(
        self,
        renderer: Renderer,
        lint: Linter,
        file: OverlayFile,
        state: State,
        sharers: Sequence[Sharer],
    ) -> None:
        #: What has been kept.
        self.values: dict[str, Any] = {}
        self._reasons: dict[FieldPath, dict[str, dict[str, None]]] = {}
        self._renderer = renderer
        self._lint = lint
        self._file = file
        self._start = state
        self._sharers = sharers
        #: The keys that repeat values from elsewhere.
        self._copied: set[FieldPath] = set()
        #: By wish, why a way was held back.
        self._withheld: dict[str, str] = {}

    @property
    def comments(self) -> dict[FieldPath, str]:
        lines = {
            path: [f"{listed(names)}: {rules}" for rules, names in reasons.items()]
            for path, reasons in self._reasons.items()
        }
        for path in self._copied:
            lines.setdefault(path, []).append(_FROZEN)
        return {path: "\n".join(comment) for path, comment in lines.items()}

    def ways(self, wishes: Sequence[DesiredChange], state: State) -> dict[DesiredChange, list[Way]]:
        offers: dict[DesiredChange, list[Way]] = {wish: [] for wish in wishes}
        for wish, ways in self._search.ways(wishes, state).items():
            for way in ways:
                if objection := self._secrets.objection(way):
                    self._withheld[wish.key] = objection
                else:
                    offers[wish].append(way)
        return offers

    def why_no_way(self, wish: DesiredChange) -> str:
        return self._withheld.get(wish.key) or self._search.why_no_way(wish)

    def render(self, ways: Sequence[Way]) -> LoadedTarget:
        values = self._values_with(ways)
        self._file.merged(values, {}, "")  # what cannot be written need not be tried
        return self._renderer.render(values)

    def is_noise(self, drift: SideEffect) -> bool:
        return self._renderer.noise.explains(drift)

    def objections(self, ways: Mapping[DesiredChange, Way], after: State) -> Iterator[Regression]:
        yield from self._under_another_name(ways, after)
        if not self._sharers:
            return
        # The user vouched for two nodes here, and not for the forty that it may take there.
        vouched = Consent(premises=frozenset(r.premise for r in risks(self._start, after)))
        values = self._values_with(ways.values())
        for sharer in self._sharers:
            yield from sharer.objections(values, vouched)

    def _under_another_name(
        self, ways: Mapping[DesiredChange, Way], after: State
    ) -> Iterator[Regression]:
        """The fix must hold under another release name, and in another namespace, too."""
        if self._renamed is None:
            return
        naming, unfixed = self._renamed
        there = self._lint(self._renderer.render(self._values_with(ways.values()), naming))
        if more := _tally(there) - _tally(after):
            # The config may excuse a workload by a name that it has only here.
            more -= _tally(self._lint(unfixed)) - _tally(self._start)
        for wish in ways:
            if any(key in more for key in map(_likeness, wish.findings)):
                reason = "it would hold under this release name and namespace only"
                yield Regression(reason, culprit=wish.key)

    def keep(self, ways: Mapping[DesiredChange, Way]) -> None:
        own = overlaid(self._file.values, self.values)
        copied = (key for way in ways.values() for key, _ in copies_in(way, self._space))
        self._copied.update(key for key in copied if value_at(own, key) is None)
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
        renderer = self._renderer
        return KeySpace(renderer.installation, renderer.overlay_path, self._start.documents)

    @cached_property
    def _secrets(self) -> Secrets:
        return Secrets(self._space, self._renderer.installation.chart, self._start.documents)

    @cached_property
    def _search(self) -> Search:
        return Search(self._space, self._probe, lambda: self._selectors)

    @cached_property
    def _renamed(self) -> tuple[Naming, LoadedTarget] | None:
        """A chart that insists on its namespace is rendered there."""
        own = self._renderer.naming
        release = next(name for name in _OTHER_NAMES if name != own.release)
        namespace = next(name for name in _OTHER_NAMESPACES if name != own.namespace)
        for naming in (Naming(release, namespace), own._replace(release=release)):
            with suppress(InputError):
                return naming, self._renderer.render({}, naming)
        return None

    @cached_property
    def _selectors(self) -> Selectors:
        renamed = assemble([self._renamed[1]]).releases[0].release if self._renamed else None
        return Selectors(renamed, self._renderer.naming, self._space)


def _likeness(finding: ReportedFinding) -> tuple[str | None, str]:
    """What is the same about a finding under any release name."""
    return finding.workload.document.template if finding.workload else None, finding.rule


def _tally(state: State) -> Counter[tuple[str | None, str]]:
    return Counter(map(_likeness, (*state.report.findings, *state.report.waived)))
