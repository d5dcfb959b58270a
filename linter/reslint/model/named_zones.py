"""The cluster that a release shows by asking for zones by name, where the user named none."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from reslint.model.cluster.load import cluster_of_zones
from reslint.model.cluster.nodes import ZONE_ID_LABELS, ZONE_NAME_LABELS, Cluster
from reslint.model.kube.constraints import ANY_NODE, ZONE
from reslint.model.kube.selector import Requirement
from reslint.model.release import Release

#: A release that names one zone is pinned there, which shows only beside a second.
ANOTHER_ZONE = "another zone"


def cluster_named_by(releases: Sequence[Release], assumed: Cluster) -> Cluster:
    """`assumed` itself, unless the releases of one target ask for zones that it lacks."""
    if assumed.source != "profile" or not releases[0].settings.is_profile_assumed:
        return assumed
    asked = [found for release in releases for found in _requirements(release)]
    by_name = [found for found in asked if found.key == ZONE or found.key in ZONE_NAME_LABELS]
    # An id is another word for a zone that may be named too.
    asked = by_name or [found for found in asked if found.key in ZONE_ID_LABELS]
    zones = {zone for found in asked for zone in _plausible(found.values, assumed)}
    if zones.issubset(assumed.zones):
        return assumed
    if any(_is_in_region(zone, assumed) for zone in zones):
        zones.update(assumed.zones)
    return _cluster_of(frozenset(zones if len(zones) > 1 else {*zones, ANOTHER_ZONE}), assumed)


def _requirements(release: Release) -> Iterator[Requirement]:
    for workload in release.own_and_given:
        yield from (Requirement(ZONE, "In", c.zones) for c in workload.claims if c.zones)
        for selection in (workload.pod.node_selection, *(c.nodes for c in workload.claims)):
            if selection is not ANY_NODE:
                yield from (found for found in selection.requirements if found.operator == "In")


def _plausible(names: tuple[str, ...], assumed: Cluster) -> list[str]:
    """Without typos, variables, and the bare numbers of Azure's fault domains."""
    if not set(names).isdisjoint(assumed.zones):
        return [name for name in names if _is_in_region(name, assumed)]
    return [name for name in names if re.fullmatch(r"(?!\d+$)[A-Za-z0-9][\w.-]*", name)]


def _is_in_region(zone: str, assumed: Cluster) -> bool:
    return re.fullmatch(rf"{assumed.profile.region}-\d", zone) is not None


@lru_cache(maxsize=64)
def _cluster_of(zones: frozenset[str], assumed: Cluster) -> Cluster:
    """Releases that name the same zones share one."""
    return cluster_of_zones(sorted(zones), assumed.profile, assumed)
