"""A workload of 2 or more replicas has two ready pods on one node.

Why: one machine's failure, or its drain, takes several replicas at once.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reslint.api import Finding, Scope, rule
from reslint.wording import listed

if TYPE_CHECKING:
    from reslint.live.survey import Survey


@rule("live-same-node", scope=Scope.LIVE, group="Live cluster")
def check(survey: Survey) -> Iterator[Finding]:
    for placement in survey.judged:
        crowded = [(node, held) for node, held in placement.by_node.most_common() if held > 1]
        if crowded and placement.is_replicated:
            (worst, held), others = crowded[0], [f"{n} on {node}" for node, n in crowded[1:]]
            where = listed([f"{held} ready pods are on {worst}", *others])
            ready = len(placement.ready)
            yield Finding(
                f"{where}: {ready - held} of {ready} left if {worst} fails",
                at=placement.at,
                hint="Require anti-affinity on kubernetes.io/hostname, with a node for each pod.",
                about=placement.workload,
                is_mild=placement.is_guess,
            )
