"""A survey as the keys that `verify` adds to the JSON report."""

from __future__ import annotations

from typing import Any

from reslint.engine.identity import object_id
from reslint.live.placement import Placement
from reslint.live.survey import LiveCluster
from reslint.live.votes import Votes


def survey_data(survey: LiveCluster) -> dict[str, Any]:
    drain = survey.drain
    return {
        "placements": [_placement(one, survey.snapshot.zones) for one in survey.placements],
        "quorums": [_votes(votes, survey) for votes in survey.quorums],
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


def _votes(votes: Votes, survey: LiveCluster) -> dict[str, Any]:
    return {
        "system": votes.system,
        "object": object_id(votes.about, survey.snapshot.release)._asdict(),
        "expected": votes.expected,
        "gathered": votes.gathered,
        "majority": votes.majority,
        "missing": votes.missing,
        "without": survey.drain and votes.without(survey.drain.node.name),
    }
