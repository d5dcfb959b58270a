"""A zone in which Karpenter has launched no node is no domain of a spread."""

import pytest

from reslint import api
from tests.check.support import judged, labelled, saved
from tests.check.test_declared_pools import CAPACITY, POOL, SURVIVES, node_pool, on_aws
from tests.fix.helpers import run
from tests.manifests import ZONE, budget, deployment, dump, findings

SPOT = {CAPACITY: "spot"}
GENERAL, TEAM = node_pool("a"), node_pool("b", labels={"team": "b"})
AUTO_MODE = node_pool("a")
AUTO_MODE["spec"]["template"]["spec"]["nodeClassRef"]["kind"] = "NodeClass"
LINUX = node_pool("a", ("kubernetes.io/os", "In", "linux"))


def web(selector=None, needed=None, **spread):
    made = deployment(6, tolerations=[], **({"nodeSelector": selector} if selector else {}))
    made["spec"]["template"]["spec"]["topologySpreadConstraints"][0].update(spread)
    made["metadata"]["annotations"] = {"reslint/pods-needed": str(needed)} if needed else {}
    return [made, budget()]


@pytest.mark.parametrize(
    ("selector", "spread", "pools"),
    [
        (SPOT, {}, []),
        ({"eks.amazonaws.com/compute-type": "auto"}, {}, []),
        ({POOL: "a"}, {}, [GENERAL]),
        ({"team": "b"}, {}, [GENERAL, TEAM]),
        (None, {"nodeTaintsPolicy": "Honor"}, [GENERAL]),
        (None, {}, [AUTO_MODE]),
        (SPOT, {"nodeAffinityPolicy": "Ignore"}, [AUTO_MODE]),
    ],
)
def test_a_spread_over_karpenters_nodes_needs_min_domains(selector, spread, pools):
    found = judged(*web(selector, **spread), *pools, profile="eks")
    assert found == ("at-risk", ["zone-spread"], [])
    assert judged(*web(selector, minDomains=2, **spread), *pools, profile="eks") == SURVIVES


@pytest.mark.parametrize(
    ("selector", "spread", "pools"),
    [
        (None, {}, [GENERAL]),
        (None, {"nodeTaintsPolicy": "Honor"}, []),
        (None, {"nodeTaintsPolicy": "Honor"}, on_aws(3)),
        ({"kubernetes.io/os": "linux"}, {}, [LINUX]),
        ({"kubernetes.io/arch": "amd64"}, {}, [GENERAL]),
        ({"eks.amazonaws.com/nodegroup": "system"}, {}, [GENERAL]),
        ({"team": "b"}, {}, []),
        (SPOT, {"nodeAffinityPolicy": "Ignore"}, [GENERAL]),
    ],
)
def test_other_nodes_keep_each_zone_a_domain(selector, spread, pools):
    assert judged(*web(selector, **spread), *pools, profile="eks") == SURVIVES


@pytest.mark.parametrize(("min_domains", "left"), [(1, (0, 6)), (2, (3, 6)), (3, (4, 4))])
def test_the_ranges_cover_each_choice_of_zones(min_domains, left):
    (result,) = api.lint(text=dump(*web(SPOT, minDomains=min_domains), GENERAL)).results
    assert set(result.outcome.zone_loss.values()) == {left}
    assert (result.outcome.ready, result.outcome.rollout) == ((6, 6), "completes")


@pytest.mark.parametrize(
    ("needed", "spread", "advice"),
    [
        (None, {}, "minDomains: 2"),
        (4, {"minDomains": 2}, "minDomains: 3"),
        (None, {"whenUnsatisfiable": "ScheduleAnyway"}, "minDomains: 2"),
    ],
)
def test_the_advice_is_the_fewest_domains_that_will_do(needed, spread, advice):
    found = findings(*web(SPOT, needed, **spread), GENERAL)
    (hint,) = (finding.hint for finding in found if finding.rule == "zone-spread")
    assert advice in hint


def test_one_pod_in_each_zone_waits_for_its_node():
    made, pdb = web(SPOT)
    made["spec"]["replicas"] = 3
    (terms,) = made["spec"]["template"]["spec"]["affinity"]["podAntiAffinity"].values()
    terms[0]["topologyKey"] = ZONE
    assert judged(made, pdb, GENERAL)[0] == "survives"


def test_known_nodes_are_taken_as_they_are(tmp_path):
    nodes = labelled("aabbcc")
    for node in nodes:
        node["metadata"]["labels"] |= SPOT
    assert judged(*web(SPOT), nodes=saved(tmp_path, "nodes.yaml", *nodes))[0] == "survives"


def test_the_fix_rests_on_the_zones_and_so_is_unsafe(tmp_path):
    file = saved(tmp_path, "app.yaml", *web(SPOT), GENERAL)
    run(tmp_path, "fix", "--write", "app.yaml")
    assert "minDomains" not in file.read_text()
    run(tmp_path, "fix", "--write", "--unsafe", "app.yaml")
    assert run(tmp_path, "check", "app.yaml").exit_code == 0
