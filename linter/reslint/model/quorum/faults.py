"""What keeps the pods of a data store from becoming one cluster, or from coming back as one."""

import re
from collections.abc import Iterator, Sequence

from reslint.model.programs.config import ConfigText
from reslint.model.programs.stores import OwnStores, store_named
from reslint.model.quorum.defaults import setting_or_default
from reslint.model.quorum.evidence import StoreContainer
from reslint.model.quorum.log import log_faults
from reslint.model.quorum.unreplicated import service_of_separate_servers
from reslint.model.services.service import is_headless
from reslint.model.workloads.workload import StoreFault, Workload

#: Neither a placeholder in capitals, nor the -1 that asks Kafka to choose.
_PLAIN_ID = r"[a-z\d][\w.@:-]*"
_POD_IDENTITY = r"(?i:hostname|pod_?name|ordinal|index)"
_ONLY_ON_ONE_POD = (
    rf"(\b(if|case|test)\b|\[)[^\n;]*({_POD_IDENTITY}|-0\b)|\bgrep\b[^\n;]*-0\b"
    r"|(-address[= ]|_ADDR=)\S*-0\b"
)
_ASKS_FIRST = r"(?i)-status\b|\bstatus\b|initiali[sz]ed|raft join[^\n;]*\|\|"


def member_faults(member: StoreContainer) -> Iterator[StoreFault]:
    workload = member.workload
    if workload.quorum and workload.quorum.running > 1:
        yield from _founds_own_cluster(member)
        yield from _start(member)
        yield from log_faults(member)
    elif not member.found.evidence and not member.found.unsupported:
        yield from _unreplicated(member)


def resource_faults(workload: Workload, own: OwnStores) -> Iterator[StoreFault]:
    """Those that an operator's custom resource shows."""
    if workload.quorum and workload.quorum.running > 1 and not workload.claims:
        path = store_named(workload.quorum.system, own).storage_in.get(workload.kind)
        if path and (at := workload.document.root.follow(tuple(path.split(".")))):
            yield StoreFault("ephemeral", workload.quorum.system, at)


def shared_ids(members: Sequence[StoreContainer]) -> Iterator[tuple[Workload, StoreFault]]:
    """The workloads of one cluster that give a pod the id of another."""
    taken = set()
    for member in members:
        if text := _fixed_id(member):
            if member.workload.floor > 1 or text.value in taken:
                yield member.workload, StoreFault("one-id", member.store.name, text.at, text.label)
            taken.add(text.value)


def _fixed_id(member: StoreContainer) -> ConfigText | None:
    """Its node id, unless anything may give each pod its own."""
    process = member.process
    text = setting_or_default(member, "node_id")
    if not (text and re.fullmatch(_PLAIN_ID, text.value or "")) or process.runs_unseen_script:
        return None
    preparing = " ".join(each.command for each in process.others if each.container.is_init)
    scripts = f"{process.command} {preparing}"
    if text.name in process.environment:
        may_change = text.name in scripts or bool(process.shows(r"^\w*ID_COMMAND="))
    elif text.name.startswith("-") or text.name.isupper():
        may_change = process.says(r"\b(if|case)\b|\|\||:-")
    else:  # A file may be a template.
        edits = r"\b(sed|envsubst|awk|cp|cat|echo|if)\b|\.sh\b.*\n"
        may_change = bool(preparing or re.search(edits, scripts))
    return None if may_change else text


def _founds_own_cluster(member: StoreContainer) -> Iterator[StoreFault]:
    for process in (member.process, *member.process.others):
        if re.search(r"-0\b", process.value("VAULT_ADDR", "BAO_ADDR")):
            continue
        for at, script in process.scripts:
            founding = re.search(member.store.founds, script)
            if not founding or re.search(_ONLY_ON_ONE_POD, script[: founding.end() + 200]):
                continue
            joins = member.process.shows(r"retry_join|raft join") or "raft join" in script
            if not (joins and re.search(_ASKS_FIRST, script[: founding.start()])):
                yield StoreFault("founds", member.store.name, at, founding[0])
                return


def _start(member: StoreContainer) -> Iterator[StoreFault]:
    workload, store, process = member.workload, member.store, member.process
    probes = (process.at[name] for name in ("readinessProbe", "startupProbe"))
    probe = next((p for p in probes if re.search(store.majority_probe, process.probed(p))), None)
    if probe is None or workload.quorum is None or process.shows(store.starts_alone):
        return
    policy = workload.document["spec"]["podManagementPolicy"]
    is_ordered = workload.kind == "StatefulSet" and policy.text != "Parallel"
    # Each workload starts its first pod, and the others are taken to start all of theirs.
    at_first = workload.quorum.running - workload.floor + 1
    if is_ordered and at_first < (workload.quorum.fewest or workload.quorum.majority):
        yield StoreFault("ordered", store.name, policy, str(probe.path[-1]))
    services = process.services
    named = [
        service["spec"]["publishNotReadyAddresses"]
        for service in services
        if is_headless(service) and process.names_host(service.name)
    ]
    if named and not any(published.value is True for published in named):
        for_clients = not all(map(is_headless, services))
        yield StoreFault("hidden", store.name, named[0], str(probe.path[-1]), for_clients)


def _unreplicated(member: StoreContainer) -> Iterator[StoreFault]:
    if service := service_of_separate_servers(member.process, member.store):
        yield StoreFault("unreplicated", member.store.name, member.workload.floor_at, service.name)
