"""Tells the calls that a workload can do without from those that it needs."""

from reslint.model.calls.evidence import Mention
from reslint.model.kube.resources import Container
from reslint.model.workloads.workload import Workload
from reslint.read.words import fits, side_jobs


def is_required(caller: Workload, container: Container | None, mention: Mention) -> bool:
    """A call is required unless its names speak of a side job that is not the caller's own.

    Traces are a side job for a shop, but a collector's whole work.
    """
    keys, (service, workloads) = mention.keys, mention.destination
    if any(fits(name, "never_required") for name in (*keys, service.name)):
        return False
    if any(fits(key, "always_required") for key in keys):
        return True
    if any(fits(key, "member_keys") for key in keys) and _is_fellow_member(caller, workloads[0]):
        return False
    jobs = side_jobs(keys)
    if not jobs and not any(fits(key, "store_keys") for key in (*keys, service.name)):
        jobs = side_jobs([service.name, _program(workloads[0])])
    if container and container.keeps_running:
        jobs |= side_jobs([container.name, container.image_name])
    return not jobs or jobs <= side_jobs([caller.name, _program(caller)])


def _is_fellow_member(caller: Workload, callee: Workload) -> bool:
    """Any member of a list will do to join a cluster, but none works without the voters."""
    leads = callee.quorum is not None or fits(callee.name, "leader_names")
    return not leads and runs_same_program(caller, callee)


def runs_same_program(caller: Workload, callee: Workload) -> bool:
    return _program(caller) == _program(callee)


def _program(workload: Workload) -> str:
    """Return its first container's image; where an operator chooses that, its kind."""
    images = (container.image_name for container in workload.pod.app_containers)
    return next(images, "") or workload.kind
