"""Holds the simulator's report against what the control plane did."""

import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from conformance.api import Obj
from conformance.case import MANIFESTS, NODES, read_recording
from conformance.errors import ConformanceError

SIMULATE = ("simulate", MANIFESTS, "--nodes", NODES, "--format", "json")
SIMULATE_SECONDS = 300
# A simulator that always said "depends" would never be wrong.
DEFINITE_SHARE = 0.9


@dataclass(frozen=True)
class Comparison:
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


def compare(observed: Obj, report: Obj) -> Comparison:
    """Compare one observed.json with one report of ``reslint simulate --format json``."""
    predictions = {
        f"{entry['kind']}/{entry['name']}": entry for entry in report.get("workloads", [])
    }
    return total(
        _compare_workload(key, seen, predictions.get(key))
        for key, seen in observed["workloads"].items()
    )


def compare_folder(folder: Path) -> Comparison:
    """A missing or stale recording is a fault too, and so is a missing report."""
    try:
        return compare(read_recording(folder), _simulate(folder))
    except ConformanceError as error:
        return Comparison(faults=(str(error),))


def _simulate(folder: Path) -> Obj:
    try:
        done = subprocess.run(
            [sys.executable, "-m", "reslint", *SIMULATE],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=SIMULATE_SECONDS,
        )
        report: Obj = json.loads(done.stdout)
    except subprocess.TimeoutExpired as error:
        raise ConformanceError(f"no report after {SIMULATE_SECONDS} s") from error
    except ValueError as error:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise ConformanceError(f"no report (exit {done.returncode}): {cause}") from error
    return report


def _compare_workload(key: str, observed: Obj, predicted: Obj | None) -> Comparison:
    if predicted is None:
        return Comparison(faults=(f"{key} is not in the report",))
    faults = {*_range_faults(observed, predicted), *_drift_faults(observed, predicted)}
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


def _drift_faults(observed: Obj, predicted: Obj) -> Iterator[str]:
    """No completed rollout may leave fewer pods outside a zone than ``after_drift``."""
    floor = predicted.get("after_drift")
    for state in (run["after"] for run in observed["rollout"] if run["result"] == "completes"):
        in_zones = [count for zone, count in state["ready_by_zone"].items() if zone]
        if not in_zones:
            continue
        left = state["ready"] - max(in_zones)
        if floor is None:
            yield "after drift: no figure"
        elif left < floor:
            yield f"after drift: saw {left}, predicted at least {floor}"
