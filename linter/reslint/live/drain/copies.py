"""Whether a store that deals its data out in a few copies, as Kafka does, keeps enough pods."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reslint.live.placement import Placement
from reslint.model.workloads.workload import DataCopies


class DataShortage(NamedTuple):
    """Too few ready pods for a store's data, counted over all its workloads."""

    pods: int
    left: int
    needed: int
    cause: str


class SharedData(NamedTuple):
    """The workloads that hold one store's data, such as the pools of a Kafka."""

    holders: Sequence[Placement]
    copies: DataCopies

    def shortage(self, gone: int, zone: str | None = None) -> DataShortage | None:
        """With so many more pods `gone`; `zone` is theirs, if they are all in one."""
        copies, by_zone = self.copies, self.holders[0].workload.data_copies
        if by_zone and copies.spare and zone and self._lacks_pods_only_in(zone):
            copies = by_zone
        pods = sum(part.replicas for part in self.holders)
        left = sum(len(part.ready) for part in self.holders) - gone
        # With no copy to spare, one pod at a time is the best that any drain can do.
        needed = pods - max(copies.spare, 1)
        return DataShortage(pods, left, needed, copies.cause) if gone and left < needed else None

    def _lacks_pods_only_in(self, zone: str) -> bool:
        return all(
            sum(pod.is_ready or bool(pod.node and pod.node.zone == zone) for pod in part.pods)
            >= part.replicas
            for part in self.holders
        )


def shared_data(placements: Iterable[Placement]) -> list[SharedData]:
    holders: dict[DataCopies, list[Placement]] = defaultdict(list)
    for placement in placements:
        if copies := placement.workload.copies_in_any_zones:
            holders[copies].append(placement)
    return [SharedData(parts, copies) for copies, parts in holders.items()]
