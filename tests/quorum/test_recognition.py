import base64
import subprocess
import sys

import pytest

from reslint.config.load import load_profile
from reslint.config.settings import Settings
from reslint.engine.registry import find_rule
from reslint.model.quorum.hcl import HclError, outline
from reslint.model.release import Release
from reslint.read.files import read_file
from reslint.read.root import RootFolder
from tests.manifests import dump
from tests.quorum.forms import COMPANIONS, MEMBERS, UNSUPPORTED, VOTERS, run
from tests.quorum.manifests import (
    RAFT,
    SELECTOR,
    container,
    declared,
    findings,
    release_of,
    resource,
    servers,
    vault,
)
from tests.support import ROOT, corpus_file, reslint


def workload_of(objects):
    return release_of(objects).all_workloads[0]


@pytest.mark.parametrize(("system", "form"), [(s, f) for s in VOTERS for f in VOTERS[s]])
def test_voters(system, form):
    workload = workload_of(VOTERS[system][form])
    assert (workload.quorum.system, workload.quorum.voters, workload.unsupported) == (system, 3, ())
    assert len(workload.quorum.evidence) < 70


@pytest.mark.parametrize("form", COMPANIONS)
def test_no_quorum(form):
    workload = workload_of(COMPANIONS[form])
    assert (workload.quorum, workload.unsupported) == (None, ())


@pytest.mark.parametrize("reason", UNSUPPORTED)
def test_what_cannot_be_understood_is_unsupported(reason):
    (entry,) = workload_of(UNSUPPORTED[reason]).unsupported
    assert reason in entry.message


@pytest.mark.parametrize(
    "objects", [vault('storage "raft" {'), vault()[:1], run("kafka")[:1], run("consul")[:1]]
)
def test_pods_that_may_be_voters_are_not_told_to_run_four(objects):
    assert findings("replicas-even", objects, "scaleway-multi-az") == []
    assert findings("not-understood", objects, "scaleway-multi-az")


def test_declaring_keeps_the_system_that_the_evidence_names():
    assert workload_of(declared()).quorum.system == "declared"
    assert workload_of(declared(main=container("etcd", env=MEMBERS))).quorum.system == "etcd"


def test_members_in_workloads_of_their_own_are_not_told_to_multiply():
    main = container("etcd", env=MEMBERS)
    parts = [o for n in range(3) for o in servers(main, replicas=1, name=f"db-{n}")]
    for workload in release_of(parts).workloads:
        assert (workload.quorum.voters, len(workload.quorum.parts)) == (3, 3)
        assert find_rule("replicas-min").exempts(workload)


@pytest.mark.parametrize("config", [f'{RAFT}token = "hunter2"', f"{RAFT}hunter2 hunter2 = @"])
def test_a_secret_is_read_but_never_quoted(config):
    objects = vault(pod={"volumes": [{"name": "config", "secret": {"secretName": "db"}}]})
    data = {"vault.hcl": base64.b64encode(config.encode()).decode()}
    workload = workload_of([objects[0], resource("v1", "Secret", data=data)])
    assert workload.quorum or workload.unsupported
    assert "hunter2" not in repr((workload.quorum, workload.unsupported))


def test_outline():
    text = 'a "B" { c = [1, "${x["y"]}",], d = <<EOT\n}\nEOT\n} // }\ne = ${HOST}'
    assert outline(text) == {
        ("a", "b"): "",
        ("a", "b", "c"): '${x["y"]}',
        ("a", "b", "d"): "}\n",
        ("e",): "${HOST}",
    }
    with pytest.raises(HclError, match="too deeply"):
        outline("a {" * 5000)


def test_ordinary_workloads_load_no_parser():
    script = (
        "import sys; from tests.quorum.manifests import *\n"
        "lint(text=as_text(servers(container('app', 'serve', {'A': 'b'}, [80]), None, 1)))\n"
        "assert 'reslint.model.programs.stores' not in sys.modules\n"
        "print({'reslint.model.quorum.systems', 'reslint.model.quorum.hcl'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "set()\n", done.stderr


@pytest.mark.parametrize(
    ("name", "voters"),
    [
        *((name, [3]) for name in ("vault-ha-raft", "vault-checklist", "etcd-3", "kafka-kraft")),
        *((name, [3]) for name in ("rabbitmq-3", "redis-sentinel", "rook-ceph-cluster")),
        *((n, []) for n in ("vault-standalone", "redis-replication", "postgresql-replication")),
    ],
)
def test_public_charts(name, voters):
    documents = read_file(RootFolder("."), str(corpus_file(name))).documents
    workloads = Release(
        documents, Settings(load_profile("three-zone"), RootFolder("."))
    ).all_workloads
    assert [workload.quorum.voters for workload in workloads if workload.quorum] == voters


def test_a_sentinel_threshold_above_the_majority_is_what_counts():
    (workload,) = release_of(UNSUPPORTED["wait for 4 of 5"]).workloads
    assert (workload.quorum.majority, workload.quorum.tolerates) == (4, 1)


@pytest.mark.parametrize(
    "host",
    ['$(getent hosts r | cut -d" " -f1)', "`hostname -i`", "$(echo $(dig +short r) x)", "$(HOST)"],
)
def test_a_sentinel_threshold_after_a_substitution(host):
    objects = run("redis", f'echo "sentinel monitor m {host} 6379 3" > s; redis-sentinel s')
    assert workload_of(objects).quorum.threshold == 3


@pytest.mark.parametrize(
    "objects",
    [
        run("consul", args=["agent", "-server", "-bootstrap-expect=5"]),
        run("consul", "consul agent -server", {"s.json": '{"bootstrap_expect": 5}'}),
    ],
)
def test_consul_expects_more_servers_than_it_has_pods(objects):
    (finding,) = findings("quorum-size", objects)
    assert "only 3 of the 5 expected voters" in finding.message


def test_consul_servers_in_several_workloads_are_one_quorum():
    main = container("consul", args=["agent", "-server", "-bootstrap-expect=5"])
    parts = [o for n, pods in enumerate((2, 2, 1)) for o in servers(main, None, pods, name=f"z{n}")]
    assert {workload.quorum.running for workload in release_of(parts).workloads} == {5}
    assert findings("quorum-size", parts) == []


def test_a_possible_quorum_qualifies_the_verdict():
    spread = {"maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone"}
    spread |= {"whenUnsatisfiable": "DoNotSchedule", "labelSelector": SELECTOR}
    main = container("rqlite")
    objects = servers(main, replicas=4, pod={"topologySpreadConstraints": [spread]})
    done = reslint("--profile", "three-zone", stdin=dump(*objects))
    assert "1 of 1 workload could not be judged." in done.stdout
