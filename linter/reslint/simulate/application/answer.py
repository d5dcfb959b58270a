"""What a failure does to a workload or an entry point, with all that it needs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from reslint.model.services.service import Service
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document
from reslint.record import Record
from reslint.simulate.application.settle import Fall
from reslint.simulate.verdict import Survival, Verdict


class Endpoints(Record):
    """The pods behind a port of a Service. It is a node of the graph of needs."""

    namespace: str
    name: str
    #: None where the manifests do not have it.
    service: Service | None
    port: int | str | None
    workloads: tuple[Workload, ...]
    #: Where a router pools the pods of several Services: all of them.
    spares: tuple[Endpoints, ...] = ()


class Requests(Record):
    """Those of one route of an entry point. It is a node of the graph of needs."""

    entry_point: Document
    position: int
    #: The host and the path, as far as they tell it from the entry point's other routes.
    address: str


class Step(Record):
    """One link of a chain: a workload, or a Service behind which none is known."""

    kind: str
    namespace: str
    name: str
    workload: Workload | None = None

    @classmethod
    def of(cls, workload: Workload) -> Step:
        return cls(workload.kind, workload.namespace, workload.name, workload)

    def name_from(self, namespace: str | None) -> str:
        """As short as it can be for a reader who is in that namespace, or else knows it."""
        name = self.name if namespace in (None, self.namespace) else f"{self.namespace}/{self.name}"
        if self.workload is None:
            return f"{self.kind} {name}"
        return f"{name} {self.workload.component}" if self.workload.component else name

    def __str__(self) -> str:
        return f"{self.kind}/{self.namespace}/{self.name}"


class Cause(Record):
    """What falls by itself, at the end of a chain."""

    step: Step
    verdict: Verdict
    #: The Service by which it is reached; None where the manifests do not have that.
    service: Service | None
    #: None unless it is a workload that keeps a number of pods up.
    survival: Survival | None = None
    #: What is wrong on an entry point's way, where no pod is at fault.
    fault: str = ""
    #: It is a load balancer in one zone.
    is_zonal: bool = False

    @property
    def needs_no_failure(self) -> bool:
        if self.survival:
            return self.survival.never_starts
        return self.verdict == "down" and self.step.workload is None and not self.is_zonal

    @property
    def key(self) -> object:
        """The same in each environment, and by whichever Service it is reached."""
        workload = self.step.workload
        return workload.definition if workload else self.step


#: A document is an entry point, and a Service stands for its load balancer. A workload stands for
#: its needs: its own pods count in its `Endpoints`. A cause is a mistake in a route.
NeedNode = Workload | Endpoints | Requests | Document | Service | Cause


class Answer(Record):
    """That something does not survive, and the shortest chain of needs that tells why."""

    fall: Fall[NeedNode]
    #: The zone that is lost; None for any other failure.
    zone: str | None
    causes: Mapping[NeedNode, Cause]
    #: Nothing else keeps it from surviving.
    has_one_cause: bool

    @property
    def verdict(self) -> Verdict:
        return self.fall.verdict

    @property
    def cause(self) -> Cause:
        return self.causes[self.fall.cause.node]

    @property
    def address(self) -> str:
        """For an entry point, the host and the path that fall."""
        node = self.fall.through and self.fall.through.node
        return node.address if isinstance(node, Requests) else ""

    def chain(self) -> Iterator[Step]:
        """Yield what it falls with, the cause last. A chain may be long, so take what you need."""
        for link in self.fall.through.chain() if self.fall.through else ():
            if isinstance(link.node, Workload):
                yield Step.of(link.node)
        yield self.cause.step
