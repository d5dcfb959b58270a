"""The cluster that a release shows by the zones or nodes it asks for, where the user named none."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from reslint.config.load import load_profile
from reslint.model.cluster.load import cluster_of_zones
from reslint.model.cluster.nodes import ZONE_ID_LABELS, ZONE_NAME_LABELS, Cluster
from reslint.model.kube.constraints import ANY_NODE, ZONE
from reslint.model.release import Release
from reslint.record import replace
from reslint.selector import Requirement

#: A release that names one zone is pinned there, which shows only beside a second.
ANOTHER_ZONE = "another zone"


def cluster_named_by(releases: Sequence[Release], assumed: Cluster) -> Cluster:
    """`assumed` itself, unless the releases of one target ask for zones or nodes that it lacks."""
    if assumed.source != "profile" or not releases[0].settings.is_profile_assumed:
        return assumed
    asked = [found for release in releases for found in _requirements(release)]
    if not asked:
        return assumed
    platform = _platform_selected(releases)
    by_name = list(filter(_names_zones, asked))
    # An id is another word for a zone that may be named too.
    asked = by_name or [found for found in asked if found.key in ZONE_ID_LABELS]
    zones = {zone for found in asked for zone in _plausible(found.values, assumed)}
    if zones.issubset(assumed.zones):
        return _cluster_on(platform, assumed) if platform and not zones else assumed
    if any(_is_in_region(zone, assumed) for zone in zones):
        zones.update(assumed.zones)
    named = frozenset(zones if len(zones) > 1 else {*zones, ANOTHER_ZONE})
    return _cluster_of(named, assumed, platform)


def _platform_selected(releases: Sequence[Release]) -> str:
    """Return the one platform without whose nodes some pods cannot run; else nothing."""
    from reslint.model.cluster.platforms import platform_with_labels

    needed = set()
    for selection in {w.pod.node_selection for release in releases for w in release.own_and_given}:
        by_term = {
            platform_with_labels([r.key for r in term.requirements if r.operator == "In"])
            for term in selection.terms
        }
        needed |= by_term - {""} if len(by_term) == 1 else set()
    # A Scaleway label does not tell whether the default profile's taint is there.
    return needed.pop() if len(needed) == 1 and "kapsule" not in needed else ""


def zone_requirements(release: Release) -> list[Requirement]:
    """Return all that its pods and their volumes say of zones by name."""
    return list(filter(_names_zones, _requirements(release, ("In", "NotIn"))))


def _names_zones(requirement: Requirement) -> bool:
    return requirement.key == ZONE or requirement.key in ZONE_NAME_LABELS


def _requirements(release: Release, operators: tuple[str, ...] = ("In",)) -> Iterator[Requirement]:
    for workload in release.own_and_given:
        yield from (Requirement(ZONE, "In", c.zones) for c in workload.claims if c.zones)
        for selection in (workload.pod.node_selection, *(c.nodes for c in workload.claims)):
            if selection is not ANY_NODE:
                yield from (r for r in selection.requirements if r.operator in operators)


def _plausible(names: tuple[str, ...], assumed: Cluster) -> list[str]:
    """Without typos, variables, and the bare numbers of Azure's fault domains."""
    if not set(names).isdisjoint(assumed.zones):
        return [name for name in names if _is_in_region(name, assumed)]
    return [name for name in names if re.fullmatch(r"(?!\d+$)[A-Za-z0-9][\w.-]*", name)]


def _is_in_region(zone: str, assumed: Cluster) -> bool:
    return re.fullmatch(rf"{assumed.profile.region}-\d", zone) is not None


@lru_cache(maxsize=64)
def _cluster_of(zones: frozenset[str], assumed: Cluster, platform: str) -> Cluster:
    """Releases that name the same zones share one."""
    return cluster_of_zones(sorted(zones), assumed.profile, assumed, platform)


@lru_cache(maxsize=64)
def _cluster_on(platform: str, assumed: Cluster) -> Cluster:
    profile = replace(load_profile(platform), name=assumed.name)
    return cluster_of_zones(profile.zones, profile, assumed, platform)
