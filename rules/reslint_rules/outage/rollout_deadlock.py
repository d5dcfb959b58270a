"""A rolling update of a workload can never finish.

It is a warning where that depends on placement, on which old pod goes first, or on the autoscaler.

Why: a rolling update starts a new pod before it removes an old one. If the old pods hold every
place where the new one is allowed, or the volume that it needs, each waits for the other. With one
node per pod, the controller may also free a node in one zone while the spread demands the other.
An update that stops every pod of a webhook which fails closed hangs too, if that covers its pods.
So does that of a DaemonSet with maxSurge, whose old pod holds the host port that the new one needs.

Bad:
    podAntiAffinity:  # with as many nodes as pods
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector: {matchLabels: {app: web}}
Good:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector: {matchLabels: {app: web}}
          matchLabelKeys: [pod-template-hash]
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import (
    Context,
    Edit,
    Field,
    Finding,
    Fix,
    Scope,
    Workload,
    WorkloadType,
    host_ports,
    rule,
)
from reslint_rules.advice.capacity import lacks_nodes, nodes_wanted, on_the_nodes
from reslint_rules.advice.quotas import enough_quota, extra_pods, is_refused_by_quota
from reslint_rules.advice.spreading import revision_key
from reslint_rules.advice.volumes import shared_disks

_ADD_NODES = "add nodes that these pods may use"


@rule("rollout-deadlock", scope=Scope.WORKLOAD, ci_only="needs a simulation")
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    is_daemon_set = workload.type is WorkloadType.DAEMON_SET
    return _of_daemon_set(workload) if is_daemon_set else _of_replicas(workload, context)


def _of_daemon_set(workload: Workload) -> Iterator[Finding]:
    if (limits := api.surge_limits(workload)) and (obstacle := api.surge_obstacle(workload)):
        yield Finding(
            f"a rolling update never finishes: {obstacle}",
            limits["maxSurge"],
            "Set maxSurge: 0 and maxUnavailable: 1.",
            fix=_without_surge(limits),
        )


def _of_replicas(workload: Workload, context: Context) -> Iterator[Finding]:
    outcome, strategy = context.simulator.outcome(workload), workload.strategy
    obstacle = outcome.rollout_obstacle
    if strategy is None or obstacle is None:
        return
    # Pods that cannot start, and replicas that share a volume, are other rules' findings.
    if obstacle == "pending" or (obstacle == "volume" and workload.ceiling != 1):
        return
    if context.simulator.shortfall(workload, context.cluster, workload.floor):
        return
    if is_refused_by_quota(workload, context):
        return
    is_certain = outcome.rollout == "stuck"
    effect = "never finishes" if is_certain else "may hang"
    remedies = list(_remedies(workload, obstacle, context))
    hint = ", or ".join(words for words, _ in remedies) or "loosen the pods' constraints"
    fixes = [fix for _, fix in remedies if fix] or [()]
    crowded = f"a rolling update of {{workloads}} {effect}: other pods leave a new one no room"
    is_crowded = any(words == _ADD_NODES for words, _ in remedies)
    yield Finding(
        f"a rolling update {effect}: {outcome.rollout_reason}",
        strategy.at,
        f"{hint[0].upper()}{hint[1:]}.",
        is_mild=not is_certain,
        # The running pods keep their old anti-affinity, so where they fill the nodes one must go.
        fix=fixes[-1] if obstacle == "surge" else fixes[0],
        shared_cause=on_the_nodes(crowded, effect, workload, context) if is_crowded else None,
    )


def _remedies(workload: Workload, obstacle: str, context: Context) -> Iterator[tuple[str, Fix]]:
    """Each that has a fix has been tried in the simulator."""
    if obstacle == "revisions":
        limit = next(o for o in context.simulator.object_limits(workload) if o.refuses_some_update)
        yield f"raise {limit.resource} in ResourceQuota {limit.at.document.name}", ()
        if not limit.refuses_first_update:
            yield "lower revisionHistoryLimit", ()
        return
    if obstacle == "webhook":
        if workload.controller == "Deployment":
            yield "use RollingUpdate with a maxUnavailable below the replicas", ()
        else:
            yield "run 2 replicas or more, and update one at a time", ()
        yield "leave these pods out of the webhook with its namespaceSelector", ()
        return
    if obstacle == "quota":
        limits = (q for q in context.simulator.quota_limits(workload) if not q.is_on_claims)
        if tight := min(limits, key=lambda quota: quota.pods_beside_others, default=None):
            enough = enough_quota(tight, workload.floor, extra_pods(workload, context)[0])
            yield f"in ResourceQuota {tight.at.document.name}, raise {enough}", ()
    if edits := _per_revision(workload, context):
        yield f"add {workload.pod.revision_label} to podAntiAffinity's matchLabelKeys", edits
    if workload.controller == "Deployment" and context.simulator.rolls_out_one_by_one(workload):
        words = "set maxSurge: 0 and maxUnavailable: 1"
        if workload.floor > 1:
            yield words, () if workload.quorum else _one_by_one(workload)
        else:  # With a volume to hand over, there is no update without a gap.
            fix = _one_by_one(workload) if obstacle == "volume" else ()
            yield f"{words}, and accept a gap", fix
    elif workload.controller == "StatefulSet" and any(s.per_revision for s in workload.pod.spreads):
        yield "take the revision label out of the spread's matchLabelKeys", ()
    needs_nodes = obstacle in ("surge", "order", "autoscaler") and context.cluster.nodes
    if needs_nodes and (wanted := nodes_wanted(workload, context, to_roll_out=True)):
        if lacks_nodes(workload, context, to_roll_out=True):
            yield f"keep {wanted} free for these pods", ()
        else:  # There are nodes enough, so other pods are in the way.
            yield _ADD_NODES, ()


def _one_by_one(workload: Workload) -> Fix:
    """No fix for kinds that spell their strategy otherwise."""
    if workload.strategy is None or workload.kind != "Deployment":
        return ()
    return _without_surge(workload.strategy.limits_at)


def _without_surge(limits: Field) -> Fix:
    return [Edit("set", limits["maxSurge"], 0), Edit("set", limits["maxUnavailable"], 1)]


def _per_revision(workload: Workload, context: Context) -> Fix:
    pod, label = workload.pod, revision_key(workload, context, "MatchLabelKeysInPodAffinity")
    terms = [term for term in pod.anti_affinity if term.required and term.selects_other_revisions]
    if not (terms and label) or host_ports(pod) or shared_disks(workload):
        return ()
    # The label would also stop a term from matching other workloads' pods.
    if any(any(context.release.pods.matched_by(t, workload)) or not t.selects_self for t in terms):
        return ()
    if not context.simulator.rolls_out_per_revision(workload):
        return ()
    return [Edit("append", term.at["matchLabelKeys"], label) for term in terms]
