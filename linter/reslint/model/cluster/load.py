"""Builds the cluster from a profile, from `cluster.pools` or from a nodes file."""

from collections.abc import Iterable

import reslint_schemas
from reslint.config.settings import Profile, Settings
from reslint.errors import InputError
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import HOSTNAME, NODE_NAME, OLD_ZONE, REGION, ZONE
from reslint.model.kube.limits import MOST_NODES, require_few_nodes, require_few_nodes_in
from reslint.model.kube.quantity import UNIT, parse_quantity
from reslint.model.kube.taints import CORDON, EFFECTS, NOT_READY, Taint, read_taint
from reslint.read.document import Document, Field
from reslint.read.files import read_file
from reslint.wording import listed

_PODS_ON_A_NODE = 110


def load_cluster(settings: Settings) -> Cluster:
    profile, wanted = settings.profile, settings.cluster
    if wanted.nodes is not None:
        require_few_nodes_in(settings.root.content_of(wanted.nodes), wanted.nodes)
        reading = read_file(settings.root, wanted.nodes)
        for error in reading.errors:
            raise error
        is_assumed = settings.is_profile_assumed
        return cluster_of_nodes(reading.documents, profile, wanted.nodes, is_assumed=is_assumed)
    if wanted.pools is not None:
        return _cluster_of_pools(wanted.pools, profile)
    return cluster_of_zones(profile.zones, profile)


def cluster_of_zones(
    zones: Iterable[str], profile: Profile, assumed: Cluster | None = None, revealed: str = ""
) -> Cluster:
    """Enough nodes in each. A zone of the profile has its taints."""
    groups = [
        NodeGroup(
            zone,
            _well_known_labels(zone, profile),
            tuple(filter(None, map(Taint.parse, profile.zones.get(zone, ())))),
        )
        for zone in zones
    ]
    site = NodeGroup("site", _well_known_labels("", profile))
    return Cluster(profile, "profile", groups or [site], assumed, revealed)


def cluster_of_nodes(
    documents: Iterable[Document], profile: Profile, path: str, *, is_assumed: bool = False
) -> Cluster:
    """If the profile `is_assumed`, the nodes may reveal another platform."""
    from reslint.model.cluster.platforms import platform_of_nodes

    nodes = {d.name: d for d in documents if d.kind == "Node" and not d.group}
    if not nodes:
        raise InputError(f"{path} holds no Node; make it with: kubectl get nodes -o yaml")
    require_few_nodes(len(nodes), path)
    revealed = platform_of_nodes(nodes.values()) if is_assumed else ""
    return Cluster(profile, "nodes", list(map(_read_node, nodes.values())), revealed=revealed)


def _well_known_labels(zone: str, profile: Profile) -> dict[str, str]:
    region = profile.region if profile.region and zone.startswith(profile.region) else None
    labels = {"kubernetes.io/os": "linux", ZONE: zone, REGION: region}
    return {key: value for key, value in labels.items() if value}


def _read_node(document: Document) -> NodeGroup:
    spec, status, name = document["spec"], document["status"], document.name
    taints = list(map(read_taint, spec["taints"]))
    if spec["unschedulable"].value is True:
        taints.append(CORDON)
    for condition in status["conditions"]:
        if condition["type"].text == "Ready" and condition["status"].as_written.lower() != "true":
            taints.append(NOT_READY)
    allocatable = status["allocatable"] or status["capacity"]
    return NodeGroup(
        name=name,
        labels={HOSTNAME: name, **document["metadata"]["labels"].labels, NODE_NAME: name},
        taints=tuple(dict.fromkeys(taints)),
        size=1,
        max_size=1,
        allocatable={key: _quantity(at) for key, at in allocatable.entries() if at} or None,
        at=document.root,
        is_in_fault_domain=_is_in_fault_domain(document),
    )


def _is_in_fault_domain(node: Document) -> bool:
    labels = node["metadata"]["labels"].labels
    if not (labels.get(ZONE) or labels.get(OLD_ZONE, "")).isdecimal():
        return False
    prefixes = tuple(reslint_schemas.load("zones")["azure_label_prefixes"])
    is_on_azure = node["spec"]["providerID"].text.startswith("azure://")
    return is_on_azure or any(key.startswith(prefixes) for key in labels)


def _cluster_of_pools(pools: Field, profile: Profile) -> Cluster:
    groups: dict[str, NodeGroup] = {}
    for entry in pools:
        group = _read_pool(entry, profile)
        if groups.setdefault(group.name, group) is not group:
            raise InputError(f"two pools are called {group.name}", entry.location)
    if (nodes := sum(g.max_size or g.size or 0 for g in groups.values())) > MOST_NODES:
        message = f"the pools hold up to {nodes:,} nodes; the limit is {MOST_NODES:,}"
        raise InputError(message, pools.location)
    return Cluster(profile, "pools", list(groups.values()))


def _read_pool(entry: Field, profile: Profile) -> NodeGroup:
    name, size, max_size = entry["name"].text, entry["min_size"].integer, entry["max_size"].integer
    if size is not None and max_size is not None and size > max_size:
        message = f"pool {name} has min_size {size}, above its max_size {max_size}"
        raise InputError(message, entry["min_size"].location)
    if size is None and max_size is not None:
        message = f"pool {name} has a max_size but no min_size, on which guarantees rest"
        raise InputError(message, entry.location)
    labels = _well_known_labels(entry["zone"].text, profile)
    if profile.pool_label:
        labels[profile.pool_label] = name
    allocatable = {key: _quantity(entry[key]) for key in ("cpu", "memory") if entry[key]}
    return NodeGroup(
        name=name,
        labels=labels | entry["labels"].labels,
        taints=tuple(map(_taint, entry["taints"])),
        size=size,
        max_size=size if max_size is None else max_size,
        allocatable=allocatable | {"pods": _PODS_ON_A_NODE * UNIT} if allocatable else None,
        at=entry,
    )


def _quantity(written: Field) -> int:
    amount = parse_quantity(written.value)
    if amount is None or amount < 0:
        message = f"{written} must be a quantity such as 4 or 16Gi, not {written.as_written}"
        raise InputError(message, written.location)
    return amount


def _taint(written: Field) -> Taint:
    taint = Taint.parse(written.text)
    if taint is None:
        message = f"{written} must read key=value:Effect, the effect being {listed(EFFECTS, 'or')}"
        raise InputError(message, written.location)
    return taint
