"""A quorum has an even number of voters, or is set up so that it cannot spare one.

Why: a majority of 4 is 3, so four voters tolerate one failure, as three do, with
one more member that can fail. Two tolerate none. A listed member without a pod
is a failure already, and a Sentinel threshold of all the voters allows none.
Where nodes are known, an even number of etcd members above two is reported too.

Bad:
    metadata: {annotations: {reslint/quorum: "true"}}
    spec: {replicas: 4}
Good:
    metadata: {annotations: {reslint/quorum: "true"}}
    spec: {replicas: 3}
"""

from collections.abc import Iterator, Sequence

from reslint import api
from reslint.api import Context, Edit, Finding, Release, Scope, Workload, count, replace, rule
from reslint_rules.advice.snippets import names_of_parts


@rule("quorum-size", scope=Scope.CLUSTER, ci_only="needs the ConfigMaps")
def check(releases: Sequence[Release], context: Context) -> Iterator[Finding]:
    for release in releases:
        for finding in _of_release(context.of(release)):
            yield replace(finding, is_cause=not finding.is_mild)
    yield from _control_plane(context)


def _of_release(context: Context) -> Iterator[Finding]:
    for workload, quorum in context.quorums:
        pods = sum(part.floor for part in quorum.parts or [workload])
        # One pod gets replicas-min.
        if quorum.absent and pods > 1:
            yield _short_of_pods(workload, quorum)
        elif quorum.voters == 1 < pods:
            message = f"one failure stops all {pods} pods: only one votes ({quorum.evidence})"
            yield Finding(message, quorum.at, "List 3 voters.", workload)
        elif quorum.fewest:
            if not quorum.tolerates:
                message = f"one failure can stop {quorum.title}: it needs all {pods} pods"
                hint = (
                    context.quorums.store(workload).more_copies or "Keep more copies of its data."
                )
                yield Finding(message, quorum.at, hint, workload)
        elif quorum.threshold >= quorum.voters > 2:
            yield _unanimous(workload, quorum)
        elif quorum.voters % 2 == 0 and not quorum.absent:
            yield _even(workload, quorum, context)


def _short_of_pods(workload: Workload, quorum: api.Quorum) -> Finding:
    effect = f"tolerates {count(quorum.tolerates, 'failure') if quorum.tolerates else 'no failure'}"
    if quorum.running < quorum.majority:
        effect = "is never reached"
    named, remedy = "listed", "remove the others from the quorum and from its list"
    if quorum.system == "Consul":
        named, remedy = "expected", "lower bootstrap_expect, or no first leader is elected"
    return Finding(
        f"the majority of {quorum.majority} {effect}: only {quorum.running} of the"
        f" {quorum.voters} {named} voters have a pod",
        at=quorum.at,
        hint=f"Run all {quorum.voters}, or {remedy}. If they run elsewhere, check them together.",
        about=workload,
        is_mild=quorum.tolerates > 0 and quorum.running % 2 == 1,
    )


def _unanimous(workload: Workload, quorum: api.Quorum) -> Finding:
    effect = "tolerates no failure" if quorum.threshold == quorum.voters else "can never happen"
    message = f"a failover {effect}: it waits for {quorum.threshold} of {quorum.voters} Sentinels"
    hint = f"Set the last number of `sentinel monitor` to {api.majority_of(quorum.voters)}."
    return Finding(message, quorum.at, hint, about=workload)


def _even(workload: Workload, quorum: api.Quorum, context: Context) -> Finding:
    has_room = context.quorums.has_domains_for(workload, workload.floor + 1)
    can_grow = has_room and quorum.at.integer == quorum.voters and not workload.autoscaler
    grows = can_grow and _joins_by_itself(workload, context)
    parts = f", in {names_of_parts(quorum.parts)}," if len(quorum.parts) > 1 else ""
    return Finding(
        f"{quorum.voters} voters{parts} tolerate {_tolerance(quorum.voters)}",
        at=quorum.at,
        hint=_hint(quorum.voters, has_room),
        about=workload,
        fix=[Edit("set", quorum.at, quorum.voters + 1)] if grows else (),
    )


def _control_plane(context: Context) -> Iterator[Finding]:
    etcd = context.quorums.control_plane
    if etcd is None or etcd.outcome.voters % 2 or not etcd.when_ready.survives_node_loss:
        return
    voters = etcd.outcome.voters
    hint = f"Run etcd on {voters - 1} nodes."
    yield Finding(
        f"etcd on {voters} {etcd.evidence} tolerates {_tolerance(voters)}",
        at=etcd.at,
        hint=hint if etcd.is_labelled else f"{hint} If etcd runs elsewhere, waive this.",
        about=context.cluster,
    )


def _tolerance(voters: int) -> str:
    if voters == 2:
        return "no failure: the majority is both"
    return f"{count(api.failures_tolerated(voters), 'failure')}, no more than {voters - 1} would"


def _hint(voters: int, has_room: bool) -> str:
    if voters == 2:
        return "Run 3 voters." if has_room else "Run 3 voters, and make room for the third."
    choice = f"{voters - 1} or {voters + 1}" if has_room else voters - 1
    return f"Run {choice} voters. Remove a member from the quorum before you take its pod away."


def _joins_by_itself(workload: Workload, context: Context) -> bool:
    """Elsewhere a new pod needs a member list changed, or a command run, before it votes."""
    system = workload.quorum.system if workload.quorum else ""
    if workload.unsupported or any(not claim.per_pod for claim in workload.claims):
        return False
    if gaps := context.vault_gaps(workload):
        return not (gaps.join or gaps.unseal)
    return system in ("Consul", "Redis Sentinel") or workload.component == "mon"
