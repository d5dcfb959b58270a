"""One run of `verify`, from what was read to a report."""

from reslint.engine.registry import all_rules
from reslint.engine.releases import Assembly, LoadedCluster, LoadedRelease
from reslint.engine.result import Report
from reslint.engine.rule_settings import Selection
from reslint.engine.run import run_live_rules
from reslint.live.cluster import LiveCluster, inspect_cluster
from reslint.live.json_keys import json_keys
from reslint.live.reading import VerifyInputs, require_nodes_and_pods
from reslint.live.snapshot import Snapshot
from reslint.model.cluster.load import cluster_of_nodes
from reslint.model.release import Release
from reslint.simulate.simulator import Simulator
from reslint.sources.config import Config
from reslint.sources.plain.source import PlainTarget
from reslint.sources.source import LoadedTarget


def verify_inputs(
    inputs: VerifyInputs,
    config: Config,
    selection: Selection | None = None,
    without: str | None = None,
) -> tuple[Report, LiveCluster]:
    reading, settings = inputs.reading, config.settings
    require_nodes_and_pods(reading)
    cluster = cluster_of_nodes(reading.documents, settings.profile, "the input")
    release = Release(reading.documents, settings, cluster=cluster)
    snapshot = Snapshot(release, cluster)
    # Only the flag filters: the config's namespace is for objects that name none.
    live = inspect_cluster(snapshot, inputs.vault, config.flags.namespace, without)
    if without and selection and selection.select:
        answering = (rule.id for rule in all_rules().values() if rule.answers_a_drain)
        selection = selection._replace(select=(*selection.select, *answering))
    source = LoadedTarget(PlainTarget(settings), reading)
    deployed = LoadedRelease(source, release, cluster, Simulator(release, cluster))
    assembly = Assembly([LoadedCluster(cluster, [deployed])], [source], reading.errors, live.notes)
    report = run_live_rules(assembly, config, selection, live)
    report.workloads = len(live.placements)
    report.extra = json_keys(live)
    return report, live
