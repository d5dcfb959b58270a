"""Cheap signs that a container may be the voter of a quorum."""

import re

import reslint_schemas
from reslint.model.kube.resources import Container
from reslint.read.document import Field

_NAMES = "etcd|vault|bao|consul|zookeeper|zk|kafka|cp-server|confluent|rabbitmq|sentinel"
_COMMAND_CLUE = rf"{_NAMES}|initial-cluster|^server -config"
OTHER_SYSTEMS: list[dict[str, str]] = reslint_schemas.load("majorities")["systems"]
KNOWN_IMAGE = re.compile(
    rf"{_NAMES}|redis|valkey"
    rf"|(?<![^/])({'|'.join(system['images'] for system in OTHER_SYSTEMS)})([:@]|$)"
)
#: A whole word of the name of a flag, a variable or a port.
_RAFT_WORD = re.compile(r"(?<![a-z])(raft(?![a-z])|bootstrap[-_]expect)", re.IGNORECASE)
#: Those that a client of a Raft cluster sets, and those that switch it off.
_NO_VOTE = r"(?i)(endpoint|url|uri|host|server|client)s?$|non.?voter|disable"
_FLAG = re.compile(r"(?<![\w-])(--?[A-Za-z][\w.-]*)(?:=(\S*))?")
_PORT_CLUES = (2380, 3888, 8201, 8300, 9093, 25672, 26379)
_VARIABLE_CLUES = (
    "ETCD_INITIAL_CLUSTER",
    "ZOO_SERVERS",
    "ZOOKEEPER_SERVERS",
    "KAFKA_CFG_PROCESS_ROLES",
    "KAFKA_PROCESS_ROLES",
)


def has_clue(container: Container) -> bool:
    """A quick look that spares ordinary workloads the search of their configuration."""
    at = container.at
    command = " ".join((*at["command"].texts, *at["args"].texts))
    return bool(
        KNOWN_IMAGE.search(container.image)
        or raft_sign(at)
        or (command and re.search(_COMMAND_CLUE, command))
        or any(port["containerPort"].value in _PORT_CLUES for port in at["ports"])
        or any(variable["name"].value in _VARIABLE_CLUES for variable in at["env"])
    )


def raft_sign(container: Field) -> str | None:
    """The name of a flag, a variable or a port of the container that a Raft member would have."""
    settings = [
        *_FLAG.findall(" ".join((*container["command"].texts, *container["args"].texts))),
        *((entry["name"].text, entry["value"].as_written) for entry in container["env"]),
        *((port["name"].text, "") for port in container["ports"]),
    ]
    names = (name for name, value in settings if value.lower() != "false")
    return next((n for n in names if _RAFT_WORD.search(n) and not re.search(_NO_VOTE, n)), None)
