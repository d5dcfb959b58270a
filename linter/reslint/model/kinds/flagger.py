"""The workloads that Flagger makes of a Canary's target."""

from collections.abc import Iterator
from typing import Any

from reslint.config.settings import Settings
from reslint.model.kinds.description import DescribedObject, Description
from reslint.model.kinds.workloads import pod_fields, read_workload
from reslint.model.kube.inventory import Inventory
from reslint.model.workloads.flagger import SELECTOR_LABELS, SUFFIX, Canary
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.read.document import Field


def primary_and_canary(
    canary: Canary,
    described: DescribedObject,
    pods: Description,
    inventory: Inventory,
    settings: Settings,
) -> Iterator[Workload]:
    """Yield the primary, then the target's own pods, which run only during an analysis."""
    written = read_workload(described, pods, inventory, settings)
    if not canary.primary_selector:
        labels = ", ".join(SELECTOR_LABELS)
        message = f"Flagger's primary is not judged: the selector has none of {labels}"
        hint = "Select by one of them, or waive this if Flagger has other -selector-labels."
        written.add_unsupported(canary.target["spec"]["selector"], message, hint)
        yield written
        return
    fields = pod_fields(described, pods)
    copy = {**pods, "selector": None, "selector_labels": canary.primary_selector}
    if canary.target.kind == "Deployment":
        copy["fixed_replicas"] = max(written.floor, 1)
        fields = fields._replace(
            spread=_renamed(fields.spread, canary.target.name),
            pod_anti_affinity=_renamed(fields.pod_anti_affinity, canary.target.name),
        )
    primary = read_workload(described, copy, inventory, settings, fields)
    if canary.target.kind == "Deployment":
        primary.pod.rewritten_labels = {
            key: canary.target.name
            for key, value in canary.primary_selector.items()
            if value == canary.target.name + SUFFIX
        }
    yield primary
    written.type, written.component = WorkloadType.TASK, "canary"
    yield written


def _renamed(field: Field, name: str) -> Field:
    """Flagger rewrites a selector's value only if that is the target's name."""

    def rename(value: Any, label: object = None) -> Any:
        if isinstance(value, dict):
            return {
                key: rename(item, value.get("key") if key == "values" else key)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [rename(item, label) for item in value]
        return name + SUFFIX if value == name and label in SELECTOR_LABELS else value

    return Field(field.document, field.path, rename(field.value))
