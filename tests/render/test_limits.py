"""A helm that never ends, played by a script that also starts a program of its own."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from reslint.read import limits
from tests.sources.project import CHART, read_one, write


@pytest.fixture
def fake_helm(project, monkeypatch):
    def install(script):
        write("helm.sh", f"#!/bin/sh\n{script}\n")
        Path("helm.sh").chmod(0o755)
        monkeypatch.setenv("HELM_BIN", str(project / "helm.sh"))

    install("sleep 60 &\necho $$ $! > pids.tmp\nmv pids.tmp pids\nwait")
    return install


def eventually(is_true):
    for _ in range(1200):
        if is_true():
            return True
        time.sleep(0.025)
    return False


def all_have_ended():
    pids = ",".join(Path("pids").read_text().split())
    states = subprocess.run(["ps", "-o", "stat=", "-p", pids], capture_output=True, text=True)
    return all(state.startswith("Z") for state in states.stdout.split())


def test_a_render_is_stopped_at_the_time_limit(fake_helm, monkeypatch):
    monkeypatch.setenv("RESLINT_RENDER_TIMEOUT", "1")
    assert "limit of 1 s" in read_one(CHART).reading.errors[0].message
    assert eventually(all_have_ended)


def test_a_bad_time_limit_is_named(fake_helm, monkeypatch):
    monkeypatch.setenv("RESLINT_RENDER_TIMEOUT", "soon")
    assert "must be a number" in read_one(CHART).reading.errors[0].message


def test_endless_output_is_refused(fake_helm, monkeypatch):
    fake_helm("yes")
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    assert "larger than the limit" in read_one(CHART).reading.errors[0].message


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_leaves_no_helm_running(fake_helm, number):
    with subprocess.Popen(
        [sys.executable, "-m", "reslint", "check", CHART],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # a background job ignores some
    ) as process:
        assert eventually(Path("pids").exists)
        process.send_signal(number)
        assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 128 + number
    assert eventually(all_have_ended)
