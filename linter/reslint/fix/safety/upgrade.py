"""One workload, as it runs today and as the fixes would leave it."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any

from msgspec import Struct

from reslint.engine.releases import LoadedRelease
from reslint.fix.state import ReleaseState
from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import NodeGroup
from reslint.model.kube.constraints import AffinityTerm, Spread
from reslint.model.kube.resources import PROBES
from reslint.model.workloads.workload import Workload
from reslint.read.document import Field
from reslint.simulate.inputs.constraints import host_ports


class Upgrade(Struct, eq=False, dict=True):
    """The update of one workload from the spec that runs today to the fixed one."""

    old: Workload
    new: Workload
    today: LoadedRelease
    #: The release once it is fixed.
    state: LoadedRelease
    #: An error that is left keeps the new pods from starting.
    is_stopped: bool

    @property
    def added_pods(self) -> int:
        return max(self.new.floor - self.old.floor, 0)

    @cached_property
    def replaces_pods(self) -> bool:
        return _template(self.old) != _template(self.new)

    @property
    def template_at(self) -> tuple[Field, ...]:
        pod = self.new.pod
        return (*pod.fields, *(container.resources_at for container in pod.containers))

    @cached_property
    def new_spreads(self) -> list[Spread]:
        """The hard ones that may refuse a node which today's pods may use."""
        old, new = self.old.pod, self.new.pod
        known = {_demand(spread) for spread in old.spreads if spread.hard}
        # A toleration shows such a spread a further zone, which then has to be filled first.
        sees_more = old.tolerations != new.tolerations
        return [
            spread
            for spread in new.spreads
            if spread.hard
            and (_demand(spread) not in known or (sees_more and spread.honors_taints))
        ]

    @cached_property
    def new_terms(self) -> list[AffinityTerm]:
        """The required terms of affinity and anti-affinity that today's pods do not have."""
        old, new = self.old.pod, self.new.pod
        known = {_demand(term) for term in old.affinity + old.anti_affinity if term.required}
        terms = new.affinity + new.anti_affinity
        return [term for term in terms if term.required and _demand(term) not in known]

    @cached_property
    def new_revision_keys(self) -> list[Field]:
        """The spreads and terms that stop counting the old pods."""
        old, new = self.old.pod, self.new.pod
        spreads = {_demand(s) for s in old.spreads if s.hard and not s.per_revision}
        terms = {_demand(t) for t in old.anti_affinity if t.required and t.selects_other_revisions}
        by_revision = [s for s in new.spreads if s.hard and s.per_revision]
        own_revision = [t for t in new.anti_affinity if not t.selects_other_revisions]
        return [
            *(spread.at for spread in by_revision if _demand(spread) in spreads),
            *(term.at for term in own_revision if _demand(term) in terms),
        ]

    @property
    def selects_other_nodes(self) -> bool:
        return self.old.pod.node_selection != self.new.pod.node_selection

    @property
    def needs_own_nodes_today(self) -> bool:
        """Whether each pod, old or new, takes a node or a zone for itself."""
        pod = self.old.pod
        has_anti_affinity = any(term.required and term.selects_self for term in pod.anti_affinity)
        return has_anti_affinity or bool(host_ports(pod))

    @cached_property
    def nodes(self) -> tuple[NodeGroup, ...]:
        """Those that the new pods may use. A profile's are no evidence, whoever named it."""
        cluster = self.state.simulator.cluster
        allowed = eligible_nodes(self.new.pod, cluster).allowed
        # Nor are those that Karpenter has yet to make, or that no object declares.
        is_open = cluster.pools and any(group.size is None for group in allowed)
        return () if cluster.source == "profile" or is_open else allowed

    @property
    def are_nodes_counted(self) -> bool:
        return bool(self.nodes) and all(group.size is not None for group in self.nodes)


def upgrades(today: ReleaseState, fixed: ReleaseState) -> Iterator[Upgrade]:
    """Those of the workloads that change. Jobs are among them, as a chart's keys may reach one."""
    return (each for each in versions(today, fixed) if _state(each.old) != _state(each.new))


def versions(today: ReleaseState, fixed: ReleaseState) -> Iterator[Upgrade]:
    """Yield each workload with its earlier self, whether it changes or not."""
    stopped = {r.workload.document for r in fixed.report.results if r.survival.is_stopped}
    earlier = {key: (old, loaded) for keys, old, loaded in _workloads(today) for key in keys}
    for keys, new, loaded in _workloads(fixed):
        if found := next(filter(None, map(earlier.get, keys)), None):
            old, before = found
            yield Upgrade(old, new, before, loaded, new.document in stopped)


def _workloads(state: ReleaseState) -> Iterator[tuple[list[Hashable], Workload, LoadedRelease]]:
    """Yield each with the keys by which to find its earlier version, the surest first."""
    for loaded in state.releases:
        release = loaded.release
        for workload in (*release.workloads, *release.skipped):
            name, path = workload.full_name, workload.document.path
            in_file = name, path, release.environment.name
            yield [(*in_file, release.combination), in_file, (name, path), name], workload, loaded


def _state(workload: Workload) -> tuple[object, ...]:
    # A DaemonSet's is not simulated, and so is not in the model.
    of_daemon_set = workload.document["spec"]["updateStrategy"]
    strategy = (workload.strategy.at if workload.strategy else of_daemon_set).value
    return workload.floor, workload.ceiling, strategy, _template(workload)


def _template(workload: Workload) -> list[Any]:
    """Without variables and annotations, which may differ from one render to the next."""
    pod, spec = workload.pod, workload.pod.fields.spec
    is_plain = bool(spec["containers"]) and spec.path[-2:] == ("template", "spec")
    parts = ("containers", "initContainers", "volumes")
    sizes = (amounts for c in pod.containers for amounts in (c.requests, c.limits))
    return [
        *(field.value for field in pod.fields[1:]),
        *(_demand(term) for term in pod.anti_affinity if term.required),
        *({name: amount.value for name, amount in amounts.items()} for amounts in sizes),
        *(c.at[key].value for c in pod.containers for key in (*PROBES, "image", "lifecycle")),
        {key: at.value for key, at in spec.entries() if is_plain and key not in parts},
    ]


def _demand(constraint: Spread | AffinityTerm) -> Hashable:
    """What it asks of the nodes, whichever revisions it counts."""
    if isinstance(constraint, AffinityTerm):
        return constraint.topology_key, constraint.selector, constraint.selects_self
    counted = constraint.selector, constraint.counts_self
    return constraint.topology_key, constraint.max_skew, constraint.min_domains, counted
