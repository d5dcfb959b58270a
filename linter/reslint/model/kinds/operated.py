"""What an operator keeps around its pods: budgets, volumes and votes; and a kind's own advice."""

from collections.abc import Iterator

from reslint.config.settings import ClusterSettings
from reslint.model.kinds.description import DescribedObject, Description, passes, steps
from reslint.model.kube.int_or_percent import IntOrPercent, read_count, read_int_or_percent
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.pod import KindAdvice, Prerequisite
from reslint.model.majority import majority_of
from reslint.model.workloads.pvcs import Claim, Storage, read_claim
from reslint.model.workloads.workload import (
    Autoscaler,
    Budget,
    DataCopies,
    Quorum,
    Workload,
    WorkloadType,
)
from reslint.read.document import Field
from reslint.record import replace
from reslint.selector import Selector, read_selector


def add_operator_behaviour(
    workload: Workload, described: DescribedObject, pods: Description, inventory: Inventory
) -> None:
    workload.is_operated_database = pods.get("database", False)
    workload.kind_exempt = frozenset(pods.get("exempt", ()))
    workload.advice = {
        rule: _advice(described, advice)
        for rule, advice in pods.get("advice", {}).items()
        if described.holds(advice.get("when"))
    }
    workload.pod.prerequisites = tuple(
        Prerequisite(described.at(entry["of"]), _advice(described, entry))
        for entry in described.applying(pods.get("prerequisites", ()))
    )
    named = (described.at(path).text for path in pods.get("narrows_services", ()))
    workload.narrowed_services = tuple(filter(None, named))
    if "autoscaler" in pods:
        _scale_by_itself(workload, described, pods["autoscaler"])
    for budget in described.applying(pods.get("budgets", ()))[:1]:
        workload.operator_budget = _budget(workload, described, budget, inventory)
    _add_doubts(workload, described, pods)
    _add_replication(workload, described, pods)


def _add_doubts(workload: Workload, described: DescribedObject, pods: Description) -> None:
    for doubt in described.applying(pods.get("doubts", ())):
        message, hint = described.text(doubt["message"]), described.text(doubt["hint"])
        workload.add_unsupported(described.at(doubt["at"]), message, hint)
        if doubt.get("skips"):
            workload.type = WorkloadType.TASK
    at = workload.replicas_at
    needs_count = pods.get("default_replicas", 1) is None and "fixed_replicas" not in pods
    if needs_count and passes(at, {"set": False}):
        message = f"its pods are not judged: {at} is not set, and has no default"
        workload.add_unsupported(at, message, "Set it. If this is a patch, check the whole object.")
    elif at and read_count(at, -1) < 0:
        message = f"a count of {workload.floor} is assumed: {at} is no count"
        workload.add_unsupported(at, message, "Give it a whole number.")


def _add_replication(workload: Workload, described: DescribedObject, pods: Description) -> None:
    """The standbys that a write waits for, the copies of the data, and the votes."""
    synchronous = pods.get("synchronous")
    if synchronous is not None and described.holds(synchronous.get("when")):
        workload.pods_needed = 1 + read_count(described.at(synchronous.get("standbys")), 1)
    if "copies" in pods and workload.floor > 1:
        at = described.at(pods["copies"]["at"])
        copies = max(read_count(at, 1), 1)
        cause, hint = f"{at} is {copies}{'' if at else ' by default'}", pods["copies"]["hint"]
        workload.data_copies = DataCopies(workload.floor, copies - 1, at, cause, hint)
        workload.copies_in_any_zones = workload.data_copies
    if "roles" in pods:
        roles = (described.at(path) for path in pods["roles"])
        workload.store_role = (
            workload.document,
            *(frozenset(r.texts) or r.as_written for r in roles),
        )
    votes = pods.get("quorum")
    if votes and workload.floor and described.holds(votes.get("when")):
        evidence = described.text(votes.get("evidence", f"its kind, {workload.kind}"))
        auxiliary = min(read_count(described.at(votes.get("auxiliary")), 0), workload.floor)
        workload.quorum = Quorum(
            votes["system"], workload.floor, evidence, workload.floor_at, auxiliary=auxiliary
        )
        workload.votes_in = described.text(votes.get("shared_as", ""))


def _advice(described: DescribedObject, advice: Description) -> KindAdvice:
    at = described.at(advice["set"]) if "set" in advice else None
    return KindAdvice(described.text(advice["hint"]), at, advice.get("to"))


def _scale_by_itself(workload: Workload, described: DescribedObject, bounds: Description) -> None:
    minimum, maximum = described.at(bounds["minimum"]), described.at(bounds["maximum"])
    lowest, highest = read_count(minimum, bounds.get("default_minimum", 1)), read_count(maximum, 0)
    ceiling = max(highest, lowest) if highest else None
    workload.floor, workload.floor_at, workload.ceiling = lowest, minimum, ceiling
    target = (workload.kind, workload.name, minimum)
    workload.autoscaler = Autoscaler(workload.document, *target, lowest, minimum, ceiling, maximum)


def _budget(
    workload: Workload, described: DescribedObject, budget: Description, inventory: Inventory
) -> Budget:
    at = described.at(budget.get("at"))
    is_minimum = "min_available" in budget or "majority_of" in budget
    written = budget.get("min_available", budget.get("max_unavailable", 1))
    if "majority_of" in budget:
        written = majority_of(read_count(described.at(budget["majority_of"]), workload.floor))
    mover = budget.get("lifted_by_webhook")
    has_mover = bool(mover and inventory.find("ValidatingWebhookConfiguration", None, mover))
    filled_in = Field(at.document, at.path, described.text(str(written)))
    limit = read_int_or_percent(filled_in) or IntOrPercent(1)
    selector = workload.selector or Selector.of(workload.pod.written_labels)
    if "selects" in budget:
        selector = Selector.of(described.labels(budget["selects"]))
    return Budget(
        at.document,
        described.text(budget.get("name", "{name}")),
        read_selector(described.at(budget["selector"])) if "selector" in budget else selector,
        min_available=limit if is_minimum else None,
        max_unavailable=None if is_minimum else limit,
        at=at,
        is_from_operator=True,
        is_lifted_for_drains=has_mover or not budget.get("never_lifted"),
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
            yield replace(claim, per_pod=True)
