import re

import pytest

from tests.simulate_command.manifests import (
    THREE_NODES_A_ZONE,
    deployment,
    quorum,
    spread,
    stream,
    write_nodes,
)
from tests.support import reslint


def simulate(release, *args, **env):
    result = reslint("simulate", *args, stdin=release, env=env)
    assert result.returncode == 0, result.stderr
    return result.stdout


def words_of(text):
    return re.sub(" +", " ", text)


def test_it_tells_survivors_and_draws_the_worst_placement():
    text = words_of(simulate(stream(spread("web", 3))))
    assert "3 of 3 pods ready" in text
    assert "lose either zone 1–2 left lost pods stay Pending until the zone returns" in text
    assert "lose worst node 2 left" in text
    assert "worst placement fr-par-1 [✕] [✕] fr-par-2 [●]" in text
    assert text.endswith("1 workload survives a zone loss.\n")


def test_workloads_that_fare_alike_and_shared_assumptions_are_told_once():
    text = simulate(stream(*(deployment(f"app{n}", 1) for n in range(12))))
    assert text.count("Deployment shop/app") == 12
    assert text.count("pod ready") == 1
    assert len(text.splitlines()) < 30
    assert "12 of 12 workloads would not survive a zone loss." in text


def test_500_pods_are_drawn_in_a_line():
    assert "fr-par-1 250×[✕] fr-par-2 250×[●]" in words_of(simulate(stream(spread("web", 500))))


def test_ascii_where_the_terminal_has_no_more():
    text = simulate(stream(spread("web", 3)), PYTHONIOENCODING="ascii")
    assert text.isascii()
    assert "[x] [x]" in text


def test_colour_only_when_wanted_and_never_from_a_name():
    release = stream(deployment("web\x1b[2J\n::error::x", 1))
    assert "\x1b" not in simulate(release, NO_COLOR="1")
    coloured = simulate(release, FORCE_COLOR="1", NO_COLOR="")
    assert "\x1b[31m" in coloured
    assert "\x1b[2J" not in coloured
    assert "\n::error" not in coloured


def test_lose_leaves_the_other_failures_out(tmp_path):
    nodes = write_nodes(tmp_path, THREE_NODES_A_ZONE)
    text = words_of(simulate(stream(spread("web", 4)), "--nodes", nodes, "--lose", "zone=b"))
    assert "lose b 2 left" in text
    assert "a [●] [●] b [✕] [✕]" in text
    assert "worst node" not in text


@pytest.mark.parametrize("node", ["b1", "b3"])
def test_the_node_that_is_lost_is_drawn_whichever_of_its_like_it_is(tmp_path, node):
    nodes = write_nodes(tmp_path, THREE_NODES_A_ZONE)
    text = words_of(simulate(stream(spread("web", 4)), "--nodes", nodes, "--lose", f"node={node}"))
    assert "worst placement a [●] [●] b [✕] [●]" in text


def test_a_quorum_is_judged_by_its_votes():
    text = words_of(simulate(stream(spread("store", 3, {"reslint/quorum": "true"}))))
    assert "majority may be lost (1–2 of 3 votes)" in text
    assert "majority holds (2 of 3 votes)" in text
    assert "1 of 1 workload may not survive a zone loss." in text


def test_a_node_that_costs_two_votes_is_named(tmp_path):
    nodes = write_nodes(tmp_path, dict.fromkeys(["m1", "m2", "m3"]), ["m1", "m2", "m3"])
    text = simulate(stream(quorum("store")), "--nodes", nodes)
    assert "m1, m2 or m3 costs a vote in the control plane's etcd and Deployment store" in text


def test_a_control_plane_in_one_zone_is_lost_with_it(tmp_path):
    nodes = write_nodes(tmp_path, THREE_NODES_A_ZONE, ["a1", "a2", "a3"])
    text = simulate(stream(spread("web", 2)), "--nodes", nodes)
    assert "without a, the control plane's etcd keeps 0 of 3 votes" in text


def test_what_is_not_judged_qualifies_the_verdict():
    unknown = {"apiVersion": "a.example/v1", "kind": "Cache", "metadata": {"name": "cache"}}
    text = simulate(stream(unknown | {"spec": {"replicas": 3}}, spread("web", 2)))
    assert "Cache seems to run pods" in text
    assert text.endswith("but not all could be judged.\n")


def test_markdown_has_a_table_in_which_names_stay_text():
    release = stream(spread("web", 3), deployment("a|<img>@all", 1))
    text = simulate(release, "--format", "markdown")
    assert "| `Deployment shop/web` | survives | 3 of 3 | 1–2 | 1–2 | 2 |" in text
    assert "| `Deployment shop/a¦<img>@" in text
    assert "@all" not in text
