"""Asks each system that we know whether a workload's pods are its voters."""

from __future__ import annotations

from reslint.model.kube.inventory import Inventory
from reslint.model.quorum import KNOWN_IMAGE, VAULT
from reslint.model.quorum.apache import kraft, zookeeper
from reslint.model.quorum.brokers import rabbitmq, sentinel
from reslint.model.quorum.etcd import etcd
from reslint.model.quorum.hashicorp import consul, vault
from reslint.model.quorum.others import other_majority, unnamed_raft
from reslint.model.quorum.process import Process
from reslint.model.quorum.verdict import Verdict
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


def examine(workload: Workload, inventory: Inventory) -> tuple[str, Verdict]:
    """The first system with evidence; failing that, only the unsupported."""
    open_question = Verdict()
    for container in workload.pod.containers:
        if container.is_init and not container.is_sidecar:
            continue
        process = Process(workload, container, inventory)
        is_known = False
        for system, recognise in _SYSTEMS.items():
            verdict = recognise(process)
            is_known |= verdict is not None
            if verdict and verdict.evidence:
                return system, verdict
            if verdict and not open_question.unsupported:
                open_question = verdict
        if not (is_known or open_question.unsupported or KNOWN_IMAGE.search(container.image)):
            open_question = unnamed_raft(process) or open_question
    return "", open_question
