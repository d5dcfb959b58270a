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
from reslint.simulate.inputs.constraints import EVERYWHERE, SchedulingConstraints, read_traits
from reslint.simulate.inputs.node_classes import domain_of
from reslint.simulate.inputs.priorities import PreemptionVictims
from reslint.simulate.inputs.related import NO_PODS, Neighbours, RelatedPods
from reslint.simulate.inputs.unsupported import find_doubts, term_for_outsiders


class WorkloadInput(NamedTuple):
    traits: SchedulingConstraints
    ties: RelatedPods
    admission: QuotaAllowance
    #: Why any of its pods may fail to start, for all we know; empty if it is understood.
    doubt: str = ""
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

    def member(self, workload: Workload, pods: int | None = None) -> WorkloadInput:
        pods = workload.floor if pods is None else pods
        traits, ties = read_traits(workload, self.cluster), self.neighbours.ties(workload)
        doubts = [doubt.message for doubt in find_doubts(workload, self.cluster, self.neighbours)]
        if self._scheduling_only:
            apart = tuple(term for term in traits.apart if term.key != EVERYWHERE)
            traits = traits._replace(apart=apart, common_volume=None, immediate_binding=False)
            shunned = tuple(pair for pair in ties.shunned if pair[0] != EVERYWHERE)
            ties, admitted = ties._replace(shunned=shunned, sharers=()), QuotaAllowance(pods, pods)
        else:
            admitted = self._admission(workload, pods)
            unknown = [claim.name for claim in workload.claims if claim.storage is Storage.UNKNOWN]
            if unknown and pods > 1:
                doubts.append(f"claim {unknown[0]} is not in the release, and may serve one node")
        if workload in self._unsure:
            admitted = admitted._replace(fewest=0)
        if traits.together and term_for_outsiders(workload, self.cluster, self.neighbours):
            traits = traits._replace(together=())  # The pods that it seeks may be anywhere.
        doubt = doubts[0] if doubts else ""
        member = WorkloadInput(traits, ties, admitted, doubt, workload.pod.unseen_runtime_class)
        return self._among_daemons(member) if ties.shunned or traits.together else member

    def _admission(self, workload: Workload, pods: int) -> QuotaAllowance:
        if workload.refusal is not None:
            return QuotaAllowance(0, 0, 0)
        return admission(self.quotas.limits(workload), self.quotas.object_limits(workload), pods)

    def _among_daemons(self, member: WorkloadInput) -> WorkloadInput:
        """DaemonSets stand still, so all they do is rule nodes in or out."""
        traits, ties, doubt = member.traits, member.ties, member.doubt
        barred: set[NodeGroup] = set()
        for key, company in ties.shunned:
            barred |= self._beside(company.daemons, key)
        if ties.sought.daemons:
            near = (self._beside(ties.sought.daemons, term.key) for term in traits.together)
            far = set(self.cluster.groups) - set.intersection(*near)
            if far and ties.sought.services:
                doubt = doubt or "the pods follow both a DaemonSet and other pods"
            else:
                barred |= far
            traits, ties = traits._replace(together=()), ties._replace(sought=NO_PODS)
        access = traits.access._replace(barred=frozenset(barred))
        return member._replace(traits=traits._replace(access=access), ties=ties, doubt=doubt)

    def _beside(self, daemons: tuple[Workload, ...], key: str) -> set[NodeGroup]:
        cluster = self.cluster
        groups = {
            group for daemon in daemons for group in eligible_nodes(daemon.pod, cluster).allowed
        }
        if key == HOSTNAME or not groups:
            return groups
        domains = {domain_of(group, key, cluster) for group in groups} - {None}
        return {group for group in cluster.groups if domain_of(group, key, cluster) in domains}
