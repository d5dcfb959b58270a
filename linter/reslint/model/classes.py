"""What the API server adds to a pod from its RuntimeClass and from the default PriorityClass."""

from reslint.model.constraints import NodeSelection
from reslint.model.inventory import Inventory
from reslint.model.pod import Pod
from reslint.model.resources import read_amounts, totals
from reslint.model.selector import Selector
from reslint.model.taints import read_toleration
from reslint.read.document import Document

BUILT_IN_PRIORITIES = {
    "system-cluster-critical": 2_000_000_000,
    "system-node-critical": 2_000_001_000,
}


def add_runtime_class(pod: Pod, inventory: Inventory, near: Document) -> None:
    name = pod.fields.spec["runtimeClassName"].text
    if not name:
        return
    runtime = inventory.find("RuntimeClass", None, name, near)
    if runtime is None:
        pod.unseen_runtime_class = name
        return
    scheduling = runtime["scheduling"]
    if wanted := Selector.of(scheduling["nodeSelector"].labels).requirements:
        pod.node_selection = NodeSelection(
            tuple(Selector((*term.requirements, *wanted)) for term in pod.node_selection.terms)
        )
    pod.tolerations += tuple(map(read_toleration, scheduling["tolerations"]))
    pod.overhead = totals(read_amounts(runtime["overhead"]["podFixed"])) or pod.overhead


def priority_class_of(pod: Pod, inventory: Inventory) -> str:
    """The one that it names, else the `globalDefault`; of several, the lowest."""
    if pod.priority_class:
        return pod.priority_class
    defaults = [
        (one["value"].integer or 0, one.name)
        for one in inventory.of_kind("PriorityClass")
        if one["globalDefault"].value is True and inventory.belong(pod.fields.spec.document, one)
    ]
    return min(defaults)[1] if defaults else ""
