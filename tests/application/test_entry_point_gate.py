"""An entry point that falls fails the check, though no workload does by itself."""

import pytest

from tests.application.shop import app, checked, ingress, service, singleton
from tests.manifests import other

SHOP = ingress("shop", store="/")
FIRST_POD = {"statefulset.kubernetes.io/pod-name": "store-0"}
NEED, POINT = ("dependency-down", "error"), ("single-point", "error")


def daemon_set(**options):
    made, _, its_service = app("store", **options)
    spec = {key: made["spec"][key] for key in ("selector", "template")}
    return [made | {"kind": "DaemonSet", "spec": spec}, its_service]


def job():
    made, its_service = daemon_set()
    made["spec"]["template"]["spec"]["restartPolicy"] = "Never"
    return [
        other("batch/v1", "Job", "store", spec={"template": made["spec"]["template"]}),
        its_service,
    ]


def bare_pod():
    made, _, its_service = app("store")
    template = made["spec"]["template"]
    pod = other("v1", "Pod", "store", spec=template["spec"])
    pod["metadata"] |= template["metadata"]
    return [pod, its_service]


def one_pod(*services):
    made, pdb = app("store", serves="store")
    made["spec"].pop("strategy", None)
    return [made | {"kind": "StatefulSet"}, pdb, service("store", selector=FIRST_POD), *services]


def one_zone(**spec):
    """`store` selects the first of two sets, which stand in for each other behind `both`."""
    sets = [app(f"web-{zone}", 2, zone=f"fr-par-{zone}", serves="both") for zone in (1, 2)]
    sets[0][0]["spec"]["template"]["metadata"]["labels"]["first"] = "yes"
    for made, _ in sets:
        made["spec"]["template"]["spec"]["containers"][0]["image"] = "registry.example/web:1"
    return [
        *sets[0],
        *sets[1],
        service("both", **spec),
        service("store", selector={"first": "yes"}),
    ]


WHOLE = service("whole", selector={"serves": "store"})
HEADLESS = service("store", clusterIP="None", ports=[{"port": 80, "targetPort": "misspelt"}])
BACKENDS = {
    "a DaemonSet in each zone": (daemon_set(), "survives", []),
    "a DaemonSet in one zone": (daemon_set(zone="fr-par-1"), "down", [NEED]),
    "a DaemonSet's need": ([*daemon_set(needs="db"), *singleton("db")], "at-risk", [NEED]),
    "a bare Pod": (bare_pod(), "at-risk", [NEED]),
    "one pod": (one_pod(), "at-risk", [POINT]),
    "one pod, beside an inner Service": (one_pod(WHOLE), "at-risk", [POINT]),
    "one pod, beside another way in": (one_pod(WHOLE, *ingress("all", whole="/")), "at-risk", []),
    "one zone": (one_zone(), "down", [NEED]),
    "one zone, beside another way in": (one_zone(type="NodePort"), "down", []),
    "no port": ([*app("store", serves="store"), HEADLESS], "down", [("port-undeclared", "error")]),
    "no replica": (app("store", 0), "down", []),
    "a Job": (job(), "down", [("dependency-down", "warning")]),
    "a singleton": (singleton("store"), "at-risk", []),
}


@pytest.mark.parametrize(("objects", "verdict", "expected"), BACKENDS.values(), ids=BACKENDS)
def test_what_stands_behind_an_ingress(objects, verdict, expected):
    report = checked(SHOP, objects)
    assert report.entry_points[0].verdict == verdict
    assert [(finding.rule, finding.severity.value) for finding in report.findings] == expected


def test_a_daemon_set_that_lacks_the_toleration_gets_one_finding():
    made, its_service = daemon_set()
    del made["spec"]["template"]["spec"]["tolerations"]
    report = checked(SHOP, [made, its_service])
    assert (len(report.findings), report.exit_status()) == (1, 1)
