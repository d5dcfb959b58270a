"""Tells which workloads are the voters of a quorum."""

from reslint.model.inventory import Inventory
from reslint.model.workload import Quorum, Workload


def recognise_quorum(workload: Workload, declared: bool | None, inventory: Inventory) -> None:
    """Set `workload.quorum`. `declared` is the user's word, which overrides any evidence."""
    if declared:
        workload.quorum = Quorum("declared", workload.floor, "reslint/quorum", workload.floor_at)
