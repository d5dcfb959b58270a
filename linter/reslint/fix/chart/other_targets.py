"""The other targets that read the same values file, and what a change to it does to them."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from msgspec import Struct

from reslint.errors import InputError
from reslint.fix.chart.release_renderer import ReleaseRenderer
from reslint.fix.chart.renderer import CachingRenderer, Renderer
from reslint.fix.chart.values_file import FixValuesFile
from reslint.fix.plan.changes import DesiredChange, FieldChange, desired_changes
from reslint.fix.plan.planner import plan
from reslint.fix.plan.regressions import WITH_UNSAFE, Regression, regressions
from reslint.fix.plan.result import AffectedTarget
from reslint.fix.plan.side_effects import ObjectIndex, unwanted
from reslint.fix.state import Consent, Linter, ReleaseState
from reslint.record import replace
from reslint.sources.helm.target import ChartTarget
from reslint.sources.release.target import ReleaseTarget
from reslint.sources.source import Target


class OtherChartTarget(Struct, eq=False, dict=True):
    """Another chart target, or a declared release, that reads the file of `--write-values`."""

    name: str
    _renderer: CachingRenderer
    _lint: Linter

    def regressions(self, values: Mapping[str, Any], consent: Consent) -> Iterator[Regression]:
        """It may get only what its own `fix` would accept, with that consent."""
        assert self.before
        try:
            after = self._lint(self._renderer.render(values))
        except InputError:
            yield Regression(f"in {self.name} the render would fail")
            return
        rendered = ObjectIndex(after.documents)
        # A count or a size that it has may become only the one that its own fix asks for.
        changes = [
            replace(change, fields=[f for f in change.fields if _is_open(f, rendered.value_of(f))])
            for change in self._changes
        ]
        for effect in unwanted(self.before, after, changes):
            if not self._renderer.nondeterminism.explains(effect):
                yield Regression(f"in {self.name} it would also {effect}")
        for regression in regressions(self.before, self.before, after, consent):
            reason = regression.reason.replace(WITH_UNSAFE, "; give it a values file of its own")
            yield Regression(f"in {self.name} {reason}")

    def affected_by(self, values: Mapping[str, Any]) -> Iterator[AffectedTarget]:
        """For values in which `regressions` found none."""
        before, source = self.before, self._renderer.render(values)
        assert before
        renders = before.documents, source.reading.documents
        if not self._renderer.nondeterminism.explains_all(*renders):
            yield AffectedTarget(self.name, before, self._lint(source))

    @cached_property
    def before(self) -> ReleaseState | None:
        """None if it does not render. Then no values are tried."""
        with suppress(InputError):
            return self._lint(self._renderer.render({}))
        return None

    @cached_property
    def _changes(self) -> list[DesiredChange]:
        return desired_changes(plan(self.before, self._lint, {})) if self.before else []


def _is_open(field: FieldChange, value: Any) -> bool:
    return field.present is None or type(field.present) is list or value == field.wanted


def other_targets_of(
    target: Target, file: FixValuesFile, lint: Linter, scratch: str
) -> Iterator[OtherChartTarget]:
    """Raises InputError if one of their charts cannot be had."""
    for other in (chart for chart in lint.listed_targets if isinstance(chart, ChartTarget)):
        is_other = other.name != target.name or not lint.is_own(other)
        if is_other and any(file.is_at(other.root, p) for p in other.values):
            renderer = Renderer(other, tempfile.mkdtemp(dir=scratch), file)
            yield OtherChartTarget(lint.name_of(other), renderer, lint)
    found = (*lint.listed_targets, *lint.targets_below(lint.top)) if file.exists else ()
    for declared in {t.name: t for t in found if isinstance(t, ReleaseTarget)}.values():
        for layer in declared.release.layers[::-1]:
            path = layer.file or (layer.at is not None and layer.at.location.path)
            if path and not layer.prefix and file.is_at(declared.root, path):
                yield OtherChartTarget(
                    lint.name_of(declared), ReleaseRenderer(declared, layer), lint
                )
                break
