"""What `fix` writes, applied to running releases on a real control plane."""

import pytest

from conformance.cluster import Cluster
from conformance.control_plane import CONTROL_PLANE_PROGRAMS, control_plane
from conformance.generate.unhardened import write_unhardened
from conformance.timers import Timers
from conformance.upgrade import try_upgrades
from tests.support import require

pytestmark = pytest.mark.control_plane


@pytest.fixture(scope="module")
def cluster():
    require(*CONTROL_PLANE_PROGRAMS)
    with control_plane(Timers()) as plane:
        yield Cluster(plane, Timers())


@pytest.mark.parametrize("index", [3, 4, 8], ids=["few nodes", "unlabelled nodes", "volumes"])
def test_the_default_fixes_cost_no_pod(cluster, tmp_path, index):
    trial = try_upgrades(cluster, write_unhardened(tmp_path, 1, index))
    assert (trial.upgrades > 0, trial.faults) == (True, [])


def test_an_unsafe_fix_whose_premise_is_false_is_seen_to_harm(cluster, tmp_path):
    trial = try_upgrades(cluster, write_unhardened(tmp_path, 1, 4), ["--unsafe"])
    assert any(fault.startswith("assumed cluster") for fault in trial.faults)
