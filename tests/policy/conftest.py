import pytest

from conformance.control_plane import API_SERVER_PROGRAMS, api_server
from tests.policy.server import Server
from tests.support import require


@pytest.fixture(scope="session")
def server():
    require(*API_SERVER_PROGRAMS, "kube-controller-manager", "kubectl")
    with api_server("--allow-privileged") as plane:
        # It is this controller, not the API server, that type-checks a policy.
        plane.processes.spawn(
            "kube-controller-manager",
            f"--kubeconfig={plane.kubeconfig}",
            "--controllers=validatingadmissionpolicy-status-controller",
            "--secure-port=0",
            "--leader-elect=false",
        )
        yield Server(plane)
