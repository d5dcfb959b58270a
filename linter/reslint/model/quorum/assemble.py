"""Puts the workloads of each data store together, and works out what it needs."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

from reslint.model.kube.inventory import Inventory
from reslint.model.programs.stores import OwnStores, store_named
from reslint.model.quorum.arithmetic import of_replica_set, of_shards, of_three_copies
from reslint.model.quorum.described import needs_of
from reslint.model.quorum.evidence import StoreContainer
from reslint.model.quorum.faults import member_faults, resource_faults, shared_ids
from reslint.model.quorum.kafka import add_replication_faults
from reslint.model.quorum.standbys import add_standbys_needed
from reslint.model.quorum.systems import examine
from reslint.model.workloads.workload import Workload, WorkloadFact
from reslint.record import replace

_Declared = Mapping[Workload, bool | None]
_LEAVE_NO_SPARE = ("one-id", "founds", "unreplicated", "one-copy", "all-in-sync")
_NO_PEER = r"localhost|127\.|0\.0\.0\.0|[$`]"


def assemble_stores(
    candidates: Mapping[Workload, OwnStores], declared: _Declared, inventory: Inventory
) -> None:
    """Set `quorum`, `store_faults` and what follows from them."""
    _join_operated([workload for workload in candidates if workload.quorum])
    for workload, own in candidates.items():
        _add_operated_needs(workload, own)
    examined = (examine(w, inventory, own) for w, own in candidates.items() if not w.quorum)
    members = list(filter(None, examined))
    voters = [m for m in members if m.found.evidence and declared[m.workload] is not False]
    non_voters = [member for member in members if not member.found.evidence]
    for member in non_voters:
        _add_non_voter(member, declared)
    clusters = _clusters(voters)
    for group in clusters:
        _give_quorum(group, declared)
    for group in (*clusters, *([member] for member in non_voters)):
        for workload, fault in shared_ids(group) if _has_ids(group[0]) else ():
            workload.store_faults += (fault,)
    add_standbys_needed([member for member in members if member.store.needs == "standbys"])
    for member in members:
        if member.found.evidence or not declared[member.workload]:
            member.workload.store_faults += tuple(member_faults(member))
    add_replication_faults(members, list(candidates), inventory)
    for workload, own in candidates.items():
        workload.store_faults += tuple(resource_faults(workload, own))
        if any(fault.kind in _LEAVE_NO_SPARE for fault in workload.store_faults):
            workload.facts |= {WorkloadFact.NEEDS_EVERY_POD}


def _add_non_voter(member: StoreContainer, declared: _Declared) -> None:
    """Note that it may vote after all, and which workloads can stand in for it."""
    workload, store, process = member.workload, member.store, member.process
    if member.found.unsupported and declared[workload] is None:
        workload.unsupported += member.found.unsupported
        workload.facts |= {WorkloadFact.POSSIBLE_QUORUM}
    if store.roles and (peers := process.value(*store.peers)):
        workload.store_role = (workload.namespace, peers, tuple(map(process.value, store.roles)))


def _has_ids(member: StoreContainer) -> bool:
    """Whether its pods are to know each other, as voters and Kafka's brokers do."""
    return member.workload.quorum is not None or member.store.reader == "kraft"


def _join_operated(workloads: Sequence[Workload]) -> None:
    groups: dict[Hashable, list[Workload]] = defaultdict(list)
    for workload in workloads:
        if workload.votes_in:
            groups[workload.kind, workload.namespace, workload.votes_in].append(workload)
    for parts in (tuple(group) for group in groups.values() if len(group) > 1):
        pods = sum(part.floor for part in parts)
        for part in parts:
            part.quorum = part.quorum and replace(part.quorum.run_by(pods), parts=parts)
            part.facts |= {WorkloadFact.QUORUM_PART}


def _add_operated_needs(workload: Workload, own: OwnStores) -> None:
    """A custom resource names its system, whose description tells what it needs."""
    if (quorum := workload.quorum) is None:
        return
    auxiliary = sum(part.quorum.auxiliary for part in quorum.parts or [workload] if part.quorum)
    needs = {
        "shards": of_shards(quorum.voters, auxiliary // max(quorum.voters - auxiliary, 1)),
        "replica-set": of_replica_set(quorum.voters, auxiliary),
        "three-copies": of_three_copies(quorum.voters, knows_zones=False),
    }.get(store_named(quorum.system, own).needs)
    if needs is not None:
        workload.quorum = replace(quorum, **needs._asdict())


def _clusters(members: Sequence[StoreContainer]) -> list[list[StoreContainer]]:
    groups: dict[tuple[str, str, Hashable], list[StoreContainer]] = defaultdict(list)
    for member in members:
        groups[member.store.name, member.workload.namespace, _cluster_key(member)].append(member)
    by_name: dict[Hashable, list[list[StoreContainer]]] = defaultdict(list)
    for (system, namespace, _), group in groups.items():
        if name := group[0].process.value(*group[0].store.cluster_name):
            by_name[system, namespace, name].append(group)
    # An arbiter serves nothing by itself, so it belongs to the only cluster of its name.
    for namesakes in by_name.values():
        with_data = [group for group in namesakes if not all(m.is_arbiter for m in group)]
        for group in namesakes if len(with_data) == 1 else ():
            if group is not with_data[0]:
                with_data[0].extend(group)
                group.clear()
    return [sorted(group, key=lambda m: m.is_arbiter) for group in groups.values() if group]


def _cluster_key(member: StoreContainer) -> Hashable:
    """Equal for the workloads of one cluster. Unrelated ones often share a name, such as `rs0`."""
    workload, store, process = member.workload, member.store, member.process
    if member.found.members or store.reader:
        return member.found.members if len(member.found.members) > workload.floor else workload
    name, peers = process.value(*store.cluster_name), process.value(*store.peers)
    if re.search(r"\w", peers) and not re.match(_NO_PEER, peers):
        return name, peers
    service = workload.document["spec"]["serviceName"].text
    return (name, service) if service else workload


def _give_quorum(group: Sequence[StoreContainer], declared: _Declared) -> None:
    parts = tuple(member.workload for member in group)
    pods, is_split = sum(part.floor for part in parts), len(parts) > 1
    # One pod that could be joined by others is a plain single server.
    if group[0].found.is_fixed and not group[0].found.members and pods < 2:
        return
    voters = group[0].found.quorum(group[0].store.name, parts[0]).run_by(pods).voters
    needs, assumed = needs_of(group, voters)
    if assumed and not any(declared[part] for part in parts):
        parts[0].unsupported += (assumed,)
    for member in group if pods else ():
        workload, store, found = member.workload, member.store, member.found
        quorum = replace(found.quorum(store.name, workload).run_by(pods), **needs._asdict())
        if is_split or found.is_part:
            quorum = replace(quorum, parts=parts, absent=quorum.absent if is_split else 0)
            workload.facts |= {WorkloadFact.QUORUM_PART}
        elif found.unsupported:
            workload.facts |= {WorkloadFact.POSSIBLE_QUORUM}
        workload.quorum = quorum
        if not (is_split and found.is_part):
            workload.unsupported += found.unsupported
