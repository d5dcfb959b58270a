"""The comparison of a recording with a report."""

import shutil

import pytest
import yaml

from conformance.case import MANIFESTS, NODES, OBSERVED, Case, case_folders, is_recorded
from conformance.compare import Comparison, compare, compare_folder
from conformance.errors import ConformanceError
from conformance.generate.clusters import write_cluster_case
from conformance.repository import as_repository
from tests.support import FIXTURES

CASES = FIXTURES / "scheduler-cases"


def state(**by_zone):
    """With one pod on each node."""
    by_node = {f"{zone}-{n}": 1 for zone, pods in by_zone.items() for n in range(pods)}
    return {"ready": sum(by_zone.values()), "ready_by_zone": by_zone, "ready_by_node": by_node}


def span(low, high):
    return {"min": low, "max": high}


def loss(lost, left, settled=None):
    settled = state(b=4) if settled is None else settled
    stages = {"right_after": left, "after_eviction": settled, "settled": settled}
    return {"lost": lost, "before": state(a=2, b=2), **stages}


SEEN = {
    "steady": [{"state": state(a=2, b=2)}],
    "zone_loss": [loss("a", state(b=2))],
    "node_loss": [loss("a-0", state(a=1, b=2))],
    "drain": [{"result": "completes"}],
    "rollout": [{"result": "completes", "after": state(a=1, b=3)}],
}
PREDICTED = {
    "kind": "Deployment",
    "name": "web",
    "ready": span(4, 4),
    "zone_loss": {"a": span(2, 2), "b": span(2, 2)},
    "node_loss": span(2, 3),
    "pods_needed": None,
    "verdict": "survives",
    "after_zone_loss": {"a": "replaced", "b": "replaced"},
    "after_node_loss": "replaced",
    "after_drift": 1,
    "drain": "completes",
    "rollout": "completes",
}


def compared(seen=(), predicted=(), **options):
    observed = {"workloads": {"Deployment/web": SEEN | dict(seen)}}
    return compare(observed, {"workloads": [PREDICTED | dict(predicted)]}, **options)


def test_agreement():
    assert compared() == Comparison(faults=(), unanimous=2, definite=2)


@pytest.mark.parametrize(
    ("predicted", "fault"),
    [
        ({"ready": span(0, 3)}, "ready: saw 4, predicted 0-3"),
        ({"zone_loss": {"a": span(3, 4)}}, "loss of a: saw 2, predicted 3-4"),
        ({"zone_loss": {}}, "loss of a: no range"),
        ({"node_loss": span(2, 2)}, "node loss: saw 3, predicted 2-2"),
        ({"after_drift": 2}, "after drift: saw 1, predicted at least 2"),
        ({"after_drift": None}, "after drift: no figure"),
        ({"drain": "blocked"}, "drain: saw completes, predicted blocked"),
        ({"rollout": "stuck"}, "rollout: saw completes, predicted stuck"),
        ({"pods_needed": 3}, "loss of a: saw 2 left of the 3 needed, predicted survives"),
        ({"name": "other"}, "is not in the report"),
    ],
)
def test_disagreement(predicted, fault):
    assert compared(predicted=predicted).faults == (f"Deployment/web {fault}",)


@pytest.mark.parametrize("verdict", ["depends", "unknown"])
def test_a_hedge_is_no_fault_but_is_counted(verdict):
    comparison = compared(predicted={"drain": verdict})
    assert comparison == Comparison(faults=(), unanimous=2, definite=1)
    assert not comparison.is_definite_enough


def test_mixed_trials_demand_a_hedge():
    mixed = {"drain": [{"result": "completes"}, {"result": "blocked"}]}
    assert compared(mixed, {"drain": "depends"}) == Comparison((), unanimous=1, definite=1)
    assert compared(mixed).faults == (
        "Deployment/web drain: saw blocked and completes, predicted completes",
    )


@pytest.mark.parametrize(
    ("settled", "foreseen", "verdict", "fault"),
    [
        (0, "preempted", "survives", "saw 0 left of the 1 needed, predicted survives"),
        (0, "preempted", "at-risk", None),
        (1, "preempted", "survives", None),
        (1, "pending", "survives", "survivors fell from 2 to 1, predicted pending"),
        (3, "replaced", "survives", "settled at 3 of 4, predicted replaced"),
        (3, "pending", "survives", None),
    ],
)
def test_the_state_that_a_loss_settles_in(settled, foreseen, verdict, fault):
    seen = {"zone_loss": [loss("a", state(b=2), state(b=settled))]}
    predicted = {"after_zone_loss": {"a": foreseen}, "verdict": verdict}
    expected = (f"Deployment/web loss of a: {fault}",) if fault else ()
    assert compared(seen, predicted).faults == expected


def test_the_loss_of_the_only_zone_is_no_part_of_the_verdict():
    seen = {"zone_loss": [loss("a", state(), state())]}
    assert compared(seen, {"zone_loss": {"a": span(0, 0)}}).faults == ()


@pytest.mark.parametrize(("floor", "faults"), [(3, 0), (4, 1)])
def test_in_the_only_zone_drift_is_about_a_node(floor, faults):
    seen = {"zone_loss": [], "rollout": [{"result": "completes", "after": state(a=4)}]}
    predicted = {"zone_loss": {"a": span(0, 0)}, "after_drift": floor}
    assert len(compared(seen, predicted).faults) == faults


def test_only_the_verdict_is_held_against_a_scaled_case():
    assert compared(predicted={"ready": span(2, 2)}, is_scaled=True).faults == ()
    assert len(compared(predicted={"pods_needed": 3}, is_scaled=True).faults) == 1


def test_each_release_is_a_target_of_one_cluster(tmp_path):
    case = write_cluster_case(tmp_path, 1, 0)
    with as_repository(case) as root:
        config = yaml.safe_load((root / ".reslint.yaml").read_text())
        files = {t["name"]: (root / t["path"]).read_text() for t in config["targets"]}
        assert (root / config["cluster"]["nodes"]).read_text() == (case / NODES).read_text()
    releases = {name: list(yaml.safe_load_all(text)) for name, text in files.items()}
    assert {"api", "cart"} <= set(releases)
    assert releases == Case.load(case).releases


def test_a_stuck_rollout_says_nothing_of_drift():
    stuck = {"rollout": [{"result": "stuck", "after": state(a=3)}]}
    assert compared(stuck, {"rollout": "stuck"}).faults == ()


def test_nodes_without_a_zone_are_no_zone():
    seen = {
        "zone_loss": [loss("", state(a=1), state())],
        "rollout": [{"result": "completes", "after": state(**{"": 3, "a": 1})}],
    }
    assert compared(seen, {"after_drift": 3}).faults == ()


def test_every_stored_recording_is_of_its_present_inputs():
    assert [case.name for case in case_folders([CASES]) if not is_recorded(case)] == []


def test_a_stale_or_missing_recording_is_a_fault(tmp_path):
    case = shutil.copytree(CASES / "checklist-2", tmp_path / "case")
    with (case / MANIFESTS).open("a") as manifests:
        manifests.write("# edited\n")
    assert compare_folder(case).faults == ("the inputs have changed since they were recorded",)
    (case / OBSERVED).unlink()
    assert compare_folder(case).faults == ("not recorded",)


def test_a_folder_without_cases_is_refused(tmp_path):
    with pytest.raises(ConformanceError, match="holds no manifests"):
        case_folders([tmp_path])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a: [", "manifests"), ("- 1", "not a Kubernetes object"), ("kind: Service", "no Deployment")],
)
def test_bad_manifests_are_refused(text, cause, tmp_path):
    case = shutil.copytree(CASES / "checklist-2", tmp_path / "case")
    (case / MANIFESTS).write_text(text)
    with pytest.raises(ConformanceError, match=cause):
        Case.load(case)
