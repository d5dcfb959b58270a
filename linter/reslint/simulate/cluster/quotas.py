"""How many of a workload's pods the ResourceQuota admission plugin lets be created."""

from collections import Counter, defaultdict
from functools import cache, cached_property
from itertools import count

from reslint.model.cluster.eligible import daemon_pods, eligible_nodes
from reslint.model.cluster.nodes import UNLIMITED, Cluster, NodeGroup
from reslint.model.kube.classes import priority_class_of
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.kube.int_or_percent import read_count
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.pod import Pod
from reslint.model.kube.quantity import UNIT, parse_quantity
from reslint.model.kube.resources import read_amounts, totals
from reslint.model.release import Release
from reslint.model.workloads.pvcs import claims_to_create
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.read.document import Document, Field
from reslint.record import Record, replace
from reslint.selector import Requirement, Selector
from reslint.simulate.inputs.constraints import read_constraints

#: Under a quota on one of these, every container must state it: as a limit, or as a request.
_MANDATORY = {
    f"{prefix}{name}": (prefix == "limits.", name)
    for prefix in ("", "requests.", "limits.")
    for name in ("cpu", "memory")
}
#: By kind, the objects of which its controller makes one for each revision.
_REVISION_RESOURCES = {
    "Deployment": "count/replicasets.apps",
    "Rollout": "count/replicasets.apps",
    "StatefulSet": "count/controllerrevisions.apps",
    "DaemonSet": "count/controllerrevisions.apps",
}
_DEFAULT_HISTORY = 10
_IN_CLASSES = ("PriorityClass", "In")


class QuotaLimit(Record):
    """One entry of a ResourceQuota's `hard`, as it bears on one workload's pods, in thousandths."""

    at: Field
    resource: str
    hard: int
    #: None where the pod is refused for not stating it.
    per_pod: int | None
    #: What the rest of the release is charged.
    others: int
    #: Where pool sizes are not known, the nodes on which that takes a DaemonSet to run.
    assumed_nodes: int = 0

    @property
    def pods_alone(self) -> int:
        """The pods that it admits if they are created first."""
        return self.hard // self.per_pod if self.per_pod else 0

    @property
    def pods_beside_others(self) -> int:
        return max(self.hard - self.others, 0) // self.per_pod if self.per_pod else 0

    @property
    def is_on_claims(self) -> bool:
        return self.resource.endswith(("requests.storage", "persistentvolumeclaims"))


class ObjectLimit(Record):
    """One entry of a ResourceQuota's `hard`, as it bears on a workload's objects."""

    at: Field
    resource: str
    hard: int
    #: In thousandths: what the workload is charged before any pod starts, and the whole namespace.
    own: int
    used: int
    #: What old revisions add in time; None where an update of the workload is not charged.
    history: int | None

    @property
    def refuses_first_update(self) -> bool:
        return self.history is not None and self.used + UNIT > self.hard

    @property
    def refuses_some_update(self) -> bool:
        return self.history is not None and self.used + self.history + UNIT > self.hard


class QuotaAllowance(Record):
    """The pods of one workload that are admitted, over every order of creating the release."""

    min_pods: int
    max_pods: int
    #: The pods that can be created beyond the minimum replicas.
    spare: int = UNLIMITED
    #: The same while a dead node's pods are Terminating, which only `count/pods` still charges.
    spare_pod_objects: int = UNLIMITED
    #: A second revision is refused; or one is, once the old ones have piled up.
    refuses_first_update: bool = False
    refuses_some_update: bool = False
    assumed_nodes: int = 0


class _Entry(Record):
    """One entry of a ResourceQuota's `hard`."""

    #: Its place among those of the namespace.
    position: int
    resource: str
    hard: int
    at: Field


class _Account:
    """The ResourceQuotas of a namespace that are charged for the same pods, and their charges."""

    def __init__(self, scopes: Selector, mandatory: frozenset[str]) -> None:
        self.scopes, self.mandatory = scopes, mandatory
        self.entries: dict[str, list[_Entry]] = defaultdict(list)
        self.workloads: set[Workload] = set()
        self.used = Counter[str]()
        self.assumed_nodes = 0

    def add(self, entry: _Entry, *, keeps_looser: bool) -> None:
        kept = self.entries[entry.resource]
        if keeps_looser or not kept:
            kept.append(entry)
        elif entry.hard < kept[0].hard:
            kept[0] = entry


class _Namespace(Record):
    """The accounts of one namespace."""

    #: By each priority class that one is limited to; the rest are under None.
    accounts: dict[str | None, list[_Account]]
    #: What old revisions add in time.
    history: Counter[str]


class Quotas:
    """The ResourceQuotas of a release, with what each is charged."""

    def __init__(self, release: Release, cluster: Cluster, *, keeps_looser: bool = False) -> None:
        """Of the limits on one resource of the same pods, the lowest refuses all that any does.

        Only `keeps_looser` lists the others too.
        """
        self._inventory, self._cluster = release.inventory, cluster
        self._workloads, self._keeps_looser = release.all_workloads, keeps_looser
        self._namespace = cache(self._read_namespace)

    def allowance(self, workload: Workload, pods: int) -> QuotaAllowance:
        if workload.refusal is not None:
            return QuotaAllowance(0, 0, 0)
        allowed, objects = _pod_allowance(self.limits(workload), pods), self.object_limits(workload)
        if not objects:
            return allowed
        return replace(
            allowed,
            min_pods=0 if any(limit.used > limit.hard for limit in objects) else allowed.min_pods,
            max_pods=0 if any(limit.own > limit.hard for limit in objects) else allowed.max_pods,
            refuses_first_update=any(limit.refuses_first_update for limit in objects),
            refuses_some_update=any(limit.refuses_some_update for limit in objects),
        )

    def limits(self, workload: Workload) -> list[QuotaLimit]:
        if not (namespace := self._namespace(workload.namespace)).accounts:
            return []
        charges, limits = _pod_charges(workload), {}
        for account in self._accounts_of(workload.pod, namespace):
            used, nodes = account.used, account.assumed_nodes
            pods = workload.floor if workload in account.workloads else 0
            for name in account.mandatory.union(charges):
                for entry in account.entries.get(name, ()):
                    position, hard, at = entry.position, entry.hard, entry.at
                    if _omits(workload.pod, name):
                        limits[position] = QuotaLimit(at, name, hard, None, used[name])
                    elif charge := charges[name]:
                        others = used[name] - pods * charge
                        limits[position] = QuotaLimit(at, name, max(hard, 0), charge, others, nodes)
        return [limits[position] for position in sorted(limits)]

    def object_limits(self, workload: Workload) -> list[ObjectLimit]:
        namespace = self._namespace(workload.namespace)
        if not (accounts := namespace.accounts):
            return []
        charges, limits = _charges_before_pods(workload, self._inventory), {}
        # Only pods are in a scope.
        for account in (each for each in accounts.get(None, ()) if not each.scopes.requirements):
            for name, own in charges.items():
                is_revision = name == _REVISION_RESOURCES.get(workload.document.kind)
                later = namespace.history[name] if is_revision else None
                for entry in account.entries.get(name, ()) if own else ():
                    limit = ObjectLimit(entry.at, name, entry.hard, own, account.used[name], later)
                    limits[entry.position] = limit
        return [limits[position] for position in sorted(limits)]

    def _accounts_of(self, pod: Pod, namespace: _Namespace) -> list[_Account]:
        scopes, accounts = _scopes(pod, self._inventory), namespace.accounts
        nearest = *accounts.get(None, ()), *accounts.get(scopes.get("PriorityClass", ""), ())
        return [account for account in nearest if account.scopes.matches(scopes)]

    def _read_namespace(self, name: str) -> _Namespace:
        namespace = _Namespace(defaultdict(list), Counter())
        if not (accounts := self._read_accounts(name)):
            return namespace
        objects = Counter[str]()
        for claim in self._inventory.in_namespace("PersistentVolumeClaim", name):
            objects.update(_claim_charges(claim["spec"], claim["spec"]["storageClassName"].text))
        for document in {workload.document for workload in self._by_namespace[name]}:
            objects.update(_object_charges(document))
            if revisions := _REVISION_RESOURCES.get(document.kind):
                kept = read_count(document["spec"]["revisionHistoryLimit"], _DEFAULT_HISTORY)
                namespace.history[revisions] += kept * UNIT
        for account in accounts:
            account.used.update(objects)
            named = (r.values for r in account.scopes.requirements if r[:2] == _IN_CLASSES)
            for priority_class in set(next(named, ())) or [None]:
                namespace.accounts[priority_class].append(account)
        for workload in self._by_namespace[name]:
            for account in self._accounts_of(workload.pod, namespace):
                self._charge(account, workload)
        return namespace

    def _read_accounts(self, namespace: str) -> list[_Account]:
        accounts: dict[tuple[Selector, frozenset[str]], _Account] = {}
        positions = count()
        for quota in self._inventory.in_namespace("ResourceQuota", namespace):
            written = quota["spec"]["hard"]
            mandatory = frozenset(name for name, _ in written.entries() if name in _MANDATORY)
            key = _wanted_scopes(quota), mandatory
            account = accounts.setdefault(key, _Account(*key))
            for name, (hard, at) in read_amounts(written).items():
                if hard is not None:
                    entry = _Entry(next(positions), name, hard, at)
                    account.add(entry, keeps_looser=self._keeps_looser)
        return list(accounts.values())

    def _charge(self, account: _Account, workload: Workload) -> None:
        if not workload.takes_room or any(_omits(workload.pod, n) for n in account.mandatory):
            return
        pods = workload.floor
        if workload.type is WorkloadType.DAEMON_SET:
            pods = self._daemon_pods(workload.pod)
            if self._cluster.nodes is None:
                account.assumed_nodes = max(account.assumed_nodes, pods)
        account.workloads.add(workload)
        account.used.update({name: pods * each for name, each in _pod_charges(workload).items()})

    def _daemon_pods(self, pod: Pod) -> int:
        allowed = set(eligible_nodes(pod, self._cluster).allowed)
        needed = [nodes for groups, nodes in self._min_nodes.items() if allowed.issuperset(groups)]
        return max([daemon_pods(pod, self._cluster), *needed])

    @cached_property
    def _min_nodes(self) -> dict[tuple[NodeGroup, ...], int]:
        """What pools of unknown size must have, for the workloads that run one pod on a node."""
        needed: dict[tuple[NodeGroup, ...], int] = {}
        for workload in self._workloads:
            groups = eligible_nodes(workload.pod, self._cluster).allowed
            if workload.type is WorkloadType.SCALABLE and any(g.size is None for g in groups):
                terms = read_constraints(workload, self._cluster).anti_affinity
                if any(term.topology_key == HOSTNAME and term.groups for term in terms):
                    needed[groups] = max(needed.get(groups, 0), workload.floor)
        return needed

    @cached_property
    def _by_namespace(self) -> dict[str, list[Workload]]:
        by_namespace = defaultdict(list)
        for workload in self._workloads:
            by_namespace[workload.namespace].append(workload)
        return by_namespace


def _pod_allowance(limits: list[QuotaLimit], pods: int) -> QuotaAllowance:
    if not limits:
        return QuotaAllowance(pods, pods)
    admitted = min(limit.pods_beside_others for limit in limits)
    counts = (limit.pods_beside_others for limit in limits if limit.resource == "count/pods")
    objects = min(counts, default=0)
    return QuotaAllowance(
        min_pods=min(pods, admitted),
        max_pods=min(pods, *(limit.pods_alone for limit in limits)),
        spare=min(max(admitted - pods, 0), pods),
        spare_pod_objects=min(max(objects - pods, 0), pods) if objects else UNLIMITED,
        assumed_nodes=max(limit.assumed_nodes for limit in limits),
    )


def _pod_charges(workload: Workload) -> Counter[str]:
    charges = Counter({"pods": UNIT, "count/pods": UNIT})
    for name, amount in workload.pod.requests.items():
        charges[name] = charges[f"requests.{name}"] = amount
    charges.update({f"limits.{name}": amount for name, amount in workload.pod.limits.items()})
    for claim in workload.claims:
        if claim.per_pod:
            charges.update(_claim_charges(claim.spec, claim.class_name))
    return charges


def _object_charges(document: Document) -> Counter[str]:
    """Return the charges for the object itself, and for its first revision."""
    plural = document.kind.lower() + ("es" if document.kind.endswith("s") else "s")
    names = [f"count/{plural}.{document.group}" if document.group else f"count/{plural}"]
    if document.kind == "Pod":
        return Counter()  # It is charged as a pod.
    if document.kind == "ReplicationController":
        names.append(plural)
    if revisions := _REVISION_RESOURCES.get(document.kind):
        names.append(revisions)
    return Counter(dict.fromkeys(names, UNIT))


def _charges_before_pods(workload: Workload, inventory: Inventory) -> Counter[str]:
    """Return the charges for what has yet to be created of the object and its named claims."""
    document = workload.document
    charges = Counter[str]() if inventory.is_given(document) else _object_charges(document)
    for spec in {c.name: c.spec for c in claims_to_create(workload.claims, inventory)}.values():
        if spec.document.kind == "PersistentVolumeClaim":
            charges.update(_claim_charges(spec, spec["storageClassName"].text))
    return charges


def _claim_charges(spec: Field, class_name: str) -> dict[str, int]:
    size = max(parse_quantity(spec["resources"]["requests"]["storage"].value) or 0, 0)
    plain = {"persistentvolumeclaims": UNIT, "requests.storage": size}
    of_class = {f"{class_name}.storageclass.storage.k8s.io/{k}": v for k, v in plain.items()}
    return plain | of_class | {"count/persistentvolumeclaims": UNIT}


def _omits(pod: Pod, resource: str) -> bool:
    if resource not in _MANDATORY or pod.resources.requests:
        return False
    is_limit, name = _MANDATORY[resource]
    return any(name not in (c.limits if is_limit else c.requests) for c in pod.containers)


def _wanted_scopes(quota: Document) -> Selector:
    spec = quota["spec"]
    selected = (
        Requirement(item["scopeName"].text, item["operator"].text, item["values"].texts)
        for item in spec["scopeSelector"]["matchExpressions"]
    )
    return Selector((*(Requirement(scope, "Exists") for scope in spec["scopes"].texts), *selected))


def _scopes(pod: Pod, inventory: Inventory) -> dict[str, str]:
    """Return the quota scopes that a pod is in, as labels."""
    # Overhead has no part in the QoS class.
    stated = [*pod.resources, *(part for c in pod.containers for part in (c.requests, c.limits))]
    asks = any(name in ("cpu", "memory") for amounts in stated for name in totals(amounts))
    scopes = {
        "NotBestEffort" if asks else "BestEffort": "",
        "Terminating" if pod.fields.spec["activeDeadlineSeconds"] else "NotTerminating": "",
    }
    if priority_class := priority_class_of(pod, inventory):
        scopes["PriorityClass"] = priority_class
    terms = (*pod.affinity, *pod.anti_affinity)
    if any(term.namespace_selector is not None or term.at["namespaces"].value for term in terms):
        scopes["CrossNamespacePodAffinity"] = ""
    return scopes
