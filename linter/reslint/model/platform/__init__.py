"""What lies under the workloads: Ceph's pools, virtual addresses and their announcers."""

from __future__ import annotations

from collections.abc import Iterator

from reslint.model.platform.addresses import address_doubts
from reslint.model.platform.ceph import pool_doubts
from reslint.model.release import Release
from reslint.model.workloads.workload import Unsupported


def platform_doubts(release: Release) -> Iterator[Unsupported]:
    """About the release's own objects, not those that are already in the cluster."""
    for doubt in (*address_doubts(release), *pool_doubts(release)):
        if doubt.at.document not in release.inventory.given:
            yield doubt
