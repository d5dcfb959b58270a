"""A workload of 2 or more replicas has all its ready pods in one of the cluster's zones.

Why: the loss of that zone leaves no pod, whatever the manifests promise. A
node without a zone label is not taken for another zone.
"""

from collections.abc import Iterator, Mapping

from reslint import api
from reslint.api import Finding, Scope, rule


@rule("live-one-zone", scope=Scope.LIVE)
def check(cluster: "api.LiveCluster") -> Iterator[Finding]:
    hint = "Run reslint check on its manifests; once they pass, restart it."
    if len(cluster.snapshot.zones) == 1:
        hint = "Add nodes in another zone; if one zone is meant, use the profile single-site."
    for placement in cluster.judged if cluster.snapshot.is_zoned else ():
        if placement.is_replicated and placement.ready and len(placement.by_zone) < 2:
            yield Finding(
                _message(len(placement.ready), placement.by_zone),
                at=placement.at,
                hint=hint,
                about=placement.workload,
                is_mild=placement.has_unknown_owner,
            )


def _message(ready: int, by_zone: Mapping[str, int]) -> str:
    pods = "its only ready pod is" if ready == 1 else f"all {ready} ready pods are"
    for zone, held in by_zone.items():
        if held == ready:
            return f"no pod is left if {zone} fails: {pods} there"
        return f"no pod may be left if {zone} fails: {pods} there or on nodes without a zone label"
    return f"no pod may be left if a zone fails: {pods} on nodes without a zone label"
