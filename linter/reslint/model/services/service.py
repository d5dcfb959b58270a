"""A Service, its ports, and the workloads behind each."""

from collections.abc import Iterator

from reslint.model.workloads.workload import Workload
from reslint.read.document import Document, Field
from reslint.record import Record

#: The names of the ports that Istio, Linkerd and Dapr add with their sidecars start with these.
_INJECTED_PORTS = ("http-envoy-prom", "linkerd-", "dapr-")


class ServicePort(Record):
    """One of a Service's `ports`."""

    at: Field
    name: str
    number: int | None
    protocol: str
    #: Its `targetPort`, which defaults to `port`.
    target: int | str | None
    #: The running workloads whose pods can serve it.
    workloads: tuple[Workload, ...]


class ServicePods(Record):
    """What a Service's selector matches."""

    #: Tasks and workloads that are switched off are among them.
    workloads: tuple[Workload, ...] = ()
    #: The one pod of a StatefulSet that it names, if it does.
    pod_name: str = ""
    #: The labels that only some of the pods get as they run, such as the leader's.
    role_labels: tuple[str, ...] = ()


class Service:
    """A Service that is written, or that an operator makes. Two are equal only if identical."""

    __slots__ = (
        *("alias_of", "document", "is_from_operator", "is_headless", "name", "namespace"),
        *("ports", "secrets", "selected", "selector", "workloads"),
    )

    def __init__(
        self,
        document: Document,
        namespace: str,
        name: str,
        selector: dict[str, str],
        selected: ServicePods,
        *,
        is_headless: bool,
        is_from_operator: bool = False,
        secrets: tuple[str, ...] = (),
    ) -> None:
        #: For an operator's Service, the custom resource that it is made for.
        self.document = document
        self.namespace = namespace
        self.name = name
        #: Empty where the endpoints come from elsewhere, so nothing is known of them.
        self.selector = selector
        self.selected = selected
        #: The selected workloads that keep running.
        self.workloads = tuple([found for found in selected.workloads if found.keeps_running])
        self.is_headless = is_headless
        self.is_from_operator = is_from_operator
        #: The Secrets in which its operator tells clients how to connect.
        self.secrets = secrets
        #: Empty for an operator's Service, whose ports are not known.
        self.ports: tuple[ServicePort, ...] = ()
        #: The Service of this cluster that its `externalName` leads to in the end.
        self.alias_of: Service | None = None

    @property
    def type(self) -> str:
        return ("" if self.is_from_operator else self.document["spec"]["type"].text) or "ClusterIP"

    @property
    def external_name(self) -> str:
        return self.document["spec"]["externalName"].text if self.type == "ExternalName" else ""

    @property
    def is_open_to_the_outside(self) -> bool:
        if self.is_from_operator or self.type == "ExternalName":
            return False
        return self.type != "ClusterIP" or bool(self.document["spec"]["externalIPs"].texts)

    def port(self, name_or_number: int | str | None) -> ServicePort | None:
        if name_or_number in (None, ""):
            return None
        return next((p for p in self.ports if name_or_number in (p.name, p.number)), None)

    def behind(self, port: int | str | None = None) -> tuple[Workload, ...]:
        """Return the workloads that can serve a port; without such a port, any of its ports."""
        service = self.alias_of or self
        if found := service.port(port):
            return found.workloads
        if not service.ports:
            return service.workloads
        serving = {workload for listed in service.ports for workload in listed.workloads}
        return tuple([workload for workload in service.workloads if workload in serving])

    def __str__(self) -> str:
        return f"Service {self.name}"

    def __repr__(self) -> str:
        return f"<Service {self.namespace}/{self.name}>"


def is_headless(service: Document) -> bool:
    spec = service["spec"]
    return "None" in (spec["clusterIP"].text, *spec["clusterIPs"].texts)


def read_port(at: Field, workloads: tuple[Workload, ...]) -> ServicePort:
    """As `FindPort` does for the EndpointSlice controller: a name must be declared by the pod.

    A number needs no declaration. But where some pods declare it, only those are known to listen.
    """
    number, protocol = at["port"].integer, at["protocol"].text or "TCP"
    target = at["targetPort"].text or at["targetPort"].integer or number
    if isinstance(target, str) or len(workloads) > 1:
        declaring = tuple([w for w in workloads if may_declare(w, target, protocol)])
        workloads = declaring if declaring or isinstance(target, str) else workloads
    return ServicePort(at, at["name"].text, number, protocol, target, workloads)


def may_declare(workload: Workload, port: int | str | None, protocol: str) -> bool:
    """Whether its pods have a port of this name or number, or may get one that is not written."""
    if isinstance(port, str) and port.startswith(_INJECTED_PORTS):
        return True
    key = "name" if isinstance(port, str) else "containerPort"
    return is_built_by_operator(workload) or any(
        at[key].value == port and (at["protocol"].text or "TCP") == protocol
        for at in container_ports(workload)
    )


def container_ports(workload: Workload) -> Iterator[Field]:
    """Yield the `ports` of the containers that keep running."""
    for container in workload.pod.containers:
        if container.keeps_running:
            yield from container.at["ports"]


def is_built_by_operator(workload: Workload) -> bool:
    """Whether an operator writes a container of its pods, with ports that are not shown."""
    containers = workload.pod.containers
    is_custom = "." in workload.document.group
    return is_custom and not (containers and all(found.at["image"] for found in containers))
