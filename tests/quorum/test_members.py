"""Quorums whose configuration, not their count of pods, says who votes."""

import subprocess

import pytest

from tests.quorum.manifests import (
    PLACED,
    ZONE,
    apart,
    as_text,
    budget,
    container,
    etcd_members,
    findings,
    release_of,
    servers,
    severities,
    verdicts,
)
from tests.support import reslint_json


def etcd(listed, replicas=3, pod=PLACED, **options):
    main = container("etcd", env={"ETCD_INITIAL_CLUSTER": etcd_members(listed)})
    return servers(main, replicas=replicas, pod=pod, **options)


def kafka(listed):
    voters = ",".join(f"{n}@db-{n}.peers:9093" for n in range(listed))
    env = {"KAFKA_PROCESS_ROLES": "broker,controller", "KAFKA_CONTROLLER_QUORUM_VOTERS": voters}
    return servers(container("kafka", env=env), pod=PLACED)


def zookeeper(hosts, observers=0, **options):
    lines = [f"server.{n}={host}:2888:3888" for n, host in enumerate(hosts)]
    lines += [f"server.9{n}=o{n}:2888:3888:observer" for n in range(observers)]
    return servers(container("zookeeper", env={"ZOO_SERVERS": " ".join(lines)}), **options)


def sentinel(*thresholds, replicas=3, **options):
    config = "\n".join(f"sentinel monitor m{n} redis 6379 {n}" for n in thresholds)
    return servers(container("redis-sentinel"), {"s.conf": config}, replicas, pod=PLACED, **options)


def split(*pods, listed=3):
    return [
        o for name, pod in zip("abc", pods, strict=False) for o in etcd(listed, 1, pod, name=name)
    ]


def pinned(*zones):
    return split(*({"nodeSelector": {ZONE: f"zone-{zone}"}} for zone in zones))


def survival(objects):
    return [verdict == "survives" for verdict in verdicts(objects)]


@pytest.mark.parametrize(
    ("objects", "voters", "survives", "size"),
    [
        (etcd(3), 3, True, []),
        (etcd(5), 5, False, ["error"]),
        (etcd(3, 2), 3, False, ["error"]),
        (etcd(3, 1), 3, False, []),
        (etcd(7, 5), 7, False, ["warning"]),
        (etcd(3, 5), 5, False, []),
        (kafka(3), 3, True, []),
        (kafka(1), 1, False, ["error"]),
        (kafka(2), 2, False, ["error"]),
        (kafka(5), 5, False, ["error"]),
        (zookeeper("abcde", pod=PLACED), 5, False, ["error"]),
        (sentinel(2), 3, True, []),
        (sentinel(3), 3, False, ["error"]),
        (sentinel(4), 3, False, ["error"]),
        (sentinel(4, 5, replicas=5), 5, False, ["error"]),
    ],
)
def test_the_majority_is_of_the_configured_voters(objects, voters, survives, size):
    assert release_of(objects).workloads[0].quorum.voters == voters
    assert survival(objects) == [survives]
    assert severities("quorum-size", objects) == size


def test_like_workloads_with_different_thresholds_do_not_share_a_verdict():
    objects = [*sentinel(2), *sentinel(3)]
    for index, manifest in enumerate(objects):
        manifest["metadata"]["namespace"] = f"n{index // 2}"
    assert survival(objects) == [True, False]


def test_a_threshold_that_a_zone_loss_breaks_is_a_matter_of_placement():
    objects = sentinel(4, replicas=5)
    objects[0]["spec"]["template"]["spec"].pop("topologySpreadConstraints")
    (finding,) = findings("quorum-placement", objects)
    assert "majority of 4" in finding.message


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (kafka(3), kafka(1), "shrinks from 3 to 1 voter"),
        (etcd(5, 5), etcd(5), "tolerates 0 failures instead of 2"),
        (etcd(3), etcd(5), "needs 3 votes instead of 2"),
        (sentinel(2), sentinel(3), "needs 3 votes instead of 2"),
    ],
)
def test_a_change_of_configuration_is_a_regression(tmp_path, before, after, words):
    (tmp_path / "db.yaml").write_text(as_text(before))
    for command in ("init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm db"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True)
    (tmp_path / "db.yaml").write_text(as_text(after))
    options = ("--base", "HEAD", "--profile", "three-zone", "--select", "resilience-regression")
    (finding,) = reslint_json("check", ".", *options, cwd=tmp_path)["findings"]
    assert words in finding["message"]


def test_observers_are_told_to_move_out():
    objects = zookeeper("abc", observers=2, replicas=5, pod=PLACED)
    (finding,) = findings("quorum-placement", objects)
    assert "2 pods without a vote" in finding.hint


@pytest.mark.parametrize(
    ("objects", "placement"),
    [
        (split({}, {}, {}), [("one node", "all 3")]),
        (pinned("a", "a", "b"), [("one node", "2 of the 3")]),
        (split(apart(), apart(), apart()), [("zone-a", "all 3")]),
        (split(PLACED, PLACED, PLACED), []),
        (pinned("a", "b", "c"), []),
        (split(*[apart(ZONE)] * 3), []),
        (split(apart(ZONE), {}, {}), [("one node", "2 of the 3")]),
    ],
)
def test_parts_are_judged_as_one_quorum(objects, placement):
    assert findings("replicas-min", objects) == findings("quorum-size", objects) == []
    found = findings("quorum-placement", objects)
    assert len(found) == len(placement)
    for finding, (domain, voters) in zip(found, placement, strict=True):
        assert domain in finding.message and voters in finding.message
    assert findings("not-understood", objects) == []
    assert survival(objects) == [not placement] * 3


def test_a_part_is_not_safe_by_its_own_pods():
    assert survival([*etcd(5, 3, name="a"), *etcd(5, 2, name="b")]) == [True, True]
    objects = [*etcd(5, 3, name="a"), *etcd(5, 2, apart(), name="b")]
    assert survival(objects) == [False, False]


def test_a_missing_part_and_a_shared_budget_are_reported_once():
    assert severities("quorum-size", split({}, {})) == ["error"]
    assert severities("quorum-budget", [*split({}, {}, {}), budget(maxUnavailable=2)]) == ["error"]


def test_members_that_list_themselves_as_any_address_are_joined():
    lists = {name: [f"{n}-0" if n != name else "0.0.0.0" for n in "abc"] for name in "abc"}
    objects = [o for name, hosts in lists.items() for o in zookeeper(hosts, replicas=1, name=name)]
    assert [len(part.quorum.parts) for part in release_of(objects).workloads] == [3, 3, 3]


def test_whole_quorums_with_one_list_stay_apart():
    objects = [*etcd(3, name="a"), *etcd(3, name="b")]
    assert [part.quorum.parts for part in release_of(objects).workloads] == [(), ()]


def test_a_part_that_is_declared_no_quorum_gets_the_plain_rules():
    objects = split({}, {}, {})
    objects[0]["metadata"]["annotations"] = {"reslint/quorum": "false"}
    assert severities("replicas-min", objects) == ["error"]
