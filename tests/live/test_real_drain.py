"""`verify --without` against kubectl drain on a real control plane."""

import subprocess

import pytest
import yaml

from conformance.api import url
from conformance.control_plane import API_SERVER_PROGRAMS
from conformance.objects import is_ready, node_of
from conformance.snapshot import running_case
from tests.live.objects import APP, HOSTNAME, MOUNTS, REQUIRED, budget, pod, thing, workload
from tests.support import require, reslint_json

BLOCKED = {"job-there", "quota", "class", "level", "sizes", "hook", "evictions"}
ON_A1 = {"nodeSelector": {"first": "true"}}
PORT = {"containers": [APP[0] | {"ports": [{"containerPort": 80, "hostPort": 80}]}]}


def node(name, **labels):
    room = {"cpu": "4", "memory": "8Gi", "pods": "110"}
    status = {"capacity": room, "conditions": [{"type": "Ready", "status": "True"}]}
    made = thing("v1", "Node", name, {}, None, labels={HOSTNAME: name, **labels})
    return made | {"status": status}


def release(name, replicas=2, kind="Deployment", spec=None, **limit):
    """In a namespace of its own. Two pods have a budget that lets one go at a time."""
    objects = workload("", name, kind, replicas, ON_A1 | (spec or {}))
    objects += [budget(name, name, **(limit or {"maxUnavailable": 1}))] if replicas > 1 else []
    return [in_namespace(name, made) for made in objects]


def in_namespace(namespace, made):
    return made | {"metadata": {"name": made["metadata"]["name"], "namespace": namespace}}


def beside(key, *selectors, **term):
    terms = [
        {"topologyKey": key, "labelSelector": {"matchLabels": labels}, **term}
        for labels in selectors
    ]
    return {"affinity": {"podAffinity": {REQUIRED: terms}}}


def peer(name, on, **labels):
    spec = {"nodeSelector": {HOSTNAME: on}}
    return in_namespace("peers", workload("", name, replicas=1, spec=spec, labels=labels)[0])


def local_disk(namespace, *nodes):
    term = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": list(nodes)}]}
    size, modes = {"storage": "1Gi"}, {"accessModes": ["ReadWriteOnce"]}
    volume = {"capacity": size, "local": {"path": "/d"}, **modes}
    volume["nodeAffinity"] = {"required": {"nodeSelectorTerms": [term]}}
    claim = {"volumeName": namespace, "resources": {"requests": size}, **modes}
    return [
        thing("v1", "PersistentVolume", namespace, volume, None),
        thing("v1", "PersistentVolumeClaim", "data", claim, namespace),
    ]


def finish_a_job(case, namespace, on):
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "j", "uid": "1", "controller": True}
    made = pod(
        "j", on, [owner], {"app": namespace}, {"restartPolicy": "Never"}, namespace=namespace
    )
    made = case.api.create(made)
    status = {"phase": "Succeeded", "conditions": [{"type": "PodScheduled", "status": "True"}]}
    case.api.call("PATCH", f"{url('Pod', made)}/status", {"status": status})


def refuse_replacements(case):
    """In three namespaces, and evictions in a fourth. The webhooks' Service does not exist."""
    case.kubectl("label", "namespace", "level", "pod-security.kubernetes.io/enforce=restricted")
    least = {"limits": [{"type": "Pod", "min": {"cpu": "1"}}]}
    case.api.create(thing("v1", "LimitRange", "least", least, "sizes"))
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"]}
    webhooks = [
        {
            "name": f"{namespace}.reslint.example",
            "rules": [rule | {"resources": [resource]}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "clientConfig": {"service": {"namespace": namespace, "name": "gone"}},
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
        for namespace, resource in (("hook", "pods"), ("evictions", "pods/eviction"))
    ]
    path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
    case.api.call("POST", path, {"metadata": {"name": "down"}, "webhooks": webhooks})


@pytest.mark.control_plane
def test_kubectl_drain_does_as_predicted(tmp_path):
    require(*API_SERVER_PROGRAMS, "kube-scheduler", "kube-controller-manager", "kubectl")
    doomed = thing("scheduling.k8s.io/v1", "PriorityClass", "doomed", None, None) | {"value": 0}
    del doomed["spec"]
    objects = [
        *(made for name in ("plain", "job-there", "job-here", "quota") for made in release(name)),
        *(made for name in ("level", "sizes", "hook", "evictions") for made in release(name)),
        *release("job-and-number", minAvailable=1),
        *release("ordered", kind="StatefulSet"),
        *release("class", spec={"priorityClassName": "doomed"}),
        *release("port", 1, spec=PORT),
        *release("holder", 1, spec=PORT | {"nodeSelector": {HOSTNAME: "b1"}}),
        *release("disk-here", 1, spec=MOUNTS),
        *release("disk-on-both", 1, spec=MOUNTS),
        *release("no-label", 1, spec=beside("rack", {"app": "no-label"})),
        *release(
            "terms", 1, spec=beside(HOSTNAME, {"db": "x"}, {"cache": "x"}, namespaces=["peers"])
        ),
        peer("both", "a1", app="both", db="x", cache="x"),
        peer("db", "b1", app="db", db="x"),
        peer("cache", "b1", app="cache", cache="x"),
        *local_disk("disk-here", "a1"),
        *local_disk("disk-on-both", "a1", "b1"),
        doomed,
    ]
    listing = {
        "apiVersion": "v1",
        "kind": "List",
        "items": [node("a1", first="true", rack="1"), node("b1")],
    }
    (tmp_path / "nodes.yaml").write_text(yaml.safe_dump(listing))
    (tmp_path / "manifests.yaml").write_text(yaml.safe_dump_all(objects))
    with running_case(tmp_path) as case:
        case.kubectl("label", "node", "b1", "first=true")
        case.kubectl("delete", "priorityclass", "doomed")
        case.kubectl("create", "quota", "q", "-n", "quota", "--hard=pods=1")
        case.kubectl("scale", "deployment", "both", "-n", "peers", "--replicas=0")
        refuse_replacements(case)
        for namespace, on in (("job-there", "b1"), ("job-here", "a1"), ("job-and-number", "b1")):
            finish_a_job(case, namespace, on)
        case.cluster.wait.settle()
        report = reslint_json("verify", "--without", "a1", stdin=case.snapshot())
        command = ["kubectl", f"--kubeconfig={case.kubeconfig}", "drain", "a1"]
        with subprocess.Popen([*command, f"--cache-dir={tmp_path}"], stdout=subprocess.PIPE) as run:
            try:
                case.cluster.wait.until("the drain to stall", lambda: held(case) == BLOCKED)
                case.cluster.wait.pause(6)  # kubectl tries again every five seconds
                case.cluster.wait.settle()
                still_held, serving = held(case), ready(case)
            finally:
                run.terminate()
    predicted = {
        (finding["object"]["namespace"], finding["rule"])
        for finding in report["findings"]
        if finding["severity"] == "error"
    }
    down = {made["metadata"]["namespace"] for made in objects if made["kind"] == "Deployment"}
    assert down - serving == {"port", "disk-here", "no-label", "terms"} and still_held == BLOCKED
    assert predicted == {
        *((namespace, "live-drain-blocked") for namespace in still_held),
        *((namespace, "live-drain-outage") for namespace in down - serving),
    }


def held(case):
    pods = case.cluster.mirror.items("Pod")
    return {found["metadata"]["namespace"] for found in pods if node_of(found) == "a1"}


def ready(case):
    pods = case.cluster.mirror.items("Pod")
    return {found["metadata"]["namespace"] for found in pods if is_ready(found)}
