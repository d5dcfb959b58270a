"""The PersistentVolumeClaims of a workload, and the nodes that can mount each."""

from collections.abc import Iterable
from enum import Enum

from msgspec import Struct, field

import reslint_schemas
from reslint.config.settings import ClusterSettings
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.constraints import (
    ANY_NODE,
    HOSTNAME,
    OLD_ZONE,
    ZONE,
    NodeSelection,
    read_node_terms,
)
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.volume_zone import volume_zone
from reslint.read.document import Document, Field
from reslint.record import Record, replace
from reslint.selector import Requirement, Selector

_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
_MANY = frozenset({"ReadWriteMany", "ReadOnlyMany"})
CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class"
#: Disks that a pod may name without a claim, and the key that names them.
_CLOUD_DISKS = {
    "awsElasticBlockStore": "volumeID",
    "azureDisk": "diskURI",
    "cinder": "volumeID",
    "gcePersistentDisk": "pdName",
}
_NETWORK_DISKS = {"iscsi": "iqn", "rbd": "image", "vsphereVolume": "volumePath"}
_NETWORK_FILE_SYSTEMS = ("nfs", "cephfs", "azureFile", "glusterfs")


class Storage(Enum):
    """Which nodes a volume can be attached to."""

    #: Block storage attaches to one node at a time: its own, one of its zone, or any.
    NODE = "node"
    ZONE = "zone"
    ANYWHERE = "anywhere"
    #: A file system that many nodes mount.
    SHARED = "shared"
    #: The claim is not in the release, so nothing is known of it.
    UNKNOWN = "unknown"


class StaticVolume(Struct, frozen=True, eq=False):
    """A PersistentVolume that was made beforehand."""

    document: Document
    size: int
    #: Its nodeAffinity, and the zones in its labels.
    nodes: NodeSelection
    zones: tuple[str, ...]
    #: In place of `zones`, where it has no nodeAffinity and is bound after the pod is placed.
    #: VolumeZone reads the labels of bound volumes only, so the pod may get any node.
    unenforced_zones: tuple[str, ...] = ()

    @property
    def is_placed(self) -> bool:
        return bool(self.zones) or self.nodes != ANY_NODE

    def nodes_in(self, cluster: Cluster) -> NodeSelection:
        """Those that can mount it. Zones that no node is in are the storage's own."""
        if self.unenforced_zones:
            return ANY_NODE
        is_named = cluster.has_placeholder_zones or not set(self.zones).isdisjoint(cluster.zones)
        nodes = _by_volume_labels(self.nodes, self.document, cluster)
        if not (self.zones and is_named):
            return nodes
        return nodes.narrowed((Requirement(cluster.zone_key, "In", self.zones),))


class StaticBinding(Struct, frozen=True, eq=False):
    """The PersistentVolumes among which a claim, or each pod's copy of it, must find its own.

    Claims that ask for the same share one, so what follows from its volumes is worked out once.
    """

    #: None where none of its class is shown.
    volumes: tuple[StaticVolume, ...] | None
    #: They are reserved for a StatefulSet's pods, in this order.
    is_by_ordinal: bool = False
    #: A claim may get its volume before the scheduler sees the pod.
    is_immediate: bool = False
    #: Its class makes further volumes, or is not shown.
    may_provision: bool = False
    _nodes: dict[Cluster, NodeSelection] = field(default_factory=dict)

    def nodes_in(self, cluster: Cluster) -> NodeSelection:
        """Those that can mount any of the volumes."""
        if cluster not in self._nodes:
            self._nodes[cluster] = any_of(volume.nodes_in(cluster) for volume in self.volumes or ())
        return self._nodes[cluster]


def any_of(selections: Iterable[NodeSelection]) -> NodeSelection:
    terms = tuple(dict.fromkeys(term for selection in selections for term in selection.terms))
    return ANY_NODE if Selector() in terms else NodeSelection(terms)


class Claim(Record):
    """A PersistentVolumeClaim, a claim template or an inline disk that pods mount."""

    name: str
    #: The volume, or the claim template, in the workload.
    at: Field
    #: The claim's own spec; absent if the claim is not in the release.
    spec: Field
    storage: Storage
    class_name: str = ""
    #: Each pod has a claim of its own.
    per_pod: bool = False
    #: It dies with its pod, and so holds no replacement back.
    is_ephemeral: bool = False
    #: The zone is chosen before the pod is placed, whatever the pod's constraints.
    immediate_binding: bool = False
    #: The nodes that its volume, or its class's `allowedTopologies`, admit.
    nodes: NodeSelection = ANY_NODE
    #: The zones that its volume's labels, or its class's parameters, name.
    zones: tuple[str, ...] = ()
    #: The field that names its class, or would; None for what is no PersistentVolumeClaim.
    class_at: Field | None = None
    #: Set where it binds to PersistentVolumes that were made beforehand.
    static: StaticBinding | None = None
    #: The PersistentVolume that it names, or that is reserved for it.
    volume: Document | None = None

    def nodes_in(self, cluster: Cluster) -> NodeSelection:
        """Those that can mount it, as VolumeBinding and VolumeZone have it."""
        if self.static and self.static.volumes:
            return self.static.nodes_in(cluster)
        nodes = _by_volume_labels(self.nodes, self.volume, cluster)
        if not (self.zones and cluster.zones) or self.is_in_foreign_zones(cluster):
            return nodes
        return nodes.narrowed((Requirement(cluster.zone_key, "In", self.zones),))

    def is_in_foreign_zones(self, cluster: Cluster) -> bool:
        """Storage may have zones of its own, as on OpenStack, and serve the nodes of others."""
        if self.volume and cluster.source == "nodes":
            return False  # VolumeZone holds real nodes to the labels of a PersistentVolume.
        are_named = bool(self.zones and cluster.zones) and not cluster.has_placeholder_zones
        return are_named and set(self.zones).isdisjoint(cluster.zones)

    @property
    def is_block(self) -> bool:
        return self.storage in (Storage.NODE, Storage.ZONE, Storage.ANYWHERE)

    @property
    def is_unknown(self) -> bool:
        return self.storage is Storage.UNKNOWN

    @property
    def keeps_own_data(self) -> bool:
        """Each pod has one of its own, which outlives it."""
        return self.per_pod and not self.is_ephemeral

    @property
    def is_single_pod(self) -> bool:
        return "ReadWriteOncePod" in self.spec["accessModes"].texts


def read_claims(
    pod_spec: Field, templates: Field, inventory: Inventory, cluster: ClusterSettings
) -> tuple[Claim, ...]:
    def claim(name: str, at: Field, spec: Field) -> Claim:
        return read_claim(name, at, spec, inventory, cluster)

    # An operator's resource may hold one template where a StatefulSet holds a list.
    per_pod = [templates] if type(templates.value) is dict else list(templates)
    claims = [
        replace(claim(at["metadata"]["name"].text, at, at["spec"]), per_pod=True) for at in per_pod
    ]
    overridden = {template.name for template in claims}
    for volume in pod_spec["volumes"]:
        if volume["name"].text in overridden:
            continue
        if spec := volume["ephemeral"]["volumeClaimTemplate"]["spec"]:
            own = claim(volume["name"].text, volume, spec)
            claims.append(replace(own, per_pod=True, is_ephemeral=True))
        elif (named := volume["persistentVolumeClaim"]["claimName"]).text:
            namespace = inventory.namespace_of(pod_spec.document)
            found = inventory.find("PersistentVolumeClaim", namespace, named.text)
            unknown = Claim(named.text, named, named["spec"], Storage.UNKNOWN)
            claims.append(claim(named.text, named, found["spec"]) if found else unknown)
        elif disk := _inline_disk(volume):
            claims.append(disk)
    return tuple(claims)


def _inline_disk(volume: Field) -> Claim | None:
    for kind, source in volume.entries():
        if kind in _CLOUD_DISKS and (at := source[_CLOUD_DISKS[kind]]):
            return Claim(at.text, at, at["spec"], Storage.ZONE, immediate_binding=True)
        # Many nodes may read such a disk, as long as none writes.
        is_written = kind in _NETWORK_DISKS and source["readOnly"].value is not True
        if is_written and (at := source[_NETWORK_DISKS[kind]]):
            name = "/".join(filter(None, (at.text, source["lun"].as_written)))
            return Claim(name, at, at["spec"], Storage.ANYWHERE)
    return None


def read_claim(
    name: str,
    at: Field,
    spec: Field,
    inventory: Inventory,
    cluster: ClusterSettings,
    class_at: Field | None = None,
) -> Claim:
    """`class_at` is where an operator's resource names the class, outside the claim's spec."""
    # Kubernetes reads the old annotation before the field.
    metadata = spec.document.root.follow(spec.path[:-1])["metadata"]
    class_at = class_at or metadata["annotations"][CLASS_ANNOTATION] or spec["storageClassName"]
    volume = _volume(spec, inventory)
    storage_class = find_storage_class(class_at, inventory)
    class_name = storage_class.name if storage_class else class_at.text
    declared = dict(cluster.storage_classes).get(class_name)
    storage = storage_of(spec, declared, class_name, storage_class, volume)
    if storage is Storage.SHARED and "ReadWriteOncePod" in spec["accessModes"].texts:
        storage = Storage.ANYWHERE
    mode = storage_class["volumeBindingMode"].text if storage_class else "WaitForFirstConsumer"
    return Claim(
        name,
        at,
        spec,
        storage,
        class_name,
        immediate_binding=mode != "WaitForFirstConsumer",
        nodes=admitted_nodes(volume, storage_class),
        zones=volume_zones(volume) if volume else _class_zones(storage_class),
        class_at=class_at,
        volume=volume,
    )


def _volume(spec: Field, inventory: Inventory) -> Document | None:
    """The one that the claim names, or else one that is reserved for it."""
    if name := spec["volumeName"].text:
        return inventory.find("PersistentVolume", None, name)
    is_template = spec.document.kind != "PersistentVolumeClaim"
    return None if is_template else inventory.volume_reserved_for(spec.document)


def volume_zones(volume: Document) -> tuple[str, ...]:
    labels = volume["metadata"]["labels"].labels
    written = labels.get(ZONE) or labels.get(OLD_ZONE)
    return tuple(written.split("__")) if written else ()


def _by_volume_labels(
    nodes: NodeSelection, volume: Document | None, cluster: Cluster
) -> NodeSelection:
    """Only real nodes are sure to show every label that VolumeZone compares."""
    if volume is None or cluster.source != "nodes":
        return nodes
    return nodes.within(volume_zone(volume["metadata"]["labels"].labels))


def _class_zones(storage_class: Document | None) -> tuple[str, ...]:
    if storage_class is None:
        return ()
    facts = reslint_schemas.load("storage")["zone_parameters"]
    keys = facts.get(storage_class["provisioner"].text, facts["*"])
    parameters = storage_class["parameters"].labels
    written = ",".join(value for key, value in parameters.items() if key.lower() in keys)
    return tuple(written.replace(",", " ").split())


def find_storage_class(name: Field, inventory: Inventory) -> Document | None:
    if name:
        return inventory.find("StorageClass", None, name.text)
    for document in inventory.of_kind("StorageClass"):
        if document["metadata"]["annotations"][_DEFAULT_CLASS].as_written == "true":
            return document
    return None


def storage_of(
    spec: Field,
    declared: str | None,
    class_name: str,
    storage_class: Document | None,
    volume: Document | None,
) -> Storage:
    facts = reslint_schemas.load("storage")
    provisioner = facts["classes"].get(class_name.removesuffix("-retain"), "")
    if storage_class is not None:
        provisioner = storage_class["provisioner"].text
    if volume is not None:
        provisioner = volume["spec"]["csi"]["driver"].text or provisioner
        if any(volume["spec"][source] for source in _NETWORK_FILE_SYSTEMS):
            return Storage.SHARED
        if volume["spec"]["local"] or HOSTNAME in str(admitted_nodes(volume, None)):
            return Storage.NODE
    # Rook puts its namespace before the names of the Ceph drivers.
    ceph_driver = provisioner.partition(".")[2] if provisioner.endswith(".csi.ceph.com") else ""
    known = facts["provisioners"].get(provisioner) or facts["provisioners"].get(ceph_driver)
    if (declared or known) == "shared":
        return Storage.SHARED
    may_share = (
        known is None
        or provisioner in facts["shares_block_over_nfs"]
        or (known == "anywhere" and spec["volumeMode"].text == "Block")
    )
    if may_share and not declared and _MANY.intersection(spec["accessModes"].texts):
        return Storage.SHARED
    return Storage.ZONE if known in (None, "shared") else Storage(known)


def _allowed_topology(term: Field) -> Selector:
    wanted = term["matchLabelExpressions"]
    return Selector(tuple(Requirement(at["key"].text, "In", at["values"].texts) for at in wanted))


def admitted_nodes(volume: Document | None, storage_class: Document | None) -> NodeSelection:
    if volume is not None:
        terms = read_node_terms(volume["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"])
    else:
        topologies = storage_class["allowedTopologies"] if storage_class else ()
        terms = tuple(map(_allowed_topology, topologies))
    return NodeSelection(terms) if terms else ANY_NODE


def claims_to_create(claims: Iterable[Claim], inventory: Inventory) -> list[Claim]:
    """Return the claims that are not in the cluster yet, and so have to pass admission."""
    return [claim for claim in claims if not inventory.is_given(claim.spec.document)]
