"""Whether the pods of a changed spec find nodes while those of today's spec still run.

`Outcome.rollout` is about an update that changes no constraint. Here the old pods stand wherever
today's spec lets them, and keep their own requests and anti-affinity until they go.
"""

from collections.abc import Mapping

from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.constraints import AffinityTerm
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.record import replace
from reslint.selector import Selector
from reslint.simulate.simulator import Simulator

_OLD_REVISION = "(today's)"
#: A larger workload is proven only if all its old and new pods fit at once.
_MAX_STEPS = 16
_MAX_PODS = 10_000


def unproven_upgrades(simulator: Simulator, earlier: Mapping[Workload, Workload]) -> set[Workload]:
    """Return those whose new pods may not start. `earlier` gives each as it runs today."""
    release, cluster = simulator.release, simulator.cluster
    unproven = _unproven(release, cluster, earlier, {new: new.floor for new in earlier})
    # An autoscaler may stand at its maximum on the day, and its pools with it.
    peaks = {new: min(new.ceiling or _MAX_PODS, _MAX_PODS) for new in earlier}
    if any(pods > new.floor for new, pods in peaks.items()):
        at_peak = _unproven(release, cluster.grown, earlier, peaks)
        unproven |= {new for new in at_peak if peaks[new] > new.floor}
    return unproven


def _unproven(
    release: Release,
    cluster: Cluster,
    earlier: Mapping[Workload, Workload],
    replicas: Mapping[Workload, int],
) -> set[Workload]:
    def short_of_nodes(counts: Mapping[Workload, tuple[int, int]]) -> set[Workload]:
        """Return those whose new pods may not all start. `counts` has the old and the new."""
        pods = {own: replicas.get(own, own.floor) for own in release.all_workloads}
        pods |= {new: new_pods for new, (_, new_pods) in counts.items()}
        running = {own: _running(own, count) for own, count in pods.items()}
        old = [_old_pods(earlier[new], count) for new, (count, _) in counts.items() if count]
        simulator = Simulator(release.running([*running.values(), *old]), cluster)
        return {new for new in counts if simulator.outcome(running[new]).ready.min < pods[new]}

    short_at_once = short_of_nodes({new: (pods, pods) for new, pods in replicas.items()})
    unproven = {
        new
        for new in short_at_once
        if replicas[new] > _MAX_STEPS or (new.strategy and new.strategy.keeps_old_pods)
    }
    for started in range(_MAX_STEPS):
        # A controller waits only when it may remove no more old pods.
        waiting = {
            new: (max(_min_available(new, replicas[new]) - started, 0), started + 1)
            for new in replicas
            if new in short_at_once and new not in unproven and started < replicas[new]
        }
        if not waiting:
            break
        unproven |= short_of_nodes(waiting)
    return unproven


def _min_available(workload: Workload, replicas: int) -> int:
    """Return the pods that stay available throughout an update."""
    strategy = workload.strategy
    return replicas - (strategy.unavailable(replicas) if strategy else 1)


def _running(workload: Workload, pods: int) -> Workload:
    """All at one priority: an upgrade that has to preempt costs pods."""
    ceiling = pods if workload.ceiling else workload.ceiling
    pod = replace(workload.pod, priority_class="")
    return replace(workload, pod=pod, floor=pods, ceiling=ceiling, autoscaler=None)


def _old_pods(workload: Workload, pods: int) -> Workload:
    """Without spreads and affinity: the controller may leave any of them for last."""
    old = _running(workload, pods)
    revision = old.pod.revision_label
    pod = replace(
        old.pod,
        labels={**old.pod.labels, **({revision: _OLD_REVISION} if revision else {})},
        spreads=(),
        affinity=(),
        anti_affinity=tuple(_of_old_revision(term, revision) for term in old.pod.anti_affinity),
    )
    return replace(old, name=f"{old.name} {_OLD_REVISION}", pod=pod, claims=(), budgets=())


def _of_old_revision(term: AffinityTerm, revision: str | None) -> AffinityTerm:
    if term.matched is None:
        return term
    requirements = (
        found._replace(values=(_OLD_REVISION,)) if found.key == revision and found.values else found
        for found in term.matched.requirements
    )
    return term._replace(matched=Selector(tuple(requirements)))
