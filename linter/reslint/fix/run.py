"""Fixes each target in the way that suits it, and checks all of them again."""

from collections.abc import Sequence

from reslint.engine.result import Report
from reslint.engine.run import run_rules
from reslint.errors import NotJudgedError
from reslint.fix.files.workspace import Workspace
from reslint.fix.pending import read_plain
from reslint.fix.plain import fix_plain
from reslint.fix.plan.result import FixResult, RemainingFinding, Repair
from reslint.fix.state import Linter
from reslint.fix.whole_release import PartOfRelease, with_its_release
from reslint.project.assemble import assemble
from reslint.rule import Harmful
from reslint.sources.config import Config
from reslint.sources.declared.area import SearchArea
from reslint.sources.declared.not_judged import not_judged_in
from reslint.sources.helm.target import ChartTarget
from reslint.sources.load import read_targets
from reslint.sources.registry import is_deployer
from reslint.sources.source import LoadedTarget, Target


def fix_targets(targets: Sequence[Target], lint: Linter, overlay_path: str | None) -> FixResult:
    """Writes nothing. `overlay_path` is the values file of the one chart among the targets."""
    workspace = Workspace()
    targets = [with_its_release(target, lint.config, lint.scans) for target in targets]
    repairs = [_fix(target, targets, lint, workspace, overlay_path) for target in targets]
    if workspace.changes:
        for repair in repairs[:-1]:
            _refresh(repair, lint, workspace)
    sources = [repair.after.source for repair in repairs]
    report = run_rules(assemble(sources), lint.config, lint.selection, locate=False)
    _keep_to_named_files(report, repairs)
    reasons = {key: reason for repair in repairs for key, reason in repair.declined.items()}
    premises = {key: premise for repair in repairs for key, premise in repair.premises.items()}
    new = {key for r in repairs for key in r.after.findings.keys() - r.before.findings.keys()}
    left = []
    for finding in report.findings:
        key, fix = finding.fingerprint, finding.fix
        reason = fix.reason if isinstance(fix, Harmful) else reasons.get(key)
        left.append(RemainingFinding(finding, reason, key in new, premises.get(key)))
    return FixResult(repairs, workspace.changes, report, left)


def not_judged(result: FixResult, config: Config, area: SearchArea) -> list[NotJudgedError]:
    """The releases that `check` would name. The files around the named ones are not asked for."""
    sources = [_with_lines(repair.after.source) for repair in result.repairs]
    parts = (source.target for source in sources if isinstance(source.target, PartOfRelease))
    around = {path for part in parts for path in part.around}
    errors = not_judged_in(sources, config, area).errors
    return [e for e in errors if any(found.location.path not in around for found in e.releases)]


def _with_lines(loaded: LoadedTarget) -> LoadedTarget:
    """A fix's own renders lead back to no file, and a declaration is `unlisted` by its file."""
    if loaded.target.is_rendered and any(map(is_deployer, loaded.reading.documents)):
        return read_targets([loaded.target])[0]
    return loaded


def _keep_to_named_files(report: Report, repairs: Sequence[Repair]) -> None:
    for state in (repair.after for repair in repairs):
        if isinstance(target := state.source.target, PartOfRelease):
            report.findings = [
                finding
                for finding in report.findings
                if finding.target != target.name or state.concerns_named_files(finding)
            ]
            report.errors = [
                error
                for error in report.errors
                if not error.location or error.location.path not in target.around
            ]


def _fix(
    target: Target,
    targets: Sequence[Target],
    lint: Linter,
    workspace: Workspace,
    overlay_path: str | None,
) -> Repair:
    if isinstance(target, ChartTarget):
        from reslint.fix.chart.backend import fix_chart

        return fix_chart(target, lint, workspace, overlay_path)
    if not target.is_rendered:
        return fix_plain(target, lint, workspace)
    from reslint.fix.kustomize.backend import fix_kustomization

    (source,) = read_targets([target])
    if source.reading.errors:
        state = lint(source)
        return Repair(state, state)
    return fix_kustomization(source, lint, workspace, targets)


def _refresh(repair: Repair, lint: Linter, workspace: Workspace) -> None:
    """A later target may have changed files that this one reads."""
    source = repair.after.source
    if source.target.kind == "kustomize" and not source.reading.errors:
        from reslint.fix.kustomize.backend import rebuilt

        repair.after = lint(rebuilt(source.target, workspace))
    elif not source.target.is_rendered:
        repair.after = lint(read_plain(source.target, workspace))
