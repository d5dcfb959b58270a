"""The variants and near misses of the rules about Services."""

import pytest

from reslint import api
from tests.check.support import severities
from tests.manifests import LABELS, VOLUMES, claim, deployment, dump, findings, other

NAME = "app.kubernetes.io/name"
HTTP = {"name": "http", "containerPort": 8080}
SCALEWAY_ZONE = "service.beta.kubernetes.io/scw-loadbalancer-zone"
SUBNETS = "service.beta.kubernetes.io/aws-load-balancer-subnets"
POD_NAME = "statefulset.kubernetes.io/pod-name"


def pods(name="web", kind="Deployment", labels=None, **container):
    made = deployment(containers=[{"name": "app", "image": "app:1", **container}])
    made["kind"], made["metadata"]["name"] = kind, name
    made["spec"]["template"]["metadata"]["labels"] = {**LABELS, **(labels or {})}
    return made


def job(hook=None, **container):
    template = pods(labels={"task": "x"}, **container)["spec"]["template"]
    made = other("batch/v1", "Job", "migrate", spec={"template": template})
    made["metadata"]["annotations"] = hook and {"helm.sh/hook": hook}
    return made


def service(target=8080, name="web", annotations=None, **spec):
    ports = [{"port": 80, "targetPort": target}]
    made = other("v1", "Service", name, spec={"selector": LABELS, "ports": ports, **spec})
    made["metadata"]["annotations"] = annotations
    return made


def balancer(key, value, name="web"):
    return service(name=name, type="LoadBalancer", annotations={key: value})


def ingress(port):
    backend = {"service": {"name": "web", "port": port}}
    return other("networking.k8s.io/v1", "Ingress", spec={"defaultBackend": backend})


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([pods(livenessProbe={"tcpSocket": {"port": "http"}})], ["error"]),
        ([pods(ports=[HTTP], startupProbe={"tcpSocket": {"port": "http"}})], []),
        ([pods(ports=[{**HTTP, "protocol": "UDP"}]), service("http")], ["error"]),
        ([pods(), service("http", clusterIP="None")], ["warning"]),
        ([pods(), service("http-envoy-prom")], []),
        ([pods(ports=[HTTP]), pods("worker"), service("http")], []),
        ([pods(), service(), ingress({"number": 81})], ["error"]),
        ([pods(), service(), ingress({"number": 80})], []),
        ([pods(), service(), ingress({"name": "use-annotation"})], []),
    ],
)
def test_port_undeclared(objects, expected):
    assert severities("port-undeclared", *objects) == expected


@pytest.mark.parametrize(
    ("spec", "routes", "severity"),
    [
        ({}, [], "warning"),
        ({}, [ingress({"number": 80})], "error"),
        ({"type": "LoadBalancer"}, [], "error"),
    ],
)
def test_a_mistyped_selector_fails_where_it_stops_an_entry_point(spec, routes, severity):
    mistyped = service(selector=dict.fromkeys(LABELS, "wbe"), **spec)
    assert severities("selects-nothing", pods(), mistyped, *routes) == [severity]


@pytest.mark.parametrize(
    ("probe", "verdict"),
    [("readinessProbe", "down"), ("startupProbe", "down"), ("livenessProbe", "survives")],
)
def test_a_probe_that_keeps_pods_unready_decides_the_verdict(probe, verdict):
    text = dump(pods(**{probe: {"tcpSocket": {"port": "http"}}}))
    assert api.lint(text=text, select=["replicas-min"]).results[0].verdict == verdict


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([job(), service()], ["error"]),
        ([job("post-upgrade"), service()], ["error"]),
        ([job("test"), service()], []),
        ([job("pre-install"), service()], []),
        ([job(), service("http")], []),
        ([job(), service(clusterIP="None")], []),
        ([job(), service(name="web-metrics")], ["warning"]),
        ([pods("worker", args=["work"]), service()], ["error"]),
        ([pods("canary", image="app:2"), service()], []),
        ([pods("next", image="new", readinessProbe={"grpc": {"port": 8080}}), service()], []),
    ],
)
def test_service_stray_pods(others, expected):
    assert severities("service-stray-pods", pods(ports=[HTTP]), *others) == expected


def test_a_job_is_left_out_by_a_label_that_only_the_servers_have():
    objects = pods(labels={"version": "1.2", "tier": "front"}), job(), service()
    (finding,) = findings(*objects, select=["service-stray-pods"])
    assert [(str(edit.at), edit.value) for edit in finding.fix] == [("spec.selector.tier", "front")]


CILIUM = other("cilium.io/v2alpha1", "CiliumL2AnnouncementPolicy", spec={"loadBalancerIPs": True})


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([service(type="NodePort", externalTrafficPolicy="Local")], ["warning"]),
        ([service(type="LoadBalancer", externalTrafficPolicy="Local")], []),
        ([service(type="LoadBalancer", externalTrafficPolicy="Local"), CILIUM], ["warning"]),
        ([service(clusterIP="None", internalTrafficPolicy="Local")], []),
    ],
)
def test_service_local_traffic(others, expected):
    assert severities("service-local-traffic", pods(), *others) == expected


@pytest.mark.parametrize(
    ("label", "others", "fixes"),
    [
        ({"helm.sh/chart": "web-1.2.3"}, [], [1]),
        ({"version": "3f9c2ab"}, [], [1]),
        ({"version": "v1"}, [], []),
        ({"version": "1.2"}, [pods("next", labels={"version": "1.3"})], []),
        ({"version": "1.2"}, [pods("worker")], [0]),
    ],
)
def test_selector_has_version(label, others, fixes):
    objects = pods(labels=label), service(selector=LABELS | label), *others
    assert [len(f.fix) for f in findings(*objects, select=["selector-has-version"])] == fixes


def share(name, provisioner=None, **parameters):
    classes = [other("storage.k8s.io/v1", "StorageClass", name, provisioner=provisioner)]
    classes[0]["parameters"] = parameters
    mounting = deployment(volumes=VOLUMES), claim("ReadWriteMany", name)
    return [*mounting, *(classes if provisioner else ())]


def one_pod(ordinal):
    return service(name=f"web-{ordinal}", selector={POD_NAME: f"web-{ordinal}"})


@pytest.mark.parametrize(
    ("objects", "fires"),
    [
        ([pods(), balancer(SUBNETS, "subnet-a")], True),
        ([pods(), balancer(SUBNETS, "subnet-a, subnet-b")], False),
        (
            [pods(), balancer(SCALEWAY_ZONE, "fr-par-1"), balancer(SCALEWAY_ZONE, "fr-par-2", "b")],
            False,
        ),
        ([deployment(1), balancer(SCALEWAY_ZONE, "fr-par-1")], False),
        ([pods(), service(type="LoadBalancer")], False),
        (share("standard-rwx"), True),
        (share("enterprise-rwx"), False),
        (share("files", "filestore.csi.storage.gke.io"), True),
        (share("standard-rwx", "filestore.csi.storage.gke.io", tier="regional"), False),
        (share("files", "file.csi.azure.com", skuName="Premium_LRS"), True),
        (share("files", "file.csi.azure.com", skuName="Premium_ZRS"), False),
        ([pods(kind="StatefulSet"), one_pod(0)], True),
        ([pods(kind="StatefulSet"), one_pod(0), one_pod(1)], False),
        ([pods(kind="StatefulSet"), one_pod(0), service()], False),
    ],
)
def test_single_point(objects, fires):
    assert severities("single-point", *objects) == (["warning"] if fires else [])


@pytest.mark.parametrize(("profile", "fires"), [("scaleway-multi-az", True), ("three-zone", False)])
def test_every_load_balancer_of_scaleway_is_zonal(profile, fires):
    objects = pods(), service(type="LoadBalancer")
    assert bool(severities("single-point", *objects, profile=profile)) == fires


def elsewhere(made):
    return {**made, "metadata": {"name": "web", "namespace": "other"}}


@pytest.mark.parametrize(
    ("others", "fires"),
    [
        ([service(name="front", selector={NAME: "wbe"})], True),
        ([service(selector={"app": "web"})], True),
        ([service(selector={POD_NAME: "web-9"})], True),
        ([elsewhere(service())], True),
        ([service(name="db", selector={NAME: "postgres"})], False),
        ([service(selector=LABELS | {"role": "master"})], False),
        ([service(selector=LABELS | {"example.com/warm": "yes"})], False),
        (
            [
                service(name="mq", selector=LABELS | {"component": "broker"}),
                other("rabbitmq.com/v1beta1", "RabbitmqCluster", spec={"replicas": 3}),
            ],
            False,
        ),
    ],
)
def test_selects_nothing(others, fires):
    assert bool(severities("selects-nothing", pods(kind="StatefulSet"), *others)) == fires
