"""Finds the workloads that hold the voters of one quorum between them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from reslint.model.kube.inventory import Inventory
from reslint.model.quorum import short_of_members
from reslint.model.workloads.workload import Quorum, Workload


def join_split_quorums(workloads: Iterable[Workload], inventory: Inventory) -> None:
    """Where several objects each hold some of the voters, none of them is a quorum by itself."""
    groups: dict[Hashable, dict[Workload, Quorum]] = defaultdict(dict)
    for workload in workloads:
        if workload.votes_in and workload.quorum:
            groups[workload.kind, workload.namespace, workload.votes_in][workload] = workload.quorum
        elif not workload.quorum and (quorum := short_of_members(workload, inventory)):
            groups[quorum.system, workload.namespace, quorum.members][workload] = quorum
    for group in (group for group in groups.values() if len(group) > 1):
        from reslint.model.quorum.parts import make_part

        for workload, quorum in group.items():
            parts = [
                one
                for one in group
                if one is workload or inventory.belong(workload.document, one.document)
            ]
            # Copies of one workload in several folders never run together.
            rivals = set(inventory.copies(workload.document)) - {workload.document}
            parts = [one for one in parts if one.document not in rivals]
            if len(parts) > 1:
                make_part(workload, quorum, parts)
