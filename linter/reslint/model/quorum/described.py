"""The members of a data store that its description alone makes out."""

import math
import re
from collections.abc import Sequence

from reslint.model.programs.config import ConfigText
from reslint.model.programs.process import Process
from reslint.model.programs.stores import Store
from reslint.model.quorum import arithmetic
from reslint.model.quorum.arithmetic import Needs
from reslint.model.quorum.evidence import QuorumEvidence, StoreContainer, undecided
from reslint.model.workloads.workload import Unsupported
from reslint.record import replace

_RANGE = r"\{(\d{1,4})\.\.\.?(\d{1,4})\}"
_ENDPOINT = r"(?:https?://|(?<![^\s,=]))([\w$({][^\s/,\"']*)(/[^\s,\"']*)?"
_MOST_HOSTS = 10_000
#: Three masters, and a replica of each.
_SMALLEST_WITH_REPLICAS = 6


def described(process: Process, store: Store) -> QuorumEvidence | None:
    if store.needs in ("", "standbys") or not process.is_server(store.any_image, store.programs):
        return None
    source = process.shows(store.sign)
    if source is None or process.shows(store.unless):
        return None
    if store.needs == "unknown":
        return undecided(process, f"{store.name} needs a majority of its members")
    evidence = f"as {source.label} shows" if store.sign else f"it runs {process.image}"
    found = QuorumEvidence(evidence, is_fixed=True)
    if store.needs != "erasure-sets":
        return found
    if not (pools := _pools(process)):
        return undecided(process, f"the servers of {store.name} cannot be read", source.at)
    hosts = tuple(f"{host} {n}" for host, (number, _) in pools.items() for n in range(number))
    return replace(found, members=hosts)


def needs_of(members: Sequence[StoreContainer], voters: int) -> tuple[Needs, Unsupported | None]:
    """What the store that these workloads make up needs, and what had to be assumed for that."""
    store, process = members[0].store, members[0].process
    if store.needs == "shards":
        return _of_shards(members[0], voters)
    if store.needs == "three-copies":
        return arithmetic.of_three_copies(voters, knows_zones=_know_their_zones(members)), None
    if store.needs == "replica-set":
        arbiters = sum(member.workload.floor for member in members if member.is_arbiter)
        return arithmetic.of_replica_set(voters, arbiters), None
    if store.needs == "erasure-sets" and (pools := _pools(process)):
        parity = process.number(r"MINIO_STORAGE_CLASS_STANDARD=\W?EC:(\d+)")
        size = process.number("MINIO_ERASURE_SET_DRIVE_COUNT") or 0
        return arithmetic.of_erasure_sets(list(pools.values()), parity, size), None
    return Needs(members[0].found.threshold), None


def _know_their_zones(members: Sequence[StoreContainer]) -> bool:
    """Whether each pod works its zone out, or each of three workloads or more is told its own."""
    if all(member.process.shows(member.store.finds_zone) for member in members):
        return True
    if not all(m.process.shows(m.store.reads_zone) or m.process.lacks_config for m in members):
        return False
    return differ_by_zone([member.process.setting(*member.store.zone) for member in members], 3)


def differ_by_zone(settings: Sequence[ConfigText | None], fewest: int) -> bool:
    """Whether each pod works this setting out, or `fewest` workloads or more have their own."""
    texts = list(filter(None, settings))
    if len(texts) < len(settings):
        return False
    if len({text.value for text in texts}) == len(texts) >= fewest:
        return True
    return all(
        text.name.endswith("-file") or text.at["fieldRef"] or re.search("[$`]", text.value or "")
        for text in texts
    )


def _of_shards(member: StoreContainer, pods: int) -> tuple[Needs, Unsupported | None]:
    names, process = member.store.replicas, member.process
    # A Job often creates the cluster.
    jobs = (job for job in process.jobs if member.workload.name in job.command)
    given = (each.number(*names) for each in (process, *jobs))
    replicas = next((number for number in given if number is not None), None)
    if replicas is not None or pods < _SMALLEST_WITH_REPLICAS:
        return arithmetic.of_shards(pods, replicas or 0), None
    message = "one replica of each master is assumed: the release does not say how many there are"
    hint = 'If each has one at least, set the annotation reslint/quorum to "true".'
    return arithmetic.of_shards(pods, 1), Unsupported(process.at, message, hint)


def _pools(process: Process) -> dict[str, tuple[int, int]]:
    """MinIO's server pools by their hosts as written: how many those are, and each one's drives."""
    listed = process.value("MINIO_DISTRIBUTED_NODES", "MINIO_VOLUMES")
    if not listed:
        arguments = re.findall(r"\bserver\s.*", process.expanded(process.command))
        listed = " ".join(re.findall(r"(?<![^\s\"'])https?://\S+", " ".join(arguments[-1:])))
    drives: dict[str, int] = {}
    for host, path in re.findall(_ENDPOINT, listed):
        drives[host] = drives.get(host, 0) + _expansions(path)
    if not drives or re.search(r"\.\.\.?\$", listed) or any(host[0] == "$" for host in drives):
        return {}
    pools = {host: (_expansions(host), each) for host, each in drives.items()}
    if not any("..." in host for host in drives):  # Without MinIO's own ranges, all are one pool.
        pools = {min(drives): (sum(map(_expansions, drives)), min(drives.values()))}
    return pools if 1 < sum(hosts for hosts, _ in pools.values()) <= _MOST_HOSTS else {}


def _expansions(text: str) -> int:
    return math.prod(abs(int(last) - int(first)) + 1 for first, last in re.findall(_RANGE, text))
