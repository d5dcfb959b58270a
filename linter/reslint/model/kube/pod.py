"""The pods of a workload, whatever kind of object describes them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct, field

from reslint.model.kube.constraints import (
    AffinityTerm,
    NodeSelection,
    PodIdentity,
    Spread,
    read_affinity_terms,
    read_node_selection,
    read_spread,
)
from reslint.model.kube.resources import (
    NO_RESOURCES,
    Container,
    Resources,
    pod_total,
    read_amounts,
    read_container,
    read_resources,
    totals,
)
from reslint.model.kube.taints import Toleration, read_toleration
from reslint.read.document import Field
from reslint.record import Record
from reslint.selector import Labels

POD_RESOURCES_SINCE = 34


class PodFields(NamedTuple):
    """Where each of a pod's settings is written, or would be. Findings and fixes point here."""

    spec: Field
    labels: Field
    tolerations: Field
    node_selector: Field
    node_affinity: Field
    pod_affinity: Field
    pod_anti_affinity: Field
    spread: Field
    priority_class: Field

    @classmethod
    def of(cls, spec: Field, labels: Field) -> "PodFields":
        affinity = spec["affinity"]
        return cls(
            spec,
            labels,
            spec["tolerations"],
            spec["nodeSelector"],
            affinity["nodeAffinity"],
            affinity["podAffinity"],
            affinity["podAntiAffinity"],
            spec["topologySpreadConstraints"],
            spec["priorityClassName"],
        )

    @property
    def annotations(self) -> Field:
        """The pods' own, which stand beside their labels."""
        return self.labels.document.root.follow(self.labels.path[:-1])["annotations"]


class KindAdvice(Record):
    """What to change in this kind of object, where a rule's own hint and fix would be wrong."""

    hint: str
    #: The field that the fix sets to `value`; None where there is no fix.
    at: Field | None = None
    value: Any = None


class Prerequisite(Record):
    """What else a custom resource needs before one of its pod's fields can be written."""

    of: Field
    advice: KindAdvice


class Pod(Struct, eq=False):
    """The pod template of a workload, with the API server's defaults applied."""

    fields: PodFields
    #: With those that the controller adds, which have a made-up value in parentheses.
    labels: Labels
    #: The label that tells one revision's pods from the next.
    revision_label: str | None
    tolerations: tuple[Toleration, ...]
    node_selection: NodeSelection
    spreads: tuple[Spread, ...]
    affinity: tuple[AffinityTerm, ...]
    anti_affinity: tuple[AffinityTerm, ...]
    #: Init containers first, in order.
    containers: tuple[Container, ...]
    #: Pod-level `resources`.
    resources: Resources
    priority_class: str
    #: Empty for the default scheduler.
    scheduler: str
    #: What its runtime takes beside the containers, in thousandths.
    overhead: Mapping[str, int]
    #: The RuntimeClass that it names, if that is neither in the release nor in the cluster.
    unseen_runtime_class: str = ""
    #: The annotation of its Namespace that adds to `node_selection`, if one does.
    namespace_selector: str = ""
    #: Labels that an operator gives each pod by its role, with the values that they take.
    varying_labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: Labels that a controller rewrites, in the pod's selectors too, with the template's values.
    rewritten_labels: Mapping[str, str] = field(default_factory=dict)
    prerequisites: tuple[Prerequisite, ...] = ()

    @property
    def app_containers(self) -> list[Container]:
        """Those of `spec.containers`: no init container, and so no native sidecar."""
        return [container for container in self.containers if not container.is_init]

    @property
    def written_labels(self) -> dict[str, str]:
        """The labels whose values are known before the pod exists."""
        return {key: value for key, value in self.labels.items() if not value.startswith("(")}

    @property
    def requests(self) -> dict[str, int]:
        """What the scheduler and quotas charge for one pod, in thousandths."""
        total = dict(pod_total(self.containers))
        for name, amount in self.resources.requests.items():
            is_from_limit = amount == self.resources.limits.get(name)
            if amount.value and not (is_from_limit and self._defaults_to_containers(name)):
                total[name] = amount.value
        for name, overhead in self.overhead.items():
            total[name] = total.get(name, 0) + overhead
        return total

    def _defaults_to_containers(self, resource: str) -> bool:
        """Whether a missing pod-level request is the containers' sum, rather than the pod's limit.

        As in `defaultPodRequests`, which runs before any LimitRange gives a container a request.
        """
        amounts = (c.requests[resource] for c in self.containers if resource in c.requests)
        is_written = any(amount.at.document.kind != "LimitRange" for amount in amounts)
        return is_written and not resource.startswith("hugepages-")

    @property
    def limits(self) -> dict[str, int]:
        total = {**pod_total(self.containers, limits=True), **totals(self.resources.limits)}
        return {name: amount + self.overhead.get(name, 0) for name, amount in total.items()}


def read_pod(fields: PodFields, identity: PodIdentity, defaults: Resources) -> Pod:
    spec = fields.spec
    scheduler = spec["schedulerName"].text
    has_own_resources = identity.minor >= POD_RESOURCES_SINCE and spec["resources"].value
    return Pod(
        fields=fields,
        labels=identity.labels,
        revision_label=identity.revision_label,
        tolerations=tuple(map(read_toleration, fields.tolerations)),
        node_selection=read_node_selection(
            fields.node_selector, fields.node_affinity, spec["nodeName"].text
        ),
        spreads=tuple([read_spread(item, identity) for item in fields.spread]),
        affinity=read_affinity_terms(fields.pod_affinity, identity),
        anti_affinity=read_affinity_terms(fields.pod_anti_affinity, identity),
        containers=(
            *(read_container(item, defaults, is_init=True) for item in spec["initContainers"]),
            *(read_container(item, defaults) for item in spec["containers"]),
        ),
        resources=read_resources(spec["resources"]) if has_own_resources else NO_RESOURCES,
        priority_class=fields.priority_class.text,
        scheduler="" if scheduler == "default-scheduler" else scheduler,
        overhead=totals(read_amounts(spec["overhead"])),
    )
