"""The simulation for programs. Keys are added, never renamed."""

from typing import Any

from reslint.engine.result import Judged, Report
from reslint.report.json_report import VERSION, dump, error_data


def render(report: Report) -> str:
    workloads = list(map(_workload, report.services))
    errors = list(map(error_data, report.errors))
    return dump({"version": VERSION, "workloads": workloads, "errors": errors})


def _workload(judged: Judged) -> dict[str, Any]:
    outcome = judged.outcome
    return {
        **judged.object._asdict(),
        "component": judged.workload.component,
        "target": judged.target,
        "replicas": outcome.replicas,
        "ready": outcome.ready._asdict(),
        "zone_loss": {zone: left._asdict() for zone, left in outcome.zone_loss.items()},
        "node_loss": outcome.node_loss._asdict(),
        "share_loss": outcome.share_loss._asdict(),
        "after_drift": outcome.after_drift,
        "drain": outcome.drain,
        "rollout": outcome.rollout,
        "quorum": outcome.quorum and outcome.quorum._asdict(),
        "exact": outcome.exact,
        "assumptions": outcome.assumptions,
    }
