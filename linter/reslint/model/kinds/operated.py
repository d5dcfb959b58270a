"""What an operator keeps around its pods: budgets, volumes and votes; and a kind's own advice."""

from collections.abc import Iterator

from reslint.config.settings import ClusterSettings
from reslint.model.kinds.description import DescribedObject, Description, passes, steps
from reslint.model.kube.int_or_percent import IntOrPercent, read_count, read_int_or_percent
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.selector import Selector
from reslint.model.workloads.pvcs import Claim, Storage, read_claim
from reslint.model.workloads.workload import (
    Budget,
    KindAdvice,
    Quorum,
    Workload,
    WorkloadType,
)
from reslint.read.document import Field


def add_operator_behaviour(
    workload: Workload, described: DescribedObject, pods: Description
) -> None:
    workload.is_operated_database = pods.get("database", False)
    workload.kind_exempt = frozenset(pods.get("exempt", ()))
    workload.advice = {
        rule: KindAdvice(
            described.text(advice["hint"]),
            described.at(advice["set"]) if "set" in advice else None,
            advice.get("to"),
        )
        for rule, advice in pods.get("advice", {}).items()
        if described.holds(advice.get("when"))
    }
    for budget in described.applying(pods.get("budgets", ()))[:1]:
        workload.operator_budget = _budget(workload, described, budget)
    for unsupported in described.applying(pods.get("doubts", ())):
        message, hint = described.text(unsupported["message"]), described.text(unsupported["hint"])
        workload.add_unsupported(described.at(unsupported["at"]), message, hint)
        if unsupported.get("skips"):
            workload.type = WorkloadType.TASK
    if workload.replicas_at and read_count(workload.replicas_at, -1) < 0:
        message = f"a count of {workload.floor} is assumed: {workload.replicas_at} is no count"
        workload.add_unsupported(workload.replicas_at, message, "Give it a whole number.")
    votes = pods.get("quorum")
    if votes and workload.floor and described.holds(votes.get("when")):
        evidence = described.text(votes.get("evidence", f"its kind, {workload.kind}"))
        workload.quorum = Quorum(votes["system"], workload.floor, evidence, workload.floor_at)
        workload.votes_in = described.text(votes.get("shared_as", ""))


def _budget(workload: Workload, described: DescribedObject, budget: Description) -> Budget:
    at = described.at(budget.get("at"))
    is_minimum = "min_available" in budget
    written = budget["min_available"] if is_minimum else budget.get("max_unavailable", 1)
    filled_in = Field(at.document, at.path, described.text(str(written)))
    limit = read_int_or_percent(filled_in) or IntOrPercent(1)
    selector = workload.selector or Selector.of(workload.pod.written_labels)
    return Budget(
        at.document,
        described.text(budget.get("name", "{name}")),
        Selector.of(described.labels(budget["selects"])) if "selects" in budget else selector,
        min_available=limit if is_minimum else None,
        max_unavailable=None if is_minimum else limit,
        at=at,
        is_from_operator=True,
        is_lifted_for_drains=not budget.get("never_lifted"),
    )


def operated_volumes(
    described: DescribedObject, pods: Description, inventory: Inventory, cluster: ClusterSettings
) -> Iterator[Claim]:
    for volume in described.applying(pods.get("volumes", ())):
        at, name = described.at(volume["at"]), volume.get("name", "data")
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
