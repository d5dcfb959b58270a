"""ZooKeeper's participants and Kafka's KRaft controllers."""

import re

from reslint.model.programs.config import ConfigText
from reslint.model.programs.process import Process
from reslint.model.programs.stores import Store
from reslint.model.quorum.evidence import QuorumEvidence, by_members, undecided
from reslint.record import replace

_SERVERS = ("ZOO_SERVERS", "ZOOKEEPER_SERVERS")
_ELECTION_PORT = 3888
_KAFKA_PORTS = {9092, 9093}
_ROLES = ("KAFKA_CFG_PROCESS_ROLES", "KAFKA_PROCESS_ROLES")
_VOTERS = ("KAFKA_CFG_CONTROLLER_QUORUM_VOTERS", "KAFKA_CONTROLLER_QUORUM_VOTERS")


def zookeeper(process: Process, store: Store) -> QuorumEvidence | None:
    is_server = process.is_server(store.any_image, store.programs)
    listed = process.setting(*_SERVERS)
    # Clients use the same variables, for a list of host:2181.
    servers = re.findall(r"(?<![^\s,;])[^\s,;:]*:\d+:\d+[^\s,;]*", process.value(*_SERVERS))
    is_renamed = _ELECTION_PORT in process.ports and (listed or 2888 in process.ports)
    if not is_server and (process.is_companion or not (is_renamed or servers)):
        return None
    files = process.configs(".cfg", ".properties", ".dynamic")
    observes = any(process.search(r"^[ \t]*peerType[ \t]*=[ \t]*observer", files))
    if observes or process.value("ZOO_PEER_TYPE", "ZOOKEEPER_PEER_TYPE") == "observer":
        return None
    if listed and servers:
        return by_members(process, listed, servers)
    if lines := list(process.search(r"^[ \t]*server\.(\d+)[ \t]*=[ \t]*(\S+)", files)):
        file, by_id = lines[0][1], {match[1]: match[2] for match, _ in lines}
        return by_members(process, replace(file, name=file.label), by_id.values())
    if process.workload.floor < 2:
        return None
    if listed:
        return QuorumEvidence(f"{listed.name} is set")
    if _ELECTION_PORT in process.ports:
        return QuorumEvidence("ZooKeeper's election port 3888")
    if process.words or process.is_partly_unseen:
        return undecided(process, "ZooKeeper's servers are not listed")
    return None


def kraft(process: Process, store: Store) -> QuorumEvidence | None:
    variable = process.setting(*_ROLES)
    is_server = process.is_server(store.any_image, store.programs)
    is_renamed = process.writes(variable) or process.ports & _KAFKA_PORTS
    if not is_server and (process.is_companion or not is_renamed):
        return None
    roles = [variable] if variable else _properties(process, "process.roles")
    voters = [process.setting(*_VOTERS), *_properties(process, "controller.quorum.voters")]
    listed = next(filter(None, voters), None)
    if not roles:
        if listed or (is_server and _may_run_kraft(process, store)):
            return undecided(process, "Kafka's process.roles is not in the release")
        return None
    votes = {"controller" in (role.value or "").lower() for role in roles}
    if len(votes) > 1 or any("$" in (role.value or "$") for role in roles):
        return undecided(process, f"{roles[0].name} is only settled when a pod starts", roles[0].at)
    if votes == {False}:
        return None
    if listed and listed.value and re.fullmatch(r"\d+@[^,]+(, *\d+@[^,]+)*", listed.value):
        return by_members(process, listed, listed.value.split(","))
    return QuorumEvidence(f"{roles[0].name} has controller")


def _may_run_kraft(process: Process, store: Store) -> bool:
    """Kafka's image also runs its tools, and brokers that leave the voting to ZooKeeper."""
    workload = process.workload
    # Strimzi's pods tell their roles by labels.
    if "strimzi.io/cluster" in workload.pod.labels:
        return False
    if process.setting("KAFKA_ZOOKEEPER_CONNECT", "KAFKA_CFG_ZOOKEEPER_CONNECT"):
        return False
    is_node = workload.controller == "StatefulSet" or process.ports & _KAFKA_PORTS
    return bool(is_node or process.runs(store.programs)) and not any(
        process.search(r"\bzookeeper\.connect\b", process.files)
    )


def _properties(process: Process, key: str) -> list[ConfigText]:
    pattern = rf"""(?<![\w.]){re.escape(key)}[ \t]*[=:][ \t]*["']?([\w$({{][^\n"'/|;]*)"""
    return [
        ConfigText(f"{key} in {file.label}", process.expanded(_first_value(match[1])), file.at)
        for match, file in process.search(pattern, process.configs(".properties"))
    ]


def _first_value(text: str) -> str:
    """A list may have spaces after its commas; any other space ends it."""
    return ",".join(part.strip() for part in text.split(",")).split()[0]
