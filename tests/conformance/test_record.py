"""Fresh recordings on a real control plane."""

import shutil

import pytest
import yaml

from conformance.case import OBSERVED, read_recording
from conformance.compare import compare_folder
from conformance.control_plane import CONTROL_PLANE_PROGRAMS
from conformance.record import record
from conformance.recorder import Effort
from conformance.snapshot import running_case
from conformance.timers import Timers
from tests.support import FIXTURES, require

pytestmark = pytest.mark.control_plane

CASES = FIXTURES / "scheduler-cases"


def outcomes(observed):
    """What does not depend on chance in the cases recorded here."""
    web = observed["workloads"]["Deployment/web"]
    return {
        "budgets": observed["budgets"],
        "pod": web["pod"],
        "ready": {sample["state"]["ready"] for sample in web["steady"]},
        "losses": [
            (loss["then"], [loss[stage]["ready"] for stage in ("right_after", "finally")])
            for loss in web["zone_loss"] + web["node_loss"]
        ],
        "drain": {trial["result"] for trial in web["drain"]},
        "rollout": {trial["result"] for trial in web["rollout"]},
    }


# Between them: a rollout that hangs and one that ends, a drain that ends and one that is refused.
@pytest.mark.parametrize("name", ["full-pools-2", "budget-equals-replicas"])
def test_a_fresh_recording_agrees_with_the_stored_one_and_the_simulator(name, tmp_path):
    require(*CONTROL_PLANE_PROGRAMS)
    case = shutil.copytree(CASES / name, tmp_path / name, ignore=shutil.ignore_patterns(OBSERVED))
    assert record([case], Timers(), Effort(rollouts=1))
    assert outcomes(read_recording(case)) == outcomes(read_recording(CASES / name))
    assert compare_folder(case).faults == ()


def test_a_snapshot_holds_the_cases_pods_and_no_others():
    require(*CONTROL_PLANE_PROGRAMS, "kubectl")
    with running_case(CASES / "full-pools-2") as running:
        items = yaml.safe_load(running.snapshot())["items"]
    kinds = ["Node", "Node", "Pod", "Pod", "Deployment", "ReplicaSet", "PodDisruptionBudget"]
    assert [item["kind"] for item in items[: len(kinds)]] == kinds
    assert set(kinds).isdisjoint(item["kind"] for item in items[len(kinds) :])
    assert {pod["spec"]["nodeName"] for pod in items[2:4]} == {"par1-0", "par2-0"}
    assert items[4]["status"]["readyReplicas"] == 2
