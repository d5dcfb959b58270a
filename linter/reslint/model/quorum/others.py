"""Systems that decide by majority, but whose voters a manifest does not show."""

from __future__ import annotations

import re
from typing import NamedTuple

from reslint.model.quorum.process import Process
from reslint.model.quorum.verdict import Verdict, undecided


class _System(NamedTuple):
    name: str
    images: str
    #: In the command, a variable or a mounted file: shows that the pods are one cluster.
    sign: str = ""
    #: Shows that these pods have no vote in it.
    unless: str = ""


_SYSTEMS = (
    _System(
        "a MongoDB replica set",
        r"mongo|mongodb(-sharded|-\w+-server)?|percona-server-mongodb",
        r"--replSet\b|replSetName|MONGODB_REPLICA_SET_(NAME|MODE)=\S",
        r"\bmongos\b",
    ),
    _System("CockroachDB", "cockroach", r"--join\b"),
    _System("a Galera cluster", "mariadb-galera|percona-xtradb-cluster"),
    _System("a Galera cluster", "mariadb|mysql", "gcomm://"),
    _System(
        "an Elasticsearch or OpenSearch cluster",
        "(elastic|open)search",
        r"seed_hosts|initial_(master|cluster_manager)_nodes|SEARCH_CLUSTER_HOSTS=\S",
        r"(node\.roles|SEARCH_NODE_ROLES)=(?!.*(master|manager))|node\.master=false",
    ),
    _System("a NATS JetStream cluster", "nats", r"jetstream|(?<!\S)--?js\b"),
    _System("a Redis Cluster", "(redis|valkey)-cluster"),
    _System("a Redis Cluster", r"(redis|valkey)[\w-]*", r"cluster-enabled[\s=]+\W?yes"),
    _System("ClickHouse Keeper", "clickhouse-keeper"),
    _System("Redpanda", "redpanda", "seed_servers|--seeds"),
    _System("distributed MinIO", "minio", r"\{\d+\.\.\.\d+\}|MINIO_DISTRIBUTED_NODES=\S"),
)


def other_majority(process: Process) -> Verdict | None:
    for system in _SYSTEMS:
        if re.fullmatch(system.images, process.image) and not process.is_bystander:
            variables = (f"{name}={text.value or ''}" for name, text in process.environment.items())
            own = "\n".join((process.command, *variables))
            if system.unless and re.search(system.unless, own):
                continue
            if re.search(system.sign, own) or any(process.search(system.sign, process.files)):
                return undecided(process, f"{system.name} needs a majority of its members")
    return None
