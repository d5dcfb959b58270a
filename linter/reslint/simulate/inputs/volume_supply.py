"""How many pods the PersistentVolumes that were made beforehand can serve, and where.

Local volumes on known nodes become a resource of those nodes, so that claims compete for them as
pods do for memory. Volumes that a whole zone can mount limit the pods in that zone.

Volumes are counted by their place and claims by their shape, so that a workload's work does not
grow with their number.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cache, partial
from operator import le
from typing import NamedTuple

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.kube.quantity import UNIT
from reslint.model.workloads.pvcs import Claim, StaticBinding, StaticVolume
from reslint.model.workloads.workload import Unsupported, Workload
from reslint.record import Record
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
    #: No node has volumes for two pods, and no resource says so.
    is_one_per_node: bool = False
    #: The pods cannot choose among these many volumes, which are bound first; 0 if they can.
    bound_first: int = 0
    #: The volumes in words, for pods that may find no node which has one.
    where: str = ""
    unsupported: Unsupported | None = None


class _ClaimShape(Record):
    """All that a workload's claim means to the other claims on its volumes."""

    pool: Pool
    claims: int
    keeps_own_data: bool
    is_immediate: bool
    allowed: frozenset[NodeGroup]
    #: The most of those claims whose pods share a node, and a zone.
    on_node: int
    in_zone: int

    def may_take(self, places: Iterable[VolumePlace]) -> bool:
        """Whether it may be bound to a volume in one of these places."""
        reached = (not own.is_known or not own.groups.isdisjoint(self.allowed) for own in places)
        return self.is_immediate or any(reached)


class _Demand(NamedTuple):
    workload: Workload
    claim: Claim
    binding: StaticBinding
    shape: _ClaimShape

    @property
    def pool(self) -> Pool:
        return self.shape.pool


class StaticVolumes:
    """The static volumes of a cluster, and all the claims that compete for them."""

    def __init__(self, workloads: Iterable[Workload], cluster: Cluster) -> None:
        self._cluster = cluster
        self._of: dict[Workload, list[_Demand]] = defaultdict(list)
        self._by_pool: dict[Pool, dict[Hashable, _Demand]] = defaultdict(dict)
        self._places, self._overlapping = cache(partial(places_of, cluster)), cache(self._overlaps)
        self._in_place = cache(lambda pool: Counter(self._places(pool).values()))
        self._reach = cache(lambda pool: reach_of(self._in_place(pool), cluster))
        self._is_subset, self._is_used_last = cache(le), cache(_is_used_last)
        self._labelled = cache(lambda pool: {volume.unenforced_zones for volume in pool} - {()})
        self._shapes = cache(lambda pool: Counter(demand.shape for demand in self._demands(pool)))
        self._orders = cache(self._find_orders)
        # Equal pools are the very same set, which compares at once.
        interned = cache(lambda pool: pool)
        pool_of = cache(lambda binding: interned(frozenset(binding.volumes)))
        for workload in workloads:
            for claim in workload.claims if workload.floor else ():
                if (binding := claim.static) and binding.volumes is not None:
                    shape = self._shape(workload, claim, pool_of(binding), binding.is_immediate)
                    demand = _Demand(workload, claim, binding, shape)
                    self._of[workload].append(demand)
                    self._by_pool[demand.pool].setdefault(_identity(demand), demand)
        self._pools = list(self._by_pool)
        #: Indexes into `_pools`.
        self._pools_with: dict[StaticVolume, list[int]] = defaultdict(list)
        for index, pool in enumerate(self._pools):
            for volume in pool:
                self._pools_with[volume].append(index)
        #: As resources: the volumes that each node has, and that a pod of each workload takes.
        self.on_node: dict[NodeGroup, Counter[str]] = defaultdict(Counter)
        self.requests: dict[Workload, Counter[str]] = defaultdict(Counter)
        self.resource_names: set[str] = set()
        #: Those whose own local volumes leave room for one pod on each node.
        self._one_per_node: set[Workload] = set()
        for index, pool in enumerate(self._pools if cluster.nodes is not None else ()):
            if self._reach(pool) is Reach.NODE and not self._limit_sole_user(pool):
                self._add_resource(f"(volumes {index})", pool)

    def _shape(
        self, workload: Workload, claim: Claim, pool: Pool, is_immediate: bool
    ) -> _ClaimShape:
        claims = workload.floor if claim.per_pod else 1
        return _ClaimShape(
            pool,
            claims,
            claim.keeps_own_data,
            is_immediate,
            frozenset(eligible_nodes(workload.pod, self._cluster).allowed),
            on_node=min(_most_on_a_node(workload), claims),
            in_zone=_most_in_a_zone(workload, claims, self._cluster),
        )

    def _limit_sole_user(self, pool: Pool) -> bool:
        """Whether one workload has these volumes to itself, and needs no resource to count them.

        Each resource lengthens the requests of every workload. With room for one pod on each node,
        anti-affinity says the same; on a single node, the number of volumes does.
        """
        if len(self._overlapping(pool)) > 1:
            return False
        first, *others = demands = self._demands(pool)
        is_shared = any(other.workload is not first.workload for other in others)
        if is_shared or not all(demand.claim.keeps_own_data for demand in demands):
            return False
        pods = [n // len(demands) for place, n in self._in_place(pool).items() if place.groups]
        if set(pods) == {1}:
            self._one_per_node.add(first.workload)
            return True
        if all(pods) and HOSTNAME in one_pod_per(first.workload.pod):
            return True
        return len(pods) == 1 and not any(demand.binding.may_provision for demand in demands)

    def _add_resource(self, name: str, pool: Pool) -> None:
        """A claim takes from each pool that has all its volumes, as in Hall's theorem."""
        self.resource_names.add(name)
        for place, volumes in self._in_place(pool).items():
            for group in place.groups:
                self.on_node[group][name] += volumes * UNIT
        for demand in self._demands(pool):
            if demand.claim.keeps_own_data and self._is_subset(demand.pool, pool):
                self.requests[demand.workload][name] += UNIT

    def supply(self, workload: Workload, pods: int) -> VolumeSupply | None:
        """None where the workload has no static volume that is shown."""
        supplies = [self._supply(demand, pods) for demand in self._of.get(workload, ())]
        if not supplies:
            return None
        per_zone: dict[str | None, int] = {}
        for zone, volumes in (limit for supply in supplies for limit in supply.per_zone):
            per_zone[zone] = min(volumes, per_zone.get(zone, volumes))
        is_one = any(supply.is_one_per_node for supply in supplies)
        return min(supplies, key=lambda supply: (supply.most, supply.fewest))._replace(
            fewest=min(supply.fewest for supply in supplies),
            bound_first=max(supply.bound_first for supply in supplies),
            per_zone=tuple(per_zone.items()),
            is_one_per_node=is_one or workload in self._one_per_node,
            unsupported=next((s.unsupported for s in supplies if s.unsupported), None),
        )

    def _supply(self, demand: _Demand, pods: int) -> VolumeSupply:
        workload, claim, binding, shape = demand
        pool, pvc = shape.pool, f"PersistentVolumeClaim {claim.name}"
        if binding.may_provision and pods > workload.floor:
            return VolumeSupply(pods, pods)
        own = [d for d in self._of[workload] if d.claim.per_pod and self._is_subset(d.pool, pool)]
        each = len(own) if claim.per_pod else 1

        def served(volumes: int) -> int:
            if claim.per_pod:
                return max(min(volumes // each, pods), 0)
            return pods if volumes > 0 else 0

        def in_doubt(cause: str, hint: str = WAIVE_ONCE_VERIFIED) -> VolumeSupply:
            message = f"the pods may not start, or may all be lost at once: {pvc} {cause}"
            found = Unsupported(claim.at, message, hint)
            return VolumeSupply(pods, 0, unsupported=found)

        reach, places = self._reach(pool), self._in_place(pool)
        near = [place for place in places if place.groups or reach is Reach.UNKNOWN]
        near = [place for place in near if claim.per_pod or shape.may_take([place])]
        usable = sum(places[place] for place in near)
        left = self._left(demand, usable, lambda rival: rival.claims if rival.may_take(near) else 0)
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
            not_rivals = self._own(demand, pool)
            rivals = [other for other in self._demands(pool) if other not in not_rivals]
            names = listed(dict.fromkeys(rival.workload for rival in rivals))
            shortage = f"{pvc} competes with the claims of {names} for {volumes}"
            is_certain = most < pods or all(self._is_subset(rival.pool, pool) for rival in rivals)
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
            is_one_place = len({place.groups for place in places}) < 2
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
        labelled = self._labelled(demand.pool)
        allowed = eligible_nodes(demand.workload.pod, self._cluster).allowed_zones
        return any(zone and zone not in zones for zones in labelled for zone in allowed)

    def _limited_by_zone(self, supply: VolumeSupply, demand: _Demand, each: int) -> VolumeSupply:
        on_host: Counter[tuple[str | None, str | None]] = Counter()
        for place, volumes in self._in_place(demand.pool).items():
            if place.groups:
                on_host[place.zone, place.host] += volumes
        per_zone: Counter[str | None] = Counter()
        for (zone, host), volumes in on_host.items():
            most = _most_on_a_node(demand.workload) if host else volumes
            per_zone[zone] += min(volumes // each, most)
        is_one = all(host and volumes < 2 * each for (_, host), volumes in on_host.items())
        return supply._replace(per_zone=tuple(per_zone.items()), is_one_per_node=is_one)

    def _is_undisturbed(self, demand: _Demand, pods: int, each: int) -> bool:
        """Whether the claims that no resource counts leave the pods all that they could use."""
        pool = demand.pool
        reach, rivals = self._reach(pool), self._rivals(demand, pool)
        reaches = {reach, *(self._reach(rival.pool) for rival in rivals)}
        if reach is Reach.UNKNOWN or reaches == {Reach.ANYWHERE}:
            return True

        def in_a_place(pods: int, on_node: int, in_zone: int) -> int:
            return {Reach.ANYWHERE: pods, Reach.ZONE: in_zone}.get(reach, min(on_node, pods))

        def is_counted(rival: _ClaimShape) -> bool:
            is_in_order = self._is_subset(rival.pool, pool) or self._is_used_last(pool, rival.pool)
            return reaches == {Reach.NODE} and rival.keeps_own_data and is_in_order

        def taken(place: VolumePlace, rival: _ClaimShape) -> int:
            if is_counted(rival) or not rival.may_take([place]):
                return 0
            if rival.is_immediate:
                return rival.claims
            return in_a_place(rival.claims, rival.on_node, rival.in_zone)

        in_zone = _most_in_a_zone(demand.workload, pods, self._cluster)
        wanted = in_a_place(pods, _most_on_a_node(demand.workload), in_zone) * each
        for place, here in () if all(map(is_counted, rivals)) else self._in_place(pool).items():
            left = self._left(demand, here, partial(taken, place), place)
            if left < min(here, wanted) and demand.shape.may_take([place]):
                return False
        return True

    def _left(
        self,
        demand: _Demand,
        volumes: int,
        taken: Callable[[_ClaimShape], int],
        at: VolumePlace | None = None,
    ) -> int:
        """Count those of its `volumes` that other claims leave it, in one place or in all.

        A claim gets the smallest volume that fits, so it leaves larger ones while it can.
        """

        def taken_from(pool: Pool) -> int:
            rivals = self._rivals(demand, pool).items()
            return sum(n * taken(r) for r, n in rivals if not self._is_used_last(pool, r.pool))

        left = volumes - taken_from(demand.pool)
        for wider in self._overlapping(demand.pool):
            if self._is_used_last(demand.pool, wider):
                there = self._in_place(wider)[at] if at else len(wider)
                left = min(left, there - taken_from(wider))
        return left

    def _rivals(self, demand: _Demand, pool: Pool) -> Counter[_ClaimShape]:
        """The other claims on these volumes."""
        return self._shapes(pool) - Counter(own.shape for own in self._own(demand, pool))

    def _own(self, demand: _Demand, pool: Pool) -> list[_Demand]:
        """Of the claims on these volumes: itself, and those of its own pods that `each` counts."""
        per_pod = demand.claim.per_pod
        siblings = (own for own in self._of[demand.workload] if own.claim.per_pod)
        identities = set(map(_identity, siblings if per_pod else [demand]))
        pools = (
            p for p in self._overlapping(pool) if not per_pod or self._is_subset(p, demand.pool)
        )
        found = (self._by_pool[own].get(identity) for own in pools for identity in identities)
        return list(filter(None, found))

    def _sure_if_bound_first(self, demand: _Demand, pods: int) -> int:
        """Count the pods that start when their volumes are chosen without regard to them."""
        workload, claim, binding, _ = demand
        if self._reach(demand.pool) is Reach.UNKNOWN:
            return pods
        is_parallel = workload.document["spec"]["podManagementPolicy"].text == "Parallel"
        if claim.per_pod and is_parallel and len(demand.pool) == pods:
            return pods  # Every volume gets a pod, and the scheduler places them in any order.
        started = partial(starts_in_order, workload=workload, cluster=self._cluster)
        if not (claim.per_pod and binding.is_by_ordinal):
            if not all(started([place]) for place in self._in_place(demand.pool)):
                return 0
            if not claim.per_pod:
                return pods
        return min(started(order[:pods]) for order in self._orders(binding, demand.pool))

    def _find_orders(self, binding: StaticBinding, pool: Pool) -> list[list[VolumePlace]]:
        """By ordinal; else with the volumes of the fullest node first, and of the fullest zone."""
        places = [self._places(pool)[volume] for volume in binding.volumes or ()]
        if binding.is_by_ordinal:
            return [places]
        on_node, in_zone = Counter(places), Counter(place.zone for place in places)
        return [
            sorted(places, key=lambda place: (-on_node[place], place.host or "", place.zone or "")),
            sorted(places, key=lambda place: (-in_zone[place.zone], place.zone or "")),
        ]

    def _demands(self, pool: Pool) -> list[_Demand]:
        """All that can bind to one of these volumes."""
        return [demand for own in self._overlapping(pool) for demand in self._by_pool[own].values()]

    def _overlaps(self, pool: Pool) -> list[Pool]:
        found = {index for volume in pool for index in self._pools_with[volume]}
        return [self._pools[index] for index in sorted(found)] or [pool]


def _identity(demand: _Demand) -> Hashable:
    """Workloads that mount one PersistentVolumeClaim make one demand."""
    workload, claim = demand.workload, demand.claim
    return (workload, claim.at.path) if claim.per_pod else (workload.namespace, claim.name)


def _is_used_last(pool: Pool, wider: Pool) -> bool:
    """Whether the wider pool has all of these volumes, and beside them only smaller ones."""
    if not (pool and pool < wider):
        return False
    return max(volume.size for volume in wider - pool) < min(volume.size for volume in pool)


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
