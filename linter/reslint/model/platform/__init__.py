"""What lies under the workloads: Ceph's pools, virtual addresses and their announcers."""

from __future__ import annotations

from collections.abc import Iterator

from reslint.model.platform.addresses import unsupported_addresses
from reslint.model.platform.ceph import unsupported_pools
from reslint.model.release import Release
from reslint.model.workloads.workload import Unsupported


def unsupported_platform_settings(release: Release) -> Iterator[Unsupported]:
    """About the release's own objects, not those that are already in the cluster."""
    for unsupported in (*unsupported_addresses(release), *unsupported_pools(release)):
        if unsupported.at.document not in release.inventory.given:
            yield unsupported
