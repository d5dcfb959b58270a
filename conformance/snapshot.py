"""A case that stands on a real control plane, and what kubectl shows of it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from conformance.case import Case
from conformance.cluster import Cluster
from conformance.control_plane import ControlPlane, control_plane
from conformance.timers import Timers
from reslint.live import KINDS


class RunningCase(ControlPlane):
    """Pods start and stop only during ``cluster.wait.settle()``: call it after a change."""

    cluster: Cluster

    def snapshot(self) -> str:
        return self.kubectl("get", KINDS, "-A", "-o", "yaml")


@contextlib.contextmanager
def running_case(folder: Path) -> Iterator[RunningCase]:
    """Yield the case once it is steady and every controller has written its status."""
    case, timers = Case.load(folder), Timers()
    with control_plane(timers) as plane:
        cluster = Cluster(plane, timers)
        cluster.start(case)
        cluster.wait.settle()
        yield RunningCase(plane.api, plane.kubeconfig, plane.processes, cluster)
