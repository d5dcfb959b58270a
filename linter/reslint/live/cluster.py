"""All that `verify` learns of a snapshot: the one subject of the live rules."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from reslint.errors import InputError
from reslint.live.drain.plan import DrainPlan
from reslint.live.drain.simulation import plan_drain
from reslint.live.placement import Placement, find_placements
from reslint.live.retire import RetiredQuorum, retire
from reslint.live.snapshot import LiveNode, Snapshot
from reslint.live.vault import VaultOutput
from reslint.live.vault_votes import with_vault_output
from reslint.live.votes import Votes, assume_votes, count_votes, quorum_gaps
from reslint.model.workloads.workload import Unsupported, Workload
from reslint.read.document import Document
from reslint.wording import count, listed, suggestion


class LiveCluster(Struct):
    """A running cluster as `verify` sees it: where pods stand, votes, and a planned drain."""

    snapshot: Snapshot
    namespace: str | None
    #: With a drain, only those that have a pod on its node.
    placements: list[Placement]
    quorums: list[Votes]
    drain: DrainPlan | None
    notes: list[str]
    #: With `--retire`, what becomes of each quorum.
    retired: list[RetiredQuorum] | None = None

    @property
    def judged(self) -> list[Placement]:
        """The placements to judge: none, when the question is a drain."""
        return [] if self.drain else self.placements

    def uncounted_quorums(self) -> Iterator[tuple[Workload, Unsupported]]:
        """Why a workload's votes are not counted, or may be miscounted."""
        counted = {part for votes in self.quorums for part in votes.placements}
        for placement in self.placements:
            workload = placement.workload
            for gap in quorum_gaps(workload, self.snapshot)[:1]:
                is_open = placement.is_replicated and placement not in counted
                if is_open or gap.at is workload.floor_at:
                    yield workload, gap


def inspect_cluster(
    snapshot: Snapshot,
    vault: Mapping[VaultOutput, Document],
    namespace: str | None,
    without: str | None,
    is_for_good: bool = False,
) -> LiveCluster:
    everything = find_placements(snapshot)
    placements = _in_namespace(everything, namespace, snapshot)
    counted = list(count_votes(snapshot, everything))
    elsewhere = [votes for votes in counted if namespace and votes.is_outside(namespace)]
    quorums = with_vault_output([v for v in counted if v not in elsewhere], placements, vault)
    notes = list(_notes(snapshot, placements))
    shown = [placement for placement in placements if placement.replicas]
    if without is None:
        if namespace:
            quorums = [votes for votes in quorums if votes.about is not snapshot.cluster]
        return LiveCluster(snapshot, namespace, shown, quorums, None, notes)
    known = [*quorums, *elsewhere]
    possible = [*known, *assume_votes(snapshot, everything, known)]
    drain = plan_drain(_node(without, snapshot), snapshot, everything, possible, is_for_good)
    if namespace:
        whole, drain = drain, drain.within(namespace)
        if drain.is_safe and not whole.is_safe:
            notes.append(f"Other namespaces stand in the way of draining {without}; leave out -n.")
    if not drain.node.is_ready:
        notes.append(f"{without} is not Ready: its pods stay Terminating until it returns.")
    if drain.pods and not snapshot.inventory.of_kind("PodDisruptionBudget"):
        notes.append("The snapshot holds no PodDisruptionBudget; if the cluster has any, add pdb.")
    shown = [part for part in shown if any(pod.node_name == without for pod in part.pods)]
    retired = None
    if is_for_good:
        retired = [retire(votes, without, drain.movable, snapshot.inventory) for votes in quorums]
    return LiveCluster(snapshot, namespace, shown, quorums, drain, notes, retired)


def _in_namespace(
    placements: list[Placement], namespace: str | None, snapshot: Snapshot
) -> list[Placement]:
    if not namespace:
        return placements
    release = snapshot.release
    known = {release.namespace_of(d) for d in release.documents if d.namespace or d.kind == "Pod"}
    if namespace not in known:
        hint = suggestion(namespace, known)
        raise InputError(f"the snapshot holds nothing of namespace {namespace}{hint}")
    return [placement for placement in placements if placement.workload.namespace == namespace]


def _node(name: str, snapshot: Snapshot) -> LiveNode:
    nodes = snapshot.nodes
    if node := nodes.get(name):
        return node
    hint = suggestion(name, nodes) or f"; it has {listed(nodes)}"
    raise InputError(f"the snapshot has no node {name}{hint}")


def _notes(snapshot: Snapshot, placements: list[Placement]) -> Iterator[str]:
    nodes = snapshot.nodes
    if down := [node.name for node in nodes.values() if not node.is_ready]:
        yield f"Not Ready, so their pods do not count: {listed(down)}."
    if lacking := [name for name in snapshot.pods_on if name and name not in nodes]:
        yield f"Not in the snapshot, so their pods do not count: {listed(lacking)}."
    if not snapshot.is_zoned:
        where = f"are all in {snapshot.zones[0]}" if snapshot.zones else "have no zone label"
        yield f"The nodes {where}, so zones are not judged."
    if implied := [p.workload for p in placements if not snapshot.shows(p.workload.document)]:
        kinds = listed(sorted({workload.kind for workload in implied}))
        yield f"{count(len(implied), 'workload')} ({kinds}) known by pods alone; add the kind."
