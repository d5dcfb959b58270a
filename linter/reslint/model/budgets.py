"""PodDisruptionBudgets, and how many evictions they allow."""

from __future__ import annotations

from dataclasses import dataclass, field

from reslint.model.inventory import Inventory
from reslint.model.pod_index import PodIndex
from reslint.model.selector import Selector, read_selector
from reslint.model.share import Share, read_share
from reslint.model.workload import Role, Workload
from reslint.read.document import Document, Field


@dataclass(slots=True, eq=False)
class Budget:
    document: Document
    name: str
    selector: Selector | None
    min_available: Share | None
    max_unavailable: Share | None
    #: The field that sets its limit, or would.
    at: Field
    #: Made by an operator, which knows when a pod may go.
    is_trusted: bool = False
    #: The running workloads whose pods it covers.
    workloads: tuple[Workload, ...] = ()
    #: Their pods together, each workload at its floor and at one pod or more.
    pods: int = 0
    floors: dict[tuple[str, str, str | None], int] = field(default_factory=dict)
    #: A DaemonSet among them. It has no scale, so only a plain `minAvailable` can be worked out.
    daemon: Workload | None = None

    def allowed(self, expected: int | None = None, healthy: int | None = None) -> int:
        """The evictions allowed at once; by default at the floor, with all pods ready."""
        expected = self.pods if expected is None else expected
        healthy = expected if healthy is None else healthy
        if self.needs_scale and self.daemon is not None:
            return 0
        if self.max_unavailable is not None:
            desired = max(expected - self.max_unavailable.of(expected, round_up=True), 0)
        elif self.min_available is not None:
            desired = self.min_available.of(expected, round_up=True)
        else:
            return 0
        return max(healthy - desired, 0)

    def pods_with(self, workload: Workload) -> int:
        """`pods`, where this copy of a repeated workload is the one that is deployed."""
        floor = max(workload.floor, 1)
        return self.pods - self.floors.get(_identity(workload), floor) + floor

    @property
    def needs_scale(self) -> bool:
        return self.min_available is None or self.min_available.is_percent

    @property
    def limit(self) -> str:
        if self.max_unavailable is not None:
            return f"maxUnavailable: {self.max_unavailable}"
        return "no limit" if self.min_available is None else f"minAvailable: {self.min_available}"


def read_budget(document: Document) -> Budget:
    spec = document["spec"]
    minimum, maximum = spec["minAvailable"], spec["maxUnavailable"]
    return Budget(
        document,
        document.name,
        read_selector(spec["selector"]),
        read_share(minimum),
        read_share(maximum),
        at=minimum if minimum and not maximum else maximum,
    )


def join_budget(budget: Budget, pods: PodIndex, inventory: Inventory) -> None:
    selected = pods.select(inventory.namespace_of(budget.document), budget.selector)
    budget.workloads = tuple(
        workload
        for workload in selected
        if workload.role is not Role.TASK
        and not workload.is_switched_off
        and inventory.belong(workload.document, budget.document)
    )
    # Copies of one workload in several folders never run together.
    floors = budget.floors
    for workload in budget.workloads:
        workload.budgets += (budget,)
        if workload.role is Role.DAEMON:
            budget.daemon = workload
        else:
            key, floor = _identity(workload), max(workload.floor, 1)
            floors[key] = min(floor, floors.get(key, floor))
    budget.pods = sum(floors.values())


def _identity(workload: Workload) -> tuple[str, str, str | None]:
    return workload.kind, workload.name, workload.component
