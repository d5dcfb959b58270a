"""A release as it is at one moment of fixing, and what the linter says of it."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from reslint.engine.releases import LoadedRelease
from reslint.engine.result import ObjectId, Report, ReportedFinding
from reslint.engine.rule_settings import Selection
from reslint.engine.run import run_rules
from reslint.fix.safety.risk import Risk
from reslint.fix.whole_release import PartOfRelease
from reslint.model.release import Release
from reslint.project.assemble import assemble
from reslint.read.document import Document
from reslint.sources.config import Config
from reslint.sources.discover.scan import FolderScans
from reslint.sources.source import LoadedTarget


class FixSubject(NamedTuple):
    """The object whose fixes stand or fall together."""

    object: ObjectId
    path: str


def subject_of(finding: ReportedFinding) -> FixSubject:
    workload = finding.workload
    return FixSubject(finding.object, workload.document.path if workload else finding.location.path)


@dataclass(eq=False)
class ReleaseState:
    source: LoadedTarget
    #: One for each environment.
    releases: Sequence[LoadedRelease]
    #: Of every rule that is on: one that was not selected may still object to a fix.
    report: Report
    selection: Selection
    #: The files that are being fixed, where the release has others too.
    named: frozenset[str] | None = None

    @property
    def release(self) -> Release:
        """The first environment. All have the same target, settings and default namespace."""
        return self.releases[0].release

    @cached_property
    def stopped(self) -> set[Document]:
        """The workloads of which no pod starts as they stand."""
        return {j.workload.document for j in self.report.results if j.survival.is_stopped}

    def concerns_named_files(self, finding: ReportedFinding) -> bool:
        paths = (subject_of(finding).path, finding.location.path)
        return self.named is None or not self.named.isdisjoint(paths)

    @property
    def documents(self) -> Sequence[Document]:
        return self.source.reading.documents

    @cached_property
    def findings(self) -> dict[str, ReportedFinding]:
        """By fingerprint."""
        return {finding.fingerprint: finding for finding in self.report.findings}

    @property
    def fixable(self) -> list[ReportedFinding]:
        selected = (f for f in self.report.findings if f.fix and self.selection.includes(f.rule))
        return list(filter(self.concerns_named_files, selected))


class Consent(NamedTuple):
    """The premises that the user vouches for."""

    to_all: bool = False
    keys: frozenset[Hashable] = frozenset()
    #: With their figures, for whichever workload rests on them.
    premises: frozenset[str] = frozenset()

    def covers(self, risk: Risk, target: str | None) -> bool:
        is_named = risk.key(target) in self.keys or risk.premise in self.premises
        return not risk.is_harmful and (self.to_all or is_named)


class Linter(NamedTuple):
    config: Config
    selection: Selection
    scans: FolderScans
    consent: Consent = Consent()

    @property
    def consenting(self) -> Linter:
        """As under `--unsafe`."""
        return self._replace(consent=Consent(to_all=True))

    def __call__(self, source: LoadedTarget) -> ReleaseState:
        assembly = assemble([source])
        report = run_rules(assembly, self.config, locate=False)
        named = source.target.own_paths if isinstance(source.target, PartOfRelease) else None
        return ReleaseState(source, assembly.releases, report, self.selection, named)
