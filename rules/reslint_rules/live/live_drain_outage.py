"""With `--without`: the drain takes a workload's last ready pod, or goes below `pods-needed`.

Why: no PodDisruptionBudget holds the eviction back, so the workload is down until a
replacement is ready. That is only a warning for a workload of one pod, unless
no other node can take it, and nothing for a declared singleton. A replacement
that would be refused makes it an error for both. So does one that preempts pods which
their workload, quorum or PodDisruptionBudget cannot spare.

It also fires if Kafka or VictoriaMetrics would lack more pods than its data has spare copies, and
if the node runs the last API server.
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Finding, Scope, count, rule


@rule("live-drain-outage", scope=Scope.LIVE, answers_a_drain=True)
def check(cluster: "api.LiveCluster") -> Iterator[Finding]:
    if (drain := cluster.drain) is None:
        return
    for outage in drain.outages:
        placement, workload = outage.placement, outage.placement.workload
        if outage.is_expected and workload.singleton:
            continue
        message = "the drain takes its last ready pod"
        hint = "Get a pod ready on another node first, and add a PodDisruptionBudget."
        if data := outage.shortage:
            left = f"{data.left} of {data.pods} pods"
            message = f"the drain leaves {left}, {data.needed} needed for its data: {data.cause}"
            hint = (
                "Get any missing pod ready first, and let one PodDisruptionBudget cover them all."
            )
        elif outage.left:
            message = f"the drain leaves {count(outage.left, 'pod')}, {outage.needed} needed"
        elif len(placement.ready) > 1:
            message = f"the drain takes all its {len(placement.ready)} ready pods at once"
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
    for about, at, preempted in drain.preemptions:
        if preempted.harm:
            message = f"{preempted.harm}: the replacement of {preempted.preemptor.name} preempts it"
            yield Finding(message, at, "Add a node first.", about=about, part="preemption")
    if drain.takes_last_api_server and (node := drain.node.at):
        message = f"no API server is left without {drain.node.name}: no other node runs one"
        hint = "Get another control-plane node Ready first."
        yield Finding(message, node["metadata"]["name"], hint, about=cluster.snapshot.cluster)
