"""Reads Karpenter's NodePools, and OpenShift's MachineSets with their MachineAutoscalers."""

from reslint.errors import InputError
from reslint.model.cluster.declared_pool import DeclaredPool
from reslint.model.cluster.nodes import ZONE_ID_LABELS, ZONE_NAME_LABELS
from reslint.model.cluster.platforms import platforms
from reslint.model.kube.constraints import ZONE
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.quantity import parse_quantity
from reslint.model.kube.taints import Taint, read_taint
from reslint.read.document import Document, Field
from reslint.selector import Requirement, read_requirements

_AUTOSCALING = "autoscaling.openshift.io"
_MACHINE_ROLE = "machine.openshift.io/cluster-api-machine-role"
_ZONE_KEYS = frozenset({ZONE, *ZONE_NAME_LABELS, *ZONE_ID_LABELS})
#: Stands for a label that holds a node's subnet, which lies in one zone.
SUBNET = "subnet"


def read_node_pool(document: Document, inventory: Inventory) -> DeclaredPool:
    spec, template = document["spec"], document["spec"]["template"]
    written, labels = template["spec"]["requirements"], template["metadata"]["labels"].labels
    for values in (at["values"] for at in written if at["key"].text in _ZONE_KEYS):
        if values.text[:1].isalnum():  # Not a placeholder, which may stand for a list.
            raise InputError(f"NodePool {document.name}: {values} must be a list", values.location)
    requirements = [
        *map(_with_strict_bound, read_requirements(written)),
        *(Requirement(key, "In", (labels[key],)) for key in _ZONE_KEYS.intersection(labels)),
    ]
    zones = tuple(r for r in requirements if r.key in _ZONE_KEYS)
    zones_at = next((at for at in written if at["key"].text in _ZONE_KEYS), written)
    if terms := _subnets_by_id(template["spec"]["nodeClassRef"], inventory):
        subnets = tuple(dict.fromkeys(term["id"].text for term in terms))
        zones += (Requirement(SUBNET, "In", subnets),)
        zones_at = terms if len(subnets) == 1 else zones_at
    limits = dict(spec["limits"].entries())
    if spec["replicas"]:  # A static pool never grows.
        limits["nodes"] = spec["replicas"]
    amounts = ((name, parse_quantity(at.value), at) for name, at in limits.items())
    node_class = template["spec"]["nodeClassRef"]["kind"].text
    on = (
        name for name, facts in platforms().items() if node_class in facts.get("node_classes", ())
    )
    # Its startupTaints go once a node is ready.
    taints = tuple(map(read_taint, template["spec"]["taints"]))
    return DeclaredPool(
        document,
        labels={**labels, "karpenter.sh/nodepool": document.name},
        taints=taints,
        zones_at=zones_at,
        zone_requirements=zones,
        requirements=tuple(r for r in requirements if r.key not in _ZONE_KEYS),
        platform=next(on, ""),
        limits={name: (amount, at) for name, amount, at in amounts if amount is not None},
        is_for_any_pod=not _keep_pods_off(taints),
    )


def _subnets_by_id(reference: Field, inventory: Inventory) -> Field | None:
    """Return the node class's `subnetSelectorTerms`, unless one may select several subnets."""
    for node_class in inventory.of_kind(reference["kind"].text):
        terms = node_class["spec"]["subnetSelectorTerms"]
        if node_class.name == reference["name"].text and all(term["id"].text for term in terms):
            return terms if list(terms) else None
    return None


def _with_strict_bound(requirement: Requirement) -> Requirement:
    """Karpenter adds Gte and Lte to Kubernetes' operators."""
    key, operator, values = requirement
    if operator in ("Gte", "Lte") and values and values[0].isdecimal() and len(values[0]) < 20:
        bound = int(values[0]) + (-1 if operator == "Gte" else 1)
        return Requirement(key, operator[:2], (str(bound),))
    return requirement


def read_machine_set(document: Document, inventory: Inventory) -> DeclaredPool:
    template, size_at = document["spec"]["template"], document["spec"]["replicas"]
    labels = template["spec"]["metadata"]["labels"].labels
    provider = template["spec"]["providerSpec"]["value"]
    zone_at = (
        provider["placement"]["availabilityZone"]
        or provider["availabilityZone"]
        or provider["zone"]
    )
    zone = zone_at.as_written if zone_at else labels.get(ZONE, "")
    if zone.isdecimal() and provider["location"].text:  # Azure numbers the zones of each region.
        zone = f"{provider['location'].text}-{zone}"
    size = max_size = 1 if size_at.integer is None else max(size_at.integer, 0)
    for autoscaler in inventory.of_kind("MachineAutoscaler", _AUTOSCALING):
        bounds, target = autoscaler["spec"], autoscaler["spec"]["scaleTargetRef"]
        if (target["kind"].text, target["name"].text) == (document.kind, document.name):
            least = max(bounds["minReplicas"].integer or 0, 0)
            if least <= size or not size_at:
                size, size_at = least, bounds["minReplicas"]
            can_grow = inventory.of_kind("ClusterAutoscaler", _AUTOSCALING)
            max_size = max(size, (bounds["maxReplicas"].integer or 0) if can_grow else max_size)
    taints = tuple(map(read_taint, template["spec"]["taints"]))
    role = template["metadata"]["labels"][_MACHINE_ROLE].text
    is_worker = role in ("", "worker", "compute") and "node-role.kubernetes.io/infra" not in labels
    return DeclaredPool(
        document,
        labels={"node-role.kubernetes.io/worker": "", **labels},
        taints=taints,
        zones_at=zone_at or provider,
        zone_requirements=(Requirement(ZONE, "In", (zone,)),),
        platform="openshift",
        size=size,
        max_size=max_size,
        size_at=size_at,
        is_for_any_pod=is_worker and not _keep_pods_off(taints),
    )


def _keep_pods_off(taints: tuple[Taint, ...]) -> bool:
    return any(taint.effect != "PreferNoSchedule" and not taint.is_transient for taint in taints)
