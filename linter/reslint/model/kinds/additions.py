"""What an operator adds to its pods: containers, their default sizes, and constraints."""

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
from reslint.model.kube.pod import Pod
from reslint.model.kube.resources import (
    NO_RESOURCES,
    Container,
    Resources,
    patched_resources,
    read_resources,
)
from reslint.model.kube.taints import read_toleration
from reslint.model.workloads.workload import Workload
from reslint.read.document import Field
from reslint.record import replace
from reslint.selector import Requirement, Selector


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
    pod.spreads = tuple(
        read_spread(_selecting(spread.at, own), identity)
        if _gets_pod_labels(spread, pods, described)
        else spread
        for spread in pod.spreads
    )
    pod.anti_affinity += tuple(
        _anti_affinity(described, term, own, pod)
        for term in described.applying(pods.get("anti_affinity", ()))
    )
    if "zones" in pods:
        _force_zones(pod, described, pods["zones"], own)
    if "zone_spread" in pods:
        _add_zone_spread(pod, described, pods["zone_spread"], own)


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
            yield Container(name, "", at, at, *read_resources(_sized(at, at, entry), defaults))
            continue
        written.remove(patch)
        edited = at if has_field and not patch.resources_at.value else patch.resources_at
        base = _sized(at if has_field else edited, edited, entry)
        merged = patched_resources(base, patch.resources_at, defaults)
        # Rules know a container whose probes the operator sets by its having no image field.
        imageless = Field(listed.document, patch.at.path, {**patch.at.value, "image": None})
        yield Container(name, patch.image, imageless, edited, *merged)
    sidecars = pods.get("sidecars", ())
    yield from (container for container in written if container.name not in sidecars)


def _sized(resources: Field, written: Field, container: Description) -> Field:
    """Return `resources` with those of the operator's defaults that `written` leaves in force."""
    if "defaults" not in container:
        return resources
    sections = ("requests", "limits")
    given = [(section, name) for section in sections for name, _ in written[section].entries()]

    def is_replaced(section: str, name: str) -> bool:
        return {
            "any": bool(given),
            "section": any(section == other for other, _ in given),
            "resource": any(name == other for _, other in given),
            "amount": (section, name) in given,
        }[container["defaults"].get("replaced_by", "amount")]

    value = {}
    for section in sections:
        amounts = container["defaults"].get(section, {}).items()
        kept = {name: amount for name, amount in amounts if not is_replaced(section, name)}
        value[section] = kept | {name: at.value for name, at in resources[section].entries()}
    return Field(resources.document, resources.path, value)


def _gets_pod_labels(spread: Spread, pods: Description, described: DescribedObject) -> bool:
    """Whether the operator adds them to its selector: when asked to, or where it lacks one."""
    if (switch := pods.get("spread_selector_switch")) and spread.at[switch]:
        return True
    if (fills := pods.get("fills_spread_selector")) is None:
        return False
    key = described.text(fills.get("topology_key", "")) or spread.topology_key
    is_spared = "unless" in fills and spread.at[fills["unless"]]
    return spread.selector is None and spread.topology_key == key and not is_spared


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


def _anti_affinity(
    described: DescribedObject, term: Description, own: Selector, pod: Pod
) -> AffinityTerm:
    required, spares_own_revision = term.get("required", False), term.get("old_pods_only", False)
    revision = (pod.revision_label,) if spares_own_revision and pod.revision_label else ()
    return AffinityTerm(
        at=described.at(term.get("at")),
        topology_key=described.text(term.get("topology_key", HOSTNAME)),
        required=required if isinstance(required, bool) else described.holds(required),
        selector=own,
        matched=own.narrowed(revision, pod.labels, "NotIn"),
        namespaces=(described.namespace,),
        namespace_selector=None,
        selects_self=not spares_own_revision,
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
    spread = replace(_hard_spread(at, key, own), min_domains=len(names), is_listed=True)
    pod.spreads = (spread, *pod.spreads)


def _add_zone_spread(
    pod: Pod, described: DescribedObject, zones: Description, own: Selector
) -> None:
    """A constraint that the user wrote on the same key takes the place of the operator's."""
    key = described.text(zones.get("topology_key", ZONE))
    if names := described.at(zones.get("within")).texts:
        pod.node_selection = pod.node_selection.narrowed((Requirement(key, "In", names),))
    if all(spread.topology_key != key for spread in pod.spreads):
        pod.spreads += (_hard_spread(described.at(zones["at"]), key, own),)


def _hard_spread(at: Field, key: str, own: Selector) -> Spread:
    return Spread(
        at=at,
        topology_key=key,
        max_skew=1,
        hard=True,
        selector=own,
        match_label_keys=(),
        counted=own,
        counts_self=True,
        per_revision=True,
    )
