"""A real PostgreSQL with synchronous standbys commits after a failure as reslint says."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.quorum.manifests import apart, container, servers, verdicts
from tests.quorum.real import HOST, PATIENCE_SECONDS, held_port, launch, within
from tests.support import require

pytestmark = pytest.mark.control_plane

NOBODY = 65534
#: PostgreSQL refuses to run as root.
AS_USER = (
    {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": "/"} if os.getuid() == 0 else {}
)
WRITE = "create table if not exists t (n int); insert into t values (1)"


def program(name):
    """All of one version, though several may be on PATH."""
    return Path(shutil.which("postgres")).resolve().with_name(name)


@pytest.fixture(scope="module")
def folder():
    """With an empty database in `new`. Other users cannot enter pytest's own folders."""
    require("postgres")
    with tempfile.TemporaryDirectory() as name:
        if AS_USER:
            os.chown(name, NOBODY, NOBODY)
        flags = ["--no-sync", "--no-locale", "--auth=trust", "--username=u", "--wal-segsize=1"]
        subprocess.run(
            [program("initdb"), *flags, f"{name}/new"], check=True, capture_output=True, **AS_USER
        )
        yield Path(name)


def psql(port, sql):
    return [program("psql"), "-XAtq", f"host={HOST} port={port} user=u dbname=postgres", "-c", sql]


def ask(port, sql):
    done = subprocess.run(psql(port, sql), capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    return done.stdout.strip() if done.returncode == 0 else None


def start(stack, folder, names, primary=None):
    port = held_port(stack)
    data = folder / str(port)
    subprocess.run(["cp", "-a", folder / "new", data], check=True)
    stack.callback(shutil.rmtree, data, ignore_errors=True)
    with (data / "postgresql.conf").open("a") as config:
        config.write(
            f"listen_addresses='{HOST}'\nport={port}\nunix_socket_directories=''\nfsync=off\n"
            "shared_buffers=1MB\nwal_keep_size=32MB\nwal_retrieve_retry_interval=100ms\n"
            f"synchronous_standby_names='{names}'\n"
            + (f"primary_conninfo='host={HOST} port={primary} user=u'\n" if primary else "")
        )
    if primary:
        (data / "standby.signal").touch()
    process = launch(stack, folder / f"{port}.log", program("postgres"), "-D", data, **AS_USER)
    stack.callback(stop, process)
    assert within(PATIENCE_SECONDS, lambda: ask(port, "select 1"))
    return port, process


def stop(process):
    """At once, with its children, and without telling the standbys."""
    process.send_signal(signal.SIGQUIT)
    process.wait()


def commits(port):
    """A commit that lacks standbys waits for ever, so this asks what it is waiting for."""
    lacks_standbys = (
        "select count(*) from pg_stat_activity where wait_event = 'SyncRep'"
        " and query_start < now() - interval '1 s'"
    )
    with subprocess.Popen(psql(port, WRITE), stderr=subprocess.DEVNULL) as writer:
        within(
            PATIENCE_SECONDS, lambda: writer.poll() is not None or ask(port, lacks_standbys) == "1"
        )
        if writer.poll() is None:
            writer.kill()
        return writer.wait() == 0


def await_standbys(port, number):
    streaming = "select count(*) from pg_stat_replication where state = 'streaming'"
    assert within(PATIENCE_SECONDS, lambda: ask(port, streaming) == str(number))


def fail_over(standbys):
    """As repmgr or Patroni would: the standby that is furthest takes over, and the rest follow."""
    received = "select pg_last_wal_receive_lsn() - '0/0'"
    *others, heir = sorted(standbys, key=lambda port: int(ask(port, received)))
    assert ask(heir, "select pg_promote()") == "t"
    for port in others:
        ask(port, f"alter system set primary_conninfo = 'host={HOST} port={heir} user=u'")
        ask(port, "select pg_reload_conf()")
    return heir


@pytest.mark.parametrize(
    ("pods", "names", "lost"),
    [
        (2, "*", "standby"),
        (3, "ANY 1 (*)", "standby"),
        (3, "ANY 1 (*)", "primary"),
        (3, "FIRST 2 (*)", "primary"),
    ],
)
def test_commits_stop_without_the_standbys(folder, pods, names, lost):
    main = container("postgresql-repmgr", args=["-c", f"synchronous_standby_names={names}"])
    (said,) = verdicts(servers(main, None, pods, pod=apart()), "single-site")
    with contextlib.ExitStack() as stack:
        primary, process = start(stack, folder, names)
        standbys = dict(start(stack, folder, names, primary) for _ in range(pods - 1))
        await_standbys(primary, pods - 1)
        assert ask(primary, WRITE) is not None
        if lost == "primary":
            stop(process)
            primary = fail_over(standbys)
        else:
            stop(standbys.popitem()[1])
        await_standbys(primary, pods - 2)
        if said == "survives":
            assert ask(primary, WRITE) is not None
        else:
            assert (said, commits(primary)) == ("down", False)
    assert (said == "survives") == (names == "ANY 1 (*)")
