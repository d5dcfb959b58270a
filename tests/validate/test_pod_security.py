"""Pod Security levels, against the real API server."""

import copy

import pytest

from conformance.control_plane import api_server
from tests.manifests import deployment, findings
from tests.support import require

HARDENED = {
    "allowPrivilegeEscalation": False,
    "runAsNonRoot": True,
    "seccompProfile": {"type": "RuntimeDefault"},
    "capabilities": {"drop": ["ALL"]},
}
#: Each is a change to the container's security context, to the container, and to the pod.
CHANGES = [
    ({}, {}, {}),
    ({"allowPrivilegeEscalation": None}, {}, {}),
    ({"runAsNonRoot": None}, {}, {}),
    ({"runAsNonRoot": None}, {}, {"securityContext": {"runAsNonRoot": True}}),
    ({}, {}, {"securityContext": {"runAsNonRoot": False}}),
    ({"runAsUser": 0}, {}, {}),
    ({"runAsUser": 5}, {}, {"securityContext": {"runAsUser": 0}}),
    ({"seccompProfile": None}, {}, {}),
    (
        {"seccompProfile": None},
        {},
        {"securityContext": {"seccompProfile": HARDENED["seccompProfile"]}},
    ),
    ({"seccompProfile": {"type": "Unconfined"}}, {}, {}),
    ({"capabilities": {"drop": ["all"]}}, {}, {}),
    *(
        ({"capabilities": {"drop": ["ALL"], "add": [name]}}, {}, {})
        for name in ("NET_BIND_SERVICE", "CHOWN", "NET_RAW")
    ),
    ({}, {"ports": [{"containerPort": 80, "hostPort": 80}]}, {}),
    ({}, {}, {"hostNetwork": True}),
    ({}, {}, {"hostPID": False}),
    ({}, {}, {"initContainers": [{"name": "init", "image": "init"}]}),
    *(
        ({}, {}, {"volumes": [{"name": "v", **source}]})
        for source in (
            {"emptyDir": {}},
            {"hostPath": {"path": "/v"}},
            {"nfs": {"server": "files.example", "path": "/v"}},
            {"image": {"reference": "data:1"}},
        )
    ),
]


@pytest.mark.control_plane
def test_pods_are_refused_exactly_where_the_server_refuses_them():
    require("etcd", "kube-apiserver", "openssl")
    refusals = 0
    with api_server() as server:
        for level in ("privileged", "baseline", "restricted"):
            metadata = {"name": level, "labels": {"pod-security.kubernetes.io/enforce": level}}
            namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
            server.api.create(namespace)
            account = {"name": "default", "namespace": level}
            server.api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account})
            for context, more, pod in copy.deepcopy(CHANGES):
                container = {"name": "a", "image": "a", "securityContext": HARDENED | context}
                workload = deployment(containers=[container | more], priorityClassName=None, **pod)
                workload["metadata"]["namespace"] = level
                sent = {"metadata": {"name": "web"}, "spec": workload["spec"]["template"]["spec"]}
                path = f"/api/v1/namespaces/{level}/pods?dryRun=All"
                answer = server.api.request("POST", path, sent)
                assert answer.status in (201, 403), answer.body
                found = findings(namespace, workload, select="invalid-manifest")
                assert bool(found) != answer.ok, (level, context, more, pod)
                refusals += not answer.ok
    assert refusals > len(CHANGES) // 2
