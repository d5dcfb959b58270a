"""One run of `simulate`, from releases to what is left of each workload."""

from __future__ import annotations

from reslint.engine.assemble import Assembly
from reslint.engine.identity import Fingerprints
from reslint.engine.result import Report
from reslint.engine.run import judge_services


def simulate(assembly: Assembly) -> Report:
    report = Report(errors=list(assembly.errors), notes=list(assembly.notes))
    report.services = list(judge_services(assembly.releases, Fingerprints(""), report.errors))
    return report
