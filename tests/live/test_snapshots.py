"""What kubectl printed of a real control plane, and one that runs now."""

import pytest

from conformance.control_plane import API_SERVER_PROGRAMS
from conformance.snapshot import running_case
from conformance.trials.drain import drain
from reslint.report import FORMATS
from tests.live.record import SNAPSHOTS
from tests.support import require, reslint, reslint_json


def errors(report):
    findings = (found for found in report["findings"] if found["severity"] == "error")
    return {(found["object"]["name"], found["rule"]) for found in findings}


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ("steady.yaml", {("cart", "live-one-zone"), ("cart", "live-same-node")}),
        ("steady.yaml -n shop", set()),
        # Its etcd has no volume, so the member there is lost for good.
        ("steady.yaml --without par1-1", {("etcd", "live-drain-quorum")}),
        ("steady.yaml --without par2-1", {("report", "live-drain-blocked")}),
        ("node-down.yaml -n shop", {("web", "live-one-zone"), ("etcd", "live-one-zone")}),
    ],
)
def test_stored_snapshots(args, expected):
    assert errors(reslint_json("verify", *args.split(), cwd=SNAPSHOTS)) == expected


def test_a_second_voter_may_not_go():
    report = reslint_json("verify", SNAPSHOTS / "node-down.yaml", "--without", "par1-1")
    assert {("etcd", "live-drain-blocked"), ("etcd", "live-drain-quorum")} <= errors(report)


def test_every_format_has_the_findings(tmp_path):
    outputs = [f"--output={name}={tmp_path / name}" for name in FORMATS]
    assert reslint("verify", SNAPSHOTS / "steady.yaml", *outputs).returncode == 1
    assert [n for n in FORMATS if "live-same-node" not in (tmp_path / n).read_text()] == []
    assert "fr-par-1  par1-0 ●●\n  fr-par-2  -\n" in (tmp_path / "text").read_text()


@pytest.mark.control_plane
def test_real_evictions_confirm_the_verdicts():
    require(*API_SERVER_PROGRAMS, "kube-scheduler", "kube-controller-manager", "kubectl")
    with running_case(SNAPSHOTS / "case") as case:
        assert reslint("verify", "-n", "shop", stdin=case.snapshot()).returncode == 0
        # The first drain strands a voter, whose budget then blocks the second.
        for node, expected in (("par1-1", set()), ("par1-0", {"cart", "etcd"})):
            report = reslint_json("verify", "--without", node, stdin=case.snapshot())
            predicted = {name for name, rule in errors(report) if rule == "live-drain-blocked"}
            outcomes = drain(case.cluster, node).items()
            blocked = {
                key.rpartition("/")[2] for key, ended in outcomes if ended["result"] == "blocked"
            }
            assert predicted == blocked == expected
            # Its etcd has no volume, so even a drain that ends costs a member.
            assert ("etcd", "live-drain-quorum") in errors(report) and not report["drain"]["safe"]
