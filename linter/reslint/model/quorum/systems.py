"""Asks each system that we know whether a workload's pods are its members."""

from collections.abc import Callable, Iterator

from reslint.model.kube.inventory import Inventory
from reslint.model.programs.process import Process
from reslint.model.programs.store_images import may_be_a_store
from reslint.model.programs.stores import OwnStores, Store, all_stores
from reslint.model.quorum.apache import kraft, zookeeper
from reslint.model.quorum.clues import has_clue, raft_sign
from reslint.model.quorum.described import described
from reslint.model.quorum.etcd import etcd
from reslint.model.quorum.evidence import QuorumEvidence, StoreContainer, undecided
from reslint.model.quorum.hashicorp import consul, vault
from reslint.model.quorum.rabbitmq import rabbitmq
from reslint.model.quorum.sentinel import sentinel
from reslint.model.quorum.unreplicated import service_of_separate_servers
from reslint.model.workloads.workload import Workload

_READERS: dict[str, Callable[[Process, Store], QuorumEvidence | None]] = {
    reader.__name__: reader
    for reader in (etcd, vault, consul, zookeeper, kraft, rabbitmq, sentinel)
}


def examine(workload: Workload, inventory: Inventory, own: OwnStores = ()) -> StoreContainer | None:
    """The first system with evidence; failing that, the first that was not understood or runs."""
    stores = all_stores(own)
    if not any(map(has_clue, workload.pod.containers)):
        stores = stores[: len(own)]
    found = _candidates(workload, inventory, stores)
    return min(found, key=lambda m: (not m.found.evidence, not m.found.unsupported), default=None)


def _has_non_voters(store: Store) -> bool:
    """Whether there is anything to check of servers that have no vote."""
    return bool(store.replicates) or store.reader == "kraft"


def _candidates(
    workload: Workload, inventory: Inventory, stores: list[Store]
) -> Iterator[StoreContainer]:
    for container in workload.pod.containers:
        if not container.keeps_running:
            continue
        process = Process(workload, container, inventory)
        is_known = may_be_a_store(process.image)
        for store in stores:
            found = _READERS.get(store.reader, described)(process, store)
            is_known |= found is not None
            # A peer port, a plugin or a StatefulSet suggests a cluster, but forms none.
            if found and found.evidence and service_of_separate_servers(process, store):
                found = QuorumEvidence()
            if found is not None:
                yield StoreContainer(store, process, found)
            elif _has_non_voters(store) and process.is_server(store.any_image, store.programs):
                yield StoreContainer(store, process, QuorumEvidence())
        if not is_known and not process.is_companion and (sign := raft_sign(container.at)):
            reason = f"{sign} is a setting of Raft, which needs a majority"
            if found := undecided(process, reason):
                yield StoreContainer(Store("Raft"), process, found)
