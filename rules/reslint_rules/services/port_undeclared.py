"""A probe or a Service names a port that the pods do not have.

It also fires on an Ingress or a route that names a port which its Service does not have.
A probe finds only the ports of its own container. A number in a probe or a `targetPort` needs no
declaration. On a headless Service that no entry point leads to it is a warning, since clients
connect to the pods directly.

Why: the API server accepts any name. A readiness or startup probe then never passes, so no pod
becomes ready, and a Service's port gets no endpoint though every pod is healthy.

Bad:
    readinessProbe: {httpGet: {path: /ready, port: http}}
Good:
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /ready, port: http}}
"""

from collections.abc import Iterable, Iterator

from reslint import api
from reslint.api import (
    Context,
    EntryPoint,
    Finding,
    Release,
    Scope,
    Service,
    Workload,
    listed,
    rule,
)
from reslint_rules.advice.entry_points import entered_services

_PROBES = ("startupProbe", "readinessProbe", "livenessProbe")
_HANDLERS = ("httpGet", "tcpSocket")


@rule("port-undeclared", scope=Scope.RELEASE, bears_on_verdict=True)
def check(release: Release) -> Iterator[Finding]:
    for workload in release.workloads:
        yield from _probes(workload)
    for service in release.services.written_in(release.documents):
        yield from _target_ports(service, release)
    for entry_point in release.entry_points:
        yield from _backends(entry_point)


def _probes(workload: Workload) -> Iterator[Finding]:
    for container in workload.pod.containers:
        at = container.at
        # An operator adds ports to the containers that it makes itself.
        if not (at["image"] and container.keeps_running):
            continue
        probes = [at[probe] for probe in _PROBES if probe in at.value]
        ports = [by["port"] for probe in probes for key, by in probe.entries() if key in _HANDLERS]
        if not ports:
            continue
        names = [port["name"].text for port in at["ports"]]
        # The API server refuses a number in quotes.
        missing = [p for p in ports if p.text and p.text not in names and not p.text.isdigit()]
        if not missing:
            continue
        port, probe = missing[0], missing[0].path[-3]
        # The kubelet throws away the result of a probe that it cannot run.
        stops_pods = probe != "livenessProbe"
        effect = "no pod ever becomes ready" if stops_pods else "a hung pod is never restarted"
        yield Finding(
            f"{effect}: {probe} names port {port.text}, which container {container.name} does not"
            " declare",
            port,
            _hint(names, "the container's ports"),
            about=workload,
            part=container.name,
            stops_pods=stops_pods,
        )


def _target_ports(service: Service, release: Release) -> Iterator[Finding]:
    for port in service.ports:
        if port.workloads or not service.workloads:
            continue
        declared = (at for w in service.workloads for at in api.container_ports(w))
        names = [
            at["name"].text for at in declared if (at["protocol"].text or "TCP") == port.protocol
        ]
        protocol = "" if port.protocol == "TCP" else f"{port.protocol} "
        yield Finding(
            f"port {port.number} has no endpoint: no container of {listed(service.workloads, 'or')}"
            f" declares a {protocol}port named {port.target}",
            port.at["targetPort"],
            _hint(names, "a container's ports"),
            part=f"{port.number}/{port.protocol}",
            is_mild=service.is_headless and service not in release.of_cluster(entered_services),
        )


def _backends(entry_point: EntryPoint) -> Iterator[Finding]:
    for backend in entry_point.backends:
        service, port = backend.service, backend.port
        if not (service and backend.lacks_port):
            continue
        yield Finding(
            f"requests to {entry_point.title} fail: {service} has no port {port}",
            backend.at,
            f"Name one of its ports: {listed((p.name or p.number for p in service.ports), 'or')}.",
            part=f"{service.name}:{port}",
        )


def _hint(names: Iterable[str], where: str) -> str:
    known = listed(dict.fromkeys(filter(None, names)), "or")
    choices = f"{known}, or the port's number" if known else "the port's number"
    return f"Use {choices}; or add the name to {where}."


@check.at_admission
def _in_cel(context: Context) -> api.Admission:
    from reslint.policy import cel

    faults = cel.containers(
        """[?c.?startupProbe, ?c.?readinessProbe, ?c.?livenessProbe].exists(p,
            [?p.?httpGet.?port, ?p.?tcpSocket.?port].exists(port, type(port) == string
                && !c.?ports.orValue([]).exists(d, d.?name.orValue('') == port)))"""
    )
    message = (
        "a probe can never run: it names a port that its container does not declare. Use the"
        " port's number, or add the name to the container's ports."
    )
    gap = "the ports of Services and routes, which need the other objects"
    return api.Admission([api.Validation(faults, message)], gap)
