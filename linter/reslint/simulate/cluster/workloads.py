"""All that bears on the placement of one workload, gathered once."""

from __future__ import annotations

from typing import NamedTuple

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.release import Release
from reslint.model.workloads.pvcs import Storage
from reslint.model.workloads.workload import Workload
from reslint.simulate.cluster.quotas import QuotaAllowance, Quotas, admission
from reslint.simulate.inputs.constraints import (
    CLUSTER_WIDE,
    SchedulingConstraints,
    read_constraints,
)
from reslint.simulate.inputs.node_classes import domain_of
from reslint.simulate.inputs.priorities import PreemptionVictims
from reslint.simulate.inputs.related import NO_PODS, Neighbours, RelatedPods
from reslint.simulate.inputs.unsupported import find_doubts, term_for_outsiders


class WorkloadInput(NamedTuple):
    constraints: SchedulingConstraints
    related: RelatedPods
    quota: QuotaAllowance
    #: Why any of its pods may fail to start, for all we know; empty if it is understood.
    unsupported: str = ""
    unseen_runtime_class: str = ""


class WorkloadInputs:
    def __init__(
        self, release: Release, cluster: Cluster, *, scheduling_only: bool, order: PreemptionVictims
    ) -> None:
        """With `scheduling_only`, no quota refuses a pod and no volume is fought over."""
        self.cluster, self._scheduling_only = cluster, scheduling_only
        self.neighbours = Neighbours(release, cluster, order.displaced)
        self._unsure = order.unsure
        self.quotas = Quotas(release, cluster)

    def of(self, workload: Workload, pods: int | None = None) -> WorkloadInput:
        pods = workload.floor if pods is None else pods
        traits, ties = read_constraints(workload, self.cluster), self.neighbours.ties(workload)
        doubts = [doubt.message for doubt in find_doubts(workload, self.cluster, self.neighbours)]
        if self._scheduling_only:
            apart = tuple(
                term for term in traits.anti_affinity if term.topology_key != CLUSTER_WIDE
            )
            traits = traits._replace(
                anti_affinity=apart, shared_volume_key=None, immediate_binding=False
            )
            shunned = tuple(pair for pair in ties.shunned if pair[0] != CLUSTER_WIDE)
            ties, admitted = ties._replace(shunned=shunned, sharers=()), QuotaAllowance(pods, pods)
        else:
            admitted = self._admission(workload, pods)
            unknown = [claim.name for claim in workload.claims if claim.storage is Storage.UNKNOWN]
            if unknown and pods > 1:
                doubts.append(f"claim {unknown[0]} is not in the release, and may serve one node")
        if workload in self._unsure:
            admitted = admitted._replace(fewest=0)
        if traits.affinity and term_for_outsiders(workload, self.cluster, self.neighbours):
            traits = traits._replace(affinity=())  # The pods that it seeks may be anywhere.
        doubt = doubts[0] if doubts else ""
        member = WorkloadInput(traits, ties, admitted, doubt, workload.pod.unseen_runtime_class)
        return self._among_daemons(member) if ties.shunned or traits.affinity else member

    def _admission(self, workload: Workload, pods: int) -> QuotaAllowance:
        if workload.refusal is not None:
            return QuotaAllowance(0, 0, 0)
        return admission(self.quotas.limits(workload), self.quotas.object_limits(workload), pods)

    def _among_daemons(self, member: WorkloadInput) -> WorkloadInput:
        """DaemonSets stand still, so all they do is rule nodes in or out."""
        traits, ties, doubt = member.constraints, member.related, member.unsupported
        barred: set[NodeGroup] = set()
        for key, company in ties.shunned:
            barred |= self._beside(company.daemons, key)
        if ties.sought.daemons:
            near = (
                self._beside(ties.sought.daemons, term.topology_key) for term in traits.affinity
            )
            far = set(self.cluster.groups) - set.intersection(*near)
            if far and ties.sought.services:
                doubt = doubt or "the pods follow both a DaemonSet and other pods"
            else:
                barred |= far
            traits, ties = traits._replace(affinity=()), ties._replace(sought=NO_PODS)
        access = traits.nodes._replace(excluded=frozenset(barred))
        return member._replace(
            constraints=traits._replace(nodes=access), related=ties, unsupported=doubt
        )

    def _beside(self, daemons: tuple[Workload, ...], key: str) -> set[NodeGroup]:
        cluster = self.cluster
        groups = {
            group for daemon in daemons for group in eligible_nodes(daemon.pod, cluster).allowed
        }
        if key == HOSTNAME or not groups:
            return groups
        domains = {domain_of(group, key, cluster) for group in groups} - {None}
        return {group for group in cluster.groups if domain_of(group, key, cluster) in domains}
