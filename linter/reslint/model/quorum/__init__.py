"""Tells which workloads are the voters of a quorum."""

import re

import reslint_schemas
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.resources import Container
from reslint.model.workloads.workload import Quorum, Workload, WorkloadFact, WorkloadType
from reslint.read.document import Field

VAULT = "Vault Raft"

_NAMES = "etcd|vault|bao|consul|zookeeper|zk|kafka|cp-server|confluent|rabbitmq|sentinel"
_COMMAND_CLUE = re.compile(rf"{_NAMES}|initial-cluster|^server -config")
OTHER_SYSTEMS: list[dict[str, str]] = reslint_schemas.load("majorities")["systems"]
KNOWN_IMAGE = re.compile(
    rf"{_NAMES}|redis|valkey"
    rf"|(?<![^/])({'|'.join(system['images'] for system in OTHER_SYSTEMS)})([:@]|$)"
)
#: A whole word of the name of a flag, a variable or a port.
_RAFT_WORD = re.compile(r"(?<![a-z])(raft(?![a-z])|bootstrap[-_]expect)", re.IGNORECASE)
#: Those that a client of a Raft cluster sets, and those that switch it off.
_NO_VOTE = re.compile(r"(endpoint|url|uri|host|server|client)s?$|non.?voter|disable", re.IGNORECASE)
_FLAG = re.compile(r"(?<![\w-])(--?[A-Za-z][\w.-]*)(?:=(\S*))?")
_PORT_CLUES = (2380, 3888, 8201, 8300, 9093, 25672, 26379)
_VARIABLE_CLUES = (
    "ETCD_INITIAL_CLUSTER",
    "ZOO_SERVERS",
    "ZOOKEEPER_SERVERS",
    "KAFKA_CFG_PROCESS_ROLES",
    "KAFKA_PROCESS_ROLES",
)


def recognise_quorum(workload: Workload, declared: bool | None, inventory: Inventory) -> None:
    """Set `workload.quorum`. `declared` is the user's word, which overrides any evidence."""
    if declared is False or not _serves(workload):
        if workload.quorum and workload.quorum.parts:
            from reslint.model.quorum.parts import unmake_part

            unmake_part(workload)
        workload.quorum = None
        return
    if workload.quorum is None and any(map(_has_clue, workload.pod.containers)):
        _weigh_evidence(workload, bool(declared), inventory)
    if declared and workload.quorum is None:
        workload.quorum = Quorum("declared", workload.floor, "reslint/quorum", workload.floor_at)


def short_of_members(workload: Workload, inventory: Inventory) -> Quorum | None:
    """Its quorum, if that lists more voters than it has pods: other workloads may hold the rest."""
    if not _serves(workload) or not any(map(_has_clue, workload.pod.containers)):
        return None
    from reslint.model.quorum.systems import examine

    system, verdict = examine(workload, inventory)
    return verdict.quorum(system, workload) if len(verdict.members) > workload.floor else None


def _serves(workload: Workload) -> bool:
    return workload.type is WorkloadType.SCALABLE and not workload.is_switched_off


def _weigh_evidence(workload: Workload, declared: bool, inventory: Inventory) -> None:
    from reslint.model.quorum.systems import examine

    system, verdict = examine(workload, inventory)
    if system and workload.floor:
        quorum = verdict.quorum(system, workload)
        workload.quorum = (
            quorum._replace(absent=0, parts=(workload,)) if verdict.is_part else quorum
        )
    if system or not declared:
        workload.unsupported += verdict.unsupported
    if verdict.is_part:
        workload.facts |= {WorkloadFact.QUORUM_PART}
    elif verdict.unsupported:
        workload.facts |= {WorkloadFact.POSSIBLE_QUORUM}


def _has_clue(container: Container) -> bool:
    """A quick look that spares ordinary workloads the search of their configuration."""
    at = container.at
    written = at.value if type(at.value) is dict else {}
    if KNOWN_IMAGE.search(container.image) or raft_sign(at):
        return True
    if "command" in written or "args" in written:
        command = " ".join((*at["command"].texts, *at["args"].texts))
        if _COMMAND_CLUE.search(command):
            return True
    return _has_any(written.get("ports"), "containerPort", _PORT_CLUES) or _has_any(
        written.get("env"), "name", _VARIABLE_CLUES
    )


def raft_sign(container: Field) -> str | None:
    """The name of a flag, a variable or a port of the container that a Raft member would have."""
    settings = [
        *_FLAG.findall(" ".join((*container["command"].texts, *container["args"].texts))),
        *((entry["name"].text, entry["value"].as_written) for entry in container["env"]),
        *((port["name"].text, "") for port in container["ports"]),
    ]
    names = (name for name, value in settings if value.lower() != "false")
    return next((n for n in names if _RAFT_WORD.search(n) and not _NO_VOTE.search(n)), None)


def _has_any(items: object, key: str, clues: tuple[object, ...]) -> bool:
    return type(items) is list and any(type(i) is dict and i.get(key) in clues for i in items)
