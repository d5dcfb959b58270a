"""The simulation for programs. `simulation.schema.json` describes it."""

from typing import Any

from msgspec.structs import asdict

from reslint.engine.result import ReportedFinding, WorkloadResult
from reslint.project.simulation.failure import WORST_NODE, Failure, Loss, votes_among
from reslint.project.simulation.run import ClusterView, Simulation
from reslint.report import Style
from reslint.report.json_report import (
    VERSION,
    account_data,
    dump,
    entry_points_data,
    error_data,
    finding_data,
    needs_data,
)
from reslint.simulate.events.shortage import Shortage
from reslint.simulate.quorum import Vote

Data = dict[str, Any]


def render(simulation: Simulation, style: Style) -> str:
    report, failure = simulation.report, simulation.failure
    return dump(
        {
            "version": VERSION,
            "failure": failure and _failure(failure),
            "workloads": [_workload(result, simulation) for result in report.results],
            "entry_points": entry_points_data(simulation.entry_points()),
            "clusters": [_cluster(view, failure) for view in simulation.clusters],
            "not_judged": list(map(_caveat, report.findings)),
            "errors": list(map(error_data, report.errors)),
            "notes": report.notes,
            **account_data(report),
            "assumed": report.clusters,
            "summary": {
                "objects": report.objects,
                "simulated": len(report.results),
                "not_simulated": report.workloads + report.skipped - len(report.results),
            },
        }
    )


def _failure(failure: Failure) -> Data:
    data: Data = {"kind": failure.kind, "name": failure.name, "percent": failure.percent}
    if failure.parts:
        data["parts"] = [
            _failure(part) if isinstance(part, Failure) else {"kind": "label", **part._asdict()}
            for part in failure.parts
        ]
    return data


def _workload(result: WorkloadResult, simulation: Simulation) -> Data:
    workload, outcome = result.workload, result.outcome
    loss = simulation.loss(result)
    return {
        **result.object._asdict(),
        "component": workload.component,
        "target": result.target,
        "cluster": result.cluster,
        "replicas": outcome.replicas,
        "pods_needed": workload.pods_needed,
        "ready": outcome.ready._asdict(),
        **(
            {"lost": loss.left._asdict(), "after_loss": loss.recovery} if simulation.failure else {}
        ),
        **(_combined(result, loss) if loss.failure.parts else {}),
        "refused": result.survival.is_stopped,
        "verdict": loss.verdict,
        "own_verdict": loss.own_verdict,
        **needs_data(result, loss.answer),
        "zone_loss": {zone: left._asdict() for zone, left in outcome.zone_loss.items()},
        "node_loss": outcome.node_loss._asdict(),
        "share_loss": outcome.share_loss._asdict(),
        "after_zone_loss": dict(outcome.after_zone_loss),
        "after_node_loss": outcome.after_node_loss,
        "shortage": _shortage(loss.shortage),
        "node_shortage": _shortage(simulation.loss(result, WORST_NODE).shortage),
        "after_drift": outcome.after_drift,
        "drain": outcome.drain,
        "rollout": outcome.rollout,
        "reasons": {
            "pending": outcome.pending_reason or None,
            "drain": outcome.drain_reason or None,
            "rollout": outcome.rollout_reason or None,
        },
        "nodes_needed": {zone: nodes._asdict() for zone, nodes in outcome.nodes_needed.items()},
        "quorum": (votes := result.survival.quorum) and asdict(votes),
        "quorum_evidence": workload.quorum
        and {"system": workload.quorum.system, "evidence": workload.quorum.evidence},
        "exact": outcome.exact,
        "assumptions": outcome.assumptions,
    }


def _combined(result: WorkloadResult, loss: Loss) -> Data:
    votes = result.workload.quorum and votes_among(result, loss.left)._asdict()
    return {"lost_exact": loss.is_exact, "votes_left": votes}


def _shortage(shortage: Shortage | None) -> Data | None:
    if shortage is None:
        return None
    return {**shortage._asdict(), "seconds": shortage.seconds, "delays": shortage.delays._asdict()}


def _cluster(view: ClusterView, failure: Failure | None) -> Data:
    etcd = view.control_plane
    left = {"votes_left": view.control_plane_votes(failure)} if failure and failure.parts else {}
    return {
        "name": view.name,
        "profile": view.cluster.platform,
        "source": view.cluster.source,
        "targets": view.targets,
        "zones": view.cluster.zones,
        "nodes": len(view.nodes) or None,
        "control_plane": etcd
        and {**asdict(etcd.outcome), "nodes": etcd.nodes, "not_ready": etcd.not_ready, **left},
        "shared_voter_nodes": [
            {"node": node.node, "certain": node.is_certain, "votes": list(map(_vote, node.votes))}
            for node in view.shared_nodes
        ],
        "missing_nodes": [
            {**missing._asdict(), "like": missing.like.name} for missing in view.missing_nodes
        ],
    }


def _vote(vote: Vote) -> Data:
    namespace = vote.workload and vote.workload.namespace
    return {"quorum": str(vote), "namespace": namespace, "certain": vote.is_certain}


def _caveat(finding: ReportedFinding) -> Data:
    data = finding_data(finding)
    return {
        key: data[key] for key in ("rule", "object", "target", "cluster", "message", "location")
    }
