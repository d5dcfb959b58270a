"""What the simulator says will follow a loss, against what the real controllers did."""

import pytest
import yaml

from conformance.case import MANIFESTS, NODES, case_folders, read_recording
from tests.simulate.support import simulate
from tests.support import FIXTURES

CASES = case_folders([FIXTURES / "scheduler-cases"])


def losses(case):
    """For each loss that took pods: what was foreseen, and whether as many were ready again."""
    objects = list(filter(None, yaml.safe_load_all((case / MANIFESTS).read_text())))
    nodes = yaml.safe_load((case / NODES).read_text())["items"]
    simulator, workloads = simulate(objects, nodes=nodes)
    for key, seen in read_recording(case)["workloads"].items():
        outcome = simulator.outcome(workloads[key.partition("/")[2]])
        trials = [(t["lost"], t) for t in seen["zone_loss"] if t["lost"]]
        for zone, trial in trials + [(None, t) for t in seen["node_loss"]]:
            foreseen = outcome.after_zone_loss[zone] if zone else outcome.after_node_loss
            if outcome.standstill(zone):
                continue  # That is the worst case: the webhook's pods may have been elsewhere.
            before = trial["before"]["ready"]
            # Otherwise a pod that was Pending may start, and pass for a replacement.
            if trial["right_after"]["ready"] < before == seen["replicas"]:
                yield foreseen, trial["settled"]["ready"] >= before


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_lost_pods_come_back_where_that_is_promised(case):
    for foreseen, came_back in losses(case):
        if foreseen == "replaced":
            assert came_back
        elif foreseen in ("held-by-volume", "never-replaced"):
            assert not came_back
