"""A quorum has an even number of voters.

Why: a majority of 4 is 3, so four voters tolerate one failure, as three do, with
one more member that can fail. Two tolerate none. Where nodes are known, the
control plane's own etcd is judged too.

Bad:
    metadata: {annotations: {reslint/quorum: "true"}}
    spec: {replicas: 4}
Good:
    metadata: {annotations: {reslint/quorum: "true"}}
    spec: {replicas: 3}
"""

from collections.abc import Iterator, Sequence

from reslint.api import Context, Edit, Finding, Release, Scope, Workload, rule
from reslint.model.quorum import VAULT
from reslint.simulate.quorums import control_plane_quorum, has_room_for, quorums_of
from reslint.wording import count


@rule("quorum-size", scope=Scope.CLUSTER, group="Quorum and platform")
def check(releases: Sequence[Release], context: Context) -> Iterator[Finding]:
    for release in releases:
        yield from _workloads(release, context)
    yield from _control_plane(context)


def _workloads(release: Release, context: Context) -> Iterator[Finding]:
    for workload, quorum in quorums_of(release):
        if quorum.voters % 2:
            continue
        has_room = has_room_for(workload, workload.floor + 1, context.cluster)
        can_grow = has_room and quorum.at.integer == quorum.voters and not workload.autoscaler
        grows = can_grow and _joins_by_itself(workload, release)
        yield Finding(
            f"{quorum.voters} voters tolerate {_tolerance(quorum.voters)}",
            at=quorum.at,
            hint=_hint(quorum.voters, has_room),
            about=workload,
            fix=[Edit("set", quorum.at, quorum.voters + 1)] if grows else (),
        )


def _control_plane(context: Context) -> Iterator[Finding]:
    etcd = control_plane_quorum(context.cluster)
    if etcd is None or etcd.outcome.voters % 2:
        return
    voters = etcd.outcome.voters
    hint = f"Run etcd on {max(voters - 1, 3)} nodes."
    yield Finding(
        f"etcd on {voters} {etcd.evidence} tolerates {_tolerance(voters)}",
        at=etcd.at,
        hint=hint if etcd.is_labelled else f"{hint} If etcd runs elsewhere, waive this.",
        about=context.cluster,
        # Two API servers in front of an external etcd are a sound and common layout.
        is_mild=voters == 2 and not etcd.is_labelled,
    )


def _tolerance(voters: int) -> str:
    if voters == 2:
        return "no failure: the majority is both"
    return f"{count(voters // 2 - 1, 'failure')}, no more than {voters - 1} would"


def _hint(voters: int, has_room: bool) -> str:
    if voters == 2:
        return "Run 3 voters." if has_room else "Run 3 voters, and make room for the third."
    choice = f"{voters - 1} or {voters + 1}" if has_room else voters - 1
    return f"Run {choice} voters. Remove a member from the quorum before you take its pod away."


def _joins_by_itself(workload: Workload, release: Release) -> bool:
    """Elsewhere a new pod needs a member list changed, or a command run, before it votes."""
    system = workload.quorum.system if workload.quorum else ""
    if workload.doubts or any(not claim.per_pod for claim in workload.claims):
        return False
    if system == VAULT:
        from reslint.model.quorum.hashicorp import vault_gaps

        return not any(vault_gaps(workload, release.inventory))
    return system in ("Consul", "Redis Sentinel") or workload.component == "mon"
