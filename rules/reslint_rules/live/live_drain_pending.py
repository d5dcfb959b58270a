"""With `--without`: the replacement of an evicted pod is refused, or has no node to go to.

Why: the drain finishes, but the workload runs short until the node returns,
and its PodDisruptionBudget may block the next drain. It is also reported where the snapshot
cannot rule that out, as under a custom scheduler, and where a replacement preempts pods that can
be spared.
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Finding, Scope, Severity, count, rule


@rule("live-drain-pending", severity=Severity.WARNING, scope=Scope.LIVE)
def check(cluster: "api.LiveCluster") -> Iterator[Finding]:
    if (drain := cluster.drain) is None:
        return
    for placement, pods, obstacle, is_permanent in drain.pending:
        hint = "Add a node, or uncordon this one before draining the next."
        if cluster.retired is not None:
            hint = "Add a node that can take them."
        if is_permanent:
            hint = "Fix that first: the node's return does not start them."
        message = f"{count(pods, 'replacement')} would not start: {obstacle}"
        yield Finding(message, placement.at, hint, about=placement.workload)
    harmless = {about: (at, found) for about, at, found in drain.preemptions if not found.harm}
    for owner, (at, preempted) in harmless.items():
        cause = f"the replacement of {preempted.preemptor.name} fits no node"
        message = f"{preempted.names} may be preempted, and stay Pending: {cause}"
        yield Finding(message, at, "Add a node first.", about=owner, part="preemption")
    for about, at, unknown, is_decisive in drain.unknowns:
        if not is_decisive:
            message = f"a replacement may stay Pending: {unknown.cause}"
            yield Finding(message, at, unknown.hint, about=about, part=unknown.topic)
