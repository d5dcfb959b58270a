"""Where a resource keeps its pods' settings, and what its operator adds to them."""

from collections.abc import Iterator

from reslint.model.kinds.description import DescribedObject, Description, steps
from reslint.model.kube.constraints import (
    HOSTNAME,
    ZONE,
    AffinityTerm,
    PodIdentity,
    Spread,
    read_spread,
)
from reslint.model.kube.pod import Pod, PodFields
from reslint.model.kube.resources import (
    NO_RESOURCES,
    Container,
    Resources,
    patched_resources,
    read_resources,
)
from reslint.model.kube.selector import Requirement, Selector
from reslint.model.kube.taints import read_toleration
from reslint.model.workloads.workload import Workload
from reslint.read.document import Field


def pod_fields(described: DescribedObject, pods: Description) -> PodFields:
    named = {key: described.at(paths) for key, paths in pods.get("pod", {}).items()}
    if "template" in pods:
        template = described.at(pods["template"])
        spec, labels = template["spec"], template["metadata"]["labels"]
    else:
        spec = named.get("spec", described.document["spec"])
        labels = spec["metadata"]["labels"]
    return PodFields.of(spec, labels)._replace(**named)


def pod_labels(described: DescribedObject, pods: Description, fields: PodFields) -> dict[str, str]:
    """The operator's own labels win over the user's."""
    labels = fields.labels.labels
    if "inherits" in pods:
        labels = described.at(pods["inherits"].get("labels")).labels | labels
    for key in ("labels", "selector_labels"):
        if key in pods:
            labels |= described.labels(pods[key])
    for key in pods.get("varying_labels", ()):
        labels[key] = "(differs from pod to pod)"
    return labels


def add_operator_settings(
    workload: Workload,
    described: DescribedObject,
    pods: Description,
    identity: PodIdentity,
    defaults: Resources,
) -> None:
    pod = workload.pod
    own = workload.selector or Selector.of(pod.written_labels)
    if "template" not in pods:
        pod.resources = NO_RESOURCES  # `resources` there is a container's, not the pod's.
    inherited = described.at(pods.get("inherits", {}).get("tolerations"))
    pod.tolerations += tuple(map(read_toleration, inherited))
    pod.containers = tuple(_containers(pod, described, pods, defaults))
    pod.varying_labels = pods.get("varying_labels", {})
    if switch := pods.get("spread_selector_switch"):
        pod.spreads = tuple(
            read_spread(_selecting(spread.at, own), identity) if spread.at[switch] else spread
            for spread in pod.spreads
        )
    pod.anti_affinity += tuple(
        _anti_affinity(described, term, own)
        for term in described.applying(pods.get("anti_affinity", ()))
    )
    if "zones" in pods:
        _force_zones(pod, described, pods["zones"], own)


def _containers(
    pod: Pod, described: DescribedObject, pods: Description, defaults: Resources
) -> Iterator[Container]:
    """A written container with the name of one of the operator's is a patch on it."""
    written, listed = list(pod.containers), pod.fields.spec["containers"]
    for entry in described.applying(pods.get("containers", ())):
        name, has_field = entry["name"], "resources" in entry
        unwritten = Field(listed.document, listed.path, None)
        at = described.at(entry["resources"]) if has_field else unwritten
        patch = next((container for container in written if container.name == name), None)
        if patch is None:
            yield Container(name, "", at, at, *read_resources(at, defaults))
            continue
        written.remove(patch)
        edited = at if has_field and not patch.resources_at.value else patch.resources_at
        merged = patched_resources(at, patch.resources_at, defaults)
        # Rules know a container whose probes the operator sets by its having no image field.
        imageless = Field(listed.document, patch.at.path, {**patch.at.value, "image": None})
        yield Container(name, patch.image, imageless, edited, *merged)
    sidecars = pods.get("sidecars", ())
    yield from (container for container in written if container.name not in sidecars)


def _selecting(constraint: Field, own: Selector) -> Field:
    """The constraint once the operator has added the pods' labels to its selector."""
    written = constraint["labelSelector"]
    labels = {key: values[0] for key, operator, values in own.requirements if values}
    selector = {
        "matchLabels": written["matchLabels"].labels | labels,
        "matchExpressions": written["matchExpressions"].value,
    }
    value = {**constraint.value, "labelSelector": selector}
    return Field(constraint.document, constraint.path, value)


def _anti_affinity(described: DescribedObject, term: Description, own: Selector) -> AffinityTerm:
    required = term.get("required", False)
    return AffinityTerm(
        at=described.at(term.get("at")),
        topology_key=described.text(term.get("topology_key", HOSTNAME)),
        required=required if isinstance(required, bool) else described.holds(required),
        selector=own,
        matched=own,
        namespaces=(described.namespace,),
        namespace_selector=None,
        selects_self=True,
        selects_other_revisions=True,
    )


def _force_zones(pod: Pod, described: DescribedObject, zones: Description, own: Selector) -> None:
    """Dealing pods out to listed zones is a hard spread over exactly those zones."""
    at = described.at(zones["at"])
    found = (item.follow(steps(zones.get("name", ""))).text for item in at)
    names = tuple(dict.fromkeys(filter(None, found)))
    if not names:
        return
    key = described.text(zones.get("topology_key", ZONE))
    pod.node_selection = pod.node_selection.narrowed((Requirement(key, "In", names),))
    spread = Spread(
        at=at,
        topology_key=key,
        max_skew=1,
        hard=True,
        selector=own,
        match_label_keys=(),
        counted=own,
        counts_self=True,
        per_revision=True,
        min_domains=len(names),
        is_listed=True,
    )
    pod.spreads = (spread, *pod.spreads)
