"""The keys that `verify` adds to the JSON report."""

from typing import Any

from reslint.engine.identity import object_id
from reslint.live.cluster import LiveCluster
from reslint.live.placement import Placement
from reslint.live.votes import Votes


def json_keys(live: LiveCluster) -> dict[str, Any]:
    drain = live.drain
    return {
        "placements": [_placement(part, live.snapshot.zones) for part in live.placements],
        "quorums": [_votes(votes, live) for votes in live.quorums],
        "drain": drain
        and {"node": drain.node.name, "safe": drain.is_safe, "pods": len(drain.pods)},
    }


def _placement(placement: Placement, zones: list[str]) -> dict[str, Any]:
    workload = placement.workload
    return {
        "kind": workload.kind,
        "namespace": workload.namespace,
        "name": workload.name,
        "component": workload.component,
        "replicas": placement.replicas,
        "ready": len(placement.ready),
        "zones": {zone: placement.by_zone[zone] for zone in zones},
        "nodes": dict(sorted(placement.by_node.items())),
    }


def _votes(votes: Votes, live: LiveCluster) -> dict[str, Any]:
    return {
        "system": votes.system,
        "object": object_id(votes.about, live.snapshot.release)._asdict(),
        "expected": votes.expected,
        "gathered": votes.gathered,
        "majority": votes.majority,
        "missing": votes.missing,
        "without": live.drain and votes.without(live.drain.node.name),
    }
