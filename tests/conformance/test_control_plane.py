"""The throwaway API server and its client."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest

from conformance.api import HOST, collection
from conformance.control_plane import API_SERVER_PROGRAMS, api_server
from conformance.errors import ConformanceError
from tests.support import ROOT, require

pytestmark = pytest.mark.control_plane

DRY_RUN = f"{collection('ConfigMap', 'default')}?dryRun=All"


@pytest.fixture(scope="module")
def server():
    require(*API_SERVER_PROGRAMS)
    with api_server() as running:
        yield running


def test_warnings_are_read(server):
    answer = server.api.request("POST", DRY_RUN, {"metadata": {"name": "a"}, "dätä": {}})
    assert (answer.status, answer.warnings) == (201, ['unknown field "dätä"'])


def test_a_webhook_is_never_called(server):
    with socket.create_server((HOST, 0)) as listener:
        hook = {
            "name": "hook.example.com",
            "clientConfig": {"url": f"https://{HOST}:{listener.getsockname()[1]}"},
            "rules": [
                {
                    "apiGroups": [""],
                    "apiVersions": ["v1"],
                    "operations": ["CREATE"],
                    "resources": ["secrets"],
                }
            ],
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
        hooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
        server.api.call("POST", hooks, {"metadata": {"name": "hook"}, "webhooks": [hook]})
        secrets = "/api/v1/namespaces/default/secrets?dryRun=All"
        with pytest.raises(ConformanceError, match="failed calling webhook"):
            for _ in range(10_000):  # until the server has seen the configuration
                server.api.call("POST", secrets, {"metadata": {"name": "a"}})
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_server_that_cannot_start_says_why():
    require(*API_SERVER_PROGRAMS)
    with pytest.raises(ConformanceError, match="unknown flag: --banana"), api_server("--banana"):
        pass


def test_sigterm_stops_a_second_server_and_leaves_the_first(server):
    script = (
        "import signal\n"
        "from conformance.control_plane import api_server\n"
        "with api_server() as server:\n"
        "    print(server.kubeconfig, flush=True)\n"
        "    signal.pause()\n"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE, text=True
    ) as owner:
        try:
            kubeconfig = Path(owner.stdout.readline().strip())
            stats = (Path("/proc") / str(owner.pid) / "task").glob("*/children")
            children = [pid for stat in stats for pid in stat.read_text().split()]
        finally:
            owner.terminate()
    assert len(children) == 2
    assert not [pid for pid in children if Path("/proc", pid).exists()]
    assert not kubeconfig.parent.exists()
    assert server.api.request("GET", "/readyz").ok
