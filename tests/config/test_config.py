import re
from datetime import date, timedelta

import pytest

import reslint_schemas
from reslint import api
from reslint.read.root import RootFolder
from reslint.sources.config import load_config
from reslint.sources.registry import TARGET_KINDS
from tests.manifests import budget, deployment, dump, findings, other, rules
from tests.support import ROOT

ODD = (deployment(3), budget())
WAIVER = "waivers: [{{rules: [replicas-even], object: '{}', reason: Licensed, until: {}}}]"


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Writes the config above the working folder, from where it must be found."""
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    return (tmp_path / ".reslint.yaml").write_text


@pytest.mark.parametrize(
    ("config", "line", "cause"),
    [
        ("profile: three-zone\nwaviers: []", 2, "unknown key waviers; did you mean waivers?"),
        ("profile: three-zones", 1, "did you mean three-zone?"),
        ("rules:\n  replica-min: off", 2, "did you mean replicas-min?"),
        ("rules:\n  replicas-min: warn", 2, "must be error, warning or off"),
        ("rules:\n  replicas-min: {minimum: 3}", 2, "has no option minimum"),
        ("rules:\n  replicas-min: {min: many}", 2, "must be a whole number"),
        ("rules:\n  host-anti-affinity: {accept: [soft]}", 2, "required, spread or preferred"),
        ("rules: {}\nrules: {}", 2, "also set on line 1"),
        ("waivers:\n- {rules: [pdb-missing]}", 2, "needs reason"),
        ("waivers:\n- {rules: [pdb-mising], reason: x}", 2, "did you mean pdb-missing?"),
        ("waivers:\n- {rules: [pdb-missing], reason: x, until: soon}", 2, "YYYY-MM-DD"),
        ("waivers:\n- {rules: [pdb-missing], reason: x, object: web}", 2, "Kind/namespace/name"),
        ("targets:\n- {chart: a, path: b}", 2, "exactly one of"),
        ("targets:\n- {chart: a}\n- {chart: a}", 3, "two targets are called a"),
        ("cluster:\n  pools:\n  - {name: a, min_size: 3, max_size: 2}", 3, "above its max_size"),
        ("cluster:\n  pools:\n  - {name: a, taints: [gpu]}", 3, "key=value:Effect"),
        ("cluster:\n  pools:\n  - {name: a, memory: 16GB}", 3, "must be a quantity"),
        ("kubernetes: '2.0'", 1, "unknown Kubernetes version"),
    ],
)
def test_a_fault_is_named_with_its_line(configure, config, line, cause):
    configure(config)
    with pytest.raises(api.InputError, match=re.escape(cause)) as raised:
        findings(*ODD)
    assert raised.value.location[:2] == ("../.reslint.yaml", line)


@pytest.mark.parametrize("config", ["rules: {replicas-even: off}", "rules: {replicas-even: 'off'}"])
def test_off_quoted_or_not(configure, config):
    configure(config)
    assert rules(*ODD) == []


def test_severity_and_options(configure):
    configure("rules: {replicas-min: {severity: warning, min: 5}}\nwaivers:\n")
    (finding,) = findings(deployment(), budget())
    assert finding.severity is api.Severity.WARNING and finding.message.endswith("use 6")


@pytest.mark.parametrize(
    "config",
    [
        "cluster: {objects: }",
        "clusters: {a: {objects: }}",
        "targets: [{path: ., cluster: {pools: }}]",
    ],
)
def test_a_list_of_a_cluster_may_be_commented_out(configure, config):
    configure(config)
    assert rules(deployment(), budget()) == []


def test_an_unquoted_version_keeps_its_zero(configure):
    configure("kubernetes: 1.30")
    assert load_config(RootFolder(".")).settings.kubernetes == "1.30"


def test_a_waiver_holds_through_its_last_day(configure):
    configure(WAIVER.format("Deployment/*/w*", date.today()))
    report = api.lint(text=dump(*ODD))
    assert (len(report.findings), len(report.waived)) == (0, 1)


@pytest.mark.parametrize(
    ("pattern", "days", "complaint"),
    [("Deployment/shop/web", -1, "expired on"), ("Deployment/shop/api", 1, "matches nothing")],
)
def test_an_idle_waiver_is_reported(configure, pattern, days, complaint):
    configure(WAIVER.format(pattern, date.today() + timedelta(days)))
    even, stale = findings(*ODD)
    assert (even.rule, stale.rule) == ("replicas-even", "stale-waiver")
    assert complaint in stale.message and stale.location.path == "../.reslint.yaml"


def test_a_waiver_is_not_idle_while_other_targets_go_unchecked(configure):
    configure(WAIVER.format("Deployment/shop/api", "2999-01-01") + "\ntargets: [{path: api}]")
    assert rules(*ODD) == ["replicas-even"]


def test_an_annotation_without_a_reason_waives_nothing():
    workload = deployment(3, {"reslint/ignore": "replicas-even"})
    assert rules(workload, budget()) == ["replicas-even", "stale-waiver"]


def test_waiving_the_cause_brings_no_consequence_back():
    notes = {"reslint/ignore": "replicas-min, zone-spread", "reslint/reason": "A demo"}
    assert rules(deployment(1, notes, topologySpreadConstraints=None), budget()) == []


def test_a_singleton_passes_but_is_said_not_to_survive(configure):
    configure("workloads: [{object: Deployment/*/web, singleton: Uses SQLite}]")
    report = api.lint(text=dump(deployment(1, affinity=None)))
    assert report.findings == []
    assert "0 of 1 pod is left if fr-par-1 fails (a singleton: Uses SQLite)" in api.render(report)


def test_priority_classes_are_checked_once_listed(configure):
    configure("cluster: {priority_classes: [app-low]}")
    assert rules(deployment(), budget()) == ["priority-class"]
    assert rules(deployment(priorityClassName="system-node-critical"), budget()) == []


def test_objects_in_the_cluster_are_seen_but_not_judged(configure, tmp_path):
    junk = other("v1", "Service", spec={"prots": []})
    (tmp_path / "platform.yaml").write_text(dump(budget(), junk))
    configure("cluster: {objects: [platform.yaml]}")
    assert rules(deployment()) == []


def test_a_target_overrides_the_top_level_and_flags_override_both(configure, tmp_path):
    for name in ("prod", "staging"):
        (tmp_path / f"{name}.yaml").write_text(dump(deployment(2), budget()))
    configure(
        "profile: three-zone\nrules: {probe-missing: off}\ntargets:\n"
        "- {name: prod, path: prod.yaml}\n"
        "- {name: staging, path: staging.yaml, rules: {replicas-min: off}}\n"
    )
    assert [(f.target, f.rule) for f in api.lint().findings] == [("prod", "replicas-min")]
    assert api.lint(profile="scaleway-multi-az").findings == []


def test_the_documented_config_loads(configure):
    page = (ROOT / "docs/reference/configuration.md").read_text(encoding="utf-8")
    configure(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    assert [target.name for target in load_config(RootFolder(".")).targets][:2] == [
        "prod",
        "staging",
    ]


def test_a_workloads_entry_that_matches_nothing_is_reported(configure):
    configure("workloads: [{object: Deployment/shop/wbe, pods_needed: 3}]")
    (finding,) = findings(deployment(), budget())
    assert finding.rule == "stale-waiver" and "Deployment/shop/wbe" in finding.message


def test_the_schema_knows_every_kind_and_ties_each_other_key_to_one():
    target = reslint_schemas.load("config.schema")["$defs"]["target"]
    common = {"name", "namespace", "profile", "kubernetes", "cluster", "rules"}
    assert target["properties"].keys() == {*common, *TARGET_KINDS, *target["dependentRequired"]}
