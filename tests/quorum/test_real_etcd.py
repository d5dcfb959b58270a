"""Writes to a real etcd fail exactly when reslint says that the majority is lost."""

import contextlib
import http.client
import json
import shutil
import socket
import subprocess
import time

import pytest

from tests.quorum.manifests import apart, as_text, container, servers
from tests.support import require, reslint_json

pytestmark = pytest.mark.control_plane

HOST = "127.0.0.1"
PATIENCE_SECONDS = 30
#: Eight election timeouts: ample for a majority, had there been one.
REFUSAL_SECONDS = 2


def held_url(stack):
    """etcd can bind a port that is held like this; nobody else gets it when a member stops."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((HOST, 0))
    return f"http://{HOST}:{holder.getsockname()[1]}"


def start(stack, folder, name, client, peer, members):
    guard = ["setpriv", "--pdeathsig=KILL"] if shutil.which("setpriv") else []
    flags = [
        *(f"--name={name}", f"--data-dir={folder / name}", f"--initial-cluster={members}"),
        *(f"--listen-client-urls={client}", f"--advertise-client-urls={client}"),
        *(f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"),
        *("--heartbeat-interval=25", "--election-timeout=250", "--unsafe-no-fsync"),
    ]
    log = stack.enter_context((folder / f"{name}.log").open("wb"))
    process = subprocess.Popen([*guard, "etcd", *flags], stdout=log, stderr=log)
    stack.callback(shutil.rmtree, folder / name, ignore_errors=True)
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


def answers(url, path, body=None):
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=1)
    with contextlib.closing(connection), contextlib.suppress(OSError, http.client.HTTPException):
        connection.request("POST" if body else "GET", path, body)
        return connection.getresponse().status == 200
    return False


def takes_a_write(url, seconds):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if answers(url, "/v3/kv/put", json.dumps({"key": "aw==", "value": "dg=="})):
            return True
        time.sleep(0.1)
    return False


def verdict(members, size):
    objects = servers(
        container("etcd", env={"ETCD_INITIAL_CLUSTER": members}), None, size, pod=apart()
    )
    report = reslint_json("simulate", "-", "--profile", "single-site", stdin=as_text(objects))
    return report["workloads"][0]["quorum"]


@pytest.mark.parametrize("size", [2, 3, 4])
def test_writes_stop_with_the_majority(tmp_path, size):
    require("etcd")
    with contextlib.ExitStack() as stack:
        urls = {f"db-{n}": (held_url(stack), held_url(stack)) for n in range(size)}
        members = ",".join(f"{name}={peer}" for name, (_, peer) in urls.items())
        quorum = verdict(members, size)
        running = [start(stack, tmp_path, name, *pair, members) for name, pair in urls.items()]
        for client, _ in urls.values():
            assert takes_a_write(client, PATIENCE_SECONDS)

        survivor, writes = urls["db-0"][0], {}
        while len(running) > 1:
            stopped = running.pop()
            stopped.kill()
            stopped.wait()
            has_majority = len(running) >= quorum["majority"]
            seconds = PATIENCE_SECONDS if has_majority else REFUSAL_SECONDS
            writes[len(running)] = takes_a_write(survivor, seconds)
            assert writes[len(running)] == has_majority
        assert running[0].poll() is None, "writes must fail for want of votes, not of a server"

    assert quorum["voters"] == size
    assert writes[size - 1] == quorum["survives_node_loss"]
