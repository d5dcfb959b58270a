import pytest

from conformance.control_plane import API_SERVER_PROGRAMS, api_server
from tests.policy.server import Server
from tests.support import require


@pytest.fixture(scope="session")
def server():
    require(*API_SERVER_PROGRAMS, "kube-controller-manager", "kubectl")
    with api_server("--allow-privileged") as plane:
        yield Server(plane)
