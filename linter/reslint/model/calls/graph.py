"""The calls of every workload on a cluster."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from reslint.model.calls.call import Call
from reslint.model.calls.declared import declared_calls
from reslint.model.calls.dns import ClusterDns, ServiceDestination
from reslint.model.calls.evidence import Evidence, Mention
from reslint.model.calls.front import calls_from_the_front
from reslint.model.calls.implied import calls_by_name, operator_calls
from reslint.model.calls.optional import is_required, runs_same_program
from reslint.model.calls.shared import attribute
from reslint.model.kinds import Kinds
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.resources import Container
from reslint.model.services.entry_points import EntryPoint
from reslint.model.services.index import Services
from reslint.model.workloads.workload import Workload
from reslint.record import replace


def read_calls(
    workloads: Sequence[Workload],
    services: Services,
    entry_points: Sequence[EntryPoint],
    inventory: Inventory,
    kinds: Kinds,
) -> dict[Workload, tuple[Call, ...]]:
    """Return the calls of those workloads that make any, one for each set of callees."""
    calls: dict[Workload, dict[tuple[Workload, ...], Call]] = defaultdict(dict)
    dns = ClusterDns(services)

    @cache
    def is_store(destination: ServiceDestination) -> bool:
        from reslint.model.programs.stateful import Program

        workload = destination.workloads[0]
        if workload.is_operated_database or workload.quorum:
            return True
        return Program(workload, inventory).data_store_evidence() is not None

    def add(caller: Workload, container: Container | None, mention: Mention) -> None:
        service, callees = mention.destination
        # An address that leads back to the caller is its own, or that of its peers.
        if caller in callees:
            return
        required = is_required(caller, container, mention)
        call = Call(service, callees, required, declared=False, at=mention.at, line=mention.line)
        known = calls[caller].get(callees, call)
        kept = call if call.required and not known.required else known
        pod = kept.service.selected.pod_name
        # With several pods to choose from, or as a member that joins them, it needs no one pod.
        has_choice = known.required == call.required and pod != service.selected.pod_name
        if pod and (has_choice or runs_same_program(caller, callees[0])):
            kept = replace(kept, service=dns.narrowed(kept.service, callees, ""))
        calls[caller][callees] = kept

    for found in _mentions(workloads, services, Evidence(inventory, dns), kinds, is_store):
        add(*found)
    called = {callee for made in calls.values() for callees in made for callee in callees}
    for caller, mention in calls_by_name(workloads, services, called):
        add(caller, None, mention)
    for caller, mention in calls_from_the_front(entry_points, services, calls, inventory, is_store):
        add(caller, None, mention)
    for workload in workloads:
        if workload.declared_calls:
            calls[workload] = _overruled(calls[workload], list(declared_calls(workload, services)))
    return {workload: tuple(found.values()) for workload, found in calls.items() if found}


def _overruled(
    inferred: dict[tuple[Workload, ...], Call], declared: list[Call]
) -> dict[tuple[Workload, ...], Call]:
    """What is declared of a Service also holds for other Services of the same workloads."""
    covered = {workload for call in declared for workload in call.workloads}
    needs_last = sorted(declared, key=lambda call: call.required)
    kept = {callees: call for callees, call in inferred.items() if not covered.issuperset(callees)}
    return {call.workloads: call for call in needs_last} | kept


def _mentions(
    workloads: Sequence[Workload],
    services: Services,
    evidence: Evidence,
    kinds: Kinds,
    is_store: Callable[[ServiceDestination], bool],
) -> Iterator[tuple[Workload, Container | None, Mention]]:
    for workload in workloads:
        for container in workload.pod.containers:
            for mention in evidence.read(workload, container):
                yield workload, container, mention
        if "." in workload.document.api_version:
            yield from ((workload, None, m) for m in operator_calls(workload, kinds, evidence))
    for reader, mention, text in attribute(evidence.shared, services, is_store):
        # A chart's files also list the components that it has switched off.
        if text.is_file and mention.destination.workloads[0].is_switched_off:
            continue
        if text.is_file or not evidence.is_overridden(reader, mention.at):
            yield reader.workload, reader.container, mention
