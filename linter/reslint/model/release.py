"""The objects that are deployed together, with each workload joined to what bears on it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from reslint.config.settings import Settings
from reslint.model.autoscalers import join_autoscalers, read_autoscalers
from reslint.model.budgets import join_budget, read_budget
from reslint.model.claims import Claim, index_claim_users
from reslint.model.cluster import Cluster
from reslint.model.intent import apply_intent
from reslint.model.inventory import Inventory
from reslint.model.kinds import Kinds
from reslint.model.pod_index import PodIndex
from reslint.model.quorum import recognise_quorum
from reslint.model.webhooks import join_webhooks, read_webhooks
from reslint.model.workload import Role, Workload
from reslint.read.document import Document


class Release:
    def __init__(
        self,
        documents: Sequence[Document],
        settings: Settings,
        given: Sequence[Document] = (),
        target: str | None = None,
        cluster: Cluster | None = None,
    ) -> None:
        """`given` is already in the cluster: the release sees it, but it is not judged."""
        self.documents = documents
        self.settings = settings
        self.target = target
        self.inventory = inventory = Inventory(documents, given, settings.namespace)
        self.kinds = Kinds(settings, inventory)
        own = [workload for d in documents for workload in self.kinds.workloads(d)]
        #: Tasks, workloads that are switched off and those already in the cluster too.
        self.all_workloads = own + [w for d in inventory.given for w in self.kinds.workloads(d)]
        self.pods = PodIndex(self.all_workloads, inventory)

        self.autoscalers = list(read_autoscalers(inventory))
        self.idle_autoscalers = join_autoscalers(self.autoscalers, self.all_workloads, inventory)
        self.budgets = [read_budget(d) for d in inventory.of_kind("PodDisruptionBudget")]
        for budget in self.budgets:
            join_budget(budget, self.pods, inventory)
        self.webhooks = list(read_webhooks(inventory))
        join_webhooks(self.webhooks, self.all_workloads, self.pods, inventory)
        for workload in self.all_workloads:
            recognise_quorum(workload, apply_intent(workload, settings, target), inventory)

        #: Those that are judged: the release's own services and DaemonSets that run.
        self.workloads = [workload for workload in own if _runs(workload)]
        self.skipped = [workload for workload in own if not _runs(workload)]
        self._claim_users = index_claim_users(filter(_runs, self.all_workloads))

    @property
    def services(self) -> list[Workload]:
        return [workload for workload in self.workloads if workload.role is Role.SERVICE]

    def namespace_of(self, document: Document) -> str:
        return self.inventory.namespace_of(document)

    def sharers_of(self, claim: Claim, owner: Workload) -> Iterator[Workload]:
        """The other running workloads that mount this claim."""
        users = () if claim.per_pod else self._claim_users.get((owner.namespace, claim.name), ())
        return self.pods.neighbours(owner, users)


def _runs(workload: Workload) -> bool:
    return workload.role is not Role.TASK and not workload.is_switched_off
