import pytest

from reslint.api import lint
from reslint.config.load import load_profile
from reslint.model.cluster.load import cluster_of_nodes
from reslint.read.stream import read_bytes
from reslint.simulate.quorum import control_plane_quorum, shared_voter_nodes
from tests.fuzz.embedded import fuzz
from tests.quorum.manifests import (
    CONTROL_PLANE,
    HOSTNAME,
    apart,
    as_text,
    ceph,
    chunks,
    cilium,
    copies,
    declared,
    findings,
    kube_vip,
    metallb,
    node,
    nodes_file,
    release_of,
    resource,
    severities,
)
from tests.support import FIXTURES, reslint_json

SITE = FIXTURES / "four-machines"
ON_SITE = {"profile": "single-site", "nodes": SITE / "nodes.yaml"}
PLANES = [node(name, CONTROL_PLANE) for name in "abc"]
E, W = ["error"], ["warning"]


def policy(host, **spec):
    spec |= {"loadBalancerIPs": True, "nodeSelector": {"matchLabels": {HOSTNAME: host}}}
    return resource("cilium.io/v2alpha1", "CiliumL2AnnouncementPolicy", host, spec=spec)


def advertisement(*hosts):
    selectors = [{"matchLabels": {HOSTNAME: host}} for host in hosts]
    return resource("metallb.io/v1beta1", "L2Advertisement", spec={"nodeSelectors": selectors})


def device_sets(*counts, **storage):
    sets = [{"count": count} for count in counts]
    return ceph("CephCluster", storage={"storageClassDeviceSets": sets, **storage})


def legacy_pool(addresses):
    peers = "peers:\n- peer-address: 192.0.2.10\n"
    config = f"{peers}address-pools:\n- addresses:\n  - {addresses}\n  # - 192.0.2.0/24\n"
    return resource("v1", "ConfigMap", data={"config": config})


def test_the_site_with_its_mistakes():
    report = reslint_json("check", "mistakes", cwd=SITE)
    assert sorted((f["rule"], f["object"]["name"]) for f in report["findings"]) == [
        ("ceph-replication", "backups"),
        ("ceph-replication", "disks"),
        ("host-anti-affinity", "coredns"),
        ("l2-announcers", "services"),
        ("quorum-overlap", "ceph"),
        ("vip-in-pool", "services"),
    ]


def test_the_corrected_site_has_no_finding():
    report = reslint_json("check", "corrected", cwd=SITE)
    assert (report["findings"], report["errors"]) == ([], [])


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([copies(3)], []),
        ([copies(1)], E),
        ([copies(5)], E),
        ([copies(3, failureDomain="zone")], E),
        ([copies(3, failureDomain="rack")], E),
        ([ceph("CephBlockPool", replicated={"size": 4, "replicasPerFailureDomain": 2})], E),
        ([chunks(2, 1)], W),
        ([chunks(2, 2)], []),
        ([chunks(4, 2)], E),
        ([copies(3), ceph("CephCluster", storage={"nodes": [{"name": "cp1"}]})], E),
        ([copies(3), device_sets(2)], E),
        ([copies(3), device_sets(2, 1)], []),
        ([copies(3), device_sets(2, nodes=[{"name": "cp1"}])], []),
        ([copies(3), device_sets(2, useAllNodes=True)], []),
        ([copies(3, parameters={"size": "2"})], E),
        ([copies(2, parameters={"size": "3"})], []),
        ([copies(5), ceph("CephCluster", external={"enable": True})], []),
        ([ceph("CephFilesystem", dataPools=[copies(n)["spec"] for n in (2, 3, 2)])], E * 2),
        ([ceph("CephObjectStore", sharedPools={"dataPoolName": "a"}, dataPool={})], []),
    ],
)
def test_ceph_pools(objects, expected):
    assert severities("ceph-replication", objects, **ON_SITE) == expected


def test_hosts_are_not_counted_where_they_are_not_known():
    assert severities("ceph-replication", [copies(5), copies(3, failureDomain="zone")]) == []


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([kube_vip(), cilium({"cidr": "192.0.2.0/27"})], E),
        ([kube_vip(), cilium({"cidr": "192.0.2.0/27"}, disabled=True)], []),
        ([kube_vip(), cilium({"start": "192.0.2.10"})], E),
        ([kube_vip(), cilium({"start": "192.0.2.11", "stop": "192.0.2.20"})], []),
        ([kube_vip("192.0.2.8"), cilium({"cidr": "192.0.2.8/29"}, allowFirstLastIPs="No")], []),
        ([kube_vip(variable="vip_address"), metallb("192.0.2.1 - 192.0.2.10")], E),
        ([kube_vip("192.0.2.99,2001:db8::a"), metallb("2001:db8::/120")], E),
        ([kube_vip(), metallb("::/64")], []),
        ([kube_vip(), legacy_pool("192.0.2.0/27")], E),
        ([kube_vip(), legacy_pool("192.0.2.9-192.0.2.11")], E),
        ([kube_vip("2001:db8::a"), legacy_pool("2001:db8::/120")], E),
        ([kube_vip(), legacy_pool("192.0.2.32/27")], []),
    ],
)
def test_addresses(objects, expected):
    assert severities("vip-in-pool", objects) == expected


def test_addresses_are_compared_across_releases(tmp_path):
    (tmp_path / "vip.yaml").write_text(as_text([kube_vip()]))
    (tmp_path / "pool.yaml").write_text(as_text([metallb("192.0.2.0/24")]))
    config = tmp_path / "config.yaml"
    config.write_text("targets: [{name: a, path: vip.yaml}, {name: b, path: pool.yaml}]")
    (finding,) = lint(config=config, select=["vip-in-pool"]).findings
    assert (finding.target, finding.object.kind) == ("b", "IPAddressPool")


@pytest.mark.parametrize(
    ("objects", "reason"),
    [
        ([cilium({"cidr": "192.0.2.0/33"})], "no valid CIDR"),
        ([cilium({"start": "192.0.2.9", "stop": "192.0.2.1"})], "ends before it starts"),
        ([metallb("192.0.2.1-2001:db8::1")], "mixes IPv4 and IPv6"),
        ([metallb("192.0.2.1")], "prefix length"),
        ([kube_vip("192.0.2.300")], "no IPv4 or IPv6 address"),
        ([kube_vip("api.example"), metallb("192.0.2.0/24")], "a host name"),
        ([copies("three")], "no readable number"),
    ],
)
def test_what_cannot_be_read_is_not_understood(objects, reason):
    (finding,) = findings("not-understood", objects)
    assert reason in finding.message


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([policy("node3")], E),
        ([policy("absent")], E),
        ([policy("node2"), policy("node3")], []),
        ([policy("node2"), policy("node3", serviceSelector={"matchLabels": {"a": "b"}})], E),
        ([advertisement()], []),
        ([advertisement("cp1")], E),
        ([advertisement("cp1", "node1")], []),
    ],
)
def test_announcers(objects, expected):
    assert severities("l2-announcers", objects, **ON_SITE) == expected
    assert severities("l2-announcers", objects) == []


def test_metallb_is_silent_on_excluded_nodes(tmp_path):
    excluded = node("a", {"node.kubernetes.io/exclude-from-external-load-balancers": ""})
    nodes = nodes_file(tmp_path, [excluded, node("b")])
    (finding,) = findings("l2-announcers", [advertisement()], nodes=nodes)
    assert "only b announces" in finding.message


@pytest.mark.parametrize(
    ("workers", "taints", "expected"),
    [
        ("", [], []),
        ("d", [], W),
        ("def", [], W),
        ("def", [{"key": "k", "effect": "NoSchedule"}], []),
    ],
)
def test_overlap_of_mons_that_may_go_anywhere(tmp_path, workers, taints, expected):
    planes = [node(name, CONTROL_PLANE, taints=taints) for name in "abc"]
    nodes = nodes_file(tmp_path, [*planes, *map(node, workers)])
    assert (
        severities("quorum-overlap", [ceph("CephCluster", mon={"count": 3})], nodes=nodes)
        == expected
    )


def cluster_of(nodes):
    documents = read_bytes(as_text(nodes).encode(), "-").documents
    return cluster_of_nodes(documents, load_profile("single-site"), "-")


def test_the_etcd_role_wins_over_the_control_plane_role():
    member = node("e", {"node-role.kubernetes.io/etcd": "true"})
    assert control_plane_quorum(cluster_of(PLANES)).outcome.survives_node_loss
    assert control_plane_quorum(cluster_of([*PLANES, member])).nodes == ["e"]
    assert control_plane_quorum(cluster_of([node("d")])) is None


@pytest.mark.parametrize(("workers", "is_certain"), [("", True), ("d", False)])
def test_nodes_that_hold_two_votes(workers, is_certain):
    workloads = release_of(declared(pod=apart())).workloads
    shared = shared_voter_nodes(workloads, cluster_of([*PLANES, *map(node, workers)]))
    assert [(entry.node, entry.is_certain) for entry in shared] == [(n, is_certain) for n in "abc"]


def test_mutated_configuration_raises_nothing():
    assert next(count for count in fuzz(seed=1) if count == 500)
