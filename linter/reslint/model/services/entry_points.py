"""Where requests enter a cluster: Ingresses, routes, and Services that are open to the outside."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from reslint.model.kube.hooks import is_transient_hook
from reslint.model.kube.inventory import Inventory
from reslint.model.services.index import Services
from reslint.model.services.service import Service
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document, Field
from reslint.record import Record, replace

if TYPE_CHECKING:
    from reslint.model.services.gateways import Attachment

#: With this port, the AWS Load Balancer Controller takes a backend for an action, not a Service.
ACTION_PORT = "use-annotation"
_GATEWAY_API = "gateway.networking.k8s.io"
_GATEWAY_ROUTES = ("HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute", "UDPRoute")
_EXTERNAL_DNS = "external-dns.alpha.kubernetes.io/hostname"


class Backend(Record):
    """A port of a Service that an entry point sends requests to."""

    at: Field
    namespace: str
    name: str
    #: The name or number of one of the Service's ports; None for any.
    port: int | str | None
    #: None where the manifests do not have it, and for a backend that is no Service.
    service: Service | None
    #: Its share of its route's requests, against the other backends' weights. Never 0.
    weight: int = 1
    #: It is in another namespace, where no known ReferenceGrant lets the route reach it.
    lacks_grant: bool = False

    @property
    def lacks_port(self) -> bool:
        service, port = self.service, self.port
        if service is None or not service.ports or service.external_name or port is None:
            return False
        # Some controllers also match the targetPort.
        return not service.port(port) and port not in (
            ACTION_PORT,
            *(p.target for p in service.ports),
        )

    @property
    def workloads(self) -> tuple[Workload, ...]:
        return self.service.behind(self.port) if self.service else ()


class Route(Record):
    """Some of an entry point's requests, and the backends that share them."""

    #: Empty for any host, and for any path.
    host: str
    path: str
    backends: tuple[Backend, ...]
    #: The other backends take the share of one that has no ready pod. Otherwise that share fails.
    fails_over: bool = False


class EntryPoint(Record):
    """An Ingress, a Gateway API route, an OpenShift Route, or a Service open to the outside."""

    document: Document
    namespace: str
    hosts: tuple[str, ...]
    routes: tuple[Route, ...]
    #: Those of a Gateway API route.
    parents: "tuple[Attachment, ...]" = ()

    @property
    def is_refused(self) -> bool:
        """Whether none of its Gateways takes it."""
        return bool(self.parents) and all(parent.refusal for parent in self.parents)

    @property
    def kind(self) -> str:
        return self.document.kind

    @property
    def name(self) -> str:
        return self.document.name

    @property
    def title(self) -> str:
        """The name that users know it by: its first host, or else its kind and name."""
        return self.hosts[0] if self.hosts else f"{self.kind} {self.name}"

    @property
    def backends(self) -> list[Backend]:
        """Each port of each Service once."""
        backends = (backend for route in self.routes for backend in route.backends)
        return list({(b.namespace, b.name, b.port): b for b in backends}.values())


def read_entry_points(inventory: Inventory, services: Services) -> dict[Document, EntryPoint]:
    """Return those of a cluster. One that sends no request to a backend is left out."""
    reader = _Reader(inventory, services)
    kinds: list[tuple[str, Sequence[str], Callable[[Document], EntryPoint]]] = [
        ("Ingress", ("networking.k8s.io", "extensions"), reader.ingress),
        ("Route", ("route.openshift.io", ""), reader.openshift_route),
        *((kind, (_GATEWAY_API,), reader.gateway_route) for kind in _GATEWAY_ROUTES),
    ]
    found = [
        read(document)
        for kind, groups, read in kinds
        for document in inventory.of_kind(kind)
        if document.group in groups
    ]
    found += [_open_service(service) for service in services if service.is_open_to_the_outside]
    return {e.document: e for e in found if e.routes and not is_transient_hook(e.document)}


def _open_service(service: Service) -> EntryPoint:
    names = service.document["metadata"]["annotations"][_EXTERNAL_DNS].text
    hosts = [name.strip().rstrip(".") for name in names.split(",")]
    backends = (
        Backend(port.at, service.namespace, service.name, port.name or port.number, service)
        for port in service.ports
    )
    routes = (Route(hosts[0], "", (backend,)) for backend in backends)
    return _entry_point(service.document, service.namespace, hosts, routes)


def _entry_point(
    document: Document, namespace: str, hosts: Iterable[str], routes: Iterable[Route]
) -> EntryPoint:
    served = tuple([route for route in routes if route.backends])
    return EntryPoint(document, namespace, tuple(dict.fromkeys(filter(None, hosts))), served)


def _port(at: Field) -> int | str | None:
    return at.integer or at.text or None


def _weight(at: Field, default: int) -> int:
    return default if at["weight"].integer is None else at["weight"].value


class _Reader(Record):
    inventory: Inventory
    services: Services

    def ingress(self, document: Document) -> EntryPoint:
        spec, namespace = document["spec"], self.inventory.namespace_of(document)
        paths = [
            (rule["host"].text, path["path"].text, path["backend"])
            for rule in spec["rules"]
            for path in rule["http"]["paths"]
        ]
        paths.append(("", "", spec["defaultBackend"] or spec["backend"]))
        routes = (
            Route(host, path, tuple(self._ingress_backend(at, namespace)))
            for host, path, at in paths
        )
        return _entry_point(document, namespace, (r["host"].text for r in spec["rules"]), routes)

    def _ingress_backend(self, at: Field, namespace: str) -> Iterator[Backend]:
        service = at["service"]
        if name := service["name"].text or at["serviceName"].text:
            port = _port(service["port"]["number"] or service["port"]["name"] or at["servicePort"])
            yield Backend(at, namespace, name, port, self.services.find(namespace, name))
        elif at["resource"]:
            yield Backend(at, namespace, at["resource"]["name"].text, None, None)

    def openshift_route(self, document: Document) -> EntryPoint:
        """The router pools the endpoints of all backends, so any ready pod keeps it served."""
        spec, namespace = document["spec"], self.inventory.namespace_of(document)
        target, backends = _port(spec["port"]["targetPort"]), []
        for at in (spec["to"], *spec["alternateBackends"]):
            name, weight = at["name"].text, _weight(at, 100)
            service = self.services.find(namespace, name)
            # It names a port of the endpoints: the Service's name for it, or the pods' number.
            ports = service.ports if service else ()
            numbered = (p.number for p in ports if isinstance(target, int) and p.target == target)
            if name and weight > 0:
                backends.append(
                    Backend(at, namespace, name, next(numbered, target), service, weight)
                )
        route = Route(spec["host"].text, spec["path"].text, tuple(backends), fails_over=True)
        return _entry_point(document, namespace, [route.host], [route])

    def gateway_route(self, document: Document) -> EntryPoint:
        from reslint.model.services.gateways import attachments

        spec, namespace = document["spec"], self.inventory.namespace_of(document)
        parents = tuple(attachments(document, self.inventory))
        if parents and all(parent.at["kind"].text == "Service" for parent in parents):
            return EntryPoint(document, namespace, (), ())  # It routes calls inside a mesh.
        listened = (at["hostname"].text for parent in parents for at in parent.listeners)
        hosts = spec["hostnames"].texts or tuple(filter(None, listened))
        routes = (
            Route(
                hosts[0] if hosts else "",
                rule["matches"][0]["path"]["value"].text,
                tuple(self._gateway_backends(rule, namespace)),
            )
            for rule in spec["rules"]
        )
        return replace(_entry_point(document, namespace, hosts, routes), parents=parents)

    def _gateway_backends(self, rule: Field, namespace: str) -> Iterator[Backend]:
        from reslint.model.services.gateways import is_granted

        for at in rule["backendRefs"]:
            home, name, weight = at["namespace"].text or namespace, at["name"].text, _weight(at, 1)
            is_service = at["kind"].text in ("", "Service") and not at["group"].text
            service = self.services.find(home, name) if is_service else None
            if name and weight > 0:
                is_foreign = service is not None and home != namespace
                lacks_grant = is_foreign and not is_granted(at.document, home, name, self.inventory)
                yield Backend(at, home, name, at["port"].integer, service, weight, lacks_grant)
