"""A release as it is at one moment of fixing, and what the linter says of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from reslint.config.settings import Config
from reslint.engine.assemble import assemble
from reslint.engine.result import ObjectId, Report, Reported
from reslint.engine.rule_settings import Selection
from reslint.engine.run import judge
from reslint.model.release import Release
from reslint.read.document import Document
from reslint.sources import Source


class Owner(NamedTuple):
    """The object whose fixes stand or fall together."""

    object: ObjectId
    path: str


def owner_of(finding: Reported) -> Owner:
    workload = finding.workload
    return Owner(finding.object, workload.document.path if workload else finding.location.path)


@dataclass(eq=False)
class State:
    source: Source
    release: Release
    #: Of every rule that is on: one that was not selected may still object to a fix.
    report: Report
    selection: Selection

    @property
    def documents(self) -> Sequence[Document]:
        return self.source.reading.documents

    @cached_property
    def findings(self) -> dict[str, Reported]:
        """By fingerprint."""
        return {finding.fingerprint: finding for finding in self.report.findings}

    @property
    def fixable(self) -> list[Reported]:
        return [f for f in self.report.findings if f.fix and self.selection.includes(f.rule)]


class Linter(NamedTuple):
    config: Config
    selection: Selection

    def __call__(self, source: Source) -> State:
        assembly = assemble([source])
        report = judge(assembly, self.config, is_partial=True, locate=False)
        return State(source, assembly.releases[0].release, report, self.selection)
