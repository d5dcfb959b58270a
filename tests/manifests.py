"""A release that meets the checklist, for tests to break in one way each."""

import copy

import yaml

from reslint import api
from tests.support import FIXTURES

COMPLIANT = FIXTURES / "rule-cases/checklist/compliant.yaml"
LABELS = {"app.kubernetes.io/name": "web"}
ZONE = "topology.kubernetes.io/zone"
VOLUMES = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
_DEPLOYMENT, _BUDGET = yaml.safe_load_all(COMPLIANT.read_text())


def deployment(replicas=4, annotations=None, **pod_spec):
    made = copy.deepcopy(_DEPLOYMENT)
    made["metadata"]["annotations"] = annotations
    made["spec"]["replicas"] = replicas
    made["spec"]["template"]["spec"].update(pod_spec)
    return made


def budget(**limit):
    made = copy.deepcopy(_BUDGET)
    made["spec"] = {"selector": made["spec"]["selector"], **(limit or {"maxUnavailable": 1})}
    return made


def other(api_version, kind, name="web", **fields):
    metadata = {"name": name, "namespace": "shop"}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def with_resources(**resources):
    return deployment(containers=[{"name": "app", "image": "app", "resources": resources}])


def claim(mode="ReadWriteOnce", storage_class=None):
    spec = {"accessModes": [mode], "storageClassName": storage_class}
    spec["resources"] = {"requests": {"storage": "1Gi"}}
    return other("v1", "PersistentVolumeClaim", "data", spec=spec)


def autoscaler(minimum, maximum):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "minReplicas": minimum, "maxReplicas": maximum}
    return other("autoscaling/v2", "HorizontalPodAutoscaler", spec=spec)


def dump(*objects):
    return yaml.safe_dump_all(objects, sort_keys=False)


def findings(*objects, **options):
    report = api.lint(text=dump(*objects), **options)
    assert not report.errors
    return report.findings


def rules(*objects, **options):
    return sorted(finding.rule for finding in findings(*objects, **options))
