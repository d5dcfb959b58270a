"""Pod Security levels, against the real API server."""

import copy
from itertools import product

import pytest

from conformance.control_plane import api_server
from tests.manifests import deployment, findings
from tests.support import require

ENFORCE = "pod-security.kubernetes.io/enforce"
LEVELS = [
    *product(("privileged", "baseline", "restricted"), ["latest"]),
    *product(["restricted"], (f"v1.{minor}" for minor in (7, 18, 21, 22, 24, 27, 29, 31, 32))),
]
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
    *(
        ({"seLinuxOptions": options}, {}, {})
        for options in ({"level": "s0"}, {"user": "u"}, {"type": "container_engine_t"})
    ),
    ({"appArmorProfile": {"type": "Unconfined"}}, {}, {}),
    ({}, {"readinessProbe": {"tcpSocket": {"port": 80, "host": "db.example"}}}, {}),
    *(
        ({}, {}, {"securityContext": {"sysctls": [{"name": f"net.{name}", "value": "1"}]}})
        for name in (
            *("core.somaxconn", "ipv4.tcp_syncookies", "ipv4.ip_local_reserved_ports"),
            *("ipv4.tcp_keepalive_time", "ipv4.tcp_rmem"),
        )
    ),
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
        for enforced, version in LEVELS:
            level = f"{enforced}-{version.replace('.', '-')}"
            metadata = {"name": level, "labels": {ENFORCE: enforced, f"{ENFORCE}-version": version}}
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
