"""What lies under the workloads: Ceph's pools, virtual addresses and their announcers."""

from __future__ import annotations

from collections.abc import Iterator

from reslint.model.cluster.nodes import Cluster
from reslint.model.platform import addresses, announcers, ceph, osds
from reslint.model.release import Release
from reslint.model.workloads.workload import Unsupported


class Platform:
    """The Ceph pools and the load-balancer addresses that a release declares or is given."""

    def __init__(self, release: Release) -> None:
        self.release = release

    def ceph_pools(self) -> Iterator[ceph.Pool]:
        return ceph.read_pools(self.release.inventory)

    def is_stretched(self, pool: ceph.Pool) -> bool:
        return ceph.is_stretched(pool, self.release.inventory)

    def failure_domains(self, pool: ceph.Pool, cluster: Cluster) -> int | None:
        return osds.failure_domains(pool, self.release.inventory, cluster)

    def l2_announcements(self) -> Iterator[announcers.Announcement]:
        return announcers.read_announcements(self.release.inventory)

    def ignores_exclusion_label(self) -> bool:
        return announcers.ignores_exclusion(self.release.inventory)

    def address_blocks(self) -> list[addresses.Block]:
        return addresses.pool_blocks(self.release)

    def virtual_addresses(self) -> list[addresses.VirtualAddress]:
        return addresses.virtual_addresses(self.release)

    def unsupported(self) -> Iterator[Unsupported]:
        """What cannot be read in the release's own objects."""
        for found in (
            *addresses.unsupported_addresses(self.release),
            *ceph.unsupported_pools(self.release),
        ):
            if found.at.document not in self.release.inventory.given:
                yield found
