"""With `--without`: the replacement of an evicted pod has no node to go to.

Why: the drain finishes, but the workload runs short until the node returns,
and its budget may block the next drain.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reslint.api import Finding, Scope, Severity, rule
from reslint.wording import count

if TYPE_CHECKING:
    from reslint.live.survey import Survey


@rule("live-drain-pending", severity=Severity.WARNING, scope=Scope.LIVE, group="Live cluster")
def check(survey: Survey) -> Iterator[Finding]:
    for placement, pods, obstacle in survey.drain.stranded if survey.drain else ():
        yield Finding(
            f"{count(pods, 'replacement')} would stay Pending: {obstacle}",
            at=placement.at,
            hint="Add a node, or uncordon this one before draining the next.",
            about=placement.workload,
        )
