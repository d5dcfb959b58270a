"""What the API server adds to a pod from its Namespace, RuntimeClass and default priority."""

from reslint.model.kube.inventory import Inventory
from reslint.model.kube.pod import Pod
from reslint.model.kube.resources import read_amounts, totals
from reslint.model.kube.taints import read_toleration
from reslint.selector import Selector

BUILT_IN_PRIORITIES = {
    "system-cluster-critical": 2_000_000_000,
    "system-node-critical": 2_000_001_000,
}
#: PodNodeSelector's annotation, and OpenShift's, which yields to it.
NODE_SELECTORS = ("scheduler.alpha.kubernetes.io/node-selector", "openshift.io/node-selector")


def add_namespace_selector(pod: Pod, namespace: str, inventory: Inventory) -> None:
    annotations = inventory.namespace_annotations(namespace)
    if key := next(filter(annotations.__contains__, NODE_SELECTORS), None):
        pairs = (entry.partition("=") for entry in annotations[key].split(","))
        labels = {name.strip(): value.strip(" =") for name, sign, value in pairs if sign}
        pod.node_selection = pod.node_selection.narrowed(Selector.of(labels).requirements)
        pod.namespace_selector = key if labels else ""


def add_runtime_class(pod: Pod, inventory: Inventory) -> None:
    name = pod.fields.spec["runtimeClassName"].text
    if not name:
        return
    runtime = inventory.find("RuntimeClass", None, name)
    if runtime is None:
        pod.unseen_runtime_class = name
        return
    scheduling = runtime["scheduling"]
    wanted = Selector.of(scheduling["nodeSelector"].labels)
    pod.node_selection = pod.node_selection.narrowed(wanted.requirements)
    pod.tolerations += tuple(map(read_toleration, scheduling["tolerations"]))
    pod.overhead = totals(read_amounts(runtime["overhead"]["podFixed"])) or pod.overhead


def priority_class_of(pod: Pod, inventory: Inventory) -> str:
    """The one that it names, else the `globalDefault`; of several, the lowest."""
    if pod.priority_class:
        return pod.priority_class
    defaults = [
        (document["value"].integer or 0, document.name)
        for document in inventory.of_kind("PriorityClass")
        if document["globalDefault"].value is True
    ]
    return min(defaults)[1] if defaults else ""
