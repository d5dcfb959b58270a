"""Fixes each target in the way that suits it, and checks all of them again."""

from collections.abc import Sequence

from reslint.config.settings import Target
from reslint.engine.assemble import assemble
from reslint.engine.run import judge
from reslint.fix.plain import fix_plain, read_plain
from reslint.fix.result import Left, Repair, Result
from reslint.fix.state import Linter
from reslint.fix.workspace import Workspace
from reslint.sources import read_targets


def fix_targets(targets: Sequence[Target], lint: Linter, overlay_path: str | None) -> Result:
    """Writes nothing. `overlay_path` is the values file of the one chart among the targets."""
    workspace = Workspace()
    repairs = [_fix(target, targets, lint, workspace, overlay_path) for target in targets]
    if workspace.changes:
        for repair in repairs[:-1]:
            _refresh(repair, lint, workspace)
    sources = [repair.after.source for repair in repairs]
    report = judge(assemble(sources), lint.config, lint.selection, is_partial=True, locate=False)
    reasons = {key: reason for repair in repairs for key, reason in repair.declined.items()}
    new = {key for r in repairs for key in r.after.findings.keys() - r.before.findings.keys()}
    left = [Left(f, reasons.get(f.fingerprint), f.fingerprint in new) for f in report.findings]
    return Result(repairs, workspace.changes, report, left)


def _fix(
    target: Target,
    targets: Sequence[Target],
    lint: Linter,
    workspace: Workspace,
    overlay_path: str | None,
) -> Repair:
    if target.chart:
        from reslint.fix.chart.medium import fix_chart

        return fix_chart(target, lint, workspace, overlay_path)
    if not target.kustomize:
        return fix_plain(target, lint, workspace)
    from reslint.fix.kustomize.medium import fix_kustomization

    (source,) = read_targets([target])
    if source.reading.errors:
        state = lint(source)
        return Repair(state, state)
    is_first = not workspace.changes
    repair = fix_kustomization(source, lint, workspace, targets)
    if not is_first:  # another overlay's fixes to a base count for this one too
        repair.before = lint(source)
    return repair


def _refresh(repair: Repair, lint: Linter, workspace: Workspace) -> None:
    """A later target may have changed files that this one reads."""
    source = repair.after.source
    if source.target.kustomize and not source.reading.errors:
        from reslint.fix.kustomize.medium import rebuilt

        repair.after = lint(rebuilt(source.target, workspace))
    elif not source.is_rendered:
        repair.after = lint(read_plain(source.target, workspace))
