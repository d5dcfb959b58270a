"""Plays the nodes until something holds, and tells a stuck cluster from a slow one."""

import time
from collections.abc import Callable

from conformance.api import Obj, url
from conformance.control_plane import ControlPlane
from conformance.errors import ConformanceError
from conformance.mirror import CANARY_NAMESPACE, Mirror
from conformance.nodes import Nodes
from conformance.objects import condition, is_terminating, key_of, owner_of, replicas_of
from conformance.timers import Timers

POLL_SECONDS = 0.07
# A controller's next move takes a few exchanges with the API server, as does a round trip.
ROUND_TRIPS_OF_QUIET = 3


def _canaries() -> tuple[Obj, Obj]:
    """A ReplicaSet without pods, and a pod that fits no node."""
    metadata = {"generateName": "canary-", "namespace": CANARY_NAMESPACE}
    labels = {"app": "canary"}
    pod = {
        "nodeSelector": {"conformance.example/nowhere": "true"},
        "containers": [{"name": "c", "image": "none"}],
    }
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"replicas": 0, "selector": {"matchLabels": labels}, "template": template}
    return (
        {"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata, "spec": spec},
        {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod},
    )


class Waiter:
    def __init__(self, plane: ControlPlane, mirror: Mirror, nodes: Nodes, timers: Timers) -> None:
        self._api, self._processes = plane.api, plane.processes
        self._mirror, self._nodes = mirror, nodes
        self._deadline = timers.deadline
        self.quiet = timers.quiet

    def until(self, what: str, done: Callable[[], object]) -> None:
        deadline = time.monotonic() + self._deadline
        while not done():
            self._processes.check()
            if not self._mirror.is_watching():
                raise ConformanceError("a watch ended")
            if time.monotonic() > deadline:
                raise ConformanceError(f"timed out waiting for {what}")
            self._nodes.play()
            time.sleep(POLL_SECONDS)

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.until("a pause to end", lambda: time.monotonic() > end)

    def settle(self, done: Callable[[], bool] = lambda: False) -> None:
        """Wait until ``done()`` holds, or until a responsive control plane has stopped acting."""
        self._mirror.changed = time.monotonic()

        def settled() -> bool:
            mark = self._mirror.changed
            at_rest = (self.still_for(0.25) and done()) or self._stays_quiet(mark)
            return at_rest and self._caught_up() and self._mirror.changed == mark

        self.until("the cluster to settle", settled)

    def still_for(self, seconds: float) -> bool:
        """Whether nothing has changed for that long, and the scheduler has judged every pod."""
        return time.monotonic() - self._mirror.changed >= seconds and all(
            condition(pod, "PodScheduled") for pod in self._mirror.items("Pod")
        )

    def round_trip(self) -> float:
        """Make the controllers and the scheduler answer; return how long they took."""
        api, start = self._api, time.monotonic()
        replicaset, pod = map(api.create, _canaries())
        path = url("ReplicaSet", replicaset)
        self.until(
            "the controller manager",
            lambda: api.call("GET", path)["status"].get("observedGeneration"),
        )
        self.until(
            "the scheduler", lambda: condition(api.call("GET", url("Pod", pod)), "PodScheduled")
        )
        took = time.monotonic() - start
        api.call("DELETE", path)
        self._nodes.remove_pod(pod)
        return took

    def _stays_quiet(self, mark: float) -> bool:
        """Silence counts only between two answers, and must be longer the slower they come."""
        if not self.still_for(self.quiet / 2):
            return False
        self._cut_backoff()
        silence = max(self.quiet / 2, ROUND_TRIPS_OF_QUIET * self.round_trip())
        end = time.monotonic() + silence
        self.until("quiet", lambda: self._mirror.changed != mark or time.monotonic() > end)
        return self._mirror.changed == mark and self.round_trip() < silence

    def _cut_backoff(self) -> None:
        """Make the controllers that could not create a pod try again now."""
        patch = {"metadata": {"annotations": {"conformance.example/retry": str(time.time())}}}
        for kind in ("ReplicaSet", "StatefulSet"):
            for owner in self._api.items(kind):
                if owner["status"].get("replicas", 0) < replicas_of(owner):
                    self._api.call("PATCH", url(kind, owner), patch, ok=(404,))

    def _caught_up(self) -> bool:
        return (
            not any(self._nodes.unfinished_pods())
            and not any(map(self._owes_pods, self._mirror.items("Job")))
            and self._mirror.is_current()
        )

    def _owes_pods(self, job: Obj) -> bool:
        """Whether a Job has yet to make a pod: its controller may be silent for long before."""
        was_refused = (job["metadata"]["uid"], "FailedCreate") in self._mirror.warnings
        if was_refused or job["spec"].get("suspend") or condition(job, "Failed"):
            return False
        pods = [pod for pod in self._mirror.items("Pod") if owner_of(pod) == key_of(job)]
        parallelism: int = job["spec"]["parallelism"]
        wanted: int = min(parallelism, job["spec"].get("completions", parallelism))
        return sum(not is_terminating(pod) for pod in pods) < wanted
