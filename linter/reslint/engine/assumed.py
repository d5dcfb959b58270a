"""Says which cluster and node labels a run's verdicts rest on, and how to name another cluster."""

from reslint.engine.releases import ReleaseSet
from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster
from reslint.wording import count, listed

_HOW = "--profile, --nodes or cluster.pools in .reslint.yaml names another."


def clusters_in_words(release_set: ReleaseSet) -> list[str]:
    """Return a sentence for each cluster. Named clusters that are alike share one."""
    targets: dict[str, dict[str, None]] = {}
    named: dict[str, dict[str, None]] = {}
    has_top_level_workloads = False
    for cluster, releases in release_set.by_zones():
        for release in (release for release in releases if release.documents):
            description = _described(cluster, release.settings.cluster.nodes)
            if name := release.settings.cluster.name:
                named.setdefault(description, {})[name] = None
            else:
                targets.setdefault(description, {})[release.target or "the plain manifests"] = None
                has_top_level_workloads |= bool(release.workloads)
    # Where all are alike, it does not matter which targets are on the top-level one.
    is_told_apart = len(targets.keys() | named.keys()) > 1
    if has_top_level_workloads and not is_told_apart:
        named = {alike: {"the top-level one": None} | names for alike, names in named.items()}
    sentences = [
        f"Assumed cluster{f' of {listed(names)}' if is_told_apart else ''}: {description}."
        for description, names in targets.items()
        if is_told_apart or not named
    ]
    sentences += (
        f"Assumed cluster{'s' * (len(names) > 1)}: {listed(names)}, {description}."
        for description, names in named.items()
    )
    return [*sentences[:-1], *(f"{last} {_HOW}" for last in sentences[-1:])]


def unread_neighbour_notes(release_set: ReleaseSet) -> list[str]:
    unread = release_set.unread_neighbours
    return [
        f"The verdicts may be too good: they leave out {listed(unread)}, of the same cluster,"
        f" which could not be loaded ({error.message.splitlines()[0]})."
        for error in list(unread.values())[:1]
    ]


def node_label_notes(release_set: ReleaseSet) -> list[str]:
    keys = {
        requirement.key
        for _, release, cluster, _ in release_set.releases
        for workload in release.workloads
        for requirement in eligible_nodes(workload.pod, cluster).assumed
        if not requirement.matches({})  # Keeping off nodes with a rare label needs no remark.
    }
    if not keys:
        return []
    return [f"Node selection on {listed(sorted(keys))} is assumed to match in every zone."]


def default_class_notes(release_set: ReleaseSet) -> list[str]:
    """Only the version that a cluster was made with would tell for sure."""
    names: dict[str, None] = {}
    since = ""
    for _, release, cluster, _ in release_set.releases:
        for workload in release.workloads:
            is_classless = any(
                claim.class_at is not None
                and not (claim.class_name or claim.static or claim.volume)
                for claim in workload.claims
            )
            first = is_classless and cluster.platform_facts.get("no_default_class_since")
            if first and release.settings.minor >= first:
                names[str(workload)], since = None, f"{cluster.platform} made with 1.{first}"
    if not names:
        return []
    return [
        f"The claims of {listed(names)} stay Pending without a default StorageClass, which a"
        f" cluster on {since} or later lacks. Set storageClassName, or list the default class"
        " under cluster.objects."
    ]


def _described(cluster: Cluster, nodes_file: str | None) -> str:
    on = f" on {cluster.revealed}" if cluster.revealed else ""
    if cluster.pools:
        return f"{listed(map(str, cluster.pools), most=3)}{on} ({_zones(cluster)})"
    if cluster.assumed and cluster.has_placeholder_zones:
        return f"profile {cluster.platform} ({_zones(cluster)}), whose nodes the manifests select"
    if cluster.assumed:
        return f"{_zones(cluster)}, as the manifests name, with the thresholds of {cluster.name}"
    if cluster.source == "profile":
        return f"profile {cluster.name} ({_zones(cluster)})"
    if cluster.source == "pools":
        return f"the config's {count(len(cluster.groups), 'pool')} ({_zones(cluster)})"
    return f"the {count(len(cluster.groups), 'node')} of {nodes_file}{on} ({_zones(cluster)})"


def _zones(cluster: Cluster) -> str:
    if cluster.has_placeholder_zones:
        return count(len(cluster.zones), "zone")
    if cluster.zones:
        return listed(cluster.zones)
    has_fault_domains = any(group.is_in_fault_domain for group in cluster.groups)
    return "no zones, only Azure fault domains" if has_fault_domains else "no zones"
