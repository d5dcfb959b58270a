"""Votes gathered against votes expected."""

import pytest

from tests.live.objects import KEEPS_DATA, node, nodes, owned_by, pod, thing, workload

QUORUM, DRAIN, PEER = "live-quorum", "live-drain-quorum", "live-vault-peer"
SITE = nodes("a1 a2 a3 a4", zoned=False)
ETCD = {"containers": [{"name": "e", "image": "etcd:3", "ports": [{"containerPort": 2380}]}]}
VAULT_SERVER = {"name": "vault", "image": "hashicorp/vault:1.20", "args": ["server"]}
RAFT = {"containers": [VAULT_SERVER | {"env": [{"name": "VAULT_RAFT_NODE_ID", "value": "x"}]}]}


def vault(on="a1 a2 a3", spec=RAFT, **options):
    return workload(on, "vault", "StatefulSet", spec=spec, **options)


def state(*servers, cli=True):
    """Each server is its id, its pod's number, its status and its health."""
    keys = ("ID", "Address", "NodeStatus", "Status", "Healthy", "Servers", "Voters")
    if not cli:
        keys = ("id", "address", "node_status", "status", "healthy", "servers", "voters")
    described = {
        name: dict(
            zip(keys, (name, f"vault-{n}.vault-internal:8201", "alive", *rest), strict=False)
        )
        for name, n, *rest in servers
    }
    voters = [server[0] for server in servers if server[2] != "non-voter"]
    body = dict(zip(keys[4:], (True, described, voters), strict=True))
    return body if cli else {"request_id": "1", "data": body}


WHOLE = [("u0", 0, "leader", True), ("u1", 1, "voter", True), ("u2", 2, "voter", True)]


@pytest.mark.parametrize(
    ("on", "votes", "status", "drainable"),
    [
        ("a1 a2 a3", (3, 3), 0, {"a1", "a2", "a3", "a4"}),
        ("a1 a2 a3!", (2, 3), 0, {"a3", "a4"}),
        ("a1 a2", (2, 3), 0, {"a3", "a4"}),
        ("a1 a1 a2", (3, 3), 1, {"a2", "a3", "a4"}),
        ("a1 a2! a3!", (1, 3), 1, {"a2", "a3", "a4"}),
    ],
)
def test_three_voters(verify, on, votes, status, drainable):
    objects = [*SITE, *workload(on, "etcd", "StatefulSet", 3, ETCD | KEEPS_DATA)]
    run = verify(objects)
    assert (run.votes, run.status) == ([votes], status)
    for name in ("a1", "a2", "a3", "a4"):
        expected = set() if name in drainable else {DRAIN}
        assert verify(objects, "--without", name).errors == expected


def test_a_majority_in_one_of_three_zones(verify):
    objects = workload("a1 a2 b1", "etcd", "StatefulSet", spec=ETCD)
    assert verify([*nodes("a1 a2 b1 c1"), *objects]).warnings == {"live-quorum-zone"}
    assert not verify([*nodes(), *objects]).warnings


@pytest.mark.parametrize(
    ("on", "warnings"), [("a1 a2 a3", {"live-quorum-zone"}), ("a1 b1 c1", set())]
)
def test_voters_that_are_no_replicas_of_one_workload(verify, on, warnings):
    names, role = "a1 a2 a3 b1 c1", {"node-role.kubernetes.io/control-plane": ""}
    control_plane = [node(name, labels=role if name in on else None) for name in names.split()]
    assert verify([*control_plane, *workload("a1")]).warnings == warnings
    mons = [
        made
        for name in on.split()
        for made in workload(name, f"mon-{name}", labels={"app": "rook-ceph-mon", "mon": name})
    ]
    assert verify([*nodes(names), *mons]).warnings == warnings


def test_replicas_in_one_zone_are_reported_once(verify):
    run = verify([*nodes("a1 a2 a3 b1 c1"), *workload("a1 a2 a3", "e", "StatefulSet", spec=ETCD)])
    assert (run.errors, run.warnings) == ({"live-one-zone"}, set())


def test_the_control_planes_etcd(verify):
    role = {"node-role.kubernetes.io/control-plane": ""}
    cluster = [*nodes("a1 a2", labels=role), node("a4"), *workload("a4")]
    assert verify([*cluster, node("a3", labels=role)], "--without", "a1").status == 0
    down = verify([*cluster, node("a3", ready=False, labels=role)], "--without", "a1")
    assert (down.votes, down.errors) == ([(2, 3)], {DRAIN})
    static = [
        pod(on, on, owned_by("Node", on), {"component": "etcd"}, namespace="kube-system")
        for on in ("a1", "a2", "a3!")
    ]
    assert verify([*cluster, node("a3", labels=role), *static], "--without=a1").errors == {DRAIN}


@pytest.mark.parametrize("is_given", [True, False])
def test_ceph_mons(verify, is_given):
    owners = owned_by("CephCluster", "ceph", "ceph.rook.io/v1")
    objects = [thing("ceph.rook.io/v1", "CephCluster", "ceph", {"mon": {"count": 3}})] * is_given
    for name, on in (("a", "a1"), ("b", "a2"), ("c", "")):
        labels = {"app": "rook-ceph-mon", "mon": name}
        objects += workload(on, f"rook-ceph-mon-{name}", labels=labels, ownerReferences=owners)
    for name in ("a3", "a4"):
        labels = {"app": "rook-ceph-osd", "osd": name}
        objects += workload(name, f"rook-ceph-osd-{name}", labels=labels, ownerReferences=owners)
    run = verify([*SITE, *objects], "--without", "a1")
    assert (run.votes, run.errors) == ([(2, 3)], {DRAIN})
    assert verify([*SITE, *objects], "--without", "a4").status == 0


def test_vault_without_its_configuration(verify):
    objects = vault()
    objects[1]["metadata"]["labels"] = {"app": "vault", "vault-sealed": "true"}
    assert verify([*SITE, *objects]).votes == [(2, 3)]
    unsure = verify([*SITE, *vault(spec={"containers": [VAULT_SERVER]})])
    assert (unsure.votes, unsure.warnings) == ([], {"live-quorum-unknown"})


@pytest.mark.parametrize("cli", [True, False])
@pytest.mark.parametrize("args", [["--vault-state", "s.json"], ["s.json"], ["-", "s.json"]])
def test_a_dead_peer_is_still_counted(verify, cli, args):
    files = {"s.json": state(("old", 2, "voter", False), *WHOLE, cli=cli)}
    run = verify([*SITE, *vault()], *args, files=files)
    assert (run.votes, run.warnings) == ([(3, 4)], {PEER})
    assert "peer old at vault-2.vault-internal" in run.text
    assert verify([*SITE, *vault()], *args, "--without=a3").errors == {DRAIN}
    assert verify([*SITE, *vault()], *args, "--without=a4").status == 0


def test_a_non_voter_does_not_count(verify):
    files = {"s.json": state(*WHOLE[:2], ("u2", 2, "non-voter", True))}
    run = verify([*SITE, *vault()], "s.json", "--without=a1", files=files)
    assert (run.votes, run.errors, run.warnings) == ([(2, 2)], {DRAIN}, {PEER})


def test_a_peer_without_a_pod_may_be_on_any_node(verify):
    files = {"s.json": state(*WHOLE[:2], ("u2", 2, "voter", False))}
    assert verify([*SITE, *workload("a1")], "s.json", "--without=a4", files=files).errors == {DRAIN}


def test_a_list_of_peers(verify):
    servers = [{"node_id": f"vault-{n}", "address": "", "voter": True} for n in range(4)]
    files = {"p.json": {"data": {"config": {"servers": servers}}}}
    run = verify([*SITE, *vault()], "p.json", files=files)
    assert run.votes == [(3, 4)]
    assert "peer vault-3" in run.text


@pytest.mark.parametrize(
    ("config", "warns"),
    [
        ({"cleanup_dead_servers": True, "min_quorum": 3}, True),
        ({"data": {"cleanup_dead_servers": True, "min_quorum": 3}}, True),
        ({"CleanupDeadServers": True, "MinQuorum": 4}, True),
        ({"cleanup_dead_servers": True, "min_quorum": 5}, False),
        ({"cleanup_dead_servers": False, "min_quorum": 0}, False),
    ],
)
def test_dead_server_cleanup(verify, config, warns):
    objects = [*SITE, node("a5", zoned=False), *vault("a1 a2 a3 a4 a5")]
    run = verify(objects, "--vault-config", "c.json", files={"c.json": config})
    assert (run.status, "live-vault-cleanup" in run.warnings) == (0, warns)


def test_two_vaults_need_a_namespace(verify):
    objects = [*SITE, *vault(), *vault(namespace="other")]
    run = verify(objects, "s.json", files={"s.json": state(*WHOLE)})
    assert run.status == 2
    assert "choose with -n" in run.text
    assert verify(objects, "s.json", "-n", "other").votes == [(3, 3)]
