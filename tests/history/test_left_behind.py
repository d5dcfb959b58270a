"""Changes that leave a name, a key, a port or data behind, and the near misses that do not."""

from copy import deepcopy

import pytest

from tests.git import commit
from tests.history.shop import (
    Repository,
    checked,
    ingress,
    pod,
    renamed,
    served,
    service,
    summary,
    workload,
)
from tests.manifests import VOLUMES, claim, dump, other
from tests.sources.project import write
from tests.support import require

WEB = "resilience-regression Deployment/web"
ERROR, WARNING = [f"error {WEB}"], [f"warning {WEB}"]
SETTINGS = other("v1", "ConfigMap", "settings", data={"mode": "live"})
DATABASE = other("v1", "Service", "db", spec={"type": "ExternalName", "externalName": "a.example"})
CLASS = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "value": 9}
CLASS["metadata"] = {"name": "gold"}
CART, FRAGILE, SHARED = served("cart"), served("web", 1), claim("ReadWriteMany")
MOUNTING = [SHARED, *served("web", volumes=VOLUMES)]
RESTORED = {"volumeName": "restored"}


def with_spec(made, **spec):
    return made | {"spec": made["spec"] | spec}


def reading(name="settings", key="mode", **more):
    made = served("web")
    source = {"configMapKeyRef": {"name": name, "key": key, **more}}
    pod(made[0])["containers"][0]["env"] = [{"name": "MODE", "valueFrom": source}]
    return made


def mounting_key(key):
    source = {"name": "settings", "items": [{"key": key, "path": "a"}]}
    return [SETTINGS, *served("web", volumes=[{"name": "v", "configMap": source}])]


def calling(address, variable="CART_URL"):
    return served("web", env={variable: address})


def cart_on(*ports):
    ports = [{"name": f"p{port}", "port": port, "targetPort": 80} for port in ports]
    return [*CART[:2], with_spec(CART[2], ports=ports)]


def listening(declared, target):
    made = served("web")
    pod(made[0])["containers"][0]["ports"] = [{"containerPort": port} for port in declared]
    return [*made[:2], with_spec(made[2], ports=[{"port": 80, "targetPort": target}])]


def stateful(name, **more):
    made = served(name, kind="StatefulSet")
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}, **more}
    made[0]["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": spec}]
    return made


def annotated(made, annotations):
    return made | {"metadata": made["metadata"] | {"annotations": annotations}}


def with_container(name):
    made = renamed(served("web"), "limits", "requests")
    pod(made[0])["containers"][0]["name"] = name
    return made


BARE_POD = other("v1", "Pod", "web", spec=deepcopy(pod(workload("web"))))
OPEN = [*served("web")[:2], with_spec(service("web"), type="LoadBalancer")]
CHANGES = {
    "a key is renamed": (
        [SETTINGS, *reading()],
        [*renamed([SETTINGS], "mode", "kind"), *reading()],
        ERROR,
    ),
    "a key is renamed on both sides": (
        [SETTINGS, *reading()],
        [*renamed([SETTINGS], "mode", "kind"), *reading(key="kind")],
        [],
    ),
    "an optional key": ([SETTINGS, *reading()], [SETTINGS, *reading(key="x", optional=True)], []),
    "a key that was never there": ([SETTINGS, *reading(key="x")],) * 2 + ([],),
    "a Job fills the keys": ([SETTINGS, *reading()], [SETTINGS | {"data": {}}, *reading()], []),
    "a mounted key is misspelt": (mounting_key("mode"), mounting_key("mdoe"), ERROR),
    "a name is misspelt": ([SETTINGS, *reading()], [SETTINGS, *reading("setings")], ERROR),
    "another name": ([SETTINGS, *reading()], [SETTINGS, *reading("by-hand")], WARNING),
    "it is made elsewhere now": ([SETTINGS, *reading()], reading("by-hand"), []),
    "its generator is gone": (
        [*renamed([SETTINGS], "settings", "settings-5f8kt2mb94"), *reading("settings-5f8kt2mb94")],
        reading(),
        ERROR,
    ),
    "a class is misspelt": (
        [CLASS, *served("web", priorityClassName="gold")],
        [CLASS, *served("web", priorityClassName="glod")],
        ERROR,
    ),
    "a class that is built in": (
        [CLASS, *served("web", priorityClassName="gold")],
        [CLASS, *served("web", priorityClassName="system-cluster-critical")],
        [],
    ),
    "a weak entry point is misspelt": (
        [ingress("web"), *FRAGILE],
        [ingress("wbe"), *FRAGILE],
        ["error resilience-regression Ingress/site"],
    ),
    "an ExternalName goes": (
        [DATABASE, *calling("db:5432", "DB_HOST")],
        calling("db:5432", "DB_HOST"),
        ERROR,
    ),
    "its caller goes outside": (
        [DATABASE, *calling("db:5432", "DB_HOST")],
        calling("a.example:5432", "DB_HOST"),
        [],
    ),
    "it only took traces": (
        [DATABASE, *calling("http://db", "OTEL_EXPORTER_OTLP_ENDPOINT")],
        calling("http://db", "OTEL_EXPORTER_OTLP_ENDPOINT"),
        [],
    ),
    **{
        f"port {old} goes under {address}": (
            [*calling(address), *cart_on(old, 9000)],
            [*calling(address), *cart_on(9000)],
            expected,
        )
        for address, old, expected in (
            ("http://cart", 80, ERROR),
            ("cart:7070", 7070, ERROR),
            ("http://cart:9000", 80, []),
        )
    },
    **{
        f"a call goes to {address}": (
            [*calling("http://cart"), *CART],
            [*calling(address), *CART],
            expected,
        )
        for address, expected in (
            ("http://crat", ERROR),
            ("carts.shop.svc.cluster.local:80", ERROR),
            ("http://cart.shpo", ERROR),
            ("http://cart.shop.svc", []),
            ("https://cart.shop.example", []),
            ("http://localhost:8080", []),
            ("", []),
        )
    },
    "a host in a ConfigMap is misspelt": (
        [SETTINGS | {"data": {"mode": "http://cart"}}, *reading(), *CART],
        [SETTINGS | {"data": {"mode": "http://kart"}}, *reading(), *CART],
        ERROR,
    ),
    "a port changes on both sides": (
        [*calling("http://cart"), *cart_on(80)],
        [*calling("http://cart:81"), *cart_on(81)],
        [],
    ),
    "the pods listen elsewhere": (
        listening([8080], 8080),
        listening([9090], 8080),
        ["error resilience-regression Service/web"],
    ),
    "the Service follows them": (listening([8080], 8080), listening([9090], 9090), []),
    "they declare no port": (listening([8080], 8080), listening([], 8080), []),
    "a selector goes": (
        served("web"),
        [*served("web")[:2], with_spec(service("web"), selector=None)],
        ["error resilience-regression Service/web"],
    ),
    "a Service leads outside now": (served("db"), [DATABASE], []),
    "a StatefulSet is renamed": (
        stateful("web"),
        renamed(stateful("web"), "web", "site"),
        ["error resilience-regression StatefulSet/site"],
    ),
    "it moves to another namespace": (
        stateful("web"),
        renamed(stateful("web"), "shop", "store"),
        ["error resilience-regression StatefulSet/web"],
    ),
    "it is renamed and restored": (
        stateful("web"),
        renamed(stateful("web", dataSource={"kind": "VolumeSnapshot", "name": "a"}), "web", "site"),
        [],
    ),
    "it becomes a Deployment": (stateful("web"), served("web"), WARNING),
    "a claim is renamed": (MOUNTING, renamed(MOUNTING, 'ame": "data"', 'ame": "files"'), ERROR),
    "a claim is renamed and keeps its volume": (
        MOUNTING,
        renamed([with_spec(SHARED, **RESTORED), *MOUNTING[1:]], 'ame": "data"', 'ame": "files"'),
        [],
    ),
    "only what mounts it is renamed": (
        MOUNTING,
        [SHARED, *renamed(MOUNTING[1:], "web", "site")],
        [],
    ),
    "it becomes a bare Pod": (
        served("web")[:2],
        [BARE_POD],
        ["error resilience-regression Pod/web"],
    ),
    "it becomes a test": (
        [workload("web")],
        [annotated(workload("web"), {"helm.sh/hook": "test"})],
        WARNING,
    ),
    "an Ingress goes": (
        [ingress("web"), *served("web")],
        served("web"),
        ["warning resilience-regression Ingress/site"],
    ),
    "a load balancer goes": (OPEN, served("web"), ["warning resilience-regression Service/web"]),
    "an Ingress takes its place": (OPEN, [ingress("web"), *served("web")], []),
    "all of it is retired": ([ingress("web"), *served("web"), *CART], CART, []),
    "only a container is renamed": (with_container("web"), with_container("app"), []),
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    require("git")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("before", "after", "expected"), CHANGES.values(), ids=CHANGES)
def test_a_change(before, after, expected):
    repository = Repository(".", before)
    repository.write(after)
    assert list(map(summary, repository.gates())) == [expected, expected]


@pytest.mark.parametrize(("name", "expected"), [("gold", []), ("lead", ERROR)])
def test_a_waiver_of_a_missing_class_does_not_hide_one_that_does_not_exist(name, expected):
    config = "cluster: {priority_classes: [gold]}\n"
    waiver = "waivers: [{rules: [priority-class], object: Deployment/shop/*, reason: Later}]"
    unranked = served("mail", priorityClassName=None)
    repository = Repository(
        ".", [*served("web", priorityClassName=None), *unranked], config + waiver
    )
    repository.write([*served("web", priorityClassName=name), *unranked])
    assert list(map(summary, repository.gates())) == [expected, expected]


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({"CART_URL": "http://basket", "MAIL_URL": "http://mail"}, WARNING),
        ({"MAIL_URL": "http://mail"}, []),
    ],
)
def test_only_a_new_host_can_stand_in_the_place_of_a_need(env, expected):
    before = served("web", env={"CART_URL": "http://cart", "MAIL_URL": "http://mail"})
    repository = Repository(".", [*before, *CART])
    repository.write([*served("web", env=env), *CART])
    assert list(map(summary, repository.gates())) == [expected, []]


@pytest.mark.parametrize(("force", "severity"), [(True, "warning"), (False, "error")])
def test_a_flux_kustomization_that_forces_updates(force, severity, tmp_path):
    require("kustomize")
    source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    spec = {"path": "./app", "prune": True, "interval": "5m", "force": force, "sourceRef": source}
    write(
        "flux/app.yaml", dump(other("kustomize.toolkit.fluxcd.io/v1", "Kustomization", spec=spec))
    )
    write("app/web.yaml", dump(*served("web")))
    write(".reslint.yaml", "targets: [{path: flux}]")
    commit()
    write("app/web.yaml", dump(*renamed(served("web"), "app.kubernetes.io/name", "app")))
    assert summary(checked(tmp_path, base="HEAD")) == [f"{severity} immutable-field Deployment/web"]
