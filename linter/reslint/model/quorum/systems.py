"""Asks each system that we know whether a workload's pods are its voters."""

import re

from reslint.model.kube.inventory import Inventory
from reslint.model.programs.process import Process
from reslint.model.quorum import VAULT
from reslint.model.quorum.apache import kraft, zookeeper
from reslint.model.quorum.brokers import rabbitmq, sentinel
from reslint.model.quorum.clues import KNOWN_IMAGE, OTHER_SYSTEMS, raft_sign
from reslint.model.quorum.etcd import etcd
from reslint.model.quorum.evidence import QuorumEvidence, undecided
from reslint.model.quorum.hashicorp import consul, vault
from reslint.model.workloads.workload import Workload


def _other_majority(process: Process) -> QuorumEvidence | None:
    """For a system that decides by majority, but whose voters a manifest does not show."""
    for system in OTHER_SYSTEMS:
        if re.fullmatch(system["images"], process.image) and not process.is_companion:
            variables = (f"{name}={text.value or ''}" for name, text in process.environment.items())
            own, sign = "\n".join((process.command, *variables)), system.get("sign", "")
            if "unless" in system and re.search(system["unless"], own):
                continue
            if re.search(sign, own) or any(process.search(sign, process.files)):
                return undecided(process, f"{system['name']} needs a majority of its members")
    return None


_SYSTEMS = {
    "etcd": etcd,
    VAULT: vault,
    "Consul": consul,
    "ZooKeeper": zookeeper,
    "Kafka KRaft": kraft,
    "RabbitMQ": rabbitmq,
    "Redis Sentinel": sentinel,
    "another system": _other_majority,
}


def examine(workload: Workload, inventory: Inventory) -> tuple[str, QuorumEvidence]:
    """The first system with evidence; failing that, only what could not be understood."""
    unsure = QuorumEvidence()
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
            if found and not unsure.unsupported:
                unsure = found
        if is_known or unsure.unsupported or KNOWN_IMAGE.search(container.image):
            continue
        if not process.is_companion and (sign := raft_sign(container.at)):
            reason = f"{sign} is a setting of Raft, which needs a majority"
            unsure = undecided(process, reason) or unsure
    return "", unsure
