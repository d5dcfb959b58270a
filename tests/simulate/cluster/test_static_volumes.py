"""Claims that bind to PersistentVolumes which were made beforehand."""

import random
from collections import Counter

import pytest

from reslint import api
from tests.manifests import dump
from tests.simulate.support import (
    HOSTNAME,
    MOUNT,
    ZONE,
    claim,
    nodes,
    priority_class,
    simulate,
    spread,
    term,
    workload,
)

ONE, TWO = "fr-par-1", "fr-par-2"
#: node-0 and node-1 are in the first zone, node-2 and node-3 in the second.
NODES = nodes(2, 2)


def disks(mode="WaitForFirstConsumer", provisioner="kubernetes.io/no-provisioner"):
    made = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "disk"}}
    return made | {"provisioner": provisioner, "volumeBindingMode": mode}


def volumes(*places, name="pv", metadata=None, status=None, **spec):
    """A number stands for that node, a name for a zone, and None for anywhere."""
    made = []
    for index, place in enumerate(places):
        own = {"capacity": {"storage": "10Gi"}, "accessModes": ["ReadWriteOnce"]}
        own |= {"storageClassName": "disk", "csi": {"driver": "disks.example", "volumeHandle": "h"}}
        if place is not None:
            key, value = (ZONE, place) if isinstance(place, str) else (HOSTNAME, f"node-{place}")
            terms = [{"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}]
            own["nodeAffinity"] = {"required": {"nodeSelectorTerms": terms}}
        about = {"name": f"{name}-{index}", **(metadata or {})}
        made.append({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": about})
        made[-1] |= {"spec": own | spec, **({"status": status} if status else {})}
    return made


def reserved(*places):
    made = volumes(*places)
    for ordinal, volume in enumerate(made):
        volume["spec"]["claimRef"] = {"namespace": "shop", "name": f"data-web-{ordinal}"}
    return made


def store(replicas, name="web", sizes=("1Gi",), wants=None, spec=None, **more):
    templates = []
    for title, size in zip(("data", "log"), sizes, strict=False):
        asked = claim(storageClassName="disk", resources={"requests": {"storage": size}})["spec"]
        templates.append({"metadata": {"name": title}, "spec": asked | (wants or {})})
    spec = {"volumeClaimTemplates": templates, "serviceName": name, **(spec or {})}
    return workload(replicas, name, kind="StatefulSet", spec=spec, **more)


def judge(*objects, **cluster):
    simulator, workloads = simulate(objects, **(cluster or {"nodes": NODES}))
    survival = simulator.survival(workloads["web"])
    return tuple(survival.outcome.ready), survival.verdict


@pytest.mark.parametrize(
    ("pods", "places", "expected"),
    [
        (store(2), (0, 2), ((2, 2), "survives")),
        (store(2), (0, 1), ((2, 2), "down")),
        (store(2), (0, 1, 2), ((2, 2), "at-risk")),
        (store(3), (0, 2), ((2, 2), "survives")),
        (store(2), (0, 9), ((1, 1), "down")),
        (store(2, spreads=[spread()]), (0, 1), ((1, 1), "down")),
        (store(4, spreads=[spread()]), (0, 0, 1, 2), ((3, 3), "survives")),
        (store(3, apart=[term()]), (0, 0, 2), ((2, 2), "survives")),
        (store(2, sizes=("1Gi", "1Gi")), (0, 0, 2, 2), ((2, 2), "survives")),
        (store(2, sizes=("1Gi", "1Gi")), (0, 0, 2, 3), ((1, 1), "down")),
        (store(2), (ONE, TWO), ((2, 2), "survives")),
        (store(3), (ONE, ONE, TWO), ((3, 3), "survives")),
        (store(2), (ONE, ONE, TWO), ((2, 2), "at-risk")),
        (store(4, spreads=[spread()]), (ONE, ONE, ONE, TWO), ((3, 3), "survives")),
        (store(4, spreads=[spread(HOSTNAME)]), (ONE, ONE, TWO, TWO), ((4, 4), "survives")),
        (store(4, spreads=[spread()]), (None, None), ((2, 2), "survives")),
        (store(2), (0, ONE, TWO), ((0, 2), "unknown")),
    ],
)
def test_how_many_volumes_there_are_and_where(pods, places, expected):
    assert judge(disks(), pods, *volumes(*places)) == expected


@pytest.mark.parametrize(
    "second",
    [
        {"capacity": {"storage": "500Mi"}},
        {"accessModes": ["ReadOnlyMany"]},
        {"volumeMode": "Block"},
        {"storageClassName": "other"},
        {"claimRef": {"namespace": "shop", "name": "another"}},
        {"claimRef": {"namespace": "elsewhere", "name": "data-web-1"}},
        {"status": {"phase": "Released"}},
        {"metadata": {"deletionTimestamp": "2020-01-01T00:00:00Z"}},
    ],
)
def test_a_volume_that_does_not_match(second):
    objects = disks(), store(2), *volumes(0), *volumes(2, name="second", **second)
    assert judge(*objects) == ((1, 1), "down")


def test_a_selector_and_a_volume_name():
    fast = volumes(0, 2, metadata={"labels": {"tier": "fast"}})
    pods = store(2, wants={"selector": {"matchLabels": {"tier": "fast"}}})
    assert judge(disks(), pods, *fast, *volumes(1, name="slow")) == ((2, 2), "survives")
    assert judge(disks(), store(2), *fast, claim(volumeName="pv-1")) == ((1, 1), "down")
    assert judge(disks(), store(2, wants={"volumeName": "pv-0"}), *fast) == ((1, 1), "down")


@pytest.mark.parametrize("wants", [{}, {"volumeName": "pv-0"}])
@pytest.mark.parametrize(("size", "ready"), [("1Gi", (1, 1)), ("1Ti", (0, 0))])
def test_one_claim(wants, size, ready):
    own = claim(storageClassName="disk", resources={"requests": {"storage": size}}, **wants)
    assert judge(disks(), workload(1, volumes=MOUNT), own, *volumes(0))[0] == ready


def test_a_class_that_provisions_has_no_limit():
    pods = store(4, spreads=[spread()])
    assert judge(disks(provisioner="disks.example"), pods, *volumes(ONE)) == ((4, 4), "survives")


def test_a_class_that_is_not_shown_may_provision():
    assert judge(store(2), *volumes(0, 2)) == ((2, 2), "survives")
    assert judge(store(3), *volumes(0, 2))[1] == "unknown"


def test_volumes_that_are_bound_before_the_pods_are_placed():
    pods = store(2, apart=[term()], spreads=[spread()])
    assert judge(disks("Immediate"), pods, *volumes(0, 2)) == ((2, 2), "survives")
    assert judge(disks("Immediate"), pods, *volumes(0, 1, 2)) == ((1, 2), "at-risk")
    assert judge(disks(), pods, *volumes(0, 1, 2)) == ((2, 2), "survives")


@pytest.mark.parametrize("provisioner", ["kubernetes.io/no-provisioner", "disks.example"])
def test_volumes_that_are_reserved_for_ordinals(provisioner):
    pods, own = store(4, spreads=[spread()]), disks(provisioner=provisioner)
    assert judge(own, pods, *reserved(0, 2, 1, 3)) == ((4, 4), "survives")
    assert judge(own, pods, *reserved(0, 1, 2, 3)) == ((1, 4), "at-risk")
    at_once = store(4, spreads=[spread()], spec={"podManagementPolicy": "Parallel"})
    assert judge(own, at_once, *reserved(0, 1, 2, 3)) == ((4, 4), "survives")
    assert judge(own, store(2), *reserved(0, 1, 2)) == ((2, 2), "down")


def two_stores(**own):
    stores = ((name, {"spreads": [spread(app=name)]}) for name in ("web", "db"))
    return [store(2, name, **more, **(own if name == "web" else {})) for name, more in stores]


@pytest.mark.parametrize("places", [(0, 1, 2, 3), (0, 0, 2, 2), (ONE, ONE, TWO, TWO)])
def test_claims_that_compete(places):
    assert judge(disks(), *two_stores(), *volumes(*places)) == ((2, 2), "survives")
    (fewest, most), verdict = judge(disks(), *two_stores(), *volumes(*places[:3]))
    assert (fewest < 2 == most, verdict) == (True, "at-risk")


def test_a_claim_takes_the_smallest_volume_that_fits():
    large = volumes(0, 2, name="large", capacity={"storage": "1Ti"})
    stores = two_stores(sizes=("500Gi",))
    assert judge(disks(), *stores, *large, *volumes(0, 2)) == ((2, 2), "survives")
    assert judge(disks(), *stores, *large, *volumes(1, 3))[1] == "at-risk"


def test_no_other_claim_takes_a_volume_during_an_update():
    names = [f"db{number}" for number in range(10)]
    stores = [store(4, name, spreads=[spread(app=name)], apart=[term(app=name)]) for name in names]
    simulator, workloads = simulate([disks(), *stores, *volumes(*range(80))], nodes=nodes(40, 40))
    assert simulator.outcome(workloads["db0"]).rollout == "completes"


def test_preemption_frees_no_volume():
    stores = *two_stores(priorityClassName="high"), priority_class("high", 9)
    assert judge(disks(), *stores, *volumes(0, 1, 2, 3)) == ((2, 2), "survives")
    assert judge(disks(), *stores, *volumes(0, 0, 0, 2))[1] != "survives"


def test_local_volumes_on_nodes_that_are_not_described():
    site, pods = {"profile": "single-site"}, store(2)
    assert judge(disks(), pods, *volumes(0, 1), **site) == ((2, 2), "survives")
    assert judge(disks(), pods, *volumes(0, 0), **site)[1] != "survives"
    zoned = {"profile": "scaleway-multi-az"}
    assert judge(disks(), pods, *volumes(0, 1), **zoned)[1] == "unknown"
    first = volumes(0, metadata={"labels": {ZONE: ONE}})
    for zone, verdict in ((TWO, "survives"), (ONE, "down")):
        second = volumes(1, name="second", metadata={"labels": {ZONE: zone}})
        assert judge(disks(), pods, *first, *second, **zoned) == ((2, 2), verdict)


def test_a_zone_label_alone_does_not_steer_a_pod_to_an_unbound_volume():
    first = volumes(None, metadata={"labels": {ZONE: ONE}})
    second = volumes(None, name="second", metadata={"labels": {ZONE: TWO}})
    objects = store(2, spreads=[spread()]), *first, *second
    assert judge(disks(), *objects) == ((0, 2), "unknown")
    assert judge(disks("Immediate"), *objects) == ((2, 2), "survives")
    assert judge(disks(), store(1, nodeSelector={ZONE: ONE}), *first) == ((1, 1), "down")


def test_zone_names_that_the_profile_stands_for():
    objects = disks(), store(3, spreads=[spread()]), *volumes("eu-a", "eu-b", "eu-c")
    assert judge(*objects, profile="three-zone") == ((3, 3), "survives")


@pytest.mark.parametrize(
    ("others", "places", "rule", "words"),
    [
        ([], (0,), "unschedulable", "can bind to only 1 PersistentVolume"),
        ([], (0, 1), "zone-pinned", "all the PersistentVolumes"),
        ([store(2, "db")], (0, 1, 2), "unschedulable", "the claims of StatefulSet db"),
    ],
)
def test_the_finding_names_the_volumes(tmp_path, others, places, rule, words):
    (path := tmp_path / "nodes.yaml").write_text(dump(*NODES))
    text = dump(disks(), store(2, spreads=[spread()]), *others, *volumes(*places))
    found = {f.rule: f for f in api.lint(text=text, nodes=path).findings if f.object.name == "web"}
    assert words in found[rule].message
    assert "Add PersistentVolumes" in found[rule].hint
    assert "not-understood" not in found


def every_ending(stores, disks_at, is_immediate):
    """Schedule the pods in every order. A state has the node and the volume of each placed pod."""
    zone_of = [ONE, ONE, TWO, TWO]

    def smallest(size, found):
        fit = [v for v in found if disks_at[v][1] >= size]
        return [v for v in fit if disks_at[v][1] == min(disks_at[other][1] for other in fit)]

    def successors(state):
        free = [v for v in range(len(disks_at)) if all(v != used for *_, used in state)]
        for name, (replicas, size, is_apart, is_spread) in stores.items():
            own = [node for owner, node, _ in state if owner == name]
            if len(own) == replicas or -1 in own:
                continue
            in_zone = Counter(zone_of[node] for node in own)
            fewest = min(in_zone[ONE], in_zone[TWO])
            usable = [n for n in range(4) if not (is_apart and n in own)]
            usable = [n for n in usable if not is_spread or in_zone[zone_of[n]] == fewest]
            near = {n: [v for v in free if disks_at[v][0] in (n, zone_of[n])] for n in usable}
            if not is_immediate:
                yield from ((name, n, v) for n in usable for v in smallest(size, near[n]))
            for v in smallest(size, free) if is_immediate else ():
                yield from ((name, n, v) for n in [n for n in usable if v in near[n]] or [-1])

    seen, waiting = set(), [frozenset()]
    while waiting:
        state = waiting.pop()
        after = {state | {placed} for placed in successors(state)}
        if not after:
            yield [zone_of[node] for owner, node, _ in state if owner == "web" and node >= 0]
        waiting += after - seen
        seen |= after


@pytest.mark.parametrize("seed", [*range(60), 483, 506, 579, 1041, 1074])
def test_the_ranges_cover_every_order(seed):
    chance = random.Random(seed)
    places = chance.choice([range(4), (ONE, TWO)])
    disks_at = [(chance.choice(places), chance.choice([5, 9])) for _ in range(chance.randint(2, 6))]
    is_immediate = chance.random() < 0.3
    objects, stores = [disks("Immediate") if is_immediate else disks()], {}
    for index, (place, size) in enumerate(disks_at):
        objects += volumes(place, name=f"pv{index}", capacity={"storage": f"{size}Gi"})
    for name in ("web", "db")[: chance.randint(1, 2)]:
        replicas, size = chance.randint(1, 3), chance.choice([1, 1, 7])
        is_apart, is_spread = chance.random() < 0.5, chance.random() < 0.5
        stores[name] = replicas, size, is_apart, is_spread
        apart = [term(app=name)] if is_apart else []
        spreads = [spread(app=name)] if is_spread else []
        objects.append(store(replicas, name, [f"{size}Gi"], apart=apart, spreads=spreads))
    simulator, workloads = simulate(objects, nodes=NODES)
    outcome = simulator.outcome(workloads["web"])
    for zones in every_ending(stores, disks_at, is_immediate):
        assert outcome.ready.min <= len(zones) <= outcome.ready.max
        for zone, left in outcome.zone_loss.items():
            assert left.min <= len(zones) - zones.count(zone) <= left.max
