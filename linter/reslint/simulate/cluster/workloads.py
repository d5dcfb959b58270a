"""All that bears on the placement of one workload, gathered once."""

from typing import TYPE_CHECKING

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.record import Record, replace
from reslint.simulate.cluster.quotas import QuotaAllowance, Quotas
from reslint.simulate.inputs.constraints import (
    CLUSTER_WIDE,
    SUBJECT,
    PodAffinityTerm,
    SchedulingConstraints,
    read_constraints,
)
from reslint.simulate.inputs.node_classes import domain_of
from reslint.simulate.inputs.related import NO_PODS, PodMatcher, RelatedPods
from reslint.simulate.inputs.unsupported import external_affinity_term, unsupported_scheduling
from reslint.simulate.scheduling.solver import Solver

if TYPE_CHECKING:
    from reslint.simulate.inputs.volume_supply import StaticVolumes, VolumeSupply


class WorkloadInput(Record):
    """What the scheduler and the ResourceQuotas make of one workload, before a pod is placed."""

    constraints: SchedulingConstraints
    related: RelatedPods
    quota: QuotaAllowance
    #: Why any of its pods may fail to start, for all we know; empty if it is understood.
    unsupported: str = ""
    unseen_runtime_class: str = ""
    #: Its pods run to an end, so that other workloads may find any number of them.
    is_task: bool = False
    #: What static PersistentVolumes allow, where it has some. `quota` holds their count too.
    volumes: "VolumeSupply | None" = None


#: A workload's input, and a solver for each `Assumption`.
Solution = tuple[WorkloadInput, tuple[Solver, ...]]


class PreemptionVictims(Record):
    """The workloads that a pod of one priority may evict, as in DefaultPreemption."""

    #: Known to have a lower priority, so their requests do not count against that pod.
    evictable: frozenset[Workload] = frozenset()
    #: Not known to preempt at that priority, so we cannot assume that their pods start.
    may_be_pending: frozenset[Workload] = frozenset()


class WorkloadInputs:
    """Reads the `WorkloadInput` of any workload of a release."""

    def __init__(
        self, release: Release, cluster: Cluster, victims: PreemptionVictims, scheduling_only: bool
    ) -> None:
        """With `scheduling_only`, no quota refuses a pod, and every volume can be attached."""
        self.cluster, self._scheduling_only = cluster, scheduling_only
        self.matcher = PodMatcher(release, cluster, victims.evictable)
        self._may_be_pending = victims.may_be_pending
        self.quotas = Quotas(release, cluster)
        self.volumes = _static_volumes(release.all_workloads, cluster)

    def of(self, workload: Workload, pods: int) -> WorkloadInput:
        cluster, matcher = self.cluster, self.matcher
        constraints, related = read_constraints(workload, cluster), matcher.related(workload)
        reasons = [found.message for found in unsupported_scheduling(workload, cluster, matcher)]
        if self._scheduling_only:
            terms = tuple(t for t in constraints.anti_affinity if t.topology_key != CLUSTER_WIDE)
            constraints = replace(
                constraints, anti_affinity=terms, shared_volume_key=None, immediate_binding=False
            )
            avoided = tuple(pair for pair in related.anti_affinity if pair[0] != CLUSTER_WIDE)
            related = replace(related, anti_affinity=avoided, sharing_a_pvc=())
            quota = QuotaAllowance(pods, pods)
        else:
            quota = self.quotas.allowance(workload, pods)
            if pods > 1 and (unseen := unseen_claim(workload)):
                reasons.append(f"{unseen}, and may serve one node")
        if workload in self._may_be_pending:
            quota = replace(quota, min_pods=0)
        if constraints.affinity and external_affinity_term(workload, cluster, matcher):
            constraints = replace(constraints, affinity=())  # Those pods may be anywhere.
        reason = reasons[0] if reasons else ""
        own = WorkloadInput(constraints, related, quota, reason, workload.pod.unseen_runtime_class)
        if workload.may_be_running:
            own = replace(own, is_task=True)
        if self.volumes and (supply := self.volumes.supply(workload, pods)):
            own = _with_static_volumes(own, supply)
        return self._with_daemon_sets(own) if related.anti_affinity or constraints.affinity else own

    def _with_daemon_sets(self, own: WorkloadInput) -> WorkloadInput:
        """A DaemonSet's pods never move, so affinity to them only rules nodes in or out."""
        constraints, related, reason = own.constraints, own.related, own.unsupported
        excluded: set[NodeGroup] = set()
        for key, matched in related.anti_affinity:
            excluded |= self._same_domain(matched.daemon_sets, key)
        if required := related.affinity.daemon_sets:
            near = (self._same_domain(required, t.topology_key) for t in constraints.affinity)
            far = set(self.cluster.groups) - set.intersection(*near)
            if far and related.affinity.workloads:
                reason = reason or "their podAffinity matches both a DaemonSet and other pods"
            else:
                excluded |= far
            constraints = replace(constraints, affinity=())
            related = replace(related, affinity=NO_PODS)
        nodes = replace(constraints.nodes, excluded=frozenset(excluded))
        constraints = replace(constraints, nodes=nodes)
        return replace(own, constraints=constraints, related=related, unsupported=reason)

    def _same_domain(self, daemon_sets: tuple[Workload, ...], key: str) -> set[NodeGroup]:
        cluster = self.cluster
        groups = {
            group
            for daemon in daemon_sets
            for group in eligible_nodes(daemon.pod, cluster).allowed
            if self.matcher.daemon_sets.may_run(daemon, group)
        }
        if key == HOSTNAME or not groups:
            return groups
        domains = {domain_of(group, key, cluster) for group in groups} - {None}
        return {group for group in cluster.groups if domain_of(group, key, cluster) in domains}


def _static_volumes(workloads: list[Workload], cluster: Cluster) -> "StaticVolumes | None":
    if not any(claim.static for workload in workloads for claim in workload.claims):
        return None
    from reslint.simulate.inputs.volume_supply import StaticVolumes

    return StaticVolumes(workloads, cluster)


def _with_static_volumes(own: WorkloadInput, supply: "VolumeSupply") -> WorkloadInput:
    constraints, quota = own.constraints, own.quota
    if supply.is_one_per_node:
        terms = (*constraints.anti_affinity, PodAffinityTerm(HOSTNAME, (SUBJECT,), True))
        constraints = replace(constraints, anti_affinity=terms)
    fewest, most = min(quota.min_pods, supply.fewest), min(quota.max_pods, supply.most)
    return replace(
        own,
        constraints=constraints,
        quota=replace(quota, min_pods=fewest, max_pods=most),
        unsupported=own.unsupported or (supply.unsupported.message if supply.unsupported else ""),
        volumes=supply,
    )


def unseen_claim(workload: Workload) -> str:
    """Name a claim that the release lacks, which may therefore be a block volume; else ""."""
    names = [claim.name for claim in workload.claims if claim.is_unknown]
    return f"PersistentVolumeClaim {names[0]} is not in the release" if names else ""
