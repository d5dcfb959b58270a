"""A whole check: reads the targets, and leaves out what a baseline or a base revision has."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from reslint.config.settings import Config, Target
from reslint.engine.assemble import Assembly, assemble
from reslint.engine.baseline import Entry, accepted, read_baseline, write_baseline
from reslint.engine.places import Places
from reslint.engine.result import Report
from reslint.engine.rule_settings import Selection
from reslint.engine.run import judge
from reslint.errors import InputError
from reslint.sources import read_targets
from reslint.sources.source import Progress
from reslint.wording import count


class Adoption(NamedTuple):
    baseline: str | None = None
    write_baseline: str | None = None
    base: str | None = None


def check_targets(
    config: Config,
    targets: Sequence[Target],
    selection: Selection,
    adoption: Adoption,
    *,
    is_partial: bool = False,
    progress: Progress | None = None,
) -> Report:
    if adoption.write_baseline:
        if adoption.base:
            raise InputError("--write-baseline accepts every finding, so it takes no --base")
        assembly = assemble(read_targets(targets, progress))
        report = judge(assembly, config, selection, is_partial=True, locate=False)
        _accept_all(report, adoption.write_baseline, config, assembly, selection, is_partial)
        return report
    entries, notes = _baseline(adoption.baseline, config)
    assembly = assemble(read_targets(targets, progress))
    known = None if entries is None else accepted(entries, Places(assembly, config))
    if adoption.base is None:
        report = judge(assembly, config, selection, is_partial=is_partial, known=known)
    else:
        from reslint.engine.base import compare, judge_base

        base = judge_base(adoption.base, config, assembly, selection, is_partial)
        known = {finding.fingerprint: finding.severity for finding in base.findings} | (known or {})
        report = judge(
            assembly, config, selection, is_partial=is_partial, known=known, before=base.services
        )
        compare(report, base, adoption.base, assembly)
    report.notes += notes
    return report


def _baseline(flag: str | None, config: Config) -> tuple[list[Entry] | None, list[str]]:
    if flag:
        return read_baseline(flag), []
    if config.baseline is None:
        return None, []
    if not os.path.lexists(config.baseline):
        return None, [
            f"The baseline {config.baseline} does not exist yet; --write-baseline makes it."
        ]
    return read_baseline(config.baseline), []


def _accept_all(
    report: Report,
    path: str,
    config: Config,
    assembly: Assembly,
    selection: Selection,
    is_partial: bool,
) -> None:
    names = {deployed.release.target for deployed in assembly.releases}

    def was_checked(target: str | None, rule_id: str) -> bool:
        # A whole run of the config also drops the entries of targets that it no longer has.
        is_covered = target in names or (bool(config.targets) and not is_partial)
        return is_covered and selection.includes(rule_id)

    if report.errors:
        report.errors.append(
            InputError(f"{path} was not written, as part of the input was not checked")
        )
    else:
        total = write_baseline(path, report.findings, Places(assembly, config), was_checked)
        report.notes.append(f"{path} now accepts {count(total, 'finding')}.")
        if config.baseline is None or os.path.abspath(config.baseline) != os.path.abspath(path):
            report.notes.append("Use it with --baseline, or with `baseline:` in .reslint.yaml.")
        report.hidden, report.findings, report.known = report.findings, [], len(report.findings)
