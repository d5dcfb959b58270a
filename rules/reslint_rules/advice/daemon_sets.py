"""Why the known nodes do not all get a DaemonSet's pod."""

from reslint.api import Context, Field, Finding, Workload, count, format_quantity, listed


def nodes_without_a_pod(daemon_set: Workload, context: Context) -> Finding | None:
    unfit = context.simulator.unfit_nodes(daemon_set)
    if not unfit:
        return _preempted(daemon_set, context)
    group, surest = max(unfit.items(), key=lambda pair: pair[1].is_certain)
    resource, rivals, is_certain = surest.resource, surest.rivals, surest.is_certain
    judged = context.release.workloads
    if not is_certain and any(
        rival.full_name < daemon_set.full_name
        and rival in judged
        and daemon_set in _rivals_of(rival, context)
        for rival in rivals
    ):
        return None  # That one's finding names this one.
    groups = [found for found, why in unfit.items() if why.is_certain == is_certain]
    allowed = [g for g in context.eligible_nodes(daemon_set).allowed if g.max_size != 0]
    where = "any node" if len(groups) == len(allowed) else listed(g.name for g in groups)
    effect = f"no pod starts on {where}" if is_certain else f"a pod may not start on {where}"
    if not resource:
        hint = "Change one of the ports, or keep the DaemonSets on different nodes."
        cause = f"{listed(rivals)} {'takes' if len(rivals) == 1 else 'take'} the same hostPort"
        return Finding(f"{effect}: {cause}", daemon_set.pod.fields.spec["containers"], hint)
    allocatable = context.cluster.allocatable_on(group, resource) or 0
    has = f"{group.name} has {format_quantity(resource, allocatable)}"
    if resource == "pods":
        cause = f"{has} as its limit on pods, for {count(len(rivals) + 1, 'DaemonSet')}"
    else:
        requested = format_quantity(resource, daemon_set.pod.requests[resource])
        shared = f" for it and {listed(rivals)}" if rivals else ""
        cause = f"it requests {requested} {resource}, and {has}{shared}"
    hint = "Lower the requests, use larger nodes, or keep it off those nodes with a nodeSelector."
    return Finding(f"{effect}: {cause}", _request(daemon_set, resource), hint)


def _rivals_of(daemon_set: Workload, context: Context) -> tuple[Workload, ...]:
    """Those that its finding names."""
    unfit = context.simulator.unfit_nodes(daemon_set).values()
    return max(unfit, key=lambda why: why.is_certain).rivals if unfit else ()


def _preempted(daemon_set: Workload, context: Context) -> Finding | None:
    if not (preemptors := context.simulator.preemptors_at_start(daemon_set)):
        return None
    return Finding(
        f"some nodes may lose this pod: {listed(preemptors)} may have to preempt it to start",
        daemon_set.pod.fields.priority_class,
        "Give it a higher PriorityClass, and leave room for it on each node.",
        is_mild=True,
    )


def _request(daemon_set: Workload, resource: str) -> Field:
    """Return where the largest request for the resource is written."""
    pod = daemon_set.pod
    written = (
        requests.get(resource)
        for requests in (pod.resources.requests, *(c.requests for c in pod.containers))
    )
    amounts = [amount for amount in written if amount and amount.at.document is daemon_set.document]
    return max(amounts, key=lambda amount: amount.value or 0).at if amounts else pod.fields.spec
