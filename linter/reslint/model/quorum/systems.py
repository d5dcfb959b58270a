"""Asks each system that we know whether a workload's pods are its voters."""

from __future__ import annotations

from reslint.model.kube.inventory import Inventory
from reslint.model.programs.process import Process
from reslint.model.quorum import VAULT
from reslint.model.quorum.apache import kraft, zookeeper
from reslint.model.quorum.brokers import rabbitmq, sentinel
from reslint.model.quorum.clues import KNOWN_IMAGE
from reslint.model.quorum.etcd import etcd
from reslint.model.quorum.evidence import QuorumEvidence
from reslint.model.quorum.hashicorp import consul, vault
from reslint.model.quorum.others import other_majority, unnamed_raft
from reslint.model.workloads.workload import Workload

_SYSTEMS = {
    "etcd": etcd,
    VAULT: vault,
    "Consul": consul,
    "ZooKeeper": zookeeper,
    "Kafka KRaft": kraft,
    "RabbitMQ": rabbitmq,
    "Redis Sentinel": sentinel,
    "another system": other_majority,
}


def examine(workload: Workload, inventory: Inventory) -> tuple[str, QuorumEvidence]:
    """The first system with evidence; failing that, only the unsupported."""
    open_question = QuorumEvidence()
    for container in workload.pod.containers:
        if container.is_init and not container.is_sidecar:
            continue
        process = Process(workload, container, inventory)
        is_known = False
        for system, recognise in _SYSTEMS.items():
            found = recognise(process)
            is_known |= found is not None
            if found and found.evidence:
                return system, found
            if found and not open_question.unsupported:
                open_question = found
        if not (is_known or open_question.unsupported or KNOWN_IMAGE.search(container.image)):
            open_question = unnamed_raft(process) or open_question
    return "", open_question
