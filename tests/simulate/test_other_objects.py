"""What other objects of the release, and the API server's admission, do to a workload."""

import pytest

from tests.manifests import other
from tests.simulate.support import (
    HOSTNAME,
    MOUNT,
    OWN_CLAIMS,
    ZONE,
    budget,
    checklist,
    claim,
    daemon_set,
    nodes,
    outcome,
    quota,
    simulate,
    spread,
    term,
    workload,
)

SPREAD = {"spreads": [spread()]}


def cluster_wide(api_version, kind, name, labels=None, **fields):
    metadata = {"name": name, "labels": labels or {}}
    return {**other(api_version, kind, **fields), "metadata": metadata}


def runtime(**fields):
    return cluster_wide("node.k8s.io/v1", "RuntimeClass", "box", handler="box", **fields)


def bare(app="debug", annotations=None, **pod):
    container = {"name": "app", "resources": {"requests": {"cpu": pod.pop("cpu", "100m")}}}
    made = other("v1", "Pod", "debug", spec={"containers": [container], **pod})
    made["metadata"] |= {"labels": {"app": app}, "annotations": annotations or {}}
    return made


def test_a_runtime_class_selects_nodes():
    boxes = nodes(2, 2, labels=lambda number: {"box": str(number < 2)})
    selecting = runtime(scheduling={"nodeSelector": {"box": "True"}})
    assert outcome(checklist(2, runtimeClassName="box"), selecting, nodes=boxes).survivors == 0


def test_a_runtime_class_tolerates():
    tolerating = runtime(scheduling={"tolerations": [{"operator": "Exists"}]})
    assert outcome(checklist(4, runtimeClassName="box", tolerations=[]), tolerating).survivors == 2


def test_overhead_takes_room_and_quota():
    web, heavy = workload(4, runtimeClassName="box"), runtime(overhead={"podFixed": {"cpu": "3"}})
    assert outcome(web, heavy, nodes=nodes(1, 1)).ready == (2, 2)
    assert outcome(web, heavy, quota({"requests.cpu": "4"})).ready == (1, 1)


def test_a_runtime_class_that_is_not_shown_is_an_assumption_of_its_users_alone():
    simulator, by_name = simulate([checklist(2, runtimeClassName="box"), checklist(2, "api")])
    said = {name: str(simulator.outcome(w).assumptions) for name, w in by_name.items()}
    assert "RuntimeClass box" in said["web"]
    assert "RuntimeClass" not in said["api"]


@pytest.mark.parametrize(("named", "ready"), [("", 1), ("low", 2)])
def test_the_default_priority_class_puts_pods_in_a_scope(named, ready):
    default = cluster_wide("scheduling.k8s.io/v1", "PriorityClass", "high", globalDefault=True)
    scope = {"scopeName": "PriorityClass", "operator": "In", "values": ["high"]}
    scoped = quota({"pods": "1"}, scopeSelector={"matchExpressions": [scope]})
    assert outcome(checklist(2, priorityClassName=named), default, scoped).ready.max == ready


@pytest.mark.parametrize(
    ("end", "size", "ready"), [("min", "2Gi", 0), ("max", "512Mi", 0), ("min", "1Gi", 1)]
)
def test_a_limit_range_refuses_claims(end, size, ready):
    item = {"type": "PersistentVolumeClaim", end: {"storage": size}}
    limits = other("v1", "LimitRange", spec={"limits": [item]})
    assert outcome(workload(1, kind="StatefulSet", spec=OWN_CLAIMS), limits).ready.max == ready
    assert outcome(workload(1, volumes=MOUNT), claim(), limits).ready.max == ready


@pytest.mark.parametrize(
    ("kind", "hard", "ready", "rollout"),
    [
        ("Deployment", {"count/replicasets.apps": "0"}, 0, "stuck"),
        ("Deployment", {"count/replicasets.apps": "1"}, 2, "stuck"),
        ("Deployment", {"count/replicasets.apps": "11"}, 2, "depends"),
        ("Deployment", {"count/replicasets.apps": "12"}, 2, "completes"),
        ("Deployment", {"count/deployments.apps": "0"}, 0, "stuck"),
        ("Deployment", {"count/deployments.apps": "1"}, 2, "completes"),
        ("StatefulSet", {"count/controllerrevisions.apps": "1"}, 2, "stuck"),
        ("StatefulSet", {"count/replicasets.apps": "0"}, 2, "completes"),
    ],
)
def test_quotas_on_objects(kind, hard, ready, rollout):
    result = outcome(workload(2, kind=kind), quota(hard))
    assert (result.ready, result.rollout) == ((ready, ready), rollout)


def test_a_quota_on_objects_is_shared_and_covers_named_claims():
    single = quota({"count/deployments.apps": "1"})
    assert outcome(workload(2), workload(0, "off"), single).ready == (0, 2)
    small = quota({"requests.storage": "512Mi"})
    assert outcome(workload(1, volumes=MOUNT), claim(), small).ready == (0, 0)


@pytest.mark.parametrize(
    ("replicas", "partition", "keys", "left"),
    [(2, 1, True, 0), (2, 0, True, 1), (2, 2, True, 1), (2, 1, False, 1), (6, 1, True, 2)],
)
def test_a_partition_drifts_where_each_revision_is_spread_alone(replicas, partition, keys, left):
    spreads = [spread(matchLabelKeys=["controller-revision-hash"] * keys)]
    spec = {"updateStrategy": {"rollingUpdate": {"partition": partition}}}
    web = workload(replicas, kind="StatefulSet", spreads=spreads, spec=spec)
    assert outcome(web).after_drift == left


@pytest.mark.parametrize(
    ("pod", "fewest"),
    [({}, 1), ({"restartPolicy": "Never"}, 1), ({"annotations": {"helm.sh/hook": "test"}}, 2)],
)
def test_a_bare_pod_takes_room_unless_it_is_gone(pod, fewest):
    web = workload(2, cpu="3", **SPREAD)
    assert outcome(web, bare(cpu="4", **pod), nodes=nodes(1, 1)).ready.min == fewest


def test_a_bare_pod_counts_in_spreads_and_anti_affinity():
    assert outcome(workload(2, **SPREAD), bare("web")).survivors == 0
    shy = workload(2, apart=[term(), term(app="debug")])
    assert outcome(shy, bare(), nodes=nodes(1, 1)).ready.min == 1


@pytest.mark.parametrize(("least", "drain"), [(1, "completes"), (2, "depends"), (3, "blocked")])
def test_a_bare_pod_counts_for_a_budget_until_it_is_evicted(least, drain):
    assert outcome(checklist(2), bare("web"), budget(minAvailable=least)).drain == drain


@pytest.mark.parametrize(
    ("least", "known", "drain"),
    [(2, True, "completes"), (5, True, "completes"), (6, True, "blocked"), (6, False, "unknown")],
)
def test_daemon_pods_count_for_a_plain_minimum(least, known, drain):
    tier = {"labels": {"tier": "x"}}
    covering = budget(minAvailable=least, selector={"matchLabels": {"tier": "x"}})
    objects = checklist(2, **tier), daemon_set(**tier), covering
    assert outcome(*objects, nodes=nodes(2, 2) if known else None).drain == drain


@pytest.mark.parametrize(
    ("wanted", "shown", "is_understood"),
    [
        ({"team": "x"}, False, False),
        ({"team": "x"}, True, True),
        ({}, False, True),
        ({"kubernetes.io/metadata.name": "shop"}, False, True),
        ({"kubernetes.io/metadata.name": "other", "team": "x"}, False, True),
    ],
)
def test_the_labels_of_a_namespace_that_is_not_shown_are_unsupported(wanted, shown, is_understood):
    web = workload(1, apart=[term(ZONE, "api", namespaceSelector={"matchLabels": wanted})])
    namespaces = [cluster_wide("v1", "Namespace", "shop")] * shown
    simulator, by_name = simulate([web, workload(1, "api"), *namespaces])
    assert {simulator.outcome(w).is_understood for w in by_name.values()} == {is_understood}


def test_affinity_terms_that_no_one_pod_matches_are_told_as_such():
    web = workload(2, beside=[term(ZONE, "api"), term(ZONE, "db")])
    result = outcome(web, workload(1, "api"), workload(1, "db"))
    assert "matches them all" in result.pending_reason


def test_a_toleration_that_runs_out_on_a_healthy_node_is_unsupported():
    pools = [{"name": "a", "zone": "a", "taints": ["spot=yes:NoExecute"]}]
    brief = {"key": "spot", "operator": "Exists", "tolerationSeconds": 5, "effect": "NoExecute"}
    assert (
        "again and again" in outcome(workload(2, tolerations=[brief]), pools=pools).pending_reason
    )


@pytest.mark.parametrize(("largest", "drain"), [(1, "blocked"), (3, "depends")])
def test_a_pool_that_grows_frees_a_drain(largest, drain):
    pools = [{"name": zone, "zone": zone, "min_size": 1, "max_size": largest} for zone in "ab"]
    assert outcome(workload(4, **SPREAD), budget(), pools=pools).drain == drain


def test_half_empty_nodes_replace_the_pods_of_many_workloads():
    objects = []
    for number in range(40):
        name, pods = f"w{number}", (2, 3, 4, 6)[number % 4]
        apart = [term(HOSTNAME, name)] * bool(number % 3)
        cpu = f"{100 + 15 * number}m"
        objects += [checklist(pods, name, apart=apart, cpu=cpu), budget(name)]
    simulator, by_name = simulate(objects, nodes=nodes(10, 10, 10))
    outcomes = map(simulator.outcome, by_name.values())
    assert {(o.drain, o.after_node_loss) for o in outcomes} == {("completes", "replaced")}
