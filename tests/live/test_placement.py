"""Where pods stand."""

import pytest

from tests.live.objects import ZONE, node, nodes, owned_by, pod, thing, workload

ONE_ZONE, SAME_NODE, NOT_READY = "live-one-zone", "live-same-node", "live-not-ready"
CNPG = "postgresql.cnpg.io/v1"


def pool(zone):
    return {"name": zone, "zone": zone, "min_size": 1}


@pytest.mark.parametrize(
    ("on", "errors", "warnings"),
    [
        ("a1 b1", set(), set()),
        ("a1 a2", {ONE_ZONE}, set()),
        ("a1 a1 b1", {SAME_NODE}, set()),
        ("a1 a1! b1", set(), {NOT_READY}),
        ("a1 b1!", {ONE_ZONE}, {NOT_READY}),
        ("a1! b1!", {NOT_READY}, set()),
        ("a1 b-down", {ONE_ZONE}, {NOT_READY}),
        ("a1 b-unlisted", {ONE_ZONE}, {NOT_READY}),
        ("a1 zoneless", {ONE_ZONE}, set()),
        ("a1", set(), set()),
        ("a1!", set(), {NOT_READY}),
    ],
)
def test_placements(verify, on, errors, warnings):
    odd = [node("b-down", ready=False), node("zoneless", zoned=False)]
    run = verify([*nodes(), *odd, *workload(on)])
    assert (run.errors, run.warnings, run.status) == (errors, warnings, int(bool(errors)))


def test_without_zones_only_the_node_matters(verify):
    site = nodes(zoned=False)
    assert verify([*site, *workload("a1 a2")]).status == 0
    assert verify([*site, *workload("a1 a1")]).errors == {SAME_NODE}


def test_a_terminating_pod_is_not_ready(verify):
    objects = workload("a1 a2 b1", replicas=2)
    objects[-1]["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    assert verify([*nodes(), *objects]).errors == {ONE_ZONE}


def test_what_is_no_replica_raises_no_alarm(verify):
    others = [
        pod(f"{kind}-{number}", "a1", owned_by(kind, "x"), **options)
        for number in range(2)
        for kind, options in {
            "DaemonSet": {},
            "Job": {},
            "Workflow": {"spec": {"restartPolicy": "Never"}},
            "StatefulSet": {"phase": "Failed"},
        }.items()
    ]
    surging, off = workload("a1 a1", replicas=1), workload("", "off")
    run = verify([*nodes(), *others, *surging, *off, pod("bare", "a1")])
    assert (run.status, run.data["findings"]) == (0, [])


def test_the_live_count_outranks_the_autoscalers_minimum(verify):
    spec = {"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "maxReplicas": 9}
    scaler = thing("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec)
    assert verify([*nodes(), *workload("a1 a2"), scaler]).errors == {ONE_ZONE}


def test_pods_are_judged_without_their_deployment(verify):
    (finding,) = verify([*nodes(), *workload("a1 a2")[1:]]).data["findings"]
    assert finding["object"] == {"kind": "Deployment", "namespace": "shop", "name": "web"}


@pytest.mark.parametrize("is_given", [True, False])
def test_an_operators_pods(verify, is_given):
    labels = {"cnpg.io/cluster": "db", "cnpg.io/podRole": "instance"}
    pods = [pod(f"db-{n}", f"a{n}", owned_by("Cluster", "db", CNPG), labels) for n in (1, 2)]
    cluster = [thing(CNPG, "Cluster", "db", {"instances": 2})] * is_given
    (finding,) = verify([*nodes(), *pods, *cluster]).data["findings"]
    assert (finding["object"]["kind"], finding["severity"]) == ("Cluster", "error")


def test_pods_of_an_unknown_kind_get_a_warning(verify):
    pods = [pod(f"p{n}", f"a{n}", owned_by("Thing", "t", "example.com/v1")) for n in (1, 2)]
    run = verify([*nodes(), *pods])
    assert (run.status, run.warnings) == (0, {ONE_ZONE})


def test_each_prometheus_shard_is_judged_by_its_labels(verify):
    labels = {"app.kubernetes.io/name": "prometheus", "app.kubernetes.io/instance": "p"}
    owners = owned_by("StatefulSet", "absent")
    pods = [
        pod(f"p-{on}", on, owners, labels | {"operator.prometheus.io/shard": on[0]})
        for on in ("a1", "a2", "b1", "b2")
    ]
    prometheus = thing("monitoring.coreos.com/v1", "Prometheus", "p", {"replicas": 2})
    findings = verify([*nodes(), *pods, prometheus]).data["findings"]
    assert [(f["rule"], f["object"]["kind"]) for f in findings] == [(ONE_ZONE, "Prometheus")] * 2


def test_waivers_annotations_and_options_apply(verify):
    objects = [*nodes(), *workload("a1 a2"), *workload("a1 b1", namespace="fine")]
    waiver = {"waivers": [{"rules": [ONE_ZONE], "object": "Deployment/shop/web", "reason": "r"}]}
    assert verify(objects).status == 1
    for args in (["-n", "fine"], ["--ignore", ONE_ZONE], ["--fail-on=never"], ["--config=c.yaml"]):
        assert verify(objects, *args, files={"c.yaml": waiver}).status == 0
    notes = {"reslint/ignore": ONE_ZONE, "reslint/reason": "r"}
    assert verify([*nodes(), *workload("a1 a2", annotations=notes)]).data["summary"]["waived"] == 1


def test_objects_given_twice_count_once(verify):
    assert verify([*nodes(), *workload("a1 b1")] * 2).status == 0


def test_a_large_snapshot_stays_short(verify):
    many = [made for n in range(300) for made in workload("a1 b1", f"app{n}")]
    text = verify([*nodes(), *many, *workload("a1 a2")]).text
    assert text.startswith("Deployment shop/web")
    assert len(text.splitlines()) < 50


@pytest.mark.parametrize(
    ("zone", "config", "errors"),
    [
        ("fr-par-1", {}, {ONE_ZONE}),
        ("elsewhere", {}, set()),
        ("elsewhere", {"profile": "three-zone"}, {ONE_ZONE}),
        ("fr-par-1", {"profile": "single-site"}, set()),
        ("a", {"cluster": {"pools": [pool("a"), pool("b")]}}, {ONE_ZONE}),
        ("fr-par-1", {"cluster": {"pools": [pool("fr-par-1")]}}, set()),
    ],
)
def test_nodes_in_one_zone_of_the_several_that_are_meant(verify, zone, config, errors):
    objects = [*nodes("a1 a2", labels={ZONE: zone}), *workload("a1 a2")]
    run = verify(objects, "--config=c.yaml", files={"c.yaml": config})
    assert (run.errors, "zones are not judged" in run.text) == (errors, not errors)
