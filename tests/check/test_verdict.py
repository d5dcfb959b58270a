"""One verdict: what it is, that every output repeats it, and that the exit status follows it."""

import json
import re

import pytest

from conformance.generate import write_case
from reslint import api
from tests.check.support import judged, saved
from tests.fix.helpers import run
from tests.manifests import autoscaler, budget, deployment, dump, other, with_resources
from tests.simulate import support as made
from tests.support import FIXTURES, SHARED

ZONE = made.ZONE
NEEDS_TWO = {"reslint/pods-needed": "2"}


def limited(**limits):
    return with_resources(limits={"cpu": 1, "memory": "1Gi"} | limits)


def with_init(memory):
    sizes = {"limits": {"cpu": 1, "memory": memory}}
    return deployment(initContainers=[{"name": "init", "image": "init", "resources": sizes}])


def defaulted(memory):
    limits = [{"type": "Container", "default": {"cpu": 1, "memory": memory}}]
    return [with_resources(), other("v1", "LimitRange", spec={"limits": limits})]


def on_static_volumes():
    store = deployment()
    store["kind"] = "StatefulSet"
    template = made.claim(storageClassName="local")
    store["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "d"}, "spec": template["spec"]}]
    disks = other("storage.k8s.io/v1", "StorageClass", provisioner="kubernetes.io/no-provisioner")
    disks |= {"metadata": {"name": "local"}, "volumeBindingMode": "WaitForFirstConsumer"}
    return [store, disks]


STOPPED = ("down", ["implausible-quantity"], [])
CASES = {
    "the checklist": ([deployment()], ("survives", [], [])),
    "one pod": ([deployment(1)], ("at-risk", ["replicas-min"], [])),
    "a custom scheduler": ([deployment(schedulerName="x")], ("unknown", ["not-understood"], [])),
    "one pod, whatever places it": (
        [deployment(1, schedulerName="x")],
        ("at-risk", ["not-understood", "replicas-min"], []),
    ),
    "a misspelt annotation": (
        [deployment(annotations={"reslint/pods-neded": "3"})],
        ("unknown", ["not-understood"], []),
    ),
    "static volumes": (on_static_volumes(), ("unknown", ["not-understood"], [])),
    "half a byte": ([limited(memory="512m")], STOPPED),
    "bytes for mebibytes": ([limited(memory=512)], STOPPED),
    "an init container that cannot start": ([with_init("64m")], STOPPED),
    "a pod's own limit": ([deployment(resources={"limits": {"memory": "900m"}})], None),
    "a default limit": (defaulted("512m"), (*STOPPED[:2], ["implausible-quantity"])),
    "cores for millicores": ([limited(cpu=500)], STOPPED),
    "a small limit": ([limited(memory="8Mi")], ("survives", [], [])),
    "a limit that is only useless": (
        [with_resources(requests={"cpu": 1}, limits={"cpu": 500, "memory": "1Gi"})],
        ("survives", [], ["implausible-quantity"]),
    ),
    "drift": ([deployment(None), autoscaler(4, 10)], ("at-risk", [], ["scale-down-drift"])),
    "drift below the need": (
        [deployment(None, NEEDS_TWO), autoscaler(4, 6)],
        ("at-risk", ["scale-down-drift"], []),
    ),
    "drift that leaves enough": ([deployment(None), autoscaler(4, 6)], ("survives", [], [])),
    "a quorum on two zones": (
        [deployment(3, {"reslint/quorum": "true"})],
        ("at-risk", [], ["quorum-placement"]),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_every_output_repeats_the_verdict(name, tmp_path):
    objects, expected = CASES[name]
    verdict, errors, warnings = judged(*objects, budget())
    assert (verdict, errors, warnings) == expected if expected else verdict == "down"
    saved(tmp_path, "app.yaml", *objects, budget())

    def output(command, *options):
        return run(tmp_path, command, "app.yaml", *options).stdout

    report = json.loads(output("check", "--format=json"))
    assert report["workloads"][0]["survives"] == (verdict == "survives")
    for command in (["check"], ["check", "--select=duplicate-key"], ["simulate"]):
        assert json.loads(output(*command, "--format=json"))["workloads"][0]["verdict"] == verdict
    for command in ("check", "simulate"):
        for format_name in ("text", "markdown", "html"):
            assert report["conclusion"] in output(command, f"--format={format_name}")
    assert f"  {verdict}: " in output("check")
    assert f"` | {verdict} | " in output("simulate", "--format=markdown")
    assert f"panel {verdict}" in output("check", "--format=html")
    assert run(tmp_path, "check", "app.yaml").exit_code == bool(errors)


def test_the_minimum_that_drift_advises_is_enough():
    objects = deployment(None, NEEDS_TWO), budget()
    (finding,) = api.lint(text=dump(*objects, autoscaler(4, 10))).findings
    (advised,) = map(int, re.findall(r"\d+", finding.hint))
    assert (finding.field, advised) == ("spec.minReplicas", 8)
    assert judged(*objects, autoscaler(advised, 10)) == ("survives", [], [])


@pytest.mark.parametrize(
    "accepted",
    [
        {"rules": {"replicas-min": "off"}},
        {"rules": {"replicas-min": {"min": 1}}},
        {"rules": {"replicas-min": "warning"}},
        {"workloads": [{"object": "Deployment/web", "singleton": "One is enough"}]},
        {"waivers": [{"rules": "replicas-min", "object": "*", "reason": "One is enough"}]},
    ],
)
def test_an_accepted_loss_passes_and_keeps_its_verdict(accepted, tmp_path):
    config = saved(tmp_path, "config.yaml", accepted)
    assert judged(deployment(1), budget(), config=config)[:2] == ("at-risk", [])


def test_accepting_something_else_accepts_no_loss(tmp_path):
    """The kind cannot express a spread, so no rule of the checklist asks for one."""
    kind = {"group": "x.example", "kind": "App", "replicas": "spec.replicas"}
    kind |= {"template": "spec.template", "exempt": ["zone-spread"]}
    config = saved(tmp_path, "config.yaml", {"kinds": [kind], "rules": {"pdb-missing": "off"}})
    app = deployment(topologySpreadConstraints=[]) | {"apiVersion": "x.example/v1", "kind": "App"}
    assert judged(app, config=config) == ("at-risk", ["replicas-capacity"], [])


def test_a_waived_not_understood_stays_unknown():
    waiver = {"reslint/ignore": "not-understood", "reslint/reason": "Checked on the cluster"}
    assert judged(deployment(4, waiver, schedulerName="x"), budget()) == ("unknown", [], [])


def test_a_baseline_that_holds_not_understood_as_a_warning_still_accepts_it(tmp_path):
    saved(tmp_path, "app.yaml", deployment(schedulerName="x"), budget())
    run(tmp_path, "check", "app.yaml", "--write-baseline", "known.json")
    stored = tmp_path / "known.json"
    assert stored.read_text().count('"error"') == 1
    stored.write_text(stored.read_text().replace('"error"', '"warning"'))
    assert run(tmp_path, "check", "app.yaml", "--baseline", "known.json").exit_code == 0


def test_what_has_no_verdict_qualifies_the_closing_line():
    broker = other("x.example/v1", "Broker", "jobs", spec={"replicas": 3})
    closing = api.render(api.lint(text=dump(deployment(), budget(), broker)))
    assert "1 workload survives a zone loss, but not all could be judged. 1 error." in closing


@pytest.mark.parametrize(
    "unjudged",
    [
        other("dragonflydb.io/v1alpha1", "Dragonfly", "cache"),
        deployment(
            6,
            containers=[
                {"name": "a", "image": "rqlite:8"}
                | {"resources": {"limits": {"cpu": 1, "memory": "1Gi"}}}
            ],
        ),
    ],
    ids=["an operator's default", "voters that are not known"],
)
def test_what_runs_and_is_not_modelled_fails_the_check(unjudged):
    report = api.lint(text=dump(unjudged, budget()))
    assert [f.rule for f in report.findings if f.severity.value == "error"] == ["not-understood"]


def test_pods_on_a_node_in_no_zone_are_not_said_to_survive(tmp_path):
    nodes = made.nodes(2, 2, 2, labels=lambda number: {"disk": "fast"} if number > 3 else {})
    for node in nodes[4:]:
        del node["metadata"]["labels"][ZONE]
    file = saved(tmp_path, "nodes.yaml", *nodes)
    pinned = {"nodeSelector": {"disk": "fast"}, "topologySpreadConstraints": []}
    verdict, errors, _ = judged(deployment(2, **pinned), budget(), nodes=file)
    assert (verdict, "not-understood" in errors) == ("unknown", True)
    assert judged(deployment(2, **pinned, affinity={}), budget(), nodes=file)[0] == "at-risk"
    assert judged(deployment(2), budget(), nodes=file) == ("survives", [], [])


def _is_excused(workload, findings):
    """By an error, or by one of the two warnings that may stand for a loss."""
    return any(
        finding["severity"] == "error"
        or finding["rule"] in ("scale-down-drift", "quorum-placement")
        for reported in findings
        for finding in reported.get("stands_for", [reported])
        if finding["object"]["name"] == workload["name"] or finding["rule"] == "not-understood"
    )


def test_no_recorded_or_random_workload_passes_without_surviving(tmp_path):
    """Without the rules that ask for good practice only, which would fail nearly all of them."""
    advisory = "priority-class,resource-requests,memory-request-limit,replicas-even,pdb-missing"
    cases = [write_case(tmp_path, 11, index) for index in range(40)]
    cases += sorted(path.parent for path in FIXTURES.glob("scheduler-cases/*/nodes.yaml"))
    lost = 0
    for case in cases:
        options = "manifests.yaml", "--nodes=nodes.yaml", "--format=json"
        report = json.loads(run(case, "check", *options, f"--ignore={advisory}").stdout)
        for workload in (w for w in report["workloads"] if w["verdict"] != "survives"):
            lost += 1
            assert _is_excused(workload, report["findings"]), case
    assert lost > 40


@pytest.mark.parametrize(
    "recording",
    sorted(SHARED.glob("scheduler-cases/*/observed.json")),
    ids=lambda path: path.parent.name,
)
def test_what_a_real_zone_loss_took_down_is_not_said_to_survive(recording):
    report = api.lint(recording.parent / "manifests.yaml", nodes=recording.parent / "nodes.yaml")
    verdicts = {f"{j.workload.kind}/{j.workload.name}": j.verdict for j in report.results}
    for name, observed in json.loads(recording.read_text())["workloads"].items():
        losses = [loss for loss in observed["zone_loss"] if loss["lost"]]
        left = [loss[moment]["ready"] for loss in losses for moment in ("right_after", "settled")]
        assert all(left) or verdicts[name] != "survives"
