"""Small manifests of quorums and platforms, and short ways to judge them."""

import json

from reslint.api import lint
from reslint.config.load import load_profile
from reslint.config.settings import Settings
from reslint.model.release import Release
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
CONTROL_PLANE = {"node-role.kubernetes.io/control-plane": ""}
SELECTOR = {"matchLabels": {"app": "db"}}
DISK = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
CLAIMS = {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": DISK}]}
RAFT = 'storage "raft" {\n  path = "/data"\n}\n'


def apart(key=HOSTNAME):
    terms = [{"topologyKey": key, "labelSelector": SELECTOR}]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": terms}
    return {"affinity": {"podAntiAffinity": required}}


def spread():
    rule = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule"}
    return {
        "tolerations": [{"key": "k8s.scaleway.com/multiaz", "operator": "Exists"}],
        "topologySpreadConstraints": [{**rule, "labelSelector": SELECTOR}],
    }


PLACED = apart() | spread()


def resource(api_version, kind, name="db", **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def container(image, command=None, env=None, ports=(), **fields):
    if command:
        fields["command"] = command if isinstance(command, list) else ["sh", "-c", command]
    if env:
        fields["env"] = [
            {"name": name, "valueFrom" if isinstance(value, dict) else "value": value}
            for name, value in env.items()
        ]
    return {
        "name": "main",
        "image": f"registry.example/{image}:1",
        "ports": [{"containerPort": port} for port in ports],
        "volumeMounts": [{"name": "config", "mountPath": "/config"}],
        **fields,
    }


def servers(main, files=None, replicas=3, kind="StatefulSet", name="db", pod=None, **spec):
    """A workload, and the ConfigMap that it mounts at /config."""
    volumes = [{"name": "config", "configMap": {"name": name}}]
    template = {
        "metadata": {"labels": {"app": "db"}},
        "spec": {"containers": [main], "volumes": volumes, **(pod or {})},
    }
    spec |= {"replicas": replicas, "selector": SELECTOR, "template": template}
    config = resource("v1", "ConfigMap", name, data=files or {})
    return [resource("apps/v1", kind, name, spec=spec), config]


def declared(replicas=3, word="true", main=None, **options):
    objects = servers(main or container("app"), replicas=replicas, **options)
    objects[0]["metadata"]["annotations"] = {"reslint/quorum": word}
    return objects


def vault(config=RAFT, env=None, **options):
    main = container("vault", ["vault", "server", "-config=/config/vault.hcl"], env)
    return servers(main, {"vault.hcl": config}, **options)


def etcd_members(number, name="db"):
    return ",".join(f"{name}-{n}=http://{name}-{n}.peers:2380" for n in range(number))


def budget(**limit):
    return resource("policy/v1", "PodDisruptionBudget", spec={"selector": SELECTOR, **limit})


def strimzi(kind, name="db", **spec):
    made = resource("kafka.strimzi.io/v1beta2", kind, name, spec=spec)
    made["metadata"]["labels"] = {"strimzi.io/cluster": "db"}
    return made


def ceph(kind, **spec):
    return resource("ceph.rook.io/v1", kind, spec=spec)


def copies(size, **spec):
    return ceph("CephBlockPool", replicated={"size": size}, **spec)


def chunks(data, coding):
    return ceph("CephBlockPool", erasureCoded={"dataChunks": data, "codingChunks": coding})


def kube_vip(address="192.0.2.10", variable="address"):
    main = container("kube-vip", env={variable: address})
    return resource("v1", "Pod", "kube-vip", spec={"containers": [main]})


def cilium(block, **spec):
    return resource("cilium.io/v2", "CiliumLoadBalancerIPPool", spec={"blocks": [block], **spec})


def metallb(addresses):
    return resource("metallb.io/v1beta1", "IPAddressPool", spec={"addresses": [addresses]})


def node(name, labels=None, **spec):
    made = resource("v1", "Node", name, spec=spec)
    made["metadata"]["labels"] = labels or {}
    return made


def as_text(objects):
    return "\n---\n".join(map(json.dumps, objects))


def release_of(objects):
    documents = read_bytes(as_text(objects).encode(), "-").documents
    return Release(documents, Settings(load_profile("three-zone"), RootFolder(".")))


def nodes_file(folder, nodes):
    path = folder / "nodes.yaml"
    path.write_text(as_text(nodes))
    return path


def findings(rule, objects, profile="three-zone", **options):
    report = lint(text=as_text(objects), select=[rule], profile=profile, **options)
    assert not report.errors
    return report.findings


def verdicts(objects, profile="three-zone", **options):
    report = lint(text=as_text(objects), profile=profile, **options)
    assert not report.errors
    return [result.verdict for result in report.results]


def severities(rule, objects, profile="three-zone", **options):
    return [finding.severity.value for finding in findings(rule, objects, profile, **options)]
