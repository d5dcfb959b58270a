"""Applies what `reslint fix` writes to a running release, and compares with an ordinary update."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct, field

from conformance.api import Obj, url
from conformance.case import MANIFESTS, NODES, Case
from conformance.cluster import Cluster
from conformance.errors import ConformanceError
from conformance.objects import key_of
from conformance.repository import reslint
from conformance.trials.observe import states
from conformance.trials.rollout import is_rolled_out, roll_out

#: `fix` is run without the nodes, and with them.
VIEWS = {"assumed cluster": (), "known nodes": ("--nodes", NODES)}
_ATTEMPTS = 20


class Trial(Struct):
    #: False where no pod of the case starts, which leaves nothing to upgrade.
    is_running: bool = False
    #: How many different results of `fix` were applied, and how many of them replaced pods.
    upgrades: int = 0
    rollouts: int = 0
    faults: list[str] = field(default_factory=list)


def try_upgrades(cluster: Cluster, folder: Path, options: Sequence[str] = ()) -> Trial:
    today, trial = Case.load(folder), Trial()
    fixed = {view: _fixed(folder, (*given, *options)) for view, given in VIEWS.items()}
    cluster.start(today)
    trial.is_running = any(state["ready"] for state in states(cluster).values())
    if not trial.is_running:
        return trial
    ordinary = {}
    for workload in today.workloads:
        ordinary[key_of(workload)] = roll_out(cluster, workload)
        cluster.start(today)
    tried = [today.objects]
    for view, case in fixed.items():
        if case.objects not in tried:
            if len(tried) > 1:
                cluster.start(today)
            tried.append(case.objects)
            trial.upgrades += 1
            trial.rollouts += _templates(case) != _templates(today)
            trial.faults += (f"{view}: {x}" for x in _faults(cluster, today, case, ordinary))
    return trial


def _fixed(folder: Path, options: Sequence[str]) -> Case:
    with tempfile.TemporaryDirectory() as scratch:
        for name in (MANIFESTS, NODES):
            shutil.copyfile(folder / name, Path(scratch, name))
        reslint(Path(scratch), "fix", MANIFESTS, "--write", *options)
        return Case.load(Path(scratch))


def _templates(case: Case) -> list[Obj]:
    return [workload["spec"]["template"] for workload in case.workloads]


def _faults(cluster: Cluster, today: Case, fixed: Case, ordinary: dict[str, Obj]) -> Iterator[str]:
    api, before = cluster.api, states(cluster)
    cluster.mirror.track_min_ready(before)
    cluster.case = fixed
    for obj in (*fixed.surroundings, *fixed.workloads):
        if obj not in today.objects:
            _apply(cluster, obj)

    def is_done(workload: Obj) -> bool:
        return is_rolled_out(api.call("GET", url(workload["kind"], workload)))

    cluster.wait.settle(lambda: cluster.all_ready() and all(map(is_done, fixed.workloads)))
    after = states(cluster)
    for workload in fixed.workloads:
        key = key_of(workload)
        was, now, lowest = before[key]["ready"], after[key]["ready"], cluster.mirror.min_ready[key]
        usual = ordinary[key]
        if now < was:
            yield f"{key} went from {was} ready to {now}"
        elif lowest < min(
            usual["min_ready"], was - (usual["before"]["ready"] - usual["min_ready"])
        ):
            yield f"{key} dipped to {lowest}, and an ordinary update to {usual['min_ready']}"
        elif (
            workload not in today.objects
            and usual["result"] == "completes"
            and not is_done(workload)
        ):
            yield f"{key} hangs, and an ordinary update does not"


def _apply(cluster: Cluster, obj: Obj) -> None:
    """As kubectl replace does; a controller may write the status in between."""
    api, path = cluster.api, url(obj["kind"], obj)
    for _ in range(_ATTEMPTS):
        live = api.request("GET", path)
        if not live.ok:
            api.create(obj)
            return
        answer = api.call("PUT", path, {**live.body, "spec": obj["spec"]}, ok=(409,))
        if answer["kind"] != "Status":
            return
    raise ConformanceError(f"{path} keeps changing")
