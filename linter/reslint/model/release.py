"""The objects that are deployed together, with each workload joined to what bears on it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from reslint.config.settings import Settings
from reslint.model.cluster.nodes import Cluster
from reslint.model.kinds import Kinds
from reslint.model.kube.constraints import ANY_NODE
from reslint.model.kube.hooks import is_transient_hook
from reslint.model.kube.inventory import ApartTest, AppliedObjects, Inventory
from reslint.model.quorum.recognise import recognise_quorums
from reslint.model.services.entry_points import EntryPoint, read_entry_points
from reslint.model.services.index import Services
from reslint.model.services.selection import PodSelection
from reslint.model.workloads.annotations import apply_workload_settings
from reslint.model.workloads.autoscalers import (
    join_autoscalers,
    read_autoscalers,
    read_proportional_autoscalers,
)
from reslint.model.workloads.pdbs import join_budgets, read_budget
from reslint.model.workloads.pod_index import PodIndex
from reslint.model.workloads.pod_security import pod_security_refusal
from reslint.model.workloads.pvcs import claims_to_create
from reslint.model.workloads.webhooks import join_webhooks, read_webhooks
from reslint.model.workloads.workload import Unsupported, Workload, WorkloadType
from reslint.read.document import Document
from reslint.record import Record
from reslint.sources.source import Environment, default_namespace

if TYPE_CHECKING:
    from reslint.model.calls.call import Call

#: Without a namespace, one of these among `cluster.objects` is in that of each release.
_IN_EACH_NAMESPACE = frozenset(
    {
        *("ConfigMap", "LimitRange", "PersistentVolumeClaim", "PodDisruptionBudget"),
        *("ResourceQuota", "Secret", "Service"),
    }
)
_Answer = TypeVar("_Answer")


class ReleaseInput(Record):
    """What one release is made from."""

    environment: Environment
    settings: Settings
    target: str | None

    @property
    def namespace(self) -> str:
        own = self.environment
        return own.namespace or default_namespace(own.documents, self.settings.namespace)


class Release:
    """The objects that are deployed together: a render, or one environment of plain files.

    Releases that share a cluster are joined once, as one large release, which is simulated.
    Rules get its `parts`. Each judges its own objects, and sees the others' as given.
    """

    def __init__(
        self,
        objects: Environment | Sequence[Document],
        settings: Settings,
        given: Sequence[Document] = (),
        target: str | None = None,
        cluster: Cluster | None = None,
        others: Sequence[ReleaseInput] = (),
        apart: ApartTest | None = None,
    ) -> None:
        """`given` is already in the cluster: the release sees it, but it is not judged."""
        self.environment = objects if isinstance(objects, Environment) else Environment(objects)
        self._inputs = inputs = [ReleaseInput(self.environment, settings, target), *others]
        self.documents: Sequence[Document] = [d for i in inputs for d in i.environment.documents]
        self.settings = settings
        self.target = target
        self.cluster = cluster
        #: What sets the releases that it is joined to apart from their alternatives.
        self.combination = ""
        self._whole: Release | None = None
        self._answers: dict[object, Any] = {}
        self.inventory = inventory = Inventory(list(_applied(inputs, given)), apart)
        self.kinds = Kinds(settings, inventory)
        kinds = [self.kinds.under(each.settings) for each in inputs]
        own = [w for d in inventory.own for w in kinds[inventory.release_of(d)].workloads(d)]
        self._given = [
            w for d in inventory.given for w in kinds[inventory.release_of(d)].workloads(d)
        ]
        #: Those of the whole cluster: tasks, and workloads that are switched off or given, too.
        self.all_workloads = own + self._given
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
        self._join_volumes()
        self.webhooks = list(read_webhooks(inventory))
        selection = PodSelection(self.all_workloads, self.pods, inventory)
        #: The Services behind webhooks that fail closed, which select no pod.
        self.services_without_pods = join_webhooks(
            self.webhooks,
            self.all_workloads,
            lambda *wanted: selection.select(*wanted).workloads,
            inventory,
        )
        votes = {}
        for workload in self.all_workloads:
            owner = inputs[inventory.release_of(workload.document)]
            votes[workload] = apply_workload_settings(workload, owner.settings, owner.target)
            workload.refusal = _admission_refusal(workload, inventory)
        recognise_quorums(votes, inventory, self.settings_of)
        self._note_unknown_needs()
        self._join_zone_groups()

        #: Those that are judged: the release's own scalable workloads and DaemonSets that run.
        self.workloads = [workload for workload in own if _is_judged(workload)]
        self.skipped = [workload for workload in own if not _is_judged(workload)]

    def _join_volumes(self) -> None:
        if not (with_claims := [workload for workload in self.all_workloads if workload.claims]):
            return
        from reslint.model.workloads.static_volumes import join_static_volumes

        join_static_volumes(with_claims, self.inventory, self.settings.cluster)
        if self.cluster:
            from reslint.model.workloads.disk_reach import join_disk_reach

            join_disk_reach(with_claims, self.inventory, self.cluster, self.settings.minor)

    def _note_unknown_needs(self) -> None:
        for workload in self.all_workloads:
            if workload.declared_calls:
                from reslint.model.calls.declared import note_unknown_needs

                note_unknown_needs(workload, self.services, self.inventory)

    def _join_zone_groups(self) -> None:
        pinned = [w for w in self.all_workloads if w.pod.node_selection != ANY_NODE]
        if len(pinned) > 1 and self.cluster and self.cluster.has_zones:
            from reslint.model.services.zone_groups import join_zone_groups

            # Zones that are only assumed give way to those that the manifests name.
            may_rename = not self.settings.is_profile_assumed
            join_zone_groups(pinned, self.services, self.cluster, may_rename=may_rename)

    def parts(self) -> list[Release]:
        """Return a release for each input. They share all that is costly to hold."""
        if len(self._inputs) == 1:
            return [self]
        parts = [self._empty_part(index) for index in range(len(self._inputs))]

        def owner(document: Document) -> Release:
            return parts[self.inventory.release_of(document)]

        for workload in self.workloads:
            owner(workload.document).workloads.append(workload)
        for workload in self.skipped:
            owner(workload.document).skipped.append(workload)
        for budget in self.budgets:
            owner(budget.document).budgets.append(budget)
        for autoscaler in self.autoscalers:
            owner(autoscaler.document).autoscalers.append(autoscaler)
        for autoscaler in self.autoscalers_without_target:
            owner(autoscaler.document).autoscalers_without_target.append(autoscaler)
        return parts

    def _empty_part(self, index: int) -> Release:
        part = copy(self)
        part._whole = self
        own = self._inputs[index]
        part.environment, part.settings, part.target = own.environment, own.settings, own.target
        part.documents = part.environment.documents
        part.inventory = self.inventory.seen_by(index)
        part.workloads, part.skipped, part.budgets = [], [], []
        part.autoscalers, part.autoscalers_without_target = [], []
        return part

    @property
    def variant(self) -> str:
        """What sets it apart from the other releases that its target has on the cluster."""
        return self.environment.name or self.combination

    @property
    def whole(self) -> Release:
        """All the releases on its cluster, as one."""
        return self._whole or self

    def of_cluster(self, question: Callable[[Release], _Answer]) -> _Answer:
        """Return `question(self.whole)`, which is worked out once for all the parts."""
        if question not in self._answers:
            self._answers[question] = question(self.whole)
        answer: _Answer = self._answers[question]
        return answer

    @property
    def services(self) -> Services:
        """Those of the whole cluster."""
        return self.of_cluster(_read_services)

    @property
    def entry_points(self) -> list[EntryPoint]:
        """Its own, in the order read. Those of `whole` are the cluster's."""
        found = self.of_cluster(_read_entry_points)
        return [found[document] for document in self.documents if document in found]

    @property
    def calls(self) -> Mapping[Workload, Sequence[Call]]:
        """By caller, those of the whole cluster. One that is absent may still need others."""
        return self.of_cluster(_read_calls)

    def settings_of(self, workload: Workload) -> Settings:
        return self._inputs[self.inventory.release_of(workload.document)].settings

    @property
    def own_and_given(self) -> list[Workload]:
        """`all_workloads`, without those of the cluster's other releases."""
        return [*self.workloads, *self.skipped, *self._given] if self._whole else self.all_workloads

    @property
    def pool_documents(self) -> list[Document]:
        """The objects of the whole cluster that declare nodes."""
        node_pools = self.inventory.of_kind("NodePool", "karpenter.sh")
        return node_pools + self.inventory.of_kind("MachineSet", "machine.openshift.io")

    @property
    def scalable(self) -> list[Workload]:
        return [workload for workload in self.workloads if workload.type is WorkloadType.SCALABLE]

    @cached_property
    def refused(self) -> dict[Document, Workload]:
        """The workloads whose pods their namespace refuses."""
        return {w.document: w for w in (*self.workloads, *self.skipped) if w.refusal}

    def running(self, workloads: Sequence[Workload]) -> Release:
        """The release with these workloads in place of its own, for the scheduler to place."""
        variant = copy(self.whole)
        variant._answers = {}
        variant.all_workloads = variant.workloads = list(workloads)
        variant.pods = PodIndex(workloads, self.inventory)
        return variant

    def namespace_of(self, document: Document) -> str:
        return self.inventory.namespace_of(document)


def _applied(inputs: Sequence[ReleaseInput], given: Sequence[Document]) -> Iterator[AppliedObjects]:
    in_each = [d for d in given if d.kind in _IN_EACH_NAMESPACE and not d.namespace]
    namespaces: set[str] = set()
    for release in inputs:
        environment, namespace = release.environment, release.namespace
        if namespaces:
            given = [] if namespace in namespaces else list(map(copy, in_each))
        namespaces.add(namespace)
        yield AppliedObjects(
            environment.documents,
            given,
            namespace,
            environment.beside,
            environment.lent,
            environment.is_shared,
            environment.named_for,
        )


def _read_services(whole: Release) -> Services:
    return Services(whole.inventory, whole.kinds, whole.all_workloads, whole.pods)


def _read_entry_points(whole: Release) -> dict[Document, EntryPoint]:
    return read_entry_points(whole.inventory, whole.services)


def _read_calls(whole: Release) -> Mapping[Workload, Sequence[Call]]:
    running = [workload for workload in whole.all_workloads if workload.keeps_running]
    if len(running) < 2:
        return {}
    from reslint.model.calls.graph import read_calls

    return read_calls(running, whole.services, whole.entry_points, whole.inventory, whole.kinds)


def _admission_refusal(workload: Workload, inventory: Inventory) -> Unsupported | None:
    """Why the LimitRanges or the Pod Security level of its namespace let no pod be created."""
    if ranges := inventory.limit_ranges(workload.namespace):
        from reslint.model.workloads.limit_ranges import limit_range_refusal

        claims = claims_to_create(workload.claims, inventory)
        if refusal := limit_range_refusal(workload.pod, claims, ranges):
            return refusal
    # An operator sets the security context of its pods itself.
    if "." in workload.document.group and workload.kind not in ("Rollout", "ScaledJob"):
        return None
    return pod_security_refusal(workload.pod, inventory.namespace_labels(workload.namespace))


def _is_judged(workload: Workload) -> bool:
    return workload.keeps_running and workload.type is not WorkloadType.BARE_POD
