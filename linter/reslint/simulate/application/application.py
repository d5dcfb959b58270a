"""The entry points, Services and calls of one cluster, and what a failure does to them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from reslint.model.cluster.control_plane import MostLost, in_zone, nodes_in, one_node_of
from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.limits import MOST_REPLICAS
from reslint.model.release import Release
from reslint.model.services.entry_points import ACTION_PORT, Backend, EntryPoint
from reslint.model.services.proxies import Proxies
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.read.document import Document
from reslint.record import Record, replace
from reslint.simulate.application.answer import Answer, Cause, Endpoints, NeedNode, Requests, Step
from reslint.simulate.application.reasons import needs_in_words
from reslint.simulate.application.served import seen_through, service_verdict
from reslint.simulate.application.settle import NeedGraph
from reslint.simulate.verdict import VERDICTS, Survival, Verdict

if TYPE_CHECKING:
    from reslint.model.calls.call import Call
    from reslint.model.services.service import Service


class Outage(Record):
    """A failure, as far as the graph of needs asks about it."""

    #: The verdict on a workload's own pods.
    judge: Callable[[Survival], Verdict]
    most_lost: MostLost
    #: The whole zones that are lost.
    zones: Sequence[str] = ()
    #: Whether a workload is left with no pod, whichever nodes are chosen to fail.
    takes_all: Callable[[Survival], bool] = lambda _: False


class FailingNeed(Record):
    """A required call that may go unanswered."""

    call: Call
    #: That of the Service.
    answer: Answer
    #: The chain up to the cause.
    in_words: str

    @property
    def verdict(self) -> Verdict:
        """What it makes of the caller."""
        verdict = self.answer.verdict
        return "at-risk" if verdict == "down" and not self.call.declared else verdict

    @property
    def callee(self) -> Workload:
        """The workload behind the Service that falls, by itself or with a need of its own."""
        return next(self.answer.chain()).workload or self.call.workloads[0]


class Application:
    """Joins the verdicts on single workloads by who needs whom."""

    def __init__(
        self, release: Release, cluster: Cluster, survival_of: Callable[[Workload], Survival]
    ) -> None:
        self.cluster, self._release = cluster, release
        self._own_survival = self._survival_of = survival_of
        self._stopped: Collection[Document | None] = frozenset()
        self._graph = NeedGraph[NeedNode]()
        self._endpoints: dict[Endpoints, None] = {}
        #: The Services whose load balancer is in one zone, with what stands for that zone.
        self._load_balancers: dict[Service, str] = {}
        self._mistakes: dict[NeedNode, Cause] = {}
        self._backends: dict[Document, list[tuple[Backend, Endpoints]]] = defaultdict(list)
        for caller, calls in release.calls.items():
            for call in (call for call in calls if call.required):
                self._graph.add_need(caller, self._added(_called(call)), is_declared=call.declared)
        for entry_point in release.entry_points:
            self._add_entry_point(entry_point)
            if entry_point.kind == "Service":
                self._add_load_balancer(entry_point)
            else:
                self._add_proxies(entry_point)

    def stop(self, documents: Collection[Document | None]) -> None:
        """Take in that no pod of these objects starts, which only the rules can tell."""
        if documents == self._stopped:
            return
        self._stopped = documents
        self._survival_of = cache(lambda workload: self._own_survival(workload).stopping(documents))
        vars(self).pop("worst", None)

    def after(self, outage: Outage) -> dict[NeedNode, Answer]:
        """Return the entry points that one failure hurts, and the workloads whose needs it does."""
        return self._worst_of([outage])

    @cached_property
    def worst(self) -> dict[NeedNode, Answer]:
        """The same for each one's worst zone; without zones, for its worst node."""
        zones = self.cluster.zones if self.cluster.has_zones else ()
        outages = [
            Outage(partial(_after_zone, zone), in_zone(zone), [zone], partial(_is_all_in, zone))
            for zone in zones
        ]
        # With zones, a node counts only where it is in none, and so can do worse than any.
        node = Outage(_on_a_node, one_node_of(() if zones else self.cluster.groups))
        return self._worst_of([*outages, node])

    def failing_needs(self, caller: Workload) -> Iterator[FailingNeed]:
        """Yield the calls that lead towards a cause, and not round a cycle."""
        if not (own := self.worst.get(caller)):
            return
        for call in self._release.calls[caller]:
            answer = self.worst.get(_called(call)) if call.required else None
            if answer is None or answer.cause.step.workload is caller:
                continue
            if not answer.fall.through or answer.fall.rank < own.fall.rank:
                yield FailingNeed(call, answer, needs_in_words(answer, caller.namespace))

    def failing_backends(self, entry_point: EntryPoint) -> Iterator[tuple[Backend, Answer]]:
        """Yield those whose own pods may leave its requests unanswered."""
        for backend, endpoints in self._backends[entry_point.document]:
            answer = self.worst.get(endpoints)
            if answer and answer.verdict != "unknown" and not answer.fall.through:
                yield backend, answer

    def _add_entry_point(self, entry_point: EntryPoint) -> None:
        """An entry point is no better off than any of its routes."""
        document, routes = entry_point.document, entry_point.routes
        for position, route in enumerate(routes):
            has_path = len(routes) > 1 and route.path.strip("/*")
            address = (route.host or entry_point.title) + (route.path if has_path else "")
            requests = Requests(document, position, address)
            self._graph.add_need(document, requests)
            backends = list(filter(_has_endpoints, route.backends))
            for backend in route.backends:
                step = Step("Service", backend.namespace, backend.name)
                if backend.lacks_port and not (route.fails_over and backends):
                    fault = f"{step.name_from(None)} has no port {backend.port}"
                    self._graph.add_member(requests, self._mistake(step, "down", fault))
                if backend.lacks_grant:
                    fault = (
                        f"no ReferenceGrant is known for {step.name_from(entry_point.namespace)}"
                    )
                    self._graph.add_need(
                        self._all_requests(entry_point), self._mistake(step, "unknown", fault)
                    )
            spares = tuple(map(_reached, backends)) if route.fails_over and backends[1:] else ()
            for backend in backends:
                endpoints = self._added(replace(_reached(backend), spares=spares))
                self._graph.add_member(requests, endpoints)
                self._backends[document].append((backend, endpoints))

    def _add_load_balancer(self, entry_point: EntryPoint) -> None:
        service = entry_point.routes[0].backends[0].service
        if not (service and service.type == "LoadBalancer" and self.cluster.has_zones):
            return
        from reslint.model.services.zonal import zonal_load_balancer

        if zonal := zonal_load_balancer(service, self._release.settings, self.cluster):
            self._load_balancers[service] = zonal.zone
            self._graph.add_need(self._all_requests(entry_point), service)

    def _add_proxies(self, entry_point: EntryPoint) -> None:
        """They are only inferred. An open Service is an entry point itself."""
        if entry_point.is_refused:
            parent = entry_point.parents[0].at
            home = parent["namespace"].text or entry_point.namespace
            step = Step("Gateway", home, parent["name"].text)
            fault = f"{step.name_from(entry_point.namespace)} does not take the route"
            self._graph.add_need(
                self._all_requests(entry_point), self._mistake(step, "down", fault)
            )
        for service in self._proxies.of(entry_point):
            node: NeedNode = service.document
            if not service.is_open_to_the_outside:
                endpoints = Endpoints(
                    service.namespace, service.name, service, None, service.behind()
                )
                node = self._added(endpoints)
            self._graph.add_need(self._all_requests(entry_point), node, is_declared=False)

    @cached_property
    def _proxies(self) -> Proxies:
        return Proxies(self._release.inventory, self._release.services)

    def _mistake(self, step: Step, verdict: Verdict, fault: str) -> Cause:
        cause = Cause(step, verdict, None, fault=fault)
        return self._mistakes.setdefault(cause, cause)

    def _all_requests(self, entry_point: EntryPoint) -> Requests:
        requests = Requests(entry_point.document, len(entry_point.routes), entry_point.title)
        self._graph.add_need(entry_point.document, requests)
        return requests

    def _added(self, endpoints: Endpoints) -> Endpoints:
        if endpoints not in self._endpoints:
            self._endpoints[endpoints] = None
            for workload in endpoints.workloads:
                self._graph.add_member(endpoints, workload)
        return endpoints

    def _worst_of(self, outages: Sequence[Outage]) -> dict[NeedNode, Answer]:
        causes = [dict(self._causes(outage)) for outage in outages]
        sole = self._graph.sole_causes((n, cause.key) for of in causes for n, cause in of.items())
        answers: dict[NeedNode, Answer] = {}
        for outage, failing in zip(outages, causes, strict=True):
            zone = outage.zones[0] if len(outage.zones) == 1 else None
            own = ((node, cause.verdict) for node, cause in failing.items())
            for node, fall in self._graph.settle(own, partial(self._is_gone, outage)).items():
                if node not in answers or fall.rank < answers[node].fall.rank:
                    answers[node] = Answer(fall, zone, failing, node in sole)
        return answers

    def _is_gone(self, outage: Outage, node: NeedNode) -> bool:
        if not (isinstance(node, Workload) and _is_simulated(node)):
            return False
        return outage.takes_all(self._survival_of(node))

    def _causes(self, outage: Outage) -> Iterator[tuple[NeedNode, Cause]]:
        """Yield the Services whose load balancer, or whose own pods, do not survive."""
        yield from self._mistakes.items()
        for service, zone in self._load_balancers.items() if outage.zones else ():
            if zone in outage.zones or zone not in self.cluster.zones:
                step = Step("Service", service.namespace, service.name)
                verdict: Verdict = "down" if zone in outage.zones else "at-risk"
                fault = f"the load balancer of {service} is in one zone"
                yield service, Cause(step, verdict, service, fault=fault, is_zonal=True)
        outage = replace(outage, judge=cache(outage.judge))
        for endpoints in self._endpoints:
            each = (self._served(other, outage) for other in endpoints.spares or [endpoints])
            if (cause := max(each, key=_nearness_to_surviving)).verdict != "survives":
                yield endpoints, cause

    def _served(self, endpoints: Endpoints, outage: Outage) -> Cause:
        """The verdict on a Service's own pods, with the workload that is nearest to surviving."""
        service, step = endpoints.service, Step("Service", endpoints.namespace, endpoints.name)
        if service is None:
            return Cause(step, "unknown", None)
        each = [self._alone(workload, service, outage) for workload in endpoints.workloads]
        if all(cause.survival for cause in each):
            verdict = service_verdict(service, endpoints.port, self._survival_of, outage.judge)
        else:
            verdict = max(each, key=_nearness_to_surviving).verdict
        failing = (cause for cause in each if cause.verdict != "survives")
        cause = max(failing, key=_nearness_to_surviving, default=Cause(step, verdict, service))
        return replace(cause, verdict=verdict)

    def _alone(self, workload: Workload, service: Service, outage: Outage) -> Cause:
        step = Step.of(workload)
        if _is_simulated(workload):
            survival = seen_through(service, self._survival_of(workload))
            return Cause(step, outage.judge(survival), service, survival)
        return Cause(step, self._without_a_count(workload, outage), service)

    def _without_a_count(self, workload: Workload, outage: Outage) -> Verdict:
        """A DaemonSet survives on any node that is left. A bare Pod may be on one that fails."""
        if workload.document in self._stopped or workload.refusal:
            return "down"
        if workload.type is WorkloadType.SCALABLE:
            return "unknown"
        eligible = eligible_nodes(workload.pod, self.cluster)
        lost = outage.most_lost(eligible.allowed)
        if lost >= nodes_in(eligible.allowed):
            return "down"
        is_confined = eligible.unknown_zone or eligible.named_nodes
        is_one_place = is_confined or workload.type is WorkloadType.BARE_POD
        return "at-risk" if lost and is_one_place else "survives"


def worst_answer(answers: Iterable[Answer | None]) -> Answer | None:
    """Of the answers for one object in several environments, the gravest."""
    failing = list(filter(None, answers))
    worst = min(failing, key=lambda answer: answer.fall.rank, default=None)
    if worst and any(not a.has_one_cause or a.cause.key != worst.cause.key for a in failing):
        return replace(worst, has_one_cause=False)
    return worst


def _nearness_to_surviving(cause: Cause) -> int:
    return VERDICTS.index(cause.verdict)


def _called(call: Call) -> Endpoints:
    service = call.service
    if not service.workloads:
        return Endpoints(service.namespace, service.name, service, None, ())
    ports = (port.number for port in service.ports if port.workloads == call.workloads)
    port = None if call.workloads == service.behind() else next(ports, None)
    return Endpoints(service.namespace, service.name, service, port, call.workloads)


def _has_endpoints(backend: Backend) -> bool:
    return backend.port != ACTION_PORT and not backend.lacks_port


def _reached(backend: Backend) -> Endpoints:
    service = backend.service and (backend.service.alias_of or backend.service)
    return Endpoints(backend.namespace, backend.name, service, backend.port, backend.workloads)


def _is_simulated(workload: Workload) -> bool:
    return workload.type is WorkloadType.SCALABLE and workload.floor <= MOST_REPLICAS


def _after_zone(zone: str, survival: Survival) -> Verdict:
    return survival.after("zone", zone)


def _is_all_in(zone: str, survival: Survival) -> bool:
    return survival.outcome.zone_loss[zone].max == 0


def _on_a_node(survival: Survival) -> Verdict:
    return "survives" if survival.worst_zone else survival.verdict
