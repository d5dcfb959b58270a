"""The pods of a StatefulSet that a selector picks by the name or index that each one gets."""

from collections.abc import Iterator

from reslint.model.kube.constraints import PER_POD_LABELS
from reslint.model.workloads.pod_index import PodIndex
from reslint.model.workloads.workload import Workload
from reslint.selector import Requirement, Selector

POD_NAME = "statefulset.kubernetes.io/pod-name"
POD_INDEX = "apps.kubernetes.io/pod-index"


def has_ordinals(workload: Workload) -> bool:
    """False for an operator's pods, which it names in its own way."""
    return workload.kind == "StatefulSet"


def has_pod(workload: Workload, ordinal: str) -> bool:
    """Whether a StatefulSet may run the pod of this ordinal. One that is switched off counts."""
    if not (ordinal.isascii() and ordinal.isdigit() and len(ordinal) < 10):
        return False
    position = int(ordinal) - (workload.document["spec"]["ordinals"]["start"].integer or 0)
    return position >= 0 and (not workload.ceiling or position < workload.ceiling)


def select_pods(pods: PodIndex, namespace: str, selector: Selector | None) -> dict[Workload, bool]:
    """Return each workload of which it selects a pod, and whether it selects them all."""
    selected = dict.fromkeys(pods.select(namespace, selector), True)
    by_pod = [r for r in selector.requirements if r.key in PER_POD_LABELS] if selector else []
    if selector is None or not any(requirement.values for requirement in by_pod):
        return selected
    rest = [requirement for requirement in selector.requirements if requirement not in by_pod]
    for workload in pods.select(namespace, Selector((*rest, _owners(by_pod)))):
        if has_ordinals(workload):
            selected.pop(workload, None)
            answers = list(_answers(Selector(tuple(by_pod)), workload))
            if any(answers):
                selected[workload] = all(answers)
    return selected


def _owners(by_pod: list[Requirement]) -> Requirement:
    """Return what finds the StatefulSets in question, by the made-up name of their pods."""
    names = next((r.values for r in by_pod if (r.key, r.operator) == (POD_NAME, "In")), ())
    owners = tuple(f"({name.rpartition('-')[0]}-N)" for name in names)
    return Requirement(POD_NAME, "In" if owners else "Exists", owners)


def _answers(selector: Selector, workload: Workload) -> Iterator[bool]:
    """Yield whether it matches each pod that it may name, and then whether it matches the rest."""
    values = (value for requirement in selector.requirements for value in requirement.values)
    ordinals = {value.rpartition("-")[2] for value in values}
    named = {int(ordinal) for ordinal in ordinals if has_pod(workload, ordinal)}
    for ordinal in named:
        yield selector.matches({POD_NAME: f"{workload.name}-{ordinal}", POD_INDEX: str(ordinal)})
    if workload.ceiling is None or len(named) < workload.ceiling:
        yield selector.matches(workload.pod.labels)
