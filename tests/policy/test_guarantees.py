"""What the policies promise, with the output as it is, applied by kubectl."""

import copy

import pytest

from conformance.errors import ConformanceError
from tests.manifests import LABELS, budget, deployment
from tests.policy.server import SILENCE, eventually, export, moved, path_of
from tests.policy.setups import CONFIGS, SETUPS, write_nodes

pytestmark = pytest.mark.control_plane

KINDS = "validatingadmissionpolicybindings,validatingadmissionpolicies"
EXCLUDED = ["kube-system", "kube-public", "kube-node-lease", "openshift-dns", "no", "infra-logs"]
EQUAL = {"requests": {"cpu": "1", "memory": "1Gi"}, "limits": {"memory": "1024Mi"}}
UNEQUAL = {"requests": {"cpu": "1", "memory": "1Gi"}, "limits": {"memory": "2Gi"}}
UNLIMITED = {"requests": {"cpu": "1", "memory": "1Gi"}}


def apply(server, *args, how=()):
    path = server.plane.processes.home / "policies.yaml"
    others = ",".join([*SETUPS, "many-*"])
    path.write_text(export("--exclude-namespace=no,infra-*", "--exclude-namespace", others, *args))
    return server.plane.kubectl("apply", "-f", str(path), *how)


def careless(replicas=4, annotations=None, kind="Deployment", image="app:1"):
    made = deployment(replicas, annotations) | {"kind": kind}
    made["spec"].pop("strategy", None)
    made["spec"]["template"]["spec"] = {"containers": [{"name": "web", "image": image}]}
    return made


def with_containers(**resources):
    return deployment(
        containers=[{"name": name, "image": "app", "resources": r} for name, r in resources.items()]
    )


def apply_deny(server):
    apply(server, "--action=deny")
    eventually(lambda: all(server.dry_run(careless())))


@pytest.fixture(scope="module", autouse=True)
def denying(server):
    for namespace in ("shop", *EXCLUDED):
        server.add_namespace(namespace)
    apply_deny(server)


def test_errors_deny_and_warnings_warn(server):
    assert server.dry_run(deployment()) == SILENCE
    denied, warned = server.dry_run(careless(3))
    assert set(denied) == {"zone-toleration", "zone-spread", "host-anti-affinity", "priority-class"}
    assert set(warned) == {"replicas-even", "resource-requests"}
    assert "Add to tolerations: {key: k8s.scaleway.com/multiaz" in denied["zone-toleration"]


def test_what_another_object_may_settle_only_warns(server):
    denied, warned = server.dry_run(with_containers(a=UNLIMITED, b={}))
    assert (denied, set(warned)) == ({}, {"memory-request-limit", "resource-requests"})
    assert server.dry_run(deployment(1)).denied == {}


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_an_old_workload_can_be_patched(server, kind):
    assert server.update(careless(kind=kind), careless(kind=kind, image="app:0")) == SILENCE


def test_an_update_is_refused_only_for_what_it_adds(server):
    old = deployment(priorityClassName="")
    answer = server.update(old, deployment(priorityClassName="", tolerations=[]))
    assert set(answer.denied) == {"zone-toleration"}


def test_each_container_has_its_own_violations(server):
    old = with_containers(a=UNEQUAL, b=EQUAL, c=UNLIMITED)
    assert server.update(old, with_containers(c=UNEQUAL, b=EQUAL, a=UNEQUAL)) == SILENCE
    denied, _ = server.update(old, with_containers(a=UNEQUAL, b=UNEQUAL))
    assert denied["memory-request-limit"].endswith("At fault: container b.")


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
@pytest.mark.parametrize(("before", "after"), [(0, 4), (1, 2), (4, 1), (4, 3), (4, 0)])
def test_a_change_of_replicas_is_never_refused(server, kind, before, after):
    singleton = {"reslint/singleton": "holds a lock"}
    old, new = careless(before, singleton, kind), careless(after, singleton, kind)
    assert server.update(old, new).denied == {}


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_the_update_that_brings_the_pods_back_warns(server, kind):
    singleton, placement = {"reslint/singleton": "a lock"}, {"zone-spread", "host-anti-affinity"}
    running = careless(4, kind=kind)
    denied, warned = server.update(careless(0, kind=kind), running)
    assert (denied, set(warned)) == ({}, server.dry_run(running).rules)
    denied, warned = server.update(careless(1, singleton, kind), running)
    assert (denied, set(warned)) == ({}, placement)
    assert server.update(careless(2, kind=kind), running) == SILENCE
    assert server.update(careless(1, singleton, kind), careless(1, singleton, kind, "b")) == SILENCE


@pytest.mark.parametrize("before", [0, 4])
def test_a_violation_added_to_a_stopped_workload_warns(server, before):
    old = deployment(before, priorityClassName="")
    denied, warned = server.update(old, deployment(0, priorityClassName="", tolerations=[]))
    assert (denied, set(warned)) == ({}, {"zone-toleration"})


@pytest.mark.parametrize("before", [0, 1, 3, 4])
def test_stopping_a_workload_or_patching_a_stopped_one_is_silent(server, before):
    assert server.update(careless(before), careless(0, image="app:2")) == SILENCE


def test_a_stopped_singleton_is_still_one(server):
    singleton = {"reslint/singleton": "a lock"}
    assert server.update(deployment(0, singleton), deployment(0, singleton, affinity={})) == SILENCE
    assert server.dry_run(careless(0)) == SILENCE


def test_a_lesser_fault_that_a_worse_one_hid_only_warns(server):
    keyless = deployment()
    del keyless["spec"]["template"]["spec"]["topologySpreadConstraints"][0]["matchLabelKeys"]
    bounded = with_containers(a=UNLIMITED)
    bounded["spec"]["template"]["spec"]["resources"] = {"limits": {"memory": "2Gi"}}
    sound = with_containers(a=EQUAL)
    for worse, new, rule in (
        (deployment(topologySpreadConstraints=[]), keyless, "spread-revision-key"),
        (with_containers(a={}), with_containers(a=UNEQUAL), "memory-request-limit"),
        (with_containers(a=UNLIMITED), bounded, "memory-request-limit"),
    ):
        denied, warned = server.update(worse, new)
        assert (denied, set(warned)) == ({}, {rule})
        assert set(server.update(sound, new).denied) == {rule}
    denied, warned = server.update(
        with_containers(a={}, b=EQUAL), with_containers(a=UNEQUAL, b=UNEQUAL)
    )
    assert denied["memory-request-limit"].endswith("At fault: container b.")
    assert warned["memory-request-limit"].endswith("At fault: container a.")


def test_annotating_lets_kubectl_undo_a_fix(server):
    def undo():
        server.plane.kubectl("-n", "shop", "rollout", "undo", "deployment/web")

    def annotate(*pairs):
        server.plane.kubectl("-n", "shop", "annotate", "--overwrite", "deployment/web", *pairs)

    stored = server.api.create(deployment())
    owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "controller": True}
    # The history that the Deployment's controller would have kept.
    for revision, made in enumerate((deployment(priorityClassName=""), deployment()), 1):
        metadata = {
            "name": f"web-{revision}",
            "namespace": "shop",
            "labels": LABELS,
            "annotations": {"deployment.kubernetes.io/revision": str(revision)},
            "ownerReferences": [owner | {"uid": stored["metadata"]["uid"]}],
        }
        spec = {key: made["spec"][key] for key in ("selector", "template")}
        server.api.create(made | {"kind": "ReplicaSet", "metadata": metadata, "spec": spec})
    path = f"{path_of(stored)}/web"
    try:
        for pairs in (
            ["reslint/ignore=priority-class"],
            ["reslint/ignore=zone-spread", "reslint/reason=outage"],
        ):
            annotate(*pairs)
            with pytest.raises(ConformanceError, match="priority-class"):
                undo()
        annotate("reslint/ignore=priority-class")
        undo()
        undone = server.api.call("GET", path)
        assert "priorityClassName" not in undone["spec"]["template"]["spec"]
        assert "reslint/ignore" not in undone["metadata"].get("annotations", {})
    finally:
        server.api.call("DELETE", path)


def test_a_refusal_is_short_and_names_the_way_out(server):
    bad = careless()
    bad["spec"]["template"]["spec"]["containers"][0]["resources"] = UNEQUAL
    refusal = server.refusal(bad)
    *faults, way_out = refusal.split(" | ")
    assert len(faults) == 5
    assert len(refusal) < 800
    assert way_out == "To waive, annotate it with reslint/ignore=RULE,... and reslint/reason=WHY."
    unexplained = careless(annotations={"reslint/ignore": "zone-spread", "reslint/reason": " "})
    assert server.refusal(unexplained).endswith("reslint/reason, which is missing.")


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_the_scale_subresource_is_not_judged(server, kind):
    stopped = careless(0, kind=kind)
    path = f"{path_of(stopped)}/web"
    server.api.create(stopped)
    try:
        for replicas in (3, 1):
            assert server.ask("PATCH", f"{path}/scale", {"spec": {"replicas": replicas}}) == SILENCE
            assert server.api.call("GET", path)["spec"]["replicas"] == replicas
    finally:
        server.api.call("DELETE", path)


@pytest.mark.parametrize("namespace", EXCLUDED)
def test_system_and_excluded_namespaces_are_left_alone(server, namespace):
    assert server.dry_run(moved(careless(), namespace)) == SILENCE


@pytest.mark.parametrize(
    ("limit", "blocks"),
    [
        ({"maxUnavailable": 0}, True),
        ({"maxUnavailable": "0%"}, True),
        ({"minAvailable": "100%"}, True),
        ({"unhealthyPodEvictionPolicy": "AlwaysAllow"}, True),
        ({"maxUnavailable": "10%"}, False),
        ({"maxUnavailable": 10}, False),
        ({"minAvailable": 100}, False),
        ({"minAvailable": 0}, False),
        ({"maxUnavailable": 0, "selector": None}, False),
    ],
)
def test_a_budget_that_is_zero_by_itself_is_refused(server, limit, blocks):
    denied, warned = server.dry_run(budget(**limit))
    assert (set(denied), warned) == ({"pdb-blocks-drain"} if blocks else set(), {})


def test_a_closed_budget_passes_if_old_or_waived_or_an_operators(server):
    closed = budget(maxUnavailable=0)
    assert server.update(closed, budget(minAvailable="100%")) == SILENCE
    assert server.update(budget(), closed).denied
    owner = {"apiVersion": "ceph.rook.io/v1", "kind": "CephCluster", "name": "ceph", "uid": "1"}
    ignore = {"reslint/ignore": "pdb-blocks-drain", "reslint/reason": "drained by hand"}
    singleton = {"reslint/singleton": "a lock"}
    for metadata in (
        {"ownerReferences": [owner]},
        {"annotations": ignore},
        {"annotations": singleton},
    ):
        excused = copy.deepcopy(closed)
        excused["metadata"].update(metadata)
        assert server.dry_run(excused) == SILENCE


@pytest.mark.parametrize(("count", "rules"), [(100, {"zone-toleration"}), (102, set())])
def test_node_selection_is_judged_up_to_the_most_nodes_that_fit(server, tmp_path, count, rules):
    namespace = f"many-{count}"
    server.install(namespace, "--nodes", write_nodes(tmp_path / "nodes.yaml", count))
    server.await_policies(namespace)
    tests = [{"key": f"key-{n}", "operator": "DoesNotExist"} for n in range(9)]
    terms = [
        {"matchExpressions": [*tests, {"key": "rank", "operator": "In", "values": [str(n)]}]}
        for n in range(4)
    ]
    choosy = moved(deployment(), namespace)
    choosy["spec"]["template"]["spec"]["affinity"]["nodeAffinity"] = {
        "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}
    }
    assert server.dry_run(choosy).rules == rules
    assert server.dry_run(moved(deployment(), namespace)) == SILENCE


def test_applying_the_same_export_again_changes_nothing(server):
    assert apply(server, "--action=deny").count("unchanged") == 4
    apply(server, "--action=deny", how=["--server-side", "--dry-run=server"])


def test_applying_again_replaces_everything_and_the_label_removes_it(server):
    closed = budget(maxUnavailable=0)
    named = closed | {"metadata": {"name": "report-1", "namespace": "shop"}}
    apply(server, "--action=deny", "--config", CONFIGS / "pools.yaml")
    eventually(lambda: server.dry_run(named) == SILENCE)
    assert server.dry_run(closed).denied
    apply(server, "--action=deny", "--select=replicas-min")
    eventually(lambda: server.dry_run(careless()) == SILENCE)
    apply(server)
    eventually(lambda: "zone-spread" in server.dry_run(careless()).warned)
    assert not server.dry_run(careless()).denied
    server.plane.kubectl("delete", KINDS, "-l", "app.kubernetes.io/managed-by=reslint")
    eventually(lambda: server.dry_run(careless()) == SILENCE)
    apply_deny(server)
