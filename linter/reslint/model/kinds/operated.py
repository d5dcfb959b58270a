"""What an operator keeps around its pods: budgets, volumes and votes; and a kind's own advice."""

from __future__ import annotations

from collections.abc import Iterator

from reslint.config.settings import ClusterSettings
from reslint.model.kinds.source import Description, Source, passes, steps
from reslint.model.kube.int_or_percent import IntOrPercent, read_count, read_share
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.selector import Selector
from reslint.model.workloads.pdbs import Budget
from reslint.model.workloads.pvcs import Claim, Storage, read_claim
from reslint.model.workloads.workload import KindAdvice, Quorum, Unsupported, Workload, WorkloadType
from reslint.read.document import Field


def add_operator_behaviour(workload: Workload, source: Source, pods: Description) -> None:
    workload.is_operated_database = pods.get("database", False)
    workload.kind_exempt = frozenset(pods.get("exempt", ()))
    workload.advice = {
        rule: KindAdvice(
            source.text(one["hint"]), source.at(one["set"]) if "set" in one else None, one.get("to")
        )
        for rule, one in pods.get("advice", {}).items()
        if source.holds(one.get("when"))
    }
    for budget in source.applying(pods.get("budgets", ()))[:1]:
        workload.operator_budget = _budget(workload, source, budget)
    for unsupported in source.applying(pods.get("doubts", ())):
        message, hint = source.text(unsupported["message"]), source.text(unsupported["hint"])
        workload.unsupported += (Unsupported(source.at(unsupported["at"]), message, hint),)
        if unsupported.get("skips"):
            workload.type = WorkloadType.TASK
    if workload.replicas_at and read_count(workload.replicas_at, -1) < 0:
        message = f"{workload.replicas_at} is no count, so {workload.floor} is assumed"
        workload.unsupported += (
            Unsupported(workload.replicas_at, message, "Give it a whole number."),
        )
    votes = pods.get("quorum")
    if votes and workload.floor and source.holds(votes.get("when")):
        evidence = source.text(votes.get("evidence", f"its kind, {workload.kind}"))
        workload.quorum = Quorum(votes["system"], workload.floor, evidence, workload.floor_at)
        workload.votes_in = source.text(votes.get("shared_as", ""))


def _budget(workload: Workload, source: Source, budget: Description) -> Budget:
    at = source.at(budget.get("at"))
    is_minimum = "min_available" in budget
    written = budget["min_available"] if is_minimum else budget.get("max_unavailable", 1)
    limit = read_share(Field(at.document, at.path, source.text(str(written)))) or IntOrPercent(1)
    selector = workload.selector or Selector.of(workload.pod.written_labels)
    return Budget(
        at.document,
        source.text(budget.get("name", "{name}")),
        Selector.of(source.labels(budget["selects"])) if "selects" in budget else selector,
        min_available=limit if is_minimum else None,
        max_unavailable=None if is_minimum else limit,
        at=at,
        is_trusted=True,
        gives_way=not budget.get("never_lifted"),
    )


def operated_volumes(
    source: Source, pods: Description, inventory: Inventory, cluster: ClusterSettings
) -> Iterator[Claim]:
    for volume in source.applying(pods.get("volumes", ())):
        at, name = source.at(volume["at"]), volume.get("name", "data")
        for item in at if type(at.value) is list else [at]:
            tests = volume.get("where", {}).items()
            if not all(passes(item.follow(steps(path)), test) for path, test in tests):
                continue
            spec = item.follow(steps(volume.get("spec", "spec")))
            if volume.get("on_node"):
                yield Claim(name, item, spec, Storage.NODE, per_pod=True)
                continue
            class_at = item.follow(steps(volume.get("class", "storageClassName")))
            claim = read_claim(name, item, spec, inventory, cluster, class_at)
            yield claim._replace(per_pod=True)
