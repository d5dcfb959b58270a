"""No pod is replaced while the control plane, or a webhook that it must pass, is down."""

import json

import pytest

from tests.manifests import dump, other
from tests.simulate.support import ZONE, budget, nodes, outcome, spread, term, workload
from tests.support import reslint

ONE, TWO = "fr-par-1", "fr-par-2"
PLANE = {"node-role.kubernetes.io/control-plane": ""}
RULE = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}


def webhook(name="gate", **fields):
    service = other("v1", "Service", name, spec={"selector": {"app": name}})
    hook = {"name": f"{name}.example", "rules": [RULE], **fields}
    hook["clientConfig"] = {"service": {"namespace": "shop", "name": name}}
    kind = "ValidatingWebhookConfiguration"
    return service, other("admissionregistration.k8s.io/v1", kind, name, webhooks=[hook])


def sparing(*apps):
    expression = {"key": "app", "operator": "NotIn", "values": list(apps)}
    return {"objectSelector": {"matchExpressions": [expression]}}


def recoveries(*objects, web=None, cluster=None):
    found = outcome(web or workload(2), *objects, nodes=cluster or nodes(2, 2))
    return found.after_zone_loss[ONE], found.after_zone_loss[TWO], found.after_node_loss


REPLACED, NEVER, LATER = "replaced", "never-replaced", "after-webhook"
GATE = workload(1, "gate")
SPREAD = {"spreads": [spread(app="gate", matchLabelKeys=["pod-template-hash"])]}
CASES = {
    "it covers its own pod": ([GATE, *webhook()], [NEVER] * 3),
    "it spares its own pod": ([GATE, *webhook(**sparing("gate"))], [LATER] * 3),
    "it spares the workload": ([GATE, *webhook(**sparing("web"))], [REPLACED] * 3),
    "it fails open": ([GATE, *webhook(failurePolicy="Ignore")], [REPLACED] * 3),
    "it is about other objects": (
        [GATE, *webhook(rules=[RULE | {"resources": ["services"]}])],
        [REPLACED] * 3,
    ),
    "it is about other namespaces": (
        [GATE, *webhook(namespaceSelector={"matchLabels": {"mesh": "on"}})],
        [REPLACED] * 3,
    ),
    "its pods are not shown": (webhook(), [REPLACED] * 3),
    "it is spread": ([workload(2, "gate", **SPREAD), *webhook()], [REPLACED] * 3),
    "it is on two nodes of any zone": (
        [workload(2, "gate", apart=[term(app="gate")]), *webhook()],
        [NEVER, NEVER, REPLACED],
    ),
    "it is held to one zone": (
        [workload(1, "gate", nodeSelector={ZONE: ONE}), *webhook(**sparing("gate"))],
        [NEVER, REPLACED, LATER],
    ),
    "it is a StatefulSet": (
        [workload(1, "gate", kind="StatefulSet"), *webhook(**sparing("gate"))],
        [NEVER] * 3,
    ),
    "it is a DaemonSet": ([workload(None, "gate", kind="DaemonSet"), *webhook()], [REPLACED] * 3),
    "it is not understood": ([workload(2, "gate", schedulerName="x"), *webhook()], ["unknown"] * 3),
    "two wait for each other": (
        [
            GATE,
            workload(1, "mesh"),
            *webhook(**sparing("gate")),
            *webhook("mesh", **sparing("mesh")),
        ],
        [NEVER] * 3,
    ),
    "one waits for another": (
        [
            *(GATE, *webhook(**sparing("gate", "mesh"))),
            *(workload(1, "mesh"), *webhook("mesh", **sparing("mesh"))),
        ],
        [LATER] * 3,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_webhook(name):
    objects, expected = CASES[name]
    assert list(recoveries(*objects)) == expected


def test_a_workload_behind_its_own_webhook():
    assert recoveries(*webhook("web")) == (NEVER,) * 3


def test_a_webhook_on_nodes_that_the_pods_never_use():
    gate, web = workload(1, "gate", nodeSelector={ZONE: ONE}), workload(2, nodeSelector={ZONE: TWO})
    assert recoveries(gate, *webhook(), web=web) == (REPLACED, "pending", REPLACED)


@pytest.mark.parametrize(("excluded", "expected"), [("policy", LATER), ("shop", REPLACED)])
def test_kyverno(excluded, expected):
    kyverno = workload(1, "kyverno", container={"image": "ghcr.io/kyverno/kyverno:v1"})
    names = {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": [excluded]}
    scope = json.dumps({"namespaceSelector": {"matchExpressions": [names]}})
    config = other("v1", "ConfigMap", "kyverno", data={"webhooks": scope})
    kyverno["metadata"]["namespace"] = config["metadata"]["namespace"] = "policy"
    assert recoveries(kyverno, config) == (expected,) * 3


def test_a_drain_that_waits_for_a_refused_pod():
    def drain(web, **fields):
        return outcome(web, budget(), GATE, *webhook(**fields), nodes=nodes(2, 2)).drain

    assert drain(workload(2)) == "depends"
    assert drain(workload(2), **sparing("gate")) == "completes"
    assert drain(workload(2, apart=[term()])) == "completes"


def with_planes(*numbers, sizes=(2, 2)):
    return nodes(*sizes, labels=lambda number: PLANE if number in numbers else {})


@pytest.mark.parametrize(
    ("cluster", "expected"),
    [
        (with_planes(0), (NEVER, REPLACED, NEVER)),
        (with_planes(0, 2), (NEVER, NEVER, NEVER)),
        (with_planes(0, 1, 2), (NEVER, REPLACED, REPLACED)),
        (with_planes(0, 2, 4, sizes=(2, 2, 2)), (REPLACED,) * 3),
    ],
)
def test_the_control_plane(cluster, expected):
    assert recoveries(cluster=cluster) == expected


def test_a_control_plane_node_that_holds_no_pod():
    cluster = with_planes(0)
    cluster[0]["spec"] = {"taints": [{"key": next(iter(PLANE)), "effect": "NoSchedule"}]}
    assert recoveries(cluster=cluster) == (NEVER, REPLACED, REPLACED)


@pytest.mark.parametrize(
    ("objects", "lose", "words"),
    [
        ([], ["node=node-0"], "not replaced: the control plane may have no majority"),
        ([], ["node=node-1"], "are replaced in about"),
        ([GATE, *webhook()], ["node=node-1", "node=node-2"], "no pod may be left to answer gate"),
        ([GATE, *webhook(**sparing("gate"))], [f"zone={TWO}"], "only once a webhook is back"),
    ],
)
def test_the_report_names_the_cause(tmp_path, objects, lose, words):
    (path := tmp_path / "nodes.yaml").write_text(dump(*with_planes(0)))
    args = [word for part in lose for word in ("--lose", part)]
    text = reslint(
        "simulate", "-", "--nodes", path, *args, stdin=dump(workload(2), *objects)
    ).stdout
    assert words in " ".join(text.split())
