"""What `fix` wrote, as a real control plane ran it."""

import json

import pytest

from tests.fix.helpers import GIVEN, fix, run
from tests.support import FIXTURES

INPUT = ("manifests.yaml", "--nodes", "nodes.yaml")


@pytest.mark.parametrize("name", ["fixed-manifest", "fixed-chart-presets", "fixed-chart-strings"])
def test_half_the_pods_survived_either_zone_as_predicted(name):
    case = FIXTURES / "scheduler-cases" / name
    report = fix(case, *INPUT, *GIVEN)
    assert (report["status"], report["files"]) == (0, [])
    (predicted,) = json.loads(run(case, "simulate", *INPUT, "--format=json").stdout)["workloads"]
    (observed,) = json.loads((case / "observed.json").read_text())["workloads"].values()
    half = observed["replicas"] // 2
    assert list(predicted["zone_loss"].values()) == [{"min": half, "max": half}] * 2
    assert {loss["right_after"]["ready"] for loss in observed["zone_loss"]} == {half}
    for event in ("drain", "rollout"):
        assert {trial["result"] for trial in observed[event]} == {predicted[event]} == {"completes"}
