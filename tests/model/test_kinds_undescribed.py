"""Custom resources without a description. The answers are model-labelled."""

import pytest
import yaml

from reslint.model.kinds.undescribed import sign_of_pods
from tests.manifests import findings
from tests.model.kinds_support import documents

PODS = "{template: {spec: {containers: [{image: a}]}}}"


def sign(kind, body, group="example.com"):
    (document,) = documents(f"apiVersion: {group}/v1\nkind: {kind}\nmetadata: {{name: x}}\n{body}")
    found = sign_of_pods(document)
    return found and str(found)


@pytest.mark.parametrize(
    ("kind", "spec", "field"),
    [
        ("Broker", "{replicas: 1}", "replicas"),
        ("App", PODS, "template.spec.containers"),
        ("EtcdCluster", "{size: 2}", "size"),
        ("postgresql", "{volume: {size: 5}, numberOfInstances: 1}", "numberOfInstances"),
        ("MongoDBCommunity", "{members: 2}", "members"),
        ("Kibana", "{count: 1}", "count"),
        ("Elasticsearch", "{nodeSets: [{name: a, count: 2}]}", "nodeSets[0].count"),
        ("PerconaXtraDBCluster", "{pxc: {size: 3, image: a}}", "pxc.size"),
        ("Tenant", "{pools: [{servers: 4, volumeClaimTemplate: {}}]}", "pools[0].servers"),
        ("ScyllaCluster", "{datacenter: {racks: [{members: 3}]}}", "datacenter.racks[0].members"),
        ("RedisCluster", "{clusterSize: 3}", "clusterSize"),
        ("SearchNodePool", "{size: 3}", "size"),
    ],
)
def test_signs(kind, spec, field):
    assert sign(kind, f"spec: {spec}") == f"spec.{field}"


@pytest.mark.parametrize(
    ("group", "kind", "spec"),
    [
        ("cert-manager.io", "Certificate", "{privateKey: {size: 256}}"),
        ("ceph.rook.io", "CephObjectZone", "{dataPool: {replicated: {size: 3}}}"),
        ("compute.cnrm.cloud.google.com", "ComputeRegionDiskGroup", "{size: 10}"),
        ("container.cnrm.cloud.google.com", "ContainerNodePool", "{nodeCount: 3}"),
        ("example.com", "Volume", "{size: 20}"),
        ("example.com", "IPPool", "{size: 16}"),
        ("example.com", "Team", "{members: [ann, bob]}"),
        ("example.com", "Cache", "{size: 10Gi}"),
        ("example.com", "Buffer", "{size: 4096}"),
        ("example.com", "Route", "{retries: {count: 3}}"),
        ("example.com", "EtcdCluster", "{size: 0}"),
        ("kyverno.io", "ClusterPolicy", "{rules: [{pattern: {replicas: 2}}]}"),
    ],
)
def test_what_runs_no_pods(group, kind, spec):
    assert sign(kind, f"spec: {spec}", group) is None


@pytest.mark.parametrize(
    ("second", "field"),
    [
        (f"{{kind: DeploymentConfig, spec: {PODS}}}", "objects[1]"),
        (f"{{kind: CronJob, spec: {{jobTemplate: {{spec: {PODS}}}}}}}", "objects[1]"),
        ("{kind: ConfigMap, data: {replicas: 2}}", None),
    ],
)
def test_an_openshift_template(second, field):
    body = f"objects: [{{kind: Service, spec: {{ports: [{{port: 80}}]}}}}, {second}]"
    assert sign("Template", body, "template.openshift.io") == field


@pytest.mark.parametrize(
    ("head", "body", "advice"),
    [
        ("example.com/v1, kind: EtcdCluster", "spec: {size: 2}", "under `kinds`"),
        ("template.openshift.io/v1, kind: Template", f"objects: [{{spec: {PODS}}}]", "oc process"),
    ],
)
def test_check_reports_a_sign(head, body, advice):
    text = f"{{apiVersion: {head}, metadata: {{name: x}}, {body}}}"
    (finding,) = findings(yaml.safe_load(text))
    assert finding.rule == "not-understood"
    assert advice in finding.hint
