"""Services and entry points, down to the workloads behind each port."""

import pytest

from reslint.record import replace
from tests.model.kinds_support import SETTINGS, behind, other, pods, release, resource, service


@pytest.mark.parametrize(
    ("port", "expected"),
    [
        ("targetPort: http", ["a"]),
        ("targetPort: 8080", ["a"]),
        ("targetPort: 1234", ["a", "b"]),
        ("targetPort: grpc", []),
        ("targetPort: http, protocol: UDP", []),
    ],
)
def test_a_port_leads_to_the_running_workloads_that_can_serve_it(port, expected):
    workloads = pods("a", ports="{name: http, containerPort: 8080}"), pods("b")
    written = service(f"selector: {{app: web}}, ports: [{{port: 80, {port}}}]")
    assert behind(*workloads, pods("off", replicas=0), written, port=80) == expected


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("statefulset.kubernetes.io/pod-name: db-1", ["db"]),
        ("statefulset.kubernetes.io/pod-name: db-2", []),
        ("app: other, statefulset.kubernetes.io/pod-name: db-0", []),
        ("app: db, apps.kubernetes.io/pod-index: '0'", ["db"]),
        ("app: db, vault-active: 'true'", ["db"]),
        ("app: db, component: server", []),
        ("", []),
    ],
)
def test_a_selector_may_use_labels_that_pods_get_as_they_run(selector, expected):
    stateful_set = pods("db", "app: db", kind="StatefulSet")
    assert behind(stateful_set, service(f"selector: {{{selector}}}")) == expected


def test_an_external_name_in_the_cluster_is_followed_and_a_cycle_ends():
    alias = "type: ExternalName, externalName: {}.default.svc.cluster.local"
    texts = (
        pods("a"),
        service(),
        service(alias.format("web"), "to"),
        service(alias.format("x"), "x"),
    )
    assert behind(*texts, name="to") == ["a"]
    assert behind(*texts, name="x") == []


def test_operators_make_services():
    assert behind(resource("Cluster", "instances: 3", "pg"), name="pg-rw") == ["pg"]
    label = "labels: {strimzi.io/cluster: k}"
    pools = [resource("KafkaNodePool", f"roles: [{r}]", r, label) for r in ("broker", "controller")]
    assert behind(resource("Kafka", "", "k"), *pools, name="k-kafka-bootstrap") == ["broker"]


INGRESS = "networking.k8s.io/v1", "Ingress"
GATEWAY = "gateway.networking.k8s.io/v1"
BACKEND = "{service: {name: web, port: {number: 80}}}"
RULE = f"{{host: shop.example, http: {{paths: [{{backend: {BACKEND}}}]}}}}"


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (other(*INGRESS, f"rules: [{RULE}]"), [("shop.example", ["a"])]),
        (other(*INGRESS, f"defaultBackend: {BACKEND}"), [("Ingress web", ["a"])]),
        (other(*INGRESS, "defaultBackend: {service: {name: gone}}"), [("Ingress web", [])]),
        (
            other(
                GATEWAY,
                "GRPCRoute",
                "hostnames: [api.example], rules: [{backendRefs: [{name: web, namespace: default,"
                " port: 80}, {name: next, namespace: default, weight: 0}]}]",
                metadata="namespace: edge",
            ),
            [("api.example", ["a"])],
        ),
        (
            other(GATEWAY, "Gateway", "listeners: [{name: tls, hostname: db.example}]", "edge")
            + "---\n"
            + other(
                GATEWAY,
                "TLSRoute",
                "parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web}]}]",
            ),
            [("db.example", ["a"])],
        ),
        (
            other(
                GATEWAY,
                "HTTPRoute",
                "parentRefs: [{kind: Service, name: web}], rules: [{backendRefs: [{name: web}]}]",
            ),
            [],
        ),
        (
            other(
                "route.openshift.io/v1",
                "Route",
                "host: shop.example, to: {name: web}, alternateBackends: [{name: next}]",
            ),
            [("shop.example", ["a", "b"])],
        ),
        (
            service("type: NodePort, selector: {app: next}, ports: [{port: 80}]", "open"),
            [("Service open", ["b"])],
        ),
    ],
)
def test_entry_points(entry, expected):
    following = service("selector: {app: next}, ports: [{port: 80}]", "next")
    texts = pods("a"), pods("b", "app: next"), service(), following, entry
    found = release(*texts, settings=replace(SETTINGS, namespace="default")).entry_points
    assert [(e.title, [w.name for b in e.backends for w in b.workloads]) for e in found] == expected
