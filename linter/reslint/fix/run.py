"""Fixes each target with the backend for its kind, and checks all of them again."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from types import MappingProxyType

from reslint.engine.assumed import unread_neighbour_notes
from reslint.engine.result import Report
from reslint.engine.run import run_rules
from reslint.engine.shared_causes import fold_shared_causes
from reslint.errors import NotJudgedError
from reslint.fix.backends import BACKENDS, FixRun
from reslint.fix.files.workspace import Workspace
from reslint.fix.other_configs import OtherConfigs
from reslint.fix.plan.result import FixResult, RemainingFinding, Repair
from reslint.fix.state import Consent, FindingTest, Linter, ReleaseState
from reslint.printable import without_credentials
from reslint.project.assemble import assemble
from reslint.project.neighbours import Neighbours
from reslint.project.project import Project, TargetSet
from reslint.record import replace
from reslint.rule import Harmful
from reslint.sources.declared.not_judged import not_judged_in
from reslint.sources.load import read_targets
from reslint.sources.registry import is_deployer
from reslint.sources.source import LoadedTarget, Target, with_progress


def fix_project(
    project: Project,
    found: TargetSet,
    consent: Consent,
    values_path: str | None,
    is_wanted: FindingTest | None = None,
    overlays: Mapping[Target, str] = MappingProxyType({}),
) -> FixResult:
    """Work out the fixes, and write nothing. `values_path` is the file of `--write-values`."""
    neighbours = Neighbours(found.whole)
    other_configs = OtherConfigs(project, found, values_path, *overlays.values())
    lint = Linter(project, found.area.scans, consent, neighbours, other_configs, is_wanted)
    targets = [target.as_listed() for target in found.targets]
    run = FixRun(lint, Workspace(project.root), targets, values_path, overlays)
    repairs = []
    for target in with_progress(targets, project.progress, _fixing):
        repairs.append(_fix(target, run))
        # Fixes that each fit on the nodes may not fit together.
        for state in (*(other.after for other in repairs[-1].also_changed), repairs[-1].after):
            if cluster := lint.for_target(state.source.target).neighbours:
                cluster.update(state.source)
    for repair in repairs[:-1] if run.workspace.changes else ():
        if repair.reload:  # A later target may have changed files that this one reads.
            repair.after = lint(repair.reload())
    states = [repair.after for repair in repairs]
    sources = [state.source for state in states]
    release_set = assemble(sources, around=neighbours.around(sources))
    report = run_rules(release_set, project.config, project.selection, locate=False)
    for state in (state for state in states if state.around):
        _keep_to_named_files(report, state)
    report.clusters += map(without_credentials, unread_neighbour_notes(release_set))
    report.errors += _not_judged(project, found, states)
    reasons = {key: reason for repair in repairs for key, reason in repair.declined.items()}
    premises = {key: premise for repair in repairs for key, premise in repair.premises.items()}
    new = {key for r in repairs for key in r.after.findings.keys() - r.before.findings.keys()}
    left = []
    # A finding with a fix keeps its own line, for the reason why that was not made.
    report.findings = [replace(f, on_cluster=None) if f.fix else f for f in report.findings]
    for finding in fold_shared_causes(report).findings:
        key, fix = finding.fingerprint, finding.fix
        reason = fix.reason if isinstance(fix, Harmful) else reasons.get(key)
        left.append(RemainingFinding(finding, reason, key in new, premises.get(key)))
    return FixResult(repairs, run.workspace.changes, report, left)


def _fixing(target: Target) -> str:
    return f"Fixing {target.name or 'the manifests'}"


def _fix(target: Target, run: FixRun) -> Repair:
    if target.is_editable:
        repair: Repair = import_module(BACKENDS[target.kind]).fix(target, run)
        return repair
    state = run.lint(read_targets([target])[0])
    reason = f"reslint cannot edit what a {target.noun} renders; make the change in its inputs"
    return Repair(state, state, {finding.fingerprint: reason for finding in state.to_fix})


def _not_judged(
    project: Project, found: TargetSet, states: Sequence[ReleaseState]
) -> list[NotJudgedError]:
    """The releases that `check` would name. The files around the named ones are not asked for."""
    sources = [_with_lines(state.source) for state in states]
    around = {path for state in states for path in state.around}
    errors = not_judged_in(sources, project.config, found.area)
    return [e for e in errors if any(r.location.path not in around for r in e.releases)]


def _with_lines(loaded: LoadedTarget) -> LoadedTarget:
    """A fix's own renders lead back to no file, and a declaration is `unlisted` by its file."""
    if loaded.target.is_rendered and any(map(is_deployer, loaded.reading.documents)):
        return read_targets([loaded.target])[0]
    return loaded


def _keep_to_named_files(report: Report, state: ReleaseState) -> None:
    name, around = state.source.target.name, state.around
    findings, errors = report.findings, report.errors
    report.findings = [f for f in findings if f.target != name or state.concerns_named_files(f)]
    report.errors = [e for e in errors if not e.location or e.location.path not in around]
