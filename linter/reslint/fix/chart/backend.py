"""A chart as something to fix: how its values are tried, proven and kept."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, reduce
from typing import Any

from reslint.engine.result import ReportedFinding
from reslint.errors import InputError, Location
from reslint.fix.backends import FixRun
from reslint.fix.chart.copies import copies_in, secret_copies
from reslint.fix.chart.keys import KeySpace
from reslint.fix.chart.other_targets import OtherChartTarget, other_targets_of
from reslint.fix.chart.post_render import verified_patch
from reslint.fix.chart.renderer import CachingRenderer, Naming, Renderer
from reslint.fix.chart.search.candidates import CandidateSearch
from reslint.fix.chart.selectors import PortableSelectors
from reslint.fix.chart.settings import Candidate, KeySetting, as_values
from reslint.fix.chart.values_file import (
    FixValuesFile,
    ValuesDestination,
    config_listing,
    values_text,
)
from reslint.fix.files.data import with_value
from reslint.fix.plan.changes import DesiredChange
from reslint.fix.plan.nondeterminism import Nondeterminism
from reslint.fix.plan.regressions import Regression
from reslint.fix.plan.result import ChartValues, Repair
from reslint.fix.plan.trials import Trials
from reslint.fix.safety.risks import risks
from reslint.fix.state import Consent, Linter, ReleaseState
from reslint.fix.together import joint_regressions
from reslint.project.assemble import assemble
from reslint.read.data import ABSENT, value_at
from reslint.read.document import Document, FieldPath, Reading, format_path
from reslint.read.secrets import RenderedSecrets
from reslint.sources.helm.target import ChartTarget
from reslint.sources.helm.values_file import overlaid
from reslint.sources.source import LoadedTarget
from reslint.wording import listed

_OTHER_NAMES = ("second-name", "third-name")
_OTHER_NAMESPACES = ("second-space", "third-space")
_REPEATS_VALUES = "Helm replaces this whole, so it repeats values that now have to be changed here."
Chosen = Mapping[DesiredChange, Candidate]


def fix(target: ChartTarget, run: FixRun) -> Repair:
    lint, path = run.lint, run.values_path or run.overlays.get(target)
    file = FixValuesFile(path, run.workspace)
    with tempfile.TemporaryDirectory(prefix="reslint-") as scratch:
        try:
            renderer = Renderer(target, scratch, file)
            source = renderer.render({})
            others = list(other_targets_of(target, file, lint, scratch))
        except InputError as error:
            location = error.location or Location(target.chart)
            failure = InputError(f"{target.name}: {error.message}", location)
            source = LoadedTarget(target, Reading(errors=[failure]))
        state = lint(source)
        if source.reading.errors:
            return Repair(state, state)
        backend = ChartBackend(renderer, lint, file, state, others)
        repair, values = fix_with_values(backend, lint, state), backend.values
        for other in others if values else ():
            repair.also_changed += other.affected_by(values)
    workspace = run.workspace
    if path and (values or (run.values_path and not file.exists)):
        workspace.update({path: file.merged(values, backend.comments, _name(state))})
        if target in run.overlays and target.at and repair.chart_values:
            config = target.at.document.path
            workspace.update({config: config_listing(workspace.read(config), target, path)})
            name = workspace.name_of(path)
            repair.chart_values = repair.chart_values._replace(file=name, is_overlay=True)
    return repair


def fix_with_values(
    backend: "ChartBackend", lint: Linter, state: ReleaseState, today: ReleaseState | None = None
) -> Repair:
    """`today` is what runs, where another target's fixes have reached `state`."""
    trials = Trials(backend, lint, Repair(today or state, state))
    repair = trials.run()
    values = backend.public_values
    text = values_text(values, backend.comments, _name(state))
    repair.chart_values = ChartValues(values, text, backend.renders)
    # A patch must not make a change that did harm when the chart's values made it.
    closed = {key: why for key, why in trials.rejected.items() if key in backend.had_values}
    repair.patch = verified_patch(repair, lint, closed | trials.unprovable)
    return repair


def _name(state: ReleaseState) -> str:
    return " ".join((state.source.target.name or "").split())


class ChartBackend:
    """Finds, tries and keeps the values that fix one release of a chart."""

    def __init__(
        self,
        renderer: CachingRenderer,
        lint: Linter,
        file: ValuesDestination,
        start: ReleaseState,
        other_targets: Sequence[OtherChartTarget],
    ) -> None:
        self._renderer, self._lint, self._file, self._start = renderer, lint, file, start
        self._other_targets = other_targets
        #: The values that have been kept.
        self.values: dict[str, Any] = {}
        #: The findings for which values were tried.
        self.had_values: set[str] = set()
        #: By key, the rules that it was set for, each with its workloads.
        self._reasons: dict[FieldPath, dict[str, dict[str, None]]] = {}
        #: The keys that repeat values from elsewhere.
        self._copied: set[FieldPath] = set()
        #: By change, why a candidate was withheld.
        self._withheld: dict[str, str] = {}
        #: The keys that may hold a secret, and are edited where they stand.
        self._private: set[FieldPath] = set()

    @property
    def public_values(self) -> dict[str, Any]:
        return reduce(lambda data, key: with_value(data, key, ABSENT), self._private, self.values)

    @property
    def renders(self) -> int:
        return self._renderer.renders

    @property
    def comments(self) -> dict[FieldPath, str]:
        lines = {
            path: [f"{listed(names)}: {rules}" for rules, names in reasons.items()]
            for path, reasons in self._reasons.items()
        }
        for path in self._copied:
            lines.setdefault(path, []).append(_REPEATS_VALUES)
        return {path: "\n".join(comment) for path, comment in lines.items()}

    def candidates(
        self, changes: Sequence[DesiredChange], state: ReleaseState
    ) -> dict[DesiredChange, list[Candidate]]:
        offers: dict[DesiredChange, list[Candidate]] = {change: [] for change in changes}
        for change, candidates in self._search.candidates(changes, state.release).items():
            for candidate in candidates:
                if reason := self._why_withheld(candidate):
                    self._withheld[change.key] = reason
                else:
                    offers[change].append(candidate)
                    self.had_values.update(finding.fingerprint for finding in change.findings)
        return offers

    def why_no_candidate(self, change: DesiredChange) -> str:
        return self._withheld.get(change.key) or self._search.why_no_candidate(change)

    def unjudged_reader(self, candidates: Sequence[Candidate]) -> str | None:
        failing = (other.name for other in self._other_targets if other.before is None)
        return next((f"{name} reads the file too, and does not render" for name in failing), None)

    def render(self, candidates: Sequence[Candidate], naming: Naming | None = None) -> LoadedTarget:
        values = self._values_with(candidates)
        self._file.merged(values, {}, "")  # what cannot be written need not be tried
        return self._renderer.render(values, naming)

    @property
    def nondeterminism(self) -> Nondeterminism:
        return self._renderer.nondeterminism

    def regressions(self, chosen: Chosen, after: ReleaseState) -> Iterator[Regression]:
        yield from self._under_another_name(chosen, after)
        if not self._other_targets:
            return
        values, vouched = self._values_with(chosen.values()), self._vouched(after)
        found = [r for other in self._other_targets for r in other.regressions(values, vouched)]
        others = (each for other in self._other_targets for each in other.affected_by(values))
        yield from found or joint_regressions(self._start, after, others, self._lint)

    def _vouched(self, after: ReleaseState) -> Consent:
        """For other releases: two nodes here say nothing of the forty that it may take there."""
        return Consent(premises=frozenset(risk.premise for risk in risks(self._start, after)))

    def _under_another_name(self, chosen: Chosen, after: ReleaseState) -> Iterator[Regression]:
        """The fix must hold under another release name, and in another namespace, too."""
        if self._renamed is None:
            return
        naming, unfixed = self._renamed
        there = self._lint(self.render(list(chosen.values()), naming))
        if more := _finding_counts(there) - _finding_counts(after):
            # The config may excuse a workload by a name that it has only here.
            more -= _finding_counts(self._lint(unfixed)) - _finding_counts(self._start)
        for change in chosen:
            if any(key in more for key in map(_portable_key, change.findings)):
                reason = "it would hold under this release name and namespace only"
                yield Regression(reason, culprit=change.key)

    def keep(self, chosen: Chosen) -> None:
        own = overlaid(self._file.values, self.values)
        for change, candidate in chosen.items():
            copied = (key for key, _ in copies_in(candidate, self._space))
            self._copied.update(key for key in copied if value_at(own, key) is None)
            rules = ", ".join(dict.fromkeys(finding.rule for finding in change.findings))
            name = ascii(change.subject_name)[1:-1]
            keys = {setting.key.path for setting in candidate.settings}
            for path in [candidate.heading] if candidate.heading else keys:
                self._reasons.setdefault(path, {}).setdefault(rules, {})[name] = None
        self.values = self._values_with(chosen.values())
        self._space.values = overlaid(self._space.values, self.values)

    def _why_withheld(self, candidate: Candidate) -> str | None:
        for key in secret_copies(candidate, self._space, self._secrets):
            if not self._is_edited_in_place(key):
                return (
                    f"the values file would have to repeat all of {format_path(key)}, which may"
                    " hold a secret: make the change where that is set"
                )
            self._private.add(key)
        return None

    def _is_edited_in_place(self, key: FieldPath) -> bool:
        return False

    def _values_with(self, candidates: Iterable[Candidate]) -> dict[str, Any]:
        settings = (setting for candidate in candidates for setting in candidate.settings)
        return as_values(settings, self.values, self._space)

    def _render_sentinels(self, settings: Iterable[KeySetting]) -> Sequence[Document]:
        values = as_values(settings, self.values, self._space)
        return self._renderer.render_sentinels(values)

    @cached_property
    def _space(self) -> KeySpace:
        return self._renderer.key_space(self._start.documents)

    @cached_property
    def _secrets(self) -> RenderedSecrets:
        return RenderedSecrets(self._start.documents)

    @cached_property
    def _search(self) -> CandidateSearch:
        return CandidateSearch(self._space, self._render_sentinels, lambda: self._selectors)

    @cached_property
    def _renamed(self) -> tuple[Naming, LoadedTarget] | None:
        """A chart that insists on its namespace is rendered there."""
        if self._renderer.is_name_fixed:
            return None
        own = self._renderer.naming
        release = next(name for name in _OTHER_NAMES if name != own.release)
        namespace = next(name for name in _OTHER_NAMESPACES if name != own.namespace)
        for naming in (Naming(release, namespace), own._replace(release=release)):
            with suppress(InputError):
                return naming, self._renderer.render({}, naming)
        return None

    @cached_property
    def _selectors(self) -> PortableSelectors:
        renamed = assemble([self._renamed[1]]).releases[0].release if self._renamed else None
        return PortableSelectors(renamed, self._renderer.naming, self._space)


def _portable_key(finding: ReportedFinding) -> tuple[str | None, str]:
    """What is the same about a finding under any release name."""
    return finding.workload.document.template if finding.workload else None, finding.rule


def _finding_counts(state: ReleaseState) -> Counter[tuple[str | None, str]]:
    return Counter(map(_portable_key, (*state.report.findings, *state.report.waived)))
