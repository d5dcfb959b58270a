"""The signs by which a custom resource that has no description seems to run pods."""

from __future__ import annotations

import re
from itertools import chain

import reslint_schemas
from reslint.read.document import Document, Field
from reslint.sources.registry import is_deployer

_DEEPEST = 4
#: These speak of other objects' pods, and run none.
_ABOUT_OTHERS = (
    "kyverno.io",
    "gatekeeper.sh",
    "keda.sh",
    "autoscaling.k8s.io",
    "kustomize.config.k8s.io",
)
_COUNTS = frozenset(
    {"replicas", "replicaCount", "replicasCount", "instances", "numberOfInstances", "clusterSize"}
)
#: These also count gigabytes, bits and machines, so they need more to go on.
_VAGUE_COUNTS = frozenset({"size", "count", "members", "nodes", "nodeCount", "servers", "workers"})
_MOST_PODS = 99
_POD_SETTINGS = frozenset(
    {"image", "resources", "affinity", "tolerations", "nodeSelector", "volumeClaimTemplate"}
)
_SETS_OF_PODS = frozenset({"nodeSets", "replsets", "racks", "datacenters", "servers"})
_OUTSIDE_THE_CLUSTER = (
    ".aws",
    "azure.com",
    "cloud.google.com",
    "crossplane.io",
    "upbound.io",
    "cluster.x-k8s.io",
)
_NO_PROGRAM = (
    r"(Volume|Disk|Snapshot|Backup|Claim|Bucket|Pool|Range|Subnet|Key|Password|Secret|Certificate"
    r"|Policy|Rule|Quota|Limit|Topic|Queue|Machine)$"
)


def sign_of_pods(document: Document) -> Field | None:
    """Its pod template or its count of pods; for a kind that is known to run some, its `kind`."""
    if document.group.endswith(_ABOUT_OTHERS) or is_deployer(document):
        return None
    if (document.group, document.kind) == ("template.openshift.io", "Template"):
        held = document["objects"]
        return next((one for one in held if _search(one["spec"], with_vague=False)), None)
    is_podless = document.group.endswith(_OUTSIDE_THE_CLUSTER) or re.search(
        _NO_PROGRAM, document.kind.replace("NodePool", "Nodes")
    )
    sign = _search(document["spec"], with_vague=not is_podless)
    is_known = document.kind in reslint_schemas.load("undescribed")["kinds"].get(document.group, ())
    return document["kind"] if sign is None and is_known else sign


def _search(field: Field, *, with_vague: bool, depth: int = 0) -> Field | None:
    if depth > _DEEPEST:
        return None
    for key, child in field.entries():
        is_template = key == "podTemplate" or (key == "containers" and child[0]["image"])
        if is_template or (key in _COUNTS and child.integer):
            return child
        is_vague = with_vague and key in _VAGUE_COUNTS and 0 < (child.integer or 0) <= _MOST_PODS
        if is_vague and (depth == 0 or _describes_pods(field)):
            return child
    children = chain(field, (child for _, child in field.entries()))
    signs = (_search(child, with_vague=with_vague, depth=depth + 1) for child in children)
    return next(filter(None, signs), None)


def _describes_pods(mapping: Field) -> bool:
    return mapping.path[-2] in _SETS_OF_PODS or not _POD_SETTINGS.isdisjoint(mapping.value)
