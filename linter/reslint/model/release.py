"""The objects that are deployed together, with each workload joined to what bears on it."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from functools import cached_property

from reslint.config.settings import Settings
from reslint.model.cluster.nodes import Cluster
from reslint.model.kinds import Kinds
from reslint.model.kube.hooks import is_transient_hook
from reslint.model.kube.inventory import Inventory
from reslint.model.quorum.recognise import join_split_quorums, recognise_quorum
from reslint.model.workloads.annotations import apply_workload_settings
from reslint.model.workloads.autoscalers import join_autoscalers, read_autoscalers
from reslint.model.workloads.limit_ranges import limit_range_refusal
from reslint.model.workloads.pdbs import join_budgets, read_budget
from reslint.model.workloads.pod_index import PodIndex
from reslint.model.workloads.pod_security import pod_security_refusal
from reslint.model.workloads.proportional import read_proportional_autoscalers
from reslint.model.workloads.pvcs import claims_to_create
from reslint.model.workloads.webhooks import join_webhooks, read_webhooks
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.read.document import Document
from reslint.sources.source import Environment, default_namespace


class Release:
    """The objects that are deployed together: a render, or one environment of plain files."""

    def __init__(
        self,
        objects: Environment | Sequence[Document],
        settings: Settings,
        given: Sequence[Document] = (),
        target: str | None = None,
        cluster: Cluster | None = None,
    ) -> None:
        """`given` is already in the cluster: the release sees it, but it is not judged."""
        self.environment = objects if isinstance(objects, Environment) else Environment(objects)
        self.documents = documents = self.environment.documents
        self.settings = settings
        self.target = target
        self.cluster = cluster
        namespace = self.environment.namespace or default_namespace(documents, settings.namespace)
        given = (*given, *self.environment.beside)
        self.inventory = inventory = Inventory(documents, given, namespace)
        self.kinds = Kinds(settings, inventory)
        own = [workload for d in inventory.own for workload in self.kinds.workloads(d)]
        #: Tasks, workloads that are switched off and those already in the cluster too.
        self.all_workloads = own + [w for d in inventory.given for w in self.kinds.workloads(d)]
        self.pods = PodIndex(self.all_workloads, inventory)

        self.autoscalers = [
            *read_autoscalers(inventory),
            *read_proportional_autoscalers(self.all_workloads, inventory, cluster),
        ]
        self.autoscalers_without_target = join_autoscalers(
            self.autoscalers, self.all_workloads, inventory
        )
        #: Those that users wrote. An operator's own come from the description of its kind.
        self.budgets = [
            read_budget(document)
            for document in inventory.of_kind("PodDisruptionBudget")
            if not self.kinds.is_made_by_an_operator(document) and not is_transient_hook(document)
        ]
        join_budgets(self.budgets, self.all_workloads, self.pods, inventory, cluster)
        join_split_quorums(self.all_workloads, inventory)
        self.webhooks = list(read_webhooks(inventory))
        #: The Services behind webhooks that fail closed, which select no pod.
        self.services_without_pods = join_webhooks(
            self.webhooks, self.all_workloads, self.pods, inventory
        )
        for workload in self.all_workloads:
            recognise_quorum(
                workload, apply_workload_settings(workload, settings, target), inventory
            )
            ranges = inventory.in_namespace("LimitRange", workload.namespace)
            if ranges:
                claims = claims_to_create(workload.claims, inventory)
                workload.refusal = limit_range_refusal(workload.pod, claims, ranges)
            # An operator sets the security context of its pods itself.
            if not workload.refusal and "." not in workload.document.group:
                labels = inventory.namespace_labels(workload.namespace)
                workload.refusal = pod_security_refusal(workload.pod, labels)

        #: Those that are judged: the release's own scalable workloads and DaemonSets that run.
        self.workloads = [workload for workload in own if _is_judged(workload)]
        self.skipped = [workload for workload in own if not _is_judged(workload)]

    @property
    def scalable(self) -> list[Workload]:
        return [workload for workload in self.workloads if workload.type is WorkloadType.SCALABLE]

    @cached_property
    def refused(self) -> dict[Document, Workload]:
        """The workloads whose pods their namespace refuses."""
        return {w.document: w for w in (*self.workloads, *self.skipped) if w.refusal}

    def running(self, workloads: Sequence[Workload]) -> Release:
        """The release with these workloads in place of its own, for the scheduler to place."""
        variant = copy(self)
        variant.all_workloads = variant.workloads = list(workloads)
        variant.pods = PodIndex(workloads, self.inventory)
        return variant

    def runs_beside(self, other: Release) -> bool:
        """False for two environments of one target, which are alternatives."""
        return self is other or self.target != other.target

    def namespace_of(self, document: Document) -> str:
        return self.inventory.namespace_of(document)


def _is_judged(workload: Workload) -> bool:
    return workload.keeps_running and workload.type is not WorkloadType.BARE_POD
