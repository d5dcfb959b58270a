"""With `--without`: the drain takes a workload's last ready pod, or goes below `pods-needed`.

Why: no PodDisruptionBudget holds the eviction back, so the workload is down until a
replacement is ready. That is only a warning for a workload of one pod, unless
no other node can take it, and nothing for a declared singleton. A replacement
that would be refused makes it an error for both. So does one that preempts pods which
their workload, quorum or PodDisruptionBudget cannot spare.
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Finding, Scope, count, rule


@rule("live-drain-outage", scope=Scope.LIVE, answers_a_drain=True)
def check(cluster: "api.LiveCluster") -> Iterator[Finding]:
    for outage in cluster.drain.outages if cluster.drain else ():
        placement, workload = outage.placement, outage.placement.workload
        if outage.is_expected and workload.singleton:
            continue
        message = "the drain takes its last ready pod"
        if outage.left:
            message = f"the drain leaves {count(outage.left, 'pod')}, {workload.pods_needed} needed"
        elif len(placement.ready) > 1:
            message = f"the drain takes all its {len(placement.ready)} ready pods at once"
        hint = "Get a pod ready on another node first, and add a PodDisruptionBudget."
        if outage.obstacle:
            message += f", and the replacement would not start: {outage.obstacle}"
            hint = "Give it another node. If it may be down, annotate it with reslint/singleton."
            if cluster.retired is not None:
                hint = "Give it another node, and move its data, before this one goes for good."
            elif outage.is_permanent:
                hint = "Fix that first: the node's return does not start it."
        elif outage.is_expected:
            hint = "Expect a pause while it moves."
        yield Finding(message, placement.at, hint, about=workload, is_mild=outage.is_expected)
    for about, at, preempted in cluster.drain.preemptions if cluster.drain else ():
        if preempted.harm:
            message = f"{preempted.harm}: the replacement of {preempted.preemptor.name} preempts it"
            yield Finding(message, at, "Add a node first.", about=about, part="preemption")
