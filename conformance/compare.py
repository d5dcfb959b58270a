"""Holds the simulator's report against what the control plane did."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from conformance.api import Obj
from conformance.case import Case, read_recording
from conformance.errors import ConformanceError
from conformance.repository import as_repository, reslint
from reslint.record import Record

SIMULATE = ("simulate", "--targets", "--format", "json")
STAGES_OF_A_LOSS = ("right_after", "after_eviction", "settled")
# A simulator that always said "depends" would never be wrong.
DEFINITE_SHARE = 0.9


class Comparison(Record):
    faults: tuple[str, ...] = ()
    unanimous: int = 0  # drain and rollout verdicts on which all trials agreed
    definite: int = 0  # those of them to which the simulator commits

    @property
    def is_definite_enough(self) -> bool:
        return self.definite >= DEFINITE_SHARE * self.unanimous


def total(parts: Iterable[Comparison]) -> Comparison:
    parts = list(parts)
    return Comparison(
        faults=tuple(fault for part in parts for fault in part.faults),
        unanimous=sum(part.unanimous for part in parts),
        definite=sum(part.definite for part in parts),
    )


def compare(observed: Obj, report: Obj, *, is_scaled: bool = False) -> Comparison:
    """Compare one observed.json with one report of ``reslint simulate --format json``.

    Only the verdict holds of a case that ``is_scaled``: the rest is about the lowest count.
    """
    predictions = {
        f"{entry['kind']}/{entry['name']}": entry for entry in report.get("workloads", [])
    }
    return total(
        _compare_workload(key, seen, predictions.get(key), is_scaled)
        for key, seen in observed["workloads"].items()
    )


def compare_folder(folder: Path) -> Comparison:
    """A missing or stale recording is a fault too, and so is a missing report."""
    try:
        observed = read_recording(folder)
        with as_repository(folder) as root:
            report = json.loads(reslint(root, *SIMULATE))
        return compare(observed, report, is_scaled=Case.load(folder).is_scaled)
    except ConformanceError as error:
        return Comparison(faults=(str(error),))


def _compare_workload(
    key: str, observed: Obj, predicted: Obj | None, is_scaled: bool
) -> Comparison:
    if predicted is None:
        return Comparison(faults=(f"{key} is not in the report",))
    if is_scaled:
        return Comparison(
            tuple(f"{key} {x}" for x in sorted({*_verdict_faults(observed, predicted)}))
        )
    checks = (_range_faults, _drift_faults, _verdict_faults, _recovery_faults)
    faults = {fault for check in checks for fault in check(observed, predicted)}
    unanimous = definite = 0
    for trial in ("drain", "rollout"):
        seen, verdict = {run["result"] for run in observed[trial]}, predicted[trial]
        is_definite = verdict not in ("depends", "unknown")
        if is_definite and seen - {verdict}:
            faults.add(f"{trial}: saw {' and '.join(sorted(seen))}, predicted {verdict}")
        if len(seen) == 1:
            unanimous += 1
            definite += is_definite
    return Comparison(tuple(f"{key} {fault}" for fault in sorted(faults)), unanimous, definite)


def _outside(what: str, seen: int, span: Obj | None) -> Iterator[str]:
    if span is None:
        yield f"{what}: no range"
    elif not span["min"] <= seen <= span["max"]:
        yield f"{what}: saw {seen}, predicted {span['min']}-{span['max']}"


def _range_faults(observed: Obj, predicted: Obj) -> Iterator[str]:
    for sample in observed["steady"]:
        yield from _outside("ready", sample["state"]["ready"], predicted["ready"])
    for trial in observed["zone_loss"]:
        if zone := trial["lost"]:  # "" stands for the nodes without a zone label
            span = predicted["zone_loss"].get(zone)
            yield from _outside(f"loss of {zone}", trial["right_after"]["ready"], span)
    for trial in observed["node_loss"]:
        yield from _outside("node loss", trial["right_after"]["ready"], predicted["node_loss"])


def _losses(observed: Obj, predicted: Obj) -> Iterator[tuple[str, Obj, str | None]]:
    """Each trial's name, its Loss, and what was foreseen for the lost pods."""
    for trial in observed["zone_loss"]:
        # The loss of the only zone is not judged.
        if (zone := trial["lost"]) and len(predicted["zone_loss"]) > 1:
            yield f"loss of {zone}", trial, predicted["after_zone_loss"].get(zone)
    for trial in observed["node_loss"]:
        yield "node loss", trial, predicted["after_node_loss"]


def _verdict_faults(observed: Obj, predicted: Obj) -> Iterator[str]:
    """A workload that survives has enough pods at every stage of every loss."""
    needed = predicted["pods_needed"] or 1
    for what, trial, _ in _losses(observed, predicted):
        fewest = min(trial[stage]["ready"] for stage in STAGES_OF_A_LOSS)
        if predicted["verdict"] == "survives" and fewest < needed:
            yield f"{what}: saw {fewest} left of the {needed} needed, predicted survives"


def _recovery_faults(observed: Obj, predicted: Obj) -> Iterator[str]:
    """Pods that are said to be replaced must be, and only preemption may take the survivors."""
    for what, trial, foreseen in _losses(observed, predicted):
        before, left, settled = (trial[x]["ready"] for x in ("before", "right_after", "settled"))
        if foreseen == "replaced" and settled < before:
            yield f"{what}: settled at {settled} of {before}, predicted replaced"
        elif foreseen not in ("preempted", "unknown") and settled < left:
            yield f"{what}: survivors fell from {left} to {settled}, predicted {foreseen}"


def _drift_faults(observed: Obj, predicted: Obj) -> Iterator[str]:
    """No completed rollout may leave fewer pods outside a zone than ``after_drift``.

    Where there is only one zone, that figure is about a node.
    """
    by_domain = "ready_by_zone" if len(predicted["zone_loss"]) > 1 else "ready_by_node"
    floor = predicted.get("after_drift")
    for state in (run["after"] for run in observed["rollout"] if run["result"] == "completes"):
        in_domains = [count for domain, count in state[by_domain].items() if domain]
        if not in_domains:
            continue
        left = state["ready"] - max(in_domains)
        if floor is None:
            yield "after drift: no figure"
        elif left < floor:
            yield f"after drift: saw {left}, predicted at least {floor}"
