"""How many pods the PersistentVolumes that were made beforehand can serve, and where.

Local volumes on known nodes become a resource of those nodes, so that claims compete for them as
pods do for memory. Volumes that a whole zone can mount limit the pods in that zone.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.kube.quantity import UNIT
from reslint.model.workloads.pvcs import Claim, StaticBinding, StaticVolume
from reslint.model.workloads.workload import Unsupported, Workload
from reslint.simulate.inputs.constraints import hard_spreads, is_one_per_zone, one_pod_per
from reslint.simulate.inputs.unsupported import WAIVE_ONCE_VERIFIED
from reslint.simulate.inputs.volume_places import (
    Reach,
    VolumePlace,
    places_of,
    reach_of,
    starts_in_order,
)
from reslint.wording import count, listed

_SHOW_CLASS = "Add the StorageClass to the release, or list it under cluster.objects."
_DESCRIBE_NODES = "Describe the nodes with --nodes, or give each volume its zone label."
_ADD_AFFINITY = "Give each PersistentVolume a nodeAffinity: the scheduler binds by that."
#: The volumes that one claim can bind to.
Pool = frozenset[StaticVolume]


class VolumeSupply(NamedTuple):
    """What static volumes allow a number of pods of one workload."""

    #: The pods that can get their volumes, and those that are sure to.
    most: int
    fewest: int
    #: Why `fewest` is not all of them.
    shortage: str = ""
    #: Some claim stays unbound in any order, though perhaps another workload's.
    is_certain: bool = False
    #: The most pods in each domain of the zone label; empty for no such limit.
    per_zone: tuple[tuple[str | None, int], ...] = ()
    #: Each volume is alone on a node that the cluster does not describe.
    is_one_per_node: bool = False
    #: The pods cannot choose among these many volumes, which are bound first; 0 if they can.
    bound_first: int = 0
    #: The volumes in words, for pods that may find no node which has one.
    where: str = ""
    unsupported: Unsupported | None = None


class _Demand(NamedTuple):
    workload: Workload
    claim: Claim
    pool: Pool

    @property
    def claims(self) -> int:
        return self.workload.floor if self.claim.per_pod else 1


class StaticVolumes:
    """The static volumes of a cluster, and all the claims that compete for them."""

    def __init__(self, workloads: Iterable[Workload], cluster: Cluster) -> None:
        self._cluster = cluster
        self._of: dict[Workload, list[_Demand]] = defaultdict(list)
        self._by_pool: dict[Pool, dict[Hashable, _Demand]] = defaultdict(dict)
        self._places, self._overlapping = cache(partial(places_of, cluster)), cache(self._overlaps)
        self._reach = cache(lambda pool: reach_of(self._places(pool).values(), cluster))
        for workload in workloads:
            for claim in workload.claims if workload.floor else ():
                if claim.static and claim.static.volumes is not None:
                    demand = _Demand(workload, claim, frozenset(claim.static.volumes))
                    self._of[workload].append(demand)
                    self._by_pool[demand.pool].setdefault(_identity(demand), demand)
        self._pools_with: dict[StaticVolume, list[Pool]] = defaultdict(list)
        for pool in self._by_pool:
            for volume in pool:
                self._pools_with[volume].append(pool)
        #: As resources: the volumes that each node has, and that a pod of each workload takes.
        self.on_node: dict[NodeGroup, Counter[str]] = defaultdict(Counter)
        self.requests: dict[Workload, Counter[str]] = defaultdict(Counter)
        self.resource_names: list[str] = []
        for index, pool in enumerate(self._by_pool if cluster.nodes is not None else ()):
            self._add_resource(f"(volumes {index})", pool)

    def _add_resource(self, name: str, pool: Pool) -> None:
        """A claim takes from each pool that has all its volumes, as in Hall's theorem."""
        if self._reach(pool) is not Reach.NODE:
            return
        self.resource_names.append(name)
        for place in self._places(pool).values():
            for group in place.groups:
                self.on_node[group][name] += UNIT
        for demand in self._demands(other for other in self._overlapping(pool) if other <= pool):
            if demand.claim.keeps_own_data:
                self.requests[demand.workload][name] += UNIT

    def supply(self, workload: Workload, pods: int) -> VolumeSupply | None:
        """None where the workload has no static volume that is shown."""
        supplies = [self._supply(demand, pods) for demand in self._of.get(workload, ())]
        if not supplies:
            return None
        per_zone: dict[str | None, int] = {}
        for zone, volumes in (limit for supply in supplies for limit in supply.per_zone):
            per_zone[zone] = min(volumes, per_zone.get(zone, volumes))
        return min(supplies, key=lambda supply: (supply.most, supply.fewest))._replace(
            fewest=min(supply.fewest for supply in supplies),
            bound_first=max(supply.bound_first for supply in supplies),
            per_zone=tuple(per_zone.items()),
            is_one_per_node=any(supply.is_one_per_node for supply in supplies),
            unsupported=next((s.unsupported for s in supplies if s.unsupported), None),
        )

    def _supply(self, demand: _Demand, pods: int) -> VolumeSupply:
        workload, claim, pool = demand
        binding, pvc = claim.static or StaticBinding(()), f"PersistentVolumeClaim {claim.name}"
        if binding.may_provision and pods > workload.floor:
            return VolumeSupply(pods, pods)
        own = [d for d in self._of[workload] if d.claim.per_pod and d.pool <= pool]
        each = len(own) if claim.per_pod else 1

        def served(volumes: int) -> int:
            if claim.per_pod:
                return max(min(volumes // each, pods), 0)
            return pods if volumes > 0 else 0

        def in_doubt(cause: str, hint: str = WAIVE_ONCE_VERIFIED) -> VolumeSupply:
            message = f"the pods may not start, or may all be lost at once: {pvc} {cause}"
            found = Unsupported(claim.at, message, hint)
            return VolumeSupply(pods, 0, unsupported=found)

        reach, places = self._reach(pool), self._places(pool)
        mountable = frozenset(v for v in pool if places[v].groups or reach is Reach.UNKNOWN)
        if not claim.per_pod:
            mountable = frozenset(v for v in mountable if self._may_take(demand, [places[v]]))
        usable, near = len(mountable), {places[volume] for volume in mountable}
        left = self._left(demand, mountable, lambda d: d.claims if self._may_take(d, near) else 0)
        most, spare = served(usable), served(left)
        volumes = count(usable, "PersistentVolume")
        supply = VolumeSupply(most, most, where=f"{pvc} can bind to {volumes}")
        if binding.is_immediate and reach is not Reach.ANYWHERE:
            supply = supply._replace(bound_first=usable)
        if most < pods:
            shortage = f"{pvc} can bind to {f'only {volumes}' if usable else 'no PersistentVolume'}"
            shortage += " that their nodes can mount" if usable < len(pool) else ""
            supply = supply._replace(shortage=shortage, is_certain=True)
        if spare < most:
            rivals = self._rivals(demand, pool)
            names = listed(dict.fromkeys(rival.workload for rival in rivals))
            shortage = f"{pvc} competes with the claims of {names} for {volumes}"
            is_certain = most < pods or all(rival.pool <= pool for rival in rivals)
            supply = supply._replace(fewest=spare, shortage=shortage, is_certain=is_certain)
        if binding.is_immediate and (sure := self._sure_if_bound_first(demand, most)) < most:
            cause = "is bound before the pod is placed, to a volume where the pod may not start"
            shortage = supply.shortage or f"{pvc} {cause}"
            supply = supply._replace(fewest=min(supply.fewest, sure), shortage=shortage)
        if supply.shortage and binding.may_provision and not binding.is_by_ordinal:
            return in_doubt("has a StorageClass that is not shown", _SHOW_CLASS)
        if self._may_bind_across_zones(demand):
            cause = "may bind to a volume of another zone, as only a label tells the zone"
            return supply._replace(fewest=0) if supply.shortage else in_doubt(cause, _ADD_AFFINITY)
        if not claim.per_pod:
            is_one_place = len({place.groups for place in places.values()}) < 2
            is_clear = is_one_place or claim.is_block or pods == 1
            return supply if is_clear else in_doubt("may bind to volumes in different places")
        if claim.is_ephemeral:
            return in_doubt("leaves its PersistentVolume Released with each pod that goes")
        if pods > 1 and reach is Reach.UNKNOWN and not supply.shortage:
            return in_doubt("binds to volumes whose nodes or zones are not known", _DESCRIBE_NODES)
        if reach in (Reach.ZONE, Reach.UNDESCRIBED_NODE):
            supply = self._limited_by_zone(supply, demand, each)
        if not self._is_undisturbed(demand, pods, each):
            if supply.shortage:
                return supply._replace(fewest=0)
            return in_doubt("competes with other claims for the volumes that its pods can reach")
        return supply

    def _may_bind_across_zones(self, demand: _Demand) -> bool:
        labelled = {volume.unenforced_zones for volume in demand.pool} - {()}
        allowed = eligible_nodes(demand.workload.pod, self._cluster).allowed_zones
        return any(zone and zone not in zones for zones in labelled for zone in allowed)

    def _limited_by_zone(self, supply: VolumeSupply, demand: _Demand, each: int) -> VolumeSupply:
        places = [place for place in self._places(demand.pool).values() if place.groups]
        on_host = Counter((place.zone, place.host) for place in places)
        per_zone: Counter[str | None] = Counter()
        for (zone, host), volumes in on_host.items():
            most = _most_on_a_node(demand.workload) if host else volumes
            per_zone[zone] += min(volumes // each, most)
        is_one = all(host and volumes < 2 * each for (_, host), volumes in on_host.items())
        return supply._replace(per_zone=tuple(per_zone.items()), is_one_per_node=is_one)

    def _is_undisturbed(self, demand: _Demand, pods: int, each: int) -> bool:
        """Whether the claims that no resource counts leave the pods all that they could use."""
        workload, _, pool = demand
        reach, places = self._reach(pool), self._places(pool)
        rivals = self._rivals(demand, pool)
        reaches = {reach, *(self._reach(rival.pool) for rival in rivals)}
        if reach is Reach.UNKNOWN or reaches == {Reach.ANYWHERE}:
            return True

        def most_in_a_place(owner: Workload, replicas: int) -> int:
            if reach is Reach.ZONE:
                return _most_in_a_zone(owner, replicas, self._cluster)
            return replicas if reach is Reach.ANYWHERE else min(_most_on_a_node(owner), replicas)

        def is_counted(rival: _Demand) -> bool:
            is_in_order = rival.pool <= pool or _is_used_last(pool, rival.pool)
            return reaches == {Reach.NODE} and rival.claim.keeps_own_data and is_in_order

        def taken(place: VolumePlace, rival: _Demand) -> int:
            if is_counted(rival) or not self._may_take(rival, [place]):
                return 0
            if rival.claim.static and rival.claim.static.is_immediate:
                return rival.claims
            return most_in_a_place(rival.workload, rival.claims)

        wanted = most_in_a_place(workload, pods) * each
        for place in () if all(map(is_counted, rivals)) else set(places.values()):
            here = frozenset(volume for volume in pool if places[volume] == place)
            left = self._left(demand, here, partial(taken, place), place)
            if left < min(len(here), wanted) and self._may_take(demand, [place]):
                return False
        return True

    def _may_take(self, demand: _Demand, places: Iterable[VolumePlace]) -> bool:
        """Whether its claim may be bound to a volume in one of these places."""
        if demand.claim.static and demand.claim.static.is_immediate:
            return True
        allowed = eligible_nodes(demand.workload.pod, self._cluster).allowed
        return any(not place.is_known or not place.groups.isdisjoint(allowed) for place in places)

    def _left(
        self,
        demand: _Demand,
        own: Pool,
        taken: Callable[[_Demand], int],
        at: VolumePlace | None = None,
    ) -> int:
        """Count the volumes that other claims leave it, in one place or in all.

        A claim gets the smallest volume that fits, so it leaves larger ones while it can.
        """
        left = len(own) - sum(
            taken(rival)
            for rival in self._rivals(demand, demand.pool)
            if not _is_used_last(demand.pool, rival.pool)
        )
        for pool in self._overlapping(demand.pool):
            if _is_used_last(demand.pool, pool):
                volumes = sum(1 for place in self._places(pool).values() if at in (None, place))
                rivals = (r for r in self._rivals(demand, pool) if not _is_used_last(pool, r.pool))
                left = min(left, volumes - sum(map(taken, rivals)))
        return left

    def _rivals(self, demand: _Demand, pool: Pool) -> list[_Demand]:
        """The other claims on these volumes, but for those of its own pods that `each` counts."""

        def is_own(other: _Demand) -> bool:
            if not (demand.claim.per_pod and other.claim.per_pod):
                return _identity(other) == _identity(demand)
            return other.workload is demand.workload and other.pool <= demand.pool

        return [other for other in self._demands(self._overlapping(pool)) if not is_own(other)]

    def _sure_if_bound_first(self, demand: _Demand, pods: int) -> int:
        """Count the pods that start when their volumes are chosen without regard to them."""
        workload, claim, pool = demand
        binding = claim.static or StaticBinding(())
        if self._reach(pool) is Reach.UNKNOWN:
            return pods
        places = [self._places(pool)[volume] for volume in binding.volumes or ()]
        if not claim.per_pod:
            fit = all(starts_in_order([place], workload, self._cluster) for place in places)
            return pods if fit else 0
        is_parallel = workload.document["spec"]["podManagementPolicy"].text == "Parallel"
        if is_parallel and len(places) == pods:
            return pods  # Every volume gets a pod, and the scheduler places them in any order.
        orders = [places] if binding.is_by_ordinal else _worst_orders(places)
        started = [starts_in_order(order[:pods], workload, self._cluster) for order in orders]
        if not binding.is_by_ordinal:
            alone = (starts_in_order([place], workload, self._cluster) for place in places)
            started += [] if all(alone) else [0]
        return min(started)

    def _demands(self, pools: Iterable[Pool]) -> list[_Demand]:
        return [demand for pool in pools for demand in self._by_pool[pool].values()]

    def _overlaps(self, pool: Pool) -> list[Pool]:
        found = {other for volume in pool for other in self._pools_with[volume]}
        return [other for other in self._by_pool if other in found] if found - {pool} else [pool]


def _identity(demand: _Demand) -> Hashable:
    """Workloads that mount one PersistentVolumeClaim make one demand."""
    workload, claim, _ = demand
    return (workload, claim.at.path) if claim.per_pod else (workload.namespace, claim.name)


def _is_used_last(pool: Pool, wider: Pool) -> bool:
    """Whether the wider pool has all of these volumes, and beside them only smaller ones."""
    if not (pool and pool < wider):
        return False
    return max(volume.size for volume in wider - pool) < min(volume.size for volume in pool)


def _worst_orders(places: Sequence[VolumePlace]) -> list[list[VolumePlace]]:
    """Return the volumes with those of the fullest node first, and of the fullest zone."""
    on_node, in_zone = Counter(places), Counter(place.zone for place in places)
    return [
        sorted(places, key=lambda place: (-on_node[place], place.host or "", place.zone or "")),
        sorted(places, key=lambda place: (-in_zone[place.zone], place.zone or "")),
    ]


def _most_on_a_node(workload: Workload) -> int:
    return (
        1 if HOSTNAME in one_pod_per(workload.pod) else max(workload.ceiling or 0, workload.floor)
    )


def _most_in_a_zone(workload: Workload, pods: int, cluster: Cluster) -> int:
    if is_one_per_zone(workload.pod, cluster):
        return min(pods, 1)
    zones = len(eligible_nodes(workload.pod, cluster).allowed_zones) or 1
    spreads = (s for s in hard_spreads(workload.pod, cluster) if s.counts_self)
    skews = (s.max_skew for s in spreads if cluster.is_zone_key(s.topology_key))
    return min([pods, *((pods + (zones - 1) * skew) // zones for skew in skews)])
