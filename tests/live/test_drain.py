"""`--without NODE`"""

import pytest

from tests.live.objects import HOSTNAME, ZONE, apart, budget, node, nodes, owned_by, pod, workload

BLOCKED, OUTAGE, PENDING = "live-drain-blocked", "live-drain-outage", "live-drain-pending"


def status(allowed, desired, generation=2):
    return {
        "disruptionsAllowed": allowed,
        "desiredHealthy": desired,
        "observedGeneration": generation,
    }


@pytest.fixture
def drain(verify):
    def run(*objects, cluster=None):
        done = verify([*(cluster or nodes()), *objects], "--without", "a1")
        assert done.data["drain"]["safe"] == (done.status == 0)
        return done

    return run


@pytest.mark.parametrize(
    ("on", "budgets", "errors"),
    [
        ("a1 b1", [], set()),
        ("a2 a2", [budget(minAvailable=2)], set()),
        ("a1 b1", [budget(minAvailable=1)], set()),
        ("a1 b1", [budget(minAvailable=2)], {BLOCKED}),
        ("a1 b1 b2", [budget(minAvailable="67%")], {BLOCKED}),
        ("a1 b1", [budget()], {BLOCKED}),
        ("a1 b1!", [budget(maxUnavailable=1)], {BLOCKED}),
        ("a1 b1", [budget(minAvailable=1), budget("second", minAvailable=1)], {BLOCKED}),
        ("a1! b1", [budget(minAvailable=1)], set()),
        ("a1! b1!", [budget(minAvailable=1)], {BLOCKED}),
        ("a1! b1!", [budget(minAvailable=1, unhealthyPodEvictionPolicy="AlwaysAllow")], set()),
        ("a1 b1", [budget(minAvailable=1, status=status(0, 1))], {BLOCKED}),
        ("a1 b1", [budget(minAvailable=1, status=status(0, 2, generation=1))], set()),
        ("a1 gone", [budget(minAvailable=1, status=status(1, 1))], {BLOCKED}),
        ("a1 a1", [budget(maxUnavailable=1)], set()),
        ("a1 a1", [], {OUTAGE}),
        ("a1 b1!", [], {OUTAGE}),
    ],
)
def test_budgets(drain, on, budgets, errors):
    assert drain(*workload(on), *budgets).errors == errors


SPREAD = {
    "maxSkew": 1,
    "topologyKey": ZONE,
    "whenUnsatisfiable": "DoNotSchedule",
    "labelSelector": {"matchLabels": {"app": "web"}},
}
LARGE = [{"name": "app", "resources": {"requests": {"cpu": "2"}}}]
DISK = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]


@pytest.mark.parametrize(
    ("spec", "others", "obstacle"),
    [
        ({"nodeSelector": {ZONE: "a"}}, [], "node selection"),
        ({"nodeSelector": {ZONE: "a"}}, [node("a2", unschedulable=True)], "cordon"),
        ({"containers": LARGE}, [], "room"),
        ({"topologySpreadConstraints": [SPREAD]}, [], "spread"),
        ({"volumes": DISK}, [], "volume's zone"),
        (apart(), [], "its anti-affinity"),
        ({}, [pod("loner", "b1", spec=apart())], "another pod's anti-affinity"),
        (apart(ZONE, "db", "podAffinity"), [pod("db", "a1", phase="Failed")], "pod affinity"),
    ],
)
def test_a_budget_waits_for_a_replacement_with_nowhere_to_go(drain, spec, others, obstacle):
    objects = [*workload("a1 a1 b1 b1", spec=spec), budget(maxUnavailable=1), *others]
    run = drain(*objects, cluster=nodes("a1 b1"))
    assert run.errors == {BLOCKED}
    assert obstacle in run.text
    if "podAffinity" not in str(spec):
        assert drain(*objects, cluster=nodes("a1 a3 a4 b1")).status == 0


def test_each_replacement_takes_its_node(drain):
    objects = [*workload("a1 a1 a1", spec=apart()), budget(maxUnavailable=1)]
    assert drain(*objects, cluster=nodes("a1 a2")).errors == {BLOCKED}
    run = drain(*objects, cluster=nodes("a1 a2 a3"))
    assert (run.status, run.warnings) == (0, {PENDING})


def test_an_ownerless_pod_blocks_unless_it_is_static_or_finished(drain):
    assert drain(pod("bare", "a1")).errors == {BLOCKED}
    static = pod("static", "a1", annotations={"kubernetes.io/config.mirror": "x"})
    daemon = pod("agent", "a1", owned_by("DaemonSet", "agent"), {"app": "web"})
    done = pod("done", "a1", phase="Succeeded")
    assert drain(static, daemon, done, budget(minAvailable=5)).data["findings"] == []


def test_one_pod_moves_with_a_warning(drain):
    run = drain(*workload("a1", spec={"volumes": [{"name": "tmp", "emptyDir": {}}]}))
    assert (run.status, run.warnings) == (0, {OUTAGE})
    assert "kubectl drain a1 --ignore-daemonsets --delete-emptydir-data" in run.text
    assert not drain(*workload("a1", annotations={"reslint/singleton": "SQLite"})).warnings


def test_pods_needed(drain):
    assert drain(*workload("a1 b1", annotations={"reslint/pods-needed": "2"})).errors == {OUTAGE}


def test_cloudnative_pg_moves_its_primary(drain):
    primary = budget("db-primary", "db", minAvailable=2)
    primary["metadata"]["ownerReferences"] = owned_by("Cluster", "db", "postgresql.cnpg.io/v1")
    assert drain(*workload("a1 b1", "db"), primary).warnings == {BLOCKED}
    assert drain(*workload("a1", "db"), primary).errors == {BLOCKED}


def test_a_namespace_does_not_speak_for_the_node(verify):
    objects = [*nodes(), *workload("a1 b1"), pod("bare", "a1", namespace="other")]
    run = verify(objects, "--without", "a1", "-n", "shop")
    assert run.status == 0
    assert "Other namespaces stand in the way" in run.text
    assert "a1 can be drained" not in run.text


def test_one_pod_with_nowhere_to_go_is_an_outage(drain):
    pinned = {"nodeSelector": {HOSTNAME: "a1"}}
    run = drain(*workload("a1", spec=pinned))
    assert (run.errors, run.warnings) == ({OUTAGE}, set())
    assert "would stay Pending: its node selection" in run.text
    for options in (
        {"annotations": {"reslint/singleton": "SQLite"}},
        {"labels": {"app": "rook-ceph-osd"}},
    ):
        run = drain(*workload("a1", spec=pinned, **options))
        assert (run.status, PENDING in run.warnings) == (0, True)


def test_a_custom_scheduler_qualifies_the_verdict(drain):
    run = drain(*workload("a1 b1", spec={"schedulerName": "volcano"}))
    assert (run.status, run.warnings) == (0, {PENDING})
    assert "a1 can be drained now, if replacements get a node from volcano" in run.text
    assert not drain(*workload("a1 b1", spec={"schedulerName": "default-scheduler"})).warnings
