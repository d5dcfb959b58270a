"""Named cases for what the random ones do not reach: profiles, pools, quotas, volumes, scale."""

import pytest

from tests.manifests import autoscaler, other
from tests.simulate.support import (
    HOSTNAME,
    MOUNT,
    OWN_CLAIMS,
    TAINT,
    ZONE,
    budget,
    checklist,
    claim,
    daemon_set,
    nodes,
    outcome,
    quota,
    rolling,
    simulate,
    spread,
    term,
    workload,
)

POOL_NAME = "k8s.scaleway.com/pool-name"


def pools(*sizes, **more):
    return [
        {"name": f"par{n}", "zone": f"fr-par-{n}", "min_size": size, **more}
        for n, size in enumerate(sizes, 1)
    ]


@pytest.mark.parametrize(("replicas", "left"), [(2, (1, 1)), (3, (1, 2)), (4, (2, 2)), (5, (2, 3))])
def test_the_checklist_on_the_default_profile(replicas, left):
    result = outcome(checklist(replicas), budget())
    assert result.zone_loss == {"fr-par-1": left, "fr-par-2": left}
    assert (result.drain, result.rollout, result.exact) == ("completes", "completes", True)
    assert result.after_drift == left[0]
    assert set(result.after_zone_loss.values()) == {"pending"}
    assert result.after_node_loss == "replaced"


@pytest.mark.parametrize(
    ("replicas", "needed"), [(2, (1, 2)), (3, (2, 3)), (4, (2, 3)), (8, (4, 5))]
)
def test_the_nodes_needed_are_the_fewest_that_work(replicas, needed):
    to_run, to_roll_out = needed
    assert outcome(checklist(replicas)).nodes_needed["fr-par-2"] == needed

    def on(size):
        return outcome(checklist(replicas), nodes=nodes(size, size))

    assert on(to_run).ready.min == replicas
    assert to_run == 1 or on(to_run - 1).ready.max < replicas
    assert on(to_roll_out).rollout == "completes" != on(to_roll_out - 1).rollout


SHAPES = {
    "plain": {},
    "zone spread": {"spreads": [spread(maxSkew=2)]},
    "both spreads": {"spreads": [spread(), spread(HOSTNAME)]},
    "shared spread": {"spreads": [spread(labelSelector={"matchLabels": {"tier": "front"}})]},
    "zone anti-affinity": {"apart": [term(ZONE)]},
    "anti-affinity to another's zone": {"apart": [term(ZONE, "api"), term()]},
    "affinity to another's zone": {"beside": [term(ZONE, "api")], "apart": [term()]},
    "affinity to another's node": {"beside": [term(HOSTNAME, "api")]},
    "affinity to itself": {"beside": [term(ZONE)]},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_unknown_pool_sizes_give_what_plenty_of_nodes_give(shape):
    front = {"tier": "front"}
    objects = [
        workload(3, labels=front, **SHAPES[shape]),
        checklist(1, "api", labels=front),
        budget(),
    ]
    assumed, known = outcome(*objects), outcome(*objects, nodes=nodes(9, 9))
    assert assumed.exact and known.exact
    for name in ("ready", "zone_loss", "node_loss", "drain", "rollout", "after_drift"):
        assert getattr(assumed, name) == getattr(known, name), name


def test_500_replicas_on_1000_nodes_are_exact():
    result = outcome(checklist(500), budget(), nodes=nodes(334, 333, 333))
    assert result.zone_loss["fr-par-1"] == (333, 334)
    assert (result.node_loss, result.share_loss) == ((499, 499), (200, 200))
    assert (result.drain, result.rollout, result.exact) == ("completes", "completes", True)


def test_what_costs_too_much_is_widened():
    racked = nodes(50, 50, labels=lambda number: {"rack": f"rack-{number // 5}"})
    result = outcome(workload(60, spreads=[spread(), spread("rack")]), nodes=racked)
    assert not result.exact
    assert result.zone_loss["fr-par-1"].min <= 30 == result.zone_loss["fr-par-1"].max


@pytest.mark.parametrize(
    ("objects", "after_drift"),
    [
        ([workload(4, spreads=[spread()])], 1),
        ([workload(4, spreads=[spread()], spec=rolling(0, 1))], 2),
        ([checklist(None), autoscaler(4, 6)], 1),
        ([checklist(None), autoscaler(4, 8)], 0),
    ],
)
def test_rollouts_and_scale_downs_let_pods_drift(objects, after_drift):
    result = outcome(*objects)
    assert (result.survivors, result.after_drift) == (2, after_drift)


def test_minimum_replicas_of_zero_leave_nothing():
    scaled = other("keda.sh/v1alpha1", "ScaledObject", spec={"scaleTargetRef": {"name": "web"}})
    result = outcome(checklist(None), scaled, budget(), nodes=nodes(2, 2))
    assert {result.ready, result.node_loss, result.share_loss, *result.zone_loss.values()} == {
        (0, 0)
    }
    assert (result.after_drift, result.worst_for_node, result.pending_reason) == (0, (), "")


def test_without_zones_the_node_is_what_fails():
    result = outcome(checklist(3), profile="single-site")
    assert (result.zone_loss, result.survivors, result.after_drift) == ({}, 2, 2)
    assert result.nodes_needed == {"": (3, 4)}


def test_one_pool_by_name_is_in_either_zone():
    result = outcome(checklist(4, nodeSelector={POOL_NAME: "apps"}))
    assert (result.ready, result.zone_loss["fr-par-1"]) == ((4, 4), (0, 4))


def test_named_nodes_are_all_that_there_is():
    assert outcome(checklist(3, nodeSelector={HOSTNAME: "a"})).ready == (1, 1)
    # The scheduler, and so anti-affinity, never sees a pod that has a nodeName.
    assert outcome(checklist(3, nodeName="a")).ready == (3, 3)


def test_an_empty_pool_is_no_domain_unless_min_domains_says_so():
    assert outcome(checklist(4), pools=pools(4, 0)).zone_loss["fr-par-1"] == (0, 0)
    insisting = checklist(4, spreads=[spread(minDomains=2)])
    assert outcome(insisting, pools=pools(4, 0)).ready == (1, 1)
    assert outcome(checklist(4), pools=pools(0, 0)).pending_reason == "their pools are empty"


def test_the_autoscaler_may_free_a_rollout():
    assert outcome(checklist(2), pools=pools(1, 1)).rollout == "stuck"
    growing = outcome(checklist(2), pools=pools(1, 1, max_size=3))
    assert (growing.rollout, growing.rollout_obstacle) == ("depends", "autoscaler")


def test_a_host_port_takes_a_node():
    port = {"ports": [{"containerPort": 80, "hostPort": 80}]}
    assert outcome(workload(3, container=port), nodes=nodes(1, 1)).ready == (2, 2)
    api = workload(1, "api", container=port)
    assert outcome(workload(2, container=port), api, nodes=nodes(1, 1)).ready == (1, 2)
    assert outcome(workload(2, container=port), daemon_set(container=port)).ready == (0, 0)


def test_daemon_sets_take_resources_and_satisfy_affinity():
    assert outcome(workload(8, cpu="1"), daemon_set(cpu="1500m"), nodes=nodes(1, 1)).ready == (4, 4)
    follower = workload(2, beside=[term(app="agent")])
    assert outcome(follower, daemon_set(tolerations=[])).zone_loss["fr-par-2"] == (2, 2)


@pytest.mark.parametrize(("others", "fewest"), [(7, 4), (40, 0)])
def test_other_pods_take_only_the_resources_that_they_request(others, fewest):
    rest = [workload(1, f"other-{number}", cpu="1") for number in range(others)]
    assert outcome(checklist(4, cpu="1"), *rest, nodes=nodes(4, 4)).ready == (fewest, 4)


def test_thousands_may_share_a_selector():
    shared = {"labels": {"tier": "front"}, **SHAPES["shared spread"]}
    rest = [workload(2, f"other-{number}", **shared) for number in range(1000)]
    simulator, workloads = simulate(rest)
    outcomes = {simulator.outcome(w) for w in workloads.values()}
    assert len(outcomes) < 10
    assert {(o.ready, o.zone_loss["fr-par-1"]) for o in outcomes} == {((2, 2), (0, 2))}


@pytest.mark.parametrize(
    ("objects", "ready", "rollout"),
    [
        ([quota({"pods": 3})], (3, 3), "stuck"),
        ([quota({"requests.cpu": "400m"})], (4, 4), "completes"),
        ([quota({"limits.memory": "1Ti"})], (0, 0), "stuck"),
        ([quota({"pods": 1}, scopes=["BestEffort"])], (4, 4), "completes"),
        ([quota({"pods": 5}), workload(2, "api")], (3, 4), "depends"),
    ],
)
def test_quotas(objects, ready, rollout):
    result = outcome(checklist(4), *objects)
    assert (result.ready, result.rollout) == (ready, rollout)


def test_a_block_claim_serves_one_node():
    result = outcome(workload(3, volumes=MOUNT), claim())
    assert (result.ready, result.node_loss, result.rollout) == ((1, 3), (0, 0), "depends")
    assert outcome(workload(3, volumes=MOUNT), claim("ReadWriteOncePod")).ready == (1, 1)
    assert outcome(checklist(4, volumes=MOUNT), claim("ReadWriteMany")).survivors == 2
    assert outcome(
        workload(1, volumes=MOUNT), workload(1, "api", volumes=MOUNT), claim()
    ).ready == (0, 1)


@pytest.mark.parametrize(
    ("more", "rollout"),
    [({}, "depends"), ({"apart": [term()]}, "stuck"), ({"spec": rolling(0, 1)}, "completes")],
)
def test_one_pod_hands_its_volume_over(more, rollout):
    result = outcome(workload(1, volumes=MOUNT, **more), claim())
    assert (result.rollout, result.after_node_loss) == (rollout, "held-by-volume")


def test_volumes_that_bind_at_once_may_all_be_in_one_zone():
    default = {"storageclass.kubernetes.io/is-default-class": "true"}
    early = other("storage.k8s.io/v1", "StorageClass", provisioner="csi.scaleway.com")
    early["metadata"]["annotations"] = default
    members = workload(4, kind="StatefulSet", spreads=[spread()], spec=OWN_CLAIMS)
    assert outcome(members).survivors == 2
    assert (outcome(members, early).ready, outcome(members, early).survivors) == ((1, 4), 0)


@pytest.mark.parametrize(("replicas", "rollout"), [(3, "depends"), (4, "completes")])
def test_members_return_to_their_volumes_in_order(replicas, rollout):
    spreads = [spread(matchLabelKeys=["controller-revision-hash"])]
    members = workload(replicas, kind="StatefulSet", spreads=spreads, spec=OWN_CLAIMS)
    assert outcome(members).rollout == rollout


@pytest.mark.parametrize(("sizes", "recovery"), [((2, 1), "pending"), ((2, 2), "replaced")])
def test_pods_on_a_dead_node_hold_their_replacements_to_its_zone(sizes, recovery):
    together = workload(2, beside=[term(ZONE)])
    assert outcome(together, nodes=nodes(*sizes)).after_node_loss == recovery


def test_on_delete_is_no_rollout():
    result = outcome(workload(3, kind="StatefulSet", spec={"updateStrategy": {"type": "OnDelete"}}))
    assert result.rollout == "unknown" and "OnDelete" in result.rollout_reason
    assert result.after_node_loss == "never-replaced"


@pytest.mark.parametrize(
    "more",
    [
        {"schedulerName": "volcano"},
        {"schedulingGates": [{"name": "wait"}]},
        {"resourceClaims": [{"name": "gpu"}]},
        {"beside": [term(app="elsewhere")]},
        {"spreads": [spread("rack")]},
    ],
    ids=lambda more: next(iter(more)),
)
def test_what_is_not_modelled_is_never_safe(more):
    simulator, workloads = simulate([checklist(4, **more)])
    result = simulator.outcome(workloads["web"])
    assert (result.ready, result.survivors, result.rollout) == ((0, 4), 0, "unknown")
    assert not (result.exact or result.is_understood)
    assert len(list(simulator.unsupported(workloads["web"]))) == 1


def test_a_pools_nodes_have_made_up_names():
    tainted = [*pools(2), {**pools(0, 1)[1], "taints": [f"{TAINT}=true:NoSchedule"]}]
    simulator, workloads = simulate([workload(3, tolerations=[])], pools=tainted)
    named = {name: group for group in simulator.cluster.groups for name in group.node_names}
    web = simulator.outcome(workloads["web"])
    assert web.without_node(named["par1-2"]) == (0, 3)
    assert web.without_node(named["par2-1"]) == (3, 3)


@pytest.mark.parametrize(("profile", "needed"), [("single-site", 4), ("scaleway-multi-az", 2)])
def test_the_figures_hold_on_the_nodes_needed(profile, needed):
    result = outcome(workload(4, spreads=[spread(HOSTNAME)]), profile=profile)
    assert result.node_loss == (3, 3)
    assert {in_zone.to_run for in_zone in result.nodes_needed.values()} == {needed}


def test_a_pod_that_may_be_bound_to_a_dead_node_is_not_counted_on():
    live, dead = nodes(1, 1)
    dead["spec"] = {"taints": [{"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}]}
    result = outcome(checklist(2, tolerations=[{"operator": "Exists"}]), nodes=[live, dead])
    assert result.zone_loss["fr-par-1"].min == 0 and "node-1" in result.pending_reason


def test_volumes_that_bind_immediately_are_named_as_the_cause():
    early = {"storageClassName": "early", **claim()["spec"]}
    templates = {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": early}]}
    members = workload(2, kind="StatefulSet", spreads=[spread()], spec=templates)
    storage = other("storage.k8s.io/v1", "StorageClass", "early", provisioner="csi.scaleway.com")
    del storage["metadata"]["namespace"]
    assert "volumeBindingMode Immediate" in outcome(members, storage).pending_reason
