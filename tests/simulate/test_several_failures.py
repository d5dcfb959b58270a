"""Several failures at once leave what brute force finds; without the search, a range covers it."""

from itertools import combinations, product
from random import Random

import pytest

from conformance.generate.machines import POOL
from reslint.simulate.inputs.lost_nodes import LabelledNodes, LostNodes
from reslint.simulate.several import SeveralFailures
from tests.simulate.small_cases import small_case
from tests.simulate.support import ZONE, simulate
from tests.simulate.test_against_naive import SEEDS, without_search  # noqa: F401


def draw_failures(rng, cluster):
    labels = [(None, None), (POOL, None)]
    labels += sorted({(k, g.labels[k]) for g in cluster.groups for k in {POOL, ZONE} & {*g.labels}})
    sizes = [(1, None), (1, None), (2, None), (None, 30), (None, 50)]
    return (
        rng.sample(cluster.zones, min(rng.choice([0, 0, 1]), len(cluster.zones))),
        rng.sample([group.name for group in cluster.groups], rng.choice([0, 0, 1])),
        [LabelledNodes(*rng.choice(labels), *rng.choice(sizes)) for _ in range(rng.randint(0, 3))],
    )


def every_choice(cluster, zones, names, selections):
    sure = {g.name for g in cluster.groups if g.zone in zones or g.name in names}
    options = []
    for label, value, nodes, percent in selections:
        having = [g for g in cluster.groups if label is None or label in g.labels]
        matching = [g.name for g in having if value is None or g.labels[label] == value]
        wanted = nodes or -(-len(matching) * percent // 100)
        options.append(combinations(matching, min(wanted, len(matching))))
    return {frozenset(sure.union(*chosen)) for chosen in product(*options)}


def compared(seed):
    case, rng = small_case(seed), Random(seed)
    simulator, workloads = simulate(case.objects, nodes=case.nodes)
    for _ in range(3):
        failures = draw_failures(rng, simulator.cluster)
        choices = every_choice(simulator.cluster, *failures)
        lost = LostNodes(simulator.cluster, *failures)
        some = simulator.cluster.groups[::2]
        assert lost.most_among(some) == max(sum(g.name in c for g in some) for c in choices)
        for name, workload in workloads.items():
            left = [
                min(sum(node not in choice for node in nodes) for choice in choices)
                for nodes in case.truths[name].placements
            ]
            found = SeveralFailures(lost).survivors(simulator.outcome(workload))
            yield (min(left), max(left)), found


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_the_range_equals_brute_force(seed):
    for truth, found in compared(seed):
        assert found.left == truth
        assert sum(node.pods for node in found.worst if not node.is_lost) == truth[0]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.usefixtures("without_search")
def test_closed_forms_alone_are_never_wrong(seed):
    for (fewest, most), found in compared(seed):
        assert 0 <= found.left.min <= fewest <= most <= found.left.max
