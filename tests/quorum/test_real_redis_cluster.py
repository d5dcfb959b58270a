"""A real Redis Cluster takes writes after a failure as reslint says."""

import contextlib
import subprocess

import pytest

from tests.quorum.manifests import apart, container, servers, spread, verdicts
from tests.quorum.real import HOST, PATIENCE_SECONDS, held_port, launch, within
from tests.support import require

pytestmark = pytest.mark.control_plane

#: One in each third of the slots.
KEYS = ("b", "c", "a")
NODE_TIMEOUT_MS = 1000
#: Ample for a failover, had one been possible.
REFUSAL_SECONDS = 3


def cli(*words):
    done = subprocess.run(
        ["redis-cli", *map(str, words)], capture_output=True, text=True, timeout=90
    )
    return done.stdout.strip()


def ask(port, *words):
    return cli("-h", HOST, "-p", port, *words)


def start(stack, folder, pods, replicas):
    running = {}
    for _ in range(pods):
        port = held_port(stack)
        (folder / str(port)).mkdir()
        settings = {
            "bind": HOST,
            "port": port,
            "dir": folder / str(port),
            "save": "",
            "repl-diskless-sync-delay": 0,
            "cluster-enabled": "yes",
            "cluster-port": held_port(stack),
            "cluster-node-timeout": NODE_TIMEOUT_MS,
            "cluster-replica-validity-factor": 0,
        }
        flags = (word for key, value in settings.items() for word in (f"--{key}", value))
        running[port] = launch(stack, folder / f"{port}.log", "redis-server", *flags)
    assert within(PATIENCE_SECONDS, lambda: all(ask(port, "ping") == "PONG" for port in running))
    members = (f"{HOST}:{port}" for port in running)
    cli("--cluster", "create", *members, "--cluster-replicas", replicas, "--cluster-yes")

    def is_settled():
        known = (ask(port, "cluster", "nodes").count(" slave ") for port in running)
        linked = sum("link_status:up" in ask(port, "info", "replication") for port in running)
        return linked == pods - 3 and min(known) >= linked - 1 and takes_writes(min(running))

    assert within(PATIENCE_SECONDS, is_settled)
    return running


def takes_writes(port):
    return all(ask(port, "-c", "set", key, "v") == "OK" for key in KEYS)


def shards(running):
    """Each master's port, and after it its replica's."""
    roles = {port: ask(port, "role").split() for port in running}
    masters = [port for port, role in roles.items() if role[0] == "master"]
    return [
        [m, *(p for p, role in roles.items() if role[:3] == ["slave", HOST, str(m)])]
        for m in masters
    ]


def stop(running, *ports):
    for port in ports:
        running[port].kill()
    for port in ports:
        running.pop(port).wait()


def said(pods, replicas, profile):
    main = container("redis-cluster", env={"REDIS_CLUSTER_REPLICAS": str(replicas)})
    placed = apart() | ({} if profile == "single-site" else spread())
    (verdict,) = verdicts(servers(main, replicas=pods, pod=placed), profile)
    return verdict


@pytest.fixture
def stack():
    require("redis-server", "redis-cli")
    with contextlib.ExitStack() as stack:
        yield stack


def test_masters_without_replicas_do_not_survive_a_node(stack, tmp_path):
    running = start(stack, tmp_path, 3, 0)
    stop(running, min(running))
    assert not within(NODE_TIMEOUT_MS / 1000, lambda: takes_writes(min(running)))
    assert said(3, 0, "single-site") == "down"


def test_six_pods_survive_a_node_and_a_lucky_zone(stack, tmp_path):
    running = start(stack, tmp_path, 6, 1)
    (master, _), (_, replica), _ = shards(running)
    stop(running, master)
    assert within(PATIENCE_SECONDS, lambda: takes_writes(min(running)))
    assert said(6, 1, "single-site") == "survives"
    stop(running, replica)
    assert within(PATIENCE_SECONDS, lambda: takes_writes(min(running)))
    assert said(6, 1, "three-zone") != "down"


def test_six_pods_do_not_survive_a_zone_that_holds_two_masters(stack, tmp_path):
    running = start(stack, tmp_path, 6, 1)
    (first, _), (second, _), _ = shards(running)
    stop(running, first, second)
    assert not within(REFUSAL_SECONDS, lambda: takes_writes(min(running)))
    assert said(6, 1, "three-zone") == said(6, 1, "scaleway-multi-az") == "at-risk"
