"""What requests from outside reach."""

from reslint.api import Release, Service, Workload


def entered_services(whole: Release) -> set[Service]:
    backends = (backend for entry_point in whole.entry_points for backend in entry_point.backends)
    return {backend.service for backend in backends if backend.service}


def entered_workloads(whole: Release) -> set[Workload]:
    backends = (backend for entry_point in whole.entry_points for backend in entry_point.backends)
    return {workload for backend in backends for workload in backend.workloads}
