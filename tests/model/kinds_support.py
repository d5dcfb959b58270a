"""Builds releases of custom resources from short YAML."""

from reslint.config.load import load_profile
from reslint.config.settings import Settings
from reslint.model.release import Release
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes

GROUPS = {
    "apps/v1": "Deployment StatefulSet",
    "policy/v1": "PodDisruptionBudget",
    "argoproj.io/v1alpha1": "Rollout",
    "apps.openshift.io/v1": "DeploymentConfig",
    "monitoring.coreos.com/v1": "Prometheus Alertmanager ThanosRuler",
    "postgresql.cnpg.io/v1": "Cluster Pooler",
    "kafka.strimzi.io/v1beta2": "Kafka KafkaNodePool KafkaTopic",
    "ceph.rook.io/v1": "CephCluster CephFilesystem CephObjectStore",
}
SETTINGS = Settings(load_profile("scaleway-multi-az"), RootFolder("."))
TEMPLATE = "template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web}]}}"


def resource(kind, spec="", name="x", metadata=""):
    version = next(version for version, kinds in GROUPS.items() if kind in kinds.split())
    return other(version, kind, spec, name, metadata)


def budget(labels, name="mine", metadata=""):
    spec = f"maxUnavailable: 1, selector: {{matchLabels: {{{labels}}}}}"
    return resource("PodDisruptionBudget", spec, name, metadata)


def documents(*texts):
    reading = read_bytes("---\n".join(texts).encode(), "test.yaml")
    assert not reading.errors
    return reading.documents


def release(*texts, settings=SETTINGS, cluster=None):
    return Release(documents(*texts), settings, cluster=cluster)


def workloads(*texts, **options):
    return release(*texts, **options).workloads


def only(*texts, **options):
    (workload,) = workloads(*texts, **options)
    return workload


def pods(name, labels="app: web", ports="", kind="Deployment", replicas=2, metadata=""):
    container = f"containers: [{{name: c, image: i, ports: [{ports}]}}]"
    template = f"template: {{metadata: {{labels: {{{labels}}}}}, spec: {{{container}}}}}"
    return resource(kind, f"replicas: {replicas}, {template}", name, metadata)


def other(version, kind, spec, name="web", metadata=""):
    head = f"apiVersion: {version}\nkind: {kind}\nmetadata: {{name: {name}, {metadata}}}"
    return f"{head}\nspec: {{{spec}}}\n"


def service(spec="selector: {app: web}, ports: [{port: 80}]", name="web", metadata=""):
    return other("v1", "Service", spec, name, metadata)


def behind(*texts, name="web", port=None):
    return [w.name for w in release(*texts).services.find("default", name).behind(port)]
