"""DaemonSets that do not fit, and those that preempt or are preempted."""

import pytest
import yaml

from tests.manifests import findings
from tests.simulate.support import checklist, nodes, outcome, priority_class, term, workload

CLASSES = priority_class("high", 1000), priority_class("low", 1)
PORT = {"container": {"ports": [{"containerPort": 80, "hostPort": 80}]}}


def agent(cpu="100m", name="agent", priority="", **more):
    return workload(None, name, kind="DaemonSet", cpu=cpu, priorityClassName=priority, **more)


@pytest.fixture
def found(tmp_path):
    """On one node of 4 cores and one of 8."""
    pools = [
        {"name": "small", "zone": "fr-par-1", "min_size": 1, "cpu": 4, "labels": {"size": "s"}},
        {"name": "large", "zone": "fr-par-2", "min_size": 1, "cpu": 8, "labels": {"size": "l"}},
    ]
    config = tmp_path / "config.yaml"
    config.write_text(yaml.safe_dump({"cluster": {"pools": pools}}))
    return lambda *objects: findings(*objects, *CLASSES, config=config, select=["pool-capacity"])


FINDINGS = {
    "it fits": ([agent("4")], []),
    "no node": ([agent("9")], ["agent error: no pod starts on any node"]),
    "some nodes": ([agent("5")], ["agent error: no pod starts on small"]),
    "it selects the large nodes": ([agent("5", nodeSelector={"size": "l"})], []),
    "it selects no node": ([agent("9", nodeSelector={"size": "xl"})], []),
    "its nodes are not described": ([agent("9", nodeSelector={"kubernetes.io/arch": "arm64"})], []),
    "two that do not fit together": (
        [agent("3"), agent("3", "logs")],
        ["agent error: a pod may not start on small"],
    ),
    "the lower of two": (
        [agent("3", priority="high"), agent("3", "logs")],
        ["logs error: no pod starts on small"],
    ),
    "one host port": (
        [agent(**PORT), agent(name="logs", **PORT)],
        ["agent error: a pod may not start on any node"],
    ),
    "one host port on different nodes": (
        [
            agent(nodeSelector={"size": "s"}, **PORT),
            agent(name="b", nodeSelector={"size": "l"}, **PORT),
        ],
        [],
    ),
    "preempted": (
        [agent("2"), checklist(2, cpu="3", priorityClassName="high")],
        ["agent warning: some nodes may lose this pod"],
    ),
    "lower, with room for both": (
        [agent("1"), checklist(2, cpu="3", priorityClassName="high")],
        [],
    ),
}


@pytest.mark.parametrize(("objects", "expected"), FINDINGS.values(), ids=FINDINGS)
def test_a_daemon_set_is_told_where_it_has_no_pod(found, objects, expected):
    told = [
        f"{f.workload.name} {f.severity.value}: {f.message.partition(':')[0]}"
        for f in found(*objects)
    ]
    assert told == expected


def test_the_finding_points_at_the_request(found):
    (finding,) = found(agent("5"))
    assert finding.message.endswith("it requests 5 cpu, and small has 4")
    assert finding.field.endswith("requests.cpu")


@pytest.mark.parametrize("blocker", [{"cpu": "2"}, PORT], ids=["cpu", "hostPort"])
@pytest.mark.parametrize(
    ("web", "daemon", "ready"),
    [("high", "low", 2), ("low", "high", 0), ("high", "high", 0), ("high", "not-shown", 0)],
)
def test_only_a_daemon_set_of_lower_priority_gives_way(blocker, web, daemon, ready):
    objects = (
        checklist(2, cpu="3", priorityClassName=web, **PORT),
        agent(priority=daemon, **blocker),
    )
    assert outcome(*objects, *CLASSES, nodes=nodes(1, 1)).ready == (ready, ready)


def test_the_room_of_a_preempted_daemon_set_may_go_to_any_pod():
    pay = checklist(2, "pay", cpu="1500m", priorityClassName="high")
    assert outcome(checklist(2, cpu="2"), agent("3"), pay, *CLASSES, nodes=nodes(1, 1)).ready == (
        0,
        2,
    )


@pytest.mark.parametrize(("priority", "ready"), [("high", (2, 2)), ("", (0, 2))])
def test_a_daemon_set_that_is_crowded_out_takes_nothing(priority, ready):
    objects = checklist(2, cpu="1"), agent("3", priority=priority), agent("2", "logs")
    assert outcome(*objects, *CLASSES, nodes=nodes(1, 1)).ready == ready


@pytest.mark.parametrize(("cpu", "ready"), [("1", 2), ("5", 0)])
def test_affinity_to_a_daemon_set_needs_its_pod_to_fit(cpu, ready):
    web = workload(2, beside=[term(app="agent")])
    assert outcome(web, agent(cpu), nodes=nodes(1, 1)).ready == (ready, ready)
