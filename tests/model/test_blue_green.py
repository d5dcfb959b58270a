"""Argo Rollouts that start a whole new revision beside the old one."""

import pytest

from reslint.api import lint
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.quantity import UNIT
from reslint.simulate.simulator import Simulator
from reslint.simulate.upgrade import unproven_upgrades
from tests.model.kinds_support import SETTINGS, TEMPLATE, behind, pods, release, resource, service

BLUE_GREEN = "blueGreen: {activeService: web}"
ROUTED = "canary: {stableService: web, canaryService: next, trafficRouting: {smi: {rootService: a}}"
OWN = "{matchLabels: {app: web}}"
PER_REVISION = "matchLabelKeys: [rollouts-pod-template-hash]"


def rollout(strategy, pod=""):
    container = "{name: web, image: web, resources: {limits: {cpu: 1}}}"
    template = TEMPLATE.replace("[{name: web}]", f"[{container}], {pod}")
    return resource(
        "Rollout", f"replicas: 2, selector: {OWN}, {template}, strategy: {{{strategy}}}"
    )


def spread(more=""):
    return (
        "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone,"
        f" whenUnsatisfiable: DoNotSchedule, labelSelector: {OWN}, {more}}}]"
    )


@pytest.mark.parametrize(
    ("strategy", "more", "profile", "verdict"),
    [
        # Beside old pods in two zones, both new ones may go to the third.
        (BLUE_GREEN, "", "three-zone", "at-risk"),
        (ROUTED + "}", "", "three-zone", "at-risk"),
        (BLUE_GREEN, PER_REVISION, "three-zone", "survives"),
        (BLUE_GREEN, "", "kapsule", "survives"),
        (ROUTED + "}", "", "kapsule", "survives"),
        (ROUTED + ", dynamicStableScale: true}", "", "kapsule", "at-risk"),
    ],
)
def test_a_spread_that_counts_the_old_revision(strategy, more, profile, verdict):
    report = lint(text=rollout(strategy, spread(more)), profile=profile)
    assert [result.verdict for result in report.results] == [verdict]


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [(BLUE_GREEN, ["x"]), (ROUTED + "}", ["x"]), ("canary: {}", ["x", "old"])],
)
def test_the_services_of_its_strategy_lead_to_no_other_workload(strategy, expected):
    assert behind(rollout(strategy), pods("old"), service()) == expected


@pytest.mark.parametrize(("strategy", "is_proven"), [(BLUE_GREEN, False), ("canary: {}", True)])
def test_an_upgrade_needs_room_for_both_revisions(strategy, is_proven):
    groups = [NodeGroup("nodes", {}, size=3, max_size=3, allocatable={"cpu": UNIT})]
    cluster = Cluster(SETTINGS.profile, "pools", groups)
    text = rollout(strategy)
    before, after = release(text, cluster=cluster), release(text, cluster=cluster)
    earlier = {after.workloads[0]: before.workloads[0]}
    assert (not unproven_upgrades(Simulator(after, cluster), earlier)) == is_proven
