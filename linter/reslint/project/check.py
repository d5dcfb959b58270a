"""A whole check: reads the targets, and leaves out what a baseline or a base revision has."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from reslint.config.settings import Config, Target
from reslint.engine.result import Accepted, Report
from reslint.engine.rule_settings import Selection
from reslint.engine.run import run_rules
from reslint.errors import InputError, NotJudgedError
from reslint.project.assemble import assemble
from reslint.project.history.baseline import (
    Baseline,
    read_baseline,
    read_baseline_if_any,
    write_baseline,
)
from reslint.sources import read_targets
from reslint.sources.declared.accounting import read_and_account
from reslint.sources.declared.ledger import Extent
from reslint.sources.source import Progress
from reslint.wording import count
from reslint.write import locked

if TYPE_CHECKING:
    from reslint.project.history.accepted import Acceptance


class Adoption(NamedTuple):
    baseline: str | None = None
    write_baseline: str | None = None
    base: str | None = None


def check_targets(
    config: Config,
    targets: Sequence[Target],
    extent: Extent,
    selection: Selection,
    adoption: Adoption,
    *,
    is_partial: bool = False,
    progress: Progress | None = None,
) -> Report:
    if adoption.write_baseline and adoption.base:
        raise InputError("--write-baseline accepts every finding, so it takes no --base")
    path = adoption.write_baseline or adoption.baseline or config.baseline
    baseline = _baseline(adoption, path) if path else None
    assembly = assemble(
        *read_and_account(read_targets(targets, progress), config, extent, progress)
    )

    def acceptance_of(stored: Baseline) -> Acceptance:
        from reslint.project.history.accepted import Acceptance

        return Acceptance(stored, assembly, config, selection, is_partial)

    if adoption.write_baseline:
        report = run_rules(assembly, config, selection, is_partial=True, locate=False)
        _accept_all(report, adoption.write_baseline, config, acceptance_of)
        return report
    acceptance = acceptance_of(baseline) if baseline else None
    entries = baseline.entries if baseline else []
    if adoption.base is None:
        known = acceptance.accepted(entries) if acceptance else None
        report = run_rules(assembly, config, selection, is_partial=is_partial, known=known)
    else:
        from reslint.project.history.base_revision import judge_base

        base = judge_base(adoption.base, config, assembly, selection, is_partial, path)
        known = acceptance.accepted(base.undecided(entries)) if acceptance else {}
        known = {f.fingerprint: Accepted(f.severity, f.verdict) for f in base.findings} | known
        report = run_rules(
            assembly, config, selection, is_partial=is_partial, known=known, before=base.results
        )
        base.compare(report, assembly)
    if path and not acceptance:
        report.notes.append(f"The baseline {path} does not exist yet; --write-baseline makes it.")
    elif acceptance and not report.errors and (idle := acceptance.idle(report)):
        report.notes.append(
            f"{path} still accepts {count(idle, 'fixed finding')}, which could return unseen;"
            " write it again with --write-baseline."
        )
    return report


def _baseline(adoption: Adoption, path: str) -> Baseline | None:
    if adoption.write_baseline:
        return read_baseline_if_any(path)
    return read_baseline(path) if adoption.baseline or os.path.lexists(path) else None


def _accept_all(
    report: Report, path: str, config: Config, acceptance_of: Callable[[Baseline], Acceptance]
) -> None:
    if not all(isinstance(error, NotJudgedError) for error in report.errors):
        report.errors.append(
            InputError(f"{path} was not written, as part of the input was not checked")
        )
        return
    with locked(path):  # Another run may have written it since this one began.
        baseline = acceptance_of(read_baseline_if_any(path)).renewed(report)
        write_baseline(path, baseline)
    report.notes.append(f"{path} now accepts {count(len(baseline.entries), 'finding')}.")
    if config.baseline is None or os.path.abspath(config.baseline) != os.path.abspath(path):
        report.notes.append("Use it with --baseline, or with `baseline:` in .reslint.yaml.")
    report.hidden, report.findings, report.known = report.findings, [], len(report.findings)
