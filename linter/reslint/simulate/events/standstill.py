"""What keeps every controller from replacing pods: the control plane or a webhook being down.

It comes before the search for a node, since no replacement is even created.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

from reslint.model.cluster.control_plane import ControlPlane, MostLost, nodes_in
from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster
from reslint.model.release import Release
from reslint.model.workloads.webhooks import covers_creation, refuses_eviction, refuses_pods_of
from reslint.model.workloads.workload import Webhook, Workload, WorkloadType
from reslint.record import Record
from reslint.simulate.events.recovery import Recovery, worst_recovery


class Standstill(Record):
    """Why no replacement is created after a failure, and what follows from that."""

    recovery: Recovery
    cause: str
    #: The one that is down, if that is the cause.
    webhook: Webhook | None = None

    @property
    def is_lasting(self) -> bool:
        return self.recovery == "never-replaced"

    def overrules(self, recovery: Recovery | None) -> bool:
        """Whether it is worse than what the scheduler alone would make of the lost pods."""
        return recovery is not None and worst_recovery([recovery, self.recovery]) != recovery


class WorkloadWebhooks(Record):
    """The webhooks that fail closed on one workload, and whose own pods are shown."""

    #: They refuse its new pods while they are down.
    on_creation: tuple[Webhook, ...]
    #: One of those, which no other workload answers.
    own: Webhook | None
    #: They refuse to evict its pods. Its own are left out: the pod to evict still answers them.
    on_eviction: tuple[Webhook, ...]


class Impact(Record):
    """What one failure does to nodes, and to the workloads that keep a number of pods up."""

    most_lost: MostLost
    #: The fewest pods that are left; None where that was not judged.
    left: Callable[[Workload], int | None]
    #: What becomes of the lost ones, if replacements are created.
    recovery: Callable[[Workload], Recovery | None]
    #: The node is drained, and keeps the pods of its DaemonSets.
    is_drain: bool = False


class Standstills:
    """The control plane of a cluster, and the webhooks that each new pod has to pass."""

    def __init__(self, release: Release, cluster: Cluster) -> None:
        self._inventory, self._cluster = release.inventory, cluster
        self._control_plane = ControlPlane.of(cluster)
        self._backends: dict[Webhook, list[Workload]] = defaultdict(list)
        for workload in release.all_workloads:
            for webhook in workload.webhooks:
                is_on_pods = webhook.is_registered_at_run_time or any(
                    covers_creation(webhook, part) for part in ("", "binding", "eviction")
                )
                if is_on_pods and not webhook.fails_open and workload.type is not WorkloadType.TASK:
                    self._backends[webhook].append(workload)

    def webhooks_of(self, workload: Workload) -> WorkloadWebhooks:
        on_creation = self._on_creation(workload)
        own = (webhook for webhook in on_creation if self.running_behind(webhook) == [workload])
        on_eviction = tuple(
            webhook
            for webhook in self._backends
            if webhook not in workload.webhooks
            and refuses_eviction(webhook, workload.namespace, self._inventory)
        )
        return WorkloadWebhooks(on_creation, next(own, None), on_eviction)

    def running_behind(self, webhook: Webhook) -> list[Workload]:
        """Return the workloads that always have a pod to answer it."""
        return [
            backend
            for backend in self._backends[webhook]
            if not backend.is_switched_off
            and (backend.floor or backend.type is not WorkloadType.SCALABLE)
        ]

    def _on_creation(self, workload: Workload) -> tuple[Webhook, ...]:
        return tuple(
            webhook
            for webhook, backends in self._backends.items()
            if refuses_pods_of(workload, webhook, backends[0], self._inventory)
        )

    def after(self, impact: Impact, webhooks: Iterable[Webhook]) -> Standstill | None:
        if cause := self._control_plane.outage(impact.most_lost):
            return Standstill("never-replaced", cause)
        return self.by_webhooks(impact, webhooks)

    def by_webhooks(self, impact: Impact, webhooks: Iterable[Webhook]) -> Standstill | None:
        states = self._states(impact) if webhooks else {}
        down = {states[webhook]: webhook for webhook in webhooks if webhook in states}
        if not down:
            return None
        worst = worst_recovery(down)
        return Standstill(worst, f"no pod may be left to answer {down[worst].name}", down[worst])

    def _states(self, impact: Impact) -> dict[Webhook, Recovery]:
        """Return each webhook that may be down, with what becomes of the pods that wait for it.

        All stay down until shown to return, so those that wait for each other never do.
        """
        left = {
            webhook: [self._left(backend, impact) for backend in backends]
            for webhook, backends in self._backends.items()
        }
        states: dict[Webhook, Recovery] = {
            webhook: "unknown" if None in pods else "never-replaced"
            for webhook, pods in left.items()
            if not any(pods)
        }
        while returning := [
            (webhook, state)
            for webhook, known in states.items()
            if (state := self._state(webhook, states, impact)) != known
            and worst_recovery([state, known]) == known
        ]:
            states.update(returning)
        return states

    def _left(self, backend: Workload, impact: Impact) -> int | None:
        if backend.is_switched_off:
            return 0
        if backend.type is WorkloadType.SCALABLE:
            return impact.left(backend)
        groups = eligible_nodes(backend.pod, self._cluster).allowed
        is_daemon = backend.type is WorkloadType.DAEMON_SET
        lost = 0 if is_daemon and impact.is_drain else impact.most_lost(groups)
        return max((nodes_in(groups) if is_daemon else 1) - lost, 0)

    def _state(self, webhook: Webhook, states: dict[Webhook, Recovery], impact: Impact) -> Recovery:
        """It returns with the first of its workloads whose pods are replaced."""
        best: Recovery = "never-replaced"
        for backend in self._backends[webhook]:
            is_kept_up = backend.type is WorkloadType.SCALABLE and backend.floor
            own = impact.recovery(backend) if is_kept_up else None
            awaited = [states[other] for other in self._on_creation(backend) if other in states]
            if own in ("replaced", "unknown") and "never-replaced" not in awaited:
                if "unknown" not in (own, *awaited):
                    return "after-webhook"
                best = "unknown"
        return best
