"""Small repositories of several targets, for the tests of shared clusters."""

import json
from pathlib import Path

import yaml
from click.testing import CliRunner

from reslint.cli.group import cli

ZONE = "topology.kubernetes.io/zone"


def pools(nodes=2):
    sized = {"min_size": nodes, "max_size": nodes, "cpu": 4, "memory": "16Gi"}
    return [{"name": f"par{n}", "zone": f"fr-par-{n}", **sized} for n in (1, 2)]


def resource(kind, name, namespace=None, api="v1", **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **fields}


def budget(app, namespace="shop", unavailable=1, name=None):
    spec = {"maxUnavailable": unavailable, "selector": {"matchLabels": {"app": app}}}
    return resource("PodDisruptionBudget", name or app, namespace, "policy/v1", spec=spec)


def deployment(name, namespace="shop", replicas=2, cpu="100m", **pod):
    """It meets the checklist, but for its PodDisruptionBudget."""
    labels = {"app": name}
    own = {"labelSelector": {"matchLabels": labels}, "matchLabelKeys": ["pod-template-hash"]}
    sizes = {"requests": {"cpu": cpu, "memory": "128Mi"}, "limits": {"memory": "128Mi"}}
    apart = [{"topologyKey": "kubernetes.io/hostname", **own}]
    spread = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule", **own}
    pod = {
        "priorityClassName": "high",
        "tolerations": [{"key": "k8s.scaleway.com/multiaz", "operator": "Exists"}],
        "topologySpreadConstraints": [spread],
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": apart}},
        "containers": [{"name": "app", "image": "r.example/app:1", "resources": sizes}],
        **pod,
    }
    spec = {
        "replicas": replicas,
        "strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}},
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    return resource("Deployment", name, namespace, "apps/v1", spec=spec)


def app(name, namespace="shop", **options):
    return [deployment(name, namespace, **options), budget(name, namespace)]


def large(name, namespace="shop"):
    """It fills the nodes of `pools()`."""
    return app(name, namespace, replicas=4, cpu="2100m")


def write(path, objects):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(yaml.safe_dump_all(json.loads(json.dumps(objects))))


def repository(targets, **config):
    """Write a file for each target. A pair holds its objects and more keys for its entry."""
    entries = []
    for name, content in targets.items():
        objects, keys = content if isinstance(content, tuple) else (content, {})
        write(f"{name}.yaml", objects)
        entries.append({"name": name, "path": f"{name}.yaml", **keys})
    write(".reslint.yaml", [{**config, "targets": entries}])


def run(*args):
    return CliRunner().invoke(cli, args, catch_exceptions=False)


def check(*args, command="check"):
    return json.loads(run(command, *(args or ["--targets"]), "--format=json").stdout)


def errors(report):
    found = (finding for finding in report["findings"] if finding["severity"] == "error")
    return sorted((finding["rule"], finding["object"]["name"]) for finding in found)


def verdicts(report):
    return {(w["target"], w["name"]): w["verdict"] for w in report["workloads"]}
