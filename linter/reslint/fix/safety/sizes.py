"""The risks of changing what a pod requests, and what it may use."""

from collections.abc import Iterator
from typing import NamedTuple

from reslint.fix.safety.risk import Risk
from reslint.fix.safety.upgrade import Upgrade
from reslint.model.kube.quantity import format_quantity, parse_quantity
from reslint.model.kube.resources import NO_RESOURCES, Amounts, Container, Resources
from reslint.model.programs.stateful import Program
from reslint.model.workloads.workload import WorkloadType
from reslint.read.document import Field


class _Sized(NamedTuple):
    """The pod's own `resources`, or those of one container, before and after."""

    at: Field
    old: Resources | Container
    new: Resources | Container


def size_risks(upgrade: Upgrade) -> Iterator[Risk]:
    old, new = upgrade.old.pod, upgrade.new.pod
    earlier = {container.name: container for container in old.containers}
    parts = [_Sized(new.fields.spec["resources"], old.resources, new.resources)]
    parts += [_Sized(c.resources_at, earlier.get(c.name, NO_RESOURCES), c) for c in new.containers]
    for part in parts:
        yield from _of_limits(upgrade, part)
        for resource in part.new.requests:
            if _amount(part.new.requests, resource) > _amount(part.old.requests, resource):
                yield from _of_request(upgrade, part, resource)


def _of_limits(upgrade: Upgrade, part: _Sized) -> Iterator[Risk]:
    workload, inventory = upgrade.new, upgrade.state.release.inventory
    for resource in part.new.limits:
        limit, was = _amount(part.new.limits, resource), _amount(part.old.limits, resource)
        if not limit or 0 < was <= limit:
            continue
        at, size = (part.at["limits"][resource],), format_quantity(resource, limit)
        containers = [part.new] if isinstance(part.new, Container) else workload.pod.containers
        for container in containers if resource == "memory" else ():
            if (heap := Program(workload, inventory).heap_of(container)) >= limit:
                given = f"its settings give it {format_quantity(resource, heap)}"
                reason = f"container {container.name} would be OOM-killed under {size}: {given}"
                yield Risk(workload, reason, at, is_harmful=True)
        if not _is_given(upgrade, part, resource):
            yield Risk(workload, f"its peak {resource} stays under the new limit", at, size)


def _of_request(upgrade: Upgrade, part: _Sized, resource: str) -> Iterator[Risk]:
    workload, at = upgrade.new, (part.at["requests"][resource],)
    total = workload.pod.requests.get(resource, 0)
    size = format_quantity(resource, total)
    sized = [group for group in upgrade.nodes if resource in (group.allocatable or ())]
    small = [group for group in sized if (group.allocatable or {})[resource] < total]
    if small and (workload.type is WorkloadType.DAEMON_SET or len(small) == len(upgrade.nodes)):
        reason = f"a pod would request {size} of {resource}, more than {small[0].name} can allocate"
        yield Risk(workload, reason, at, is_harmful=True)
    if _is_given(upgrade, part, resource):
        return
    is_room_known = bool(sized) and len(sized) == len(upgrade.nodes)
    # Only a Deployment's or a StatefulSet's pods are placed by the simulator.
    if not is_room_known or workload.type is not WorkloadType.SCALABLE:
        detail = f"{size} of {resource} a pod"
        yield Risk(workload, "the nodes have room for the larger requests", at, detail)
    if _scales_by_utilization(upgrade, resource):
        premise = f"its autoscaler may run fewer pods, since it scales on {resource} per request"
        yield Risk(workload, premise, at)


def _is_given(upgrade: Upgrade, part: _Sized, resource: str) -> bool:
    """`--cpu` and `--memory` are the user's word for the containers that state no size."""
    settings = upgrade.state.release.settings.fix
    word = parse_quantity({"cpu": settings.cpu, "memory": settings.memory}.get(resource))
    sides = (part.old.requests, part.new.requests), (part.old.limits, part.new.limits)
    amounts = [(_amount(old, resource), _amount(new, resource)) for old, new in sides]
    changed = {now for was, now in amounts if was != now}
    return changed == {word} and (resource == "cpu" or not _amount(part.old.requests, resource))


def _scales_by_utilization(upgrade: Upgrade, resource: str) -> bool:
    autoscaler = upgrade.new.autoscaler
    if autoscaler is None or not upgrade.old.pod.requests.get(resource):
        return False
    spec = autoscaler.document["spec"]
    metrics = (m[key] for m in spec["metrics"] for key in ("resource", "containerResource"))
    return any(
        metric["name"].text == resource and metric["target"]["type"].text == "Utilization"
        for metric in metrics
    ) or any(trigger["type"].text == resource for trigger in spec["triggers"])


def _amount(amounts: Amounts, resource: str) -> int:
    return (amounts[resource].value or 0) if resource in amounts else 0
