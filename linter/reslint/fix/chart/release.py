"""A declared Helm release as something to fix. Its values are found and proven as a chart's are."""

from reslint.fix.backends import FixRun
from reslint.fix.chart.backend import ChartBackend, fix_with_values
from reslint.fix.chart.release_layer import OwnLayer
from reslint.fix.chart.release_renderer import ReleaseRenderer
from reslint.fix.plan.result import Repair
from reslint.sources.load import read_targets
from reslint.sources.release.target import ReleaseTarget


def fix(target: ReleaseTarget, run: FixRun) -> Repair:
    [source] = read_targets([target], known=run.lint.scans.loaded)
    state = run.lint(source)
    if source.reading.errors or not state.to_fix:
        return Repair(state, state)
    renderer, own = ReleaseRenderer(target, target.release.own_layer, source), OwnLayer(target, run)
    backend = ChartBackend(renderer, run.lint, own, state, ())
    repair = fix_with_values(backend, run.lint, state)
    if repair.chart_values and backend.values:
        place = f"{own.path}:{own.location.line}"
        text = f"# Add to the values at {place}.\n" + repair.chart_values.text.partition("\n")[2]
        shown = repair.chart_values._replace(text=text)
        if own.obstacle:
            repair.chart_values = shown._replace(place=f"{place} ({own.obstacle})")
        else:
            repair.chart_values = shown._replace(file=run.workspace.name_of(own.path))
            content = own.merged(backend.values, backend.comments, target.name or "")
            run.workspace.update({own.path: content})
    return repair
