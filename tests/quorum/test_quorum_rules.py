import itertools
import json

import pytest

from reslint.api import lint
from tests.manifests import dump
from tests.quorum.manifests import (
    CONTROL_PLANE,
    PLACED,
    RAFT,
    ZONE,
    apart,
    as_text,
    budget,
    container,
    declared,
    findings,
    node,
    nodes_file,
    servers,
    severities,
    spread,
    vault,
)
from tests.support import reslint_json

TWO_ZONES = "scaleway-multi-az"
JOINS = 'storage "raft" {\n retry_join { auto_join = "provider=k8s" }\n}\n'
SEAL = 'seal "transit" {}\n'
E, W = ["error"], ["warning"]


@pytest.mark.parametrize(("voters", "expected"), [(1, []), (2, E), (3, []), (4, E), (5, [])])
def test_size(voters, expected):
    assert severities("quorum-size", declared(voters)) == expected


@pytest.mark.parametrize(
    ("objects", "grown"),
    [
        (vault(JOINS + SEAL, replicas=2), [3]),
        (servers(container("redis-sentinel"), replicas=4), [5]),
        (vault(JOINS + SEAL, replicas=2, pod=apart(ZONE) | spread()), []),
        (vault(RAFT + SEAL, replicas=2), []),
        (servers(container("etcd", ports=[2380]), replicas=2), []),
        (declared(2), []),
    ],
)
def test_size_is_fixed_only_where_a_new_pod_starts_and_joins(objects, grown):
    (finding,) = findings("quorum-size", objects, TWO_ZONES)
    assert [edit.value for edit in finding.fix] == grown


@pytest.mark.parametrize(
    ("profile", "voters", "pod", "expected"),
    [
        ("three-zone", 3, PLACED, []),
        ("three-zone", 5, PLACED, []),
        ("three-zone", 3, apart(ZONE), []),
        ("three-zone", 3, apart(), E),
        ("three-zone", 3, {}, E),
        ("three-zone", 4, PLACED, []),
        ("three-zone", 4, apart(), E),
        (TWO_ZONES, 3, PLACED, W),
        (TWO_ZONES, 5, apart(), W),
        (TWO_ZONES, 3, spread(), E),
        (TWO_ZONES, 2, PLACED, []),
        ("single-site", 3, apart(), []),
        ("single-site", 3, {}, E),
    ],
)
def test_placement(profile, voters, pod, expected):
    assert severities("quorum-placement", declared(voters, pod=pod), profile) == expected


@pytest.mark.parametrize("pod", [PLACED, {}])
def test_two_zones_are_told_to_add_a_third(pod):
    (finding,) = findings("quorum-placement", declared(pod=pod), TWO_ZONES)
    assert "third zone" in finding.hint


def test_placement_agrees_with_the_simulator():
    pods = [{}, apart(), spread(), PLACED]
    for profile, voters, pod in itertools.product(["three-zone", TWO_ZONES], [3, 5, 7], pods):
        text = as_text(declared(voters, pod=pod))
        report = lint(text=text, profile=profile, select=["quorum-placement"])
        quorum = report.results[0].outcome.quorum
        assert bool(report.findings) != (quorum.survives_zone_loss and quorum.survives_node_loss)


@pytest.mark.parametrize(
    ("voters", "limit", "expected"),
    [
        (3, {"maxUnavailable": 1}, []),
        (3, {"maxUnavailable": "34%"}, E),
        (3, {"minAvailable": 1}, E),
        (3, {"minAvailable": "50%"}, []),
        (4, {"minAvailable": "50%"}, E),
        (5, {"maxUnavailable": 2}, []),
        (2, {"maxUnavailable": 1}, []),
        (2, {"minAvailable": 0}, E),
    ],
)
def test_budget(voters, limit, expected):
    assert severities("quorum-budget", [*declared(voters), budget(**limit)]) == expected


@pytest.mark.parametrize(
    ("options", "version", "expected"),
    [
        ({"kind": "Deployment", "strategy": {"type": "Recreate"}}, "1.34", E),
        ({"kind": "Deployment", "strategy": {"rollingUpdate": {"maxUnavailable": 2}}}, "1.34", E),
        ({"updateStrategy": {"rollingUpdate": {"maxUnavailable": 2}}}, "1.35", E),
        ({"updateStrategy": {"rollingUpdate": {"maxUnavailable": 2}}}, "1.34", W),
        ({"updateStrategy": {"rollingUpdate": {"maxUnavailable": 2, "partition": 2}}}, "1.35", []),
        ({"updateStrategy": {"type": "OnDelete"}}, "1.34", []),
    ],
)
def test_update(options, version, expected):
    assert severities("quorum-budget", declared(**options), kube_version=version) == expected


def after_start(script):
    return {"postStart": {"exec": {"command": ["sh", "-c", script]}}}


def with_sidecar(sidecar):
    objects = vault()
    objects[0]["spec"]["template"]["spec"]["containers"].append(sidecar)
    return objects


@pytest.mark.parametrize(
    ("objects", "join", "unseal"),
    [
        (vault(), W, W),
        (vault(JOINS + SEAL), [], []),
        (vault(f"{RAFT}# retry_join {{}}\n# {SEAL}"), W, W),
        (vault('{"storage": {"raft": {"retry_join": [{"leader_api_addr": "a"}]}}}'), [], W),
        (vault(f'{JOINS}seal "shamir" {{}}'), [], W),
        (vault(f'{JOINS}seal "awskms" {{ disabled = "true" }}'), [], W),
        (vault(JOINS, {"VAULT_SEAL_TYPE": "awskms"}), [], []),
        (with_sidecar(container("vault", "vault operator unseal $KEY")), W, []),
        (with_sidecar(container("vault", "vault operator raft join http://db-0:8200")), [], W),
        (with_sidecar(container("vault", 'echo "raft join; then unseal" >&2; sleep 9')), W, W),
        (with_sidecar(container("vault", "vault status | grep unsealed # unseal by hand")), W, W),
        (with_sidecar(container("vault", "echo $KEY | xargs vault operator unseal")), W, []),
        (with_sidecar(container("vault", "echo 'vault operator unseal' > a; sh a")), W, []),
        (with_sidecar(container("vault", 'echo "$(vault operator raft join a)"')), [], W),
        (with_sidecar(container("vault", lifecycle=after_start("vault operator unseal"))), W, []),
        (with_sidecar(container("vault", lifecycle=after_start("echo unseal me"))), W, W),
        (vault('storage "file" {}'), [], []),
    ],
)
def test_vault(objects, join, unseal):
    assert severities("quorum-join", objects) == join
    assert severities("quorum-unseal", objects) == unseal


def control_plane(tmp_path, members, zones="abc", etcd=""):
    nodes = [node(f"worker-{zone}", {ZONE: zone}) for zone in zones]
    nodes += [node(f"cp{n}", {ZONE: zone, **CONTROL_PLANE}) for n, zone in enumerate(members)]
    role = {"node-role.kubernetes.io/etcd": "true"}
    nodes += [node(f"etcd{n}", {ZONE: zone, **role}) for n, zone in enumerate(etcd)]
    return nodes_file(tmp_path, nodes)


@pytest.mark.parametrize(
    ("layout", "size", "own"),
    [
        *((layout, [], []) for layout in ([""], ["abc"], ["aabbc"], ["aaa", "a"])),
        *((layout, [], W) for layout in (["a"], ["ab"], ["aab"], ["aaabc"], ["aab", "ab"])),
        (["abcc"], E, []),
        (["ab", "abc", "abc"], [], []),
        (["a", "abc", "abc"], [], W),
        (["aa", "abc", "abc"], [], W),
    ],
)
def test_the_control_plane(tmp_path, layout, size, own):
    objects, path = servers(container("app")), control_plane(tmp_path, *layout)
    assert severities("quorum-size", objects, nodes=path) == size
    assert severities("control-plane-quorum", objects, nodes=path) == own
    assert severities("quorum-placement", objects, nodes=path) == []


@pytest.mark.parametrize(
    ("layout", "former", "fingerprint"),
    [
        (["ab"], "quorum-size", "c2e3167747c113638f407bb104e0dace"),
        (["aab"], "quorum-placement", "a6eb93077410e5805be1ccce177ff945"),
        (["aab", "ab"], "quorum-placement", "40be23e0c3e71db659efe2f08dcf4de5"),
    ],
)
def test_what_accepted_the_control_plane_under_another_rule(tmp_path, layout, former, fingerprint):
    path = control_plane(tmp_path, *layout)

    def reported(settings, *args):
        (tmp_path / ".reslint.yaml").write_text(json.dumps(settings))
        stdin = dump(*servers(container("app")))
        report = reslint_json("check", "-", "--nodes", path, *args, stdin=stdin, cwd=tmp_path)
        return [f["rule"] for f in report["findings"] if f["object"]["kind"] == "Cluster"]

    entry = {"object": "Cluster/scaleway-multi-az", "rule": former, "fingerprint": fingerprint}
    (tmp_path / "known.json").write_text(json.dumps({"version": 1, "findings": [entry]}))
    waiver = {"rules": [former], "object": "Cluster/*", "reason": "a test site"}
    assert reported({}) == ["control-plane-quorum"]
    assert reported({}, "--baseline", "known.json") == []
    assert reported({"waivers": [waiver]}) == []
    assert reported({"rules": {former: "off"}}) == []
