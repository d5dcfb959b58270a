"""What lies under the workloads: Ceph's pools, virtual addresses and their announcers."""

from collections.abc import Iterator

from reslint.model.cluster.nodes import Cluster
from reslint.model.platform import addresses, announcers, ceph, osds
from reslint.model.release import Release
from reslint.model.workloads.workload import Unsupported


class Platform:
    """The Ceph pools and the load-balancer addresses that a release declares or is given."""

    def __init__(self, release: Release) -> None:
        self.release = release

    def ceph_pools(self) -> Iterator[ceph.CephPool]:
        return ceph.read_pools(self.release.inventory)

    def is_stretched(self, pool: ceph.CephPool) -> bool:
        spec = ceph.cluster_spec(pool, self.release.inventory)
        return bool(spec["mon"]["stretchCluster"]["zones"].value)

    def failure_domains(self, pool: ceph.CephPool, cluster: Cluster) -> int | None:
        return osds.failure_domains(pool, self.release.inventory, cluster)

    def l2_announcements(self) -> Iterator[announcers.Announcement]:
        return announcers.read_announcements(self.release.inventory)

    def ignores_exclusion_label(self) -> bool:
        return announcers.ignores_exclusion(self.release.inventory)

    def address_blocks(self) -> list[addresses.AddressBlock]:
        return [b for b in addresses.read_blocks(self.release) if not isinstance(b, Unsupported)]

    def virtual_addresses(self) -> list[addresses.VirtualAddress]:
        found = addresses.read_virtual_addresses(self.release)
        return [address for address in found if not isinstance(address, Unsupported)]

    def unsupported(self) -> Iterator[Unsupported]:
        """What cannot be read in the release's own objects."""
        for found in (
            *addresses.read_blocks(self.release),
            *addresses.read_virtual_addresses(self.release),
            *ceph.unsupported_pools(self.release),
        ):
            if isinstance(found, Unsupported) and not self.release.inventory.is_given(
                found.at.document
            ):
                yield found
