"""The calls of an application whose addresses are all compiled in.

A Service is there to be called. Where several have no caller, and nothing shows how the parts find
each other, the front needs them: itself, or through one of them. The front is the one workload
behind an entry point, or else the one that is named so.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from reslint.model.calls.call import Call
from reslint.model.calls.dns import ServiceDestination
from reslint.model.calls.evidence import Mention
from reslint.model.kube.inventory import Inventory
from reslint.model.services.entry_points import EntryPoint
from reslint.model.services.index import Services
from reslint.model.services.service import Service
from reslint.model.workloads.workload import Workload
from reslint.read.words import fits, side_jobs
from reslint.record import Record

#: Fewer Services without a caller may well be for clients outside the run.
_FEWEST_UNCALLED = 3
#: By caller, and then by the workloads that are called.
_Calls = Mapping[Workload, Mapping[tuple[Workload, ...], Call]]


class _ApplicationKey(Record):
    """What the workloads of one application have in common."""

    release: int
    namespace: str
    #: Who publishes its images.
    publisher: str


def calls_from_the_front(
    entry_points: Sequence[EntryPoint],
    services: Services,
    calls: _Calls,
    inventory: Inventory,
    is_store: Callable[[ServiceDestination], bool],
) -> Iterator[tuple[Workload, Mention]]:
    """Yield each front with the Services that it is taken to call."""

    def keeps_data(service: Service) -> bool:
        return fits(service.name, "store_names") or is_store(
            ServiceDestination(service, service.workloads)
        )

    if not (fronts := _fronts(entry_points, services, calls, inventory)):
        return
    called = set(fronts.values())
    for caller, made in calls.items():
        for call in made.values():
            called.update(call.workloads)
            application = _application_of(call.workloads[0], inventory)
            # An application that shows how its parts find each other has nothing compiled in.
            is_behind = fronts.get(application) not in (None, *call.workloads)
            is_inner = (
                is_behind
                and call.required
                and call.service.workloads
                and application == _application_of(caller, inventory)
            )
            if is_inner and not keeps_data(call.service):
                del fronts[application]
    uncalled: dict[Workload, dict[Workload, Service]] = defaultdict(dict)
    for service in services:
        behind = service.behind()
        if behind and called.isdisjoint(behind) and _takes_calls(service):
            owner = fronts.get(_application_of(behind[0], inventory))
            if owner and not keeps_data(service):
                uncalled[owner][behind[0]] = service
    for front, found in uncalled.items():
        for service in found.values() if len(found) >= _FEWEST_UNCALLED else ():
            at = service.document["metadata"]["name"]
            yield front, Mention(ServiceDestination(service, service.behind()), (), at)


def _fronts(
    entry_points: Sequence[EntryPoint], services: Services, calls: _Calls, inventory: Inventory
) -> dict[_ApplicationKey, Workload]:
    """Return the front of each application that has just one, unless that declares its needs."""
    by_application: dict[_ApplicationKey, list[Workload]] = defaultdict(list)
    entered = dict.fromkeys(w for e in entry_points for b in e.backends for w in b.workloads)
    for front in entered:
        # A console that calls the front is only a client.
        if not any(callees[0] in entered for callees in calls.get(front, ())):
            by_application[_application_of(front, inventory)].append(front)
    for service in services:
        if "frontend" in service.name.replace("-", "") and service.workloads:
            application = _application_of(service.workloads[0], inventory)
            by_application.setdefault(application, [*service.workloads])
    return {
        application: front
        for application, (front, *others) in by_application.items()
        if application.publisher and not others
        if not any(call.required for call in front.declared_calls)
    }


def _application_of(workload: Workload, inventory: Inventory) -> _ApplicationKey:
    images = (container.image for container in workload.pod.app_containers)
    publisher = next(images, "").rpartition("/")[0]
    return _ApplicationKey(inventory.release_of(workload.document), workload.namespace, publisher)


def _takes_calls(service: Service) -> bool:
    """False for one that only names pods, is scraped, or answers the API server."""
    if service.is_headless or any(workload.webhooks for workload in service.workloads):
        return False
    names = (service.name, *(workload.name for workload in service.workloads))
    if side_jobs(names) or any(fits(name, "background_names") for name in names):
        return False
    return not all(side_jobs([port.name]) for port in service.ports)
