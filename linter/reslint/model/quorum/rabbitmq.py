"""RabbitMQ clusters."""

import re

from reslint.model.programs.process import Process
from reslint.model.programs.stores import Store
from reslint.model.quorum.evidence import QuorumEvidence, undecided

_DISTRIBUTION_PORT = 25672


def rabbitmq(process: Process, store: Store) -> QuorumEvidence | None:
    has_port = _DISTRIBUTION_PORT in process.ports
    is_server = process.is_server(store.any_image, store.programs)
    if not is_server and (process.is_companion or not (has_port and 5672 in process.ports)):
        return None
    for _, file in process.search(r"\bcluster_(formation|nodes)\b", process.files):
        return QuorumEvidence(f"cluster formation in {file.label}")
    if "peer_discovery" in process.value("RABBITMQ_PLUGINS"):
        return QuorumEvidence("peer discovery in RABBITMQ_PLUGINS")
    if process.workload.floor < 2:
        return None
    if process.workload.controller == "StatefulSet":
        return QuorumEvidence("RabbitMQ servers in a StatefulSet")
    cookie = process.setting("RABBITMQ_ERLANG_COOKIE", "RABBITMQ_ERL_COOKIE")
    if cookie and has_port:
        return QuorumEvidence("RabbitMQ servers that share a cookie")
    for file in process.files:
        if file.value is None and re.search(r"/etc/rabbitmq(/conf\.d|/.*\.conf)?$", file.name):
            return undecided(process, "RabbitMQ's configuration is not in the release", file.at)
    return None
