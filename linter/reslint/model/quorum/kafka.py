"""How many copies Kafka keeps of a partition, and how many of them a write waits for."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from reslint.model.kube.constraints import HOSTNAME
from reslint.model.kube.inventory import Inventory
from reslint.model.programs.process import Process
from reslint.model.quorum.arithmetic import spare_brokers
from reslint.model.quorum.described import differ_by_zone
from reslint.model.quorum.evidence import StoreContainer
from reslint.model.workloads.workload import DataCopies, StoreFault, Workload
from reslint.read.document import Document, Field
from reslint.record import Record, replace

_STRIMZI = "kafka.strimzi.io"
_CLUSTER_LABEL = "strimzi.io/cluster"
_IN_SYNC = "min.insync.replicas"
_NEW_TOPICS = "default.replication.factor"
_AUTO_CREATE = "auto.create.topics.enable"
#: For each kind of topic, the settings of its copies and of those that a write waits for.
_TOPICS = {
    "offsets.topic.replication.factor": _IN_SYNC,
    "transaction.state.log.replication.factor": "transaction.state.log.min.isr",
    _NEW_TOPICS: _IN_SYNC,
}
_DEFAULTS = {
    "offsets.topic.replication.factor": "3",
    "transaction.state.log.replication.factor": "3",
    "transaction.state.log.min.isr": "2",
    _NEW_TOPICS: "1",
    _IN_SYNC: "1",
    _AUTO_CREATE: "true",
}
_RACK = ("KAFKA_CFG_BROKER_RACK", "KAFKA_BROKER_RACK", "broker.rack")
_BY_ZONE = (
    "Set each broker's rack to its zone, on three zones or with twice the copies that a write"
    " waits for. Then reassign the partitions."
)
_CONTROLLERS = (
    "controller.quorum.voters",
    "controller.quorum.bootstrap.servers",
    "zookeeper.connect",
)


class _Setting(Record):
    """A setting of the brokers, or of a topic."""

    key: str
    #: Empty where it is not known.
    value: str
    at: Field
    is_default: bool = False

    @property
    def number(self) -> int:
        """0 where it is not known."""
        return int(self.value) if self.value.isdecimal() and len(self.value) < 6 else 0

    def __str__(self) -> str:
        return f"{self.key} is {self.number}{' by default' if self.is_default else ''}"


class _Topic(NamedTuple):
    """A KafkaTopic, with its Kafka's settings where it has none of its own."""

    document: Document
    kafka: Document | None
    copies: _Setting
    in_sync: _Setting


def add_replication_faults(
    members: Sequence[StoreContainer], workloads: Sequence[Workload], inventory: Inventory
) -> None:
    """Give the fault to every workload of the brokers."""
    clusters: dict[tuple[str, Hashable], list[Process]] = defaultdict(list)
    for member in members:
        process = member.process
        if member.store.reader == "kraft" and _is_broker(member):
            peers = (_of_process(process, key).value for key in _CONTROLLERS)
            name = next(filter(None, peers), None)
            clusters[member.workload.namespace, name or member.workload].append(process)
    for (_, key), group in clusters.items():
        brokers = [process.workload for process in group]
        setting = partial(_of_process, group[0])
        _add_faults(setting, brokers, are_all_known=isinstance(key, str))
        _add_copies(setting, brokers, (), knows_zones=_know_their_racks(group))
    topics = defaultdict(list)
    for topic in _topics(inventory):
        topics[topic.kafka].append(topic)
    for kafka, brokers in _strimzi_brokers(workloads, inventory).items():
        setting, rack = partial(_of_resource, kafka), kafka["spec"]["kafka"]["rack"]
        _add_faults(setting, brokers, are_all_known=True)
        is_by_node = rack["topologyKey"].text == HOSTNAME
        _add_copies(setting, brokers, topics[kafka], knows_zones=bool(rack) and not is_by_node)


def topic_faults(workloads: Sequence[Workload], inventory: Inventory) -> dict[Document, StoreFault]:
    """Those of the KafkaTopics, unless they follow from a fault of the brokers."""
    clusters, faults = _strimzi_brokers(workloads, inventory), {}
    for topic, kafka, copies, in_sync in _topics(inventory):
        brokers = clusters.get(kafka, []) if kafka else []
        pods = sum(broker.floor for broker in brokers)
        is_inherited = not topic["spec"]["replicas"] and not topic["spec"]["config"][_IN_SYNC]
        is_told = is_inherited and any(f.told_with for b in brokers for f in b.store_faults)
        if pods != 1 and not is_told and (fault := _fault(copies, in_sync, pods)):
            faults[topic] = fault
    return faults


def _topics(inventory: Inventory) -> Iterator[_Topic]:
    for topic in inventory.of_kind("KafkaTopic", _STRIMZI):
        kafka, spec = _kafka_of(topic, inventory), topic["spec"]
        copies = _Setting("spec.replicas", spec["replicas"].as_written, spec["replicas"])
        in_sync = _Setting(_IN_SYNC, spec["config"][_IN_SYNC].as_written, spec["config"][_IN_SYNC])
        if kafka and not copies.at:
            copies = replace(_of_resource(kafka, _NEW_TOPICS), at=copies.at)
        if kafka and not in_sync.at:
            in_sync = replace(_of_resource(kafka, _IN_SYNC), at=copies.at)
        yield _Topic(topic, kafka, copies, in_sync)


def _add_faults(
    setting: Callable[[str], _Setting], brokers: Sequence[Workload], *, are_all_known: bool
) -> None:
    pods = sum(broker.floor for broker in brokers)
    faults = list(_broker_faults(setting, pods if are_all_known else 0)) if pods > 1 else []
    # A default that only topics made by accident get is the least of them.
    faults.sort(key=lambda fault: fault.kind == "default-copy")
    if faults:
        alike = [fault for fault in faults if fault.kind == faults[0].kind]
        detail = "; ".join(fault.detail for fault in alike)
        for broker in brokers:
            broker.store_faults += (replace(faults[0], detail=detail, told_with=brokers[0]),)


def _add_copies(
    setting: Callable[[str], _Setting],
    brokers: Sequence[Workload],
    topics: Sequence[_Topic],
    *,
    knows_zones: bool,
) -> None:
    """Work out how many brokers may be lost at once, where the loss of one does no harm."""
    pods = sum(broker.floor for broker in brokers)
    replications = [
        *(("", setting(key), setting(in_sync_key)) for key, in_sync_key in _TOPICS.items()),
        *((f"for KafkaTopic {t.document.name}, ", t.copies, t.in_sync) for t in topics),
    ]
    limits = []
    faults = [*_broker_faults(setting, pods), *(_fault(t.copies, t.in_sync, pods) for t in topics)]
    in_any_zones = [
        DataCopies(pods, 0, brokers[0].floor_at, fault.detail, "")
        for fault in faults
        if fault and fault.kind != "default-copy"
    ]
    for whose, copies, in_sync in replications:
        is_unused = copies.is_default and copies.key.startswith("transaction")
        if pods >= copies.number > in_sync.number > 0 and not is_unused:
            spare = spare_brokers(pods, copies.number, in_sync.number, knows_zones=knows_zones)
            cause = f"{whose}{copies}, and {in_sync}"
            at = copies.at if copies.at.document is brokers[0].document else brokers[0].floor_at
            limits.append(DataCopies(pods, spare, at, cause, _BY_ZONE))
            in_any_zones.append(replace(limits[-1], spare=copies.number - in_sync.number))
    for broker in brokers:
        broker.store_role = ("Kafka", brokers[0])
        broker.data_copies = min(limits, key=lambda limit: limit.spare, default=None)
        broker.copies_in_any_zones = min(in_any_zones, key=lambda limit: limit.spare, default=None)


def _know_their_racks(brokers: Sequence[Process]) -> bool:
    """A script that speaks of the rack is taken to set it to the pod's zone."""
    scripts = (each for broker in brokers for each in (broker, *broker.others))
    if any(each.says(r"(?i)broker[._]rack\b(?!=[a-z\d])") for each in scripts):
        return True
    return differ_by_zone([broker.setting(*_RACK) for broker in brokers], 2)


def _broker_faults(setting: Callable[[str], _Setting], brokers: int) -> Iterator[StoreFault]:
    for key, in_sync_key in _TOPICS.items():
        copies = setting(key)
        is_new_topic = key == _NEW_TOPICS
        if is_new_topic and copies.number == 1 and setting(_AUTO_CREATE).value.lower() != "true":
            continue
        if copies.is_default and key.startswith("transaction") and copies.number > brokers > 0:
            continue  # Many never use transactions.
        if fault := _fault(copies, setting(in_sync_key), brokers):
            is_unset = is_new_topic and copies.is_default
            yield replace(fault, kind="default-copy") if is_unset else fault


def _fault(copies: _Setting, in_sync: _Setting, brokers: int) -> StoreFault | None:
    """`brokers` is 0 where their number is not known."""
    if copies.number == 1:
        return StoreFault("one-copy", "Kafka", copies.at, str(copies))
    if copies.number > brokers > 0:
        return StoreFault("few-brokers", "Kafka", copies.at, f"{copies}, with {brokers} brokers")
    if in_sync.number >= copies.number > 0:
        at = copies.at if in_sync.is_default else in_sync.at
        return StoreFault("all-in-sync", "Kafka", at, f"{in_sync}, and {copies}")
    return None


def _is_broker(member: StoreContainer) -> bool:
    roles = _of_process(member.process, "process.roles").value
    # Kafka's image also runs its tools, which have none of these.
    settings = (_of_process(member.process, key) for key in ("zookeeper.connect", *_TOPICS))
    return "broker" in roles if roles else not all(each.is_default for each in settings)


def _of_process(process: Process, key: str) -> _Setting:
    variable = key.upper().replace(".", "_")
    if text := process.setting(f"KAFKA_CFG_{variable}", f"KAFKA_{variable}", key):
        return _Setting(key, text.value or "", text.at)
    default = "" if process.may_be_set_unseen else _DEFAULTS.get(key, "")
    return _Setting(key, default, process.at, is_default=True)


def _of_resource(kafka: Document, key: str) -> _Setting:
    at = kafka["spec"]["kafka"]["config"][key]
    return _Setting(key, at.as_written if at else _DEFAULTS[key], at, is_default=not at)


def _strimzi_brokers(
    workloads: Sequence[Workload], inventory: Inventory
) -> dict[Document, list[Workload]]:
    brokers = defaultdict(list)
    for workload in workloads:
        document = workload.document
        if document.group != _STRIMZI:
            continue
        if workload.component == "kafka" and workload.keeps_running:
            brokers[document].append(workload)
        elif "broker" in document["spec"]["roles"].texts and (
            kafka := _kafka_of(document, inventory)
        ):
            brokers[kafka].append(workload)
    return dict(brokers)


def _kafka_of(document: Document, inventory: Inventory) -> Document | None:
    name = document["metadata"]["labels"][_CLUSTER_LABEL].text
    return inventory.find("Kafka", inventory.namespace_of(document), name)
