"""One run of `verify`, from what was read to a report."""

from typing import Any

from reslint.engine.collect import Collector
from reslint.engine.identity import object_id
from reslint.engine.registry import all_rules
from reslint.engine.releases import LoadedCluster, LoadedRelease, ReleaseSet
from reslint.engine.result import Report
from reslint.engine.rule_settings import Selection
from reslint.live.cluster import LiveCluster, inspect_cluster
from reslint.live.placement import Placement
from reslint.live.reading import VerifyInputs, require_nodes_and_pods
from reslint.live.retire import RetiredQuorum
from reslint.live.snapshot import Snapshot
from reslint.live.votes import Membership, Votes
from reslint.model.cluster.load import cluster_of_nodes
from reslint.model.release import Release
from reslint.record import replace
from reslint.rule import Scope
from reslint.simulate.simulator import Simulator
from reslint.sources.config import Config
from reslint.sources.plain.source import PlainTarget
from reslint.sources.source import LoadedTarget


def verify_inputs(
    inputs: VerifyInputs,
    config: Config,
    selection: Selection,
    without: str | None = None,
    is_for_good: bool = False,
) -> tuple[Report, LiveCluster]:
    reading, settings = inputs.reading, config.settings
    require_nodes_and_pods(reading)
    cluster = cluster_of_nodes(
        reading.documents, settings.profile, "the input", is_assumed=settings.is_profile_assumed
    )
    release = Release(reading.documents, settings, cluster=cluster)
    snapshot = Snapshot(release, cluster)
    # Only the flag filters: the config's namespace is for objects that name none.
    live = inspect_cluster(snapshot, inputs.vault, config.flags.namespace, without, is_for_good)
    if without and selection.select:
        answering = (rule.id for rule in all_rules().values() if rule.answers_a_drain)
        selection = replace(selection, select=(*selection.select, *answering))
    source = LoadedTarget(PlainTarget(settings), reading)
    deployed = LoadedRelease(source, release, cluster, Simulator(release, cluster))
    release_set = ReleaseSet([LoadedCluster([deployed])], [source], reading.errors, live.notes)
    run = Collector(release_set, config, selection, all_rules().values())
    run.add(run.checkers[0].check(Scope.LIVE, [live]))
    report = run.finish()
    report.workloads = len(live.placements)
    report.extra = _json_keys(live, is_all_read=not report.errors)
    return report, live


def _json_keys(live: LiveCluster, *, is_all_read: bool) -> dict[str, Any]:
    """The keys that `verify` adds to the JSON report."""
    keys: dict[str, Any] = {
        "placements": [_placement(part, live.snapshot.zones) for part in live.placements],
        "quorums": [_votes(votes, live) for votes in live.quorums],
        "drain": None,
    }
    if drain := live.drain:
        is_safe = drain.is_safe and is_all_read
        keys["drain"] = {"node": drain.node.name, "safe": is_safe, "pods": len(drain.pods)}
    if live.retired is not None:
        keys["retire"] = list(map(_retired, live.retired))
    return keys


def _retired(quorum: RetiredQuorum) -> dict[str, Any]:
    return {
        "system": quorum.votes.system,
        "namespace": quorum.votes.namespace,
        "members_moved": quorum.moved,
        "members_lost": quorum.lost,
        "now": _membership(quorum.now),
        "if_kept": _membership(quorum.if_kept),
        "if_removed": _membership(quorum.if_removed),
        "steps": quorum.steps,
    }


def _membership(votes: Membership) -> dict[str, int]:
    keys = ("expected", "gathered", "majority", "tolerates")
    return {key: getattr(votes, key) for key in keys}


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
