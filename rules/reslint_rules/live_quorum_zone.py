"""On three zones or more, one zone holds enough of a quorum's votes to break its majority.

Why: pods in several zones do not keep a quorum alive unless a majority stands
outside each zone. On two zones no placement achieves that, so the rule is silent.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reslint.api import Finding, Scope, Severity, rule

if TYPE_CHECKING:
    from reslint.live.survey import Survey


@rule("live-quorum-zone", severity=Severity.WARNING, scope=Scope.LIVE, group="Live cluster")
def check(survey: Survey) -> Iterator[Finding]:
    nodes = survey.snapshot.nodes
    for votes in survey.quorums if len(survey.snapshot.zones) > 2 and not survey.drain else ():
        zones: dict[str, int] = {}
        for name, held in votes.by_node.items():
            if zone := nodes[name].zone:
                zones[zone] = zones.get(zone, 0) + held
        fullest = max(zones, key=zones.__getitem__, default="")
        # With all in one zone, or too few voters to spread, placement is not the cause to name.
        if len(zones) > 1 and zones[fullest] > max(votes.expected - votes.majority, 1):
            yield Finding(
                f"{votes.system}: {fullest} holds {zones[fullest]} of {votes.expected} votes, "
                "so its loss costs the majority",
                at=votes.at,
                hint="Move a voter to another zone, one at a time.",
                about=votes.about,
            )
