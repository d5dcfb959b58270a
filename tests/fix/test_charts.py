"""`fix` on charts."""

import shutil
import subprocess

import pytest
import yaml

from tests.fix.helpers import GIVEN, errors, fix, reasons, rules, run, write
from tests.support import FIXTURES, require

CHARTS = FIXTURES / "charts"
WRITE = ("--write-values", "out.yaml")


@pytest.fixture(autouse=True)
def _helm():
    require("helm")


def output_of(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


def variant(folder, chart, template, old, new):
    shutil.copytree(CHARTS / chart, folder / "chart")
    path = folder / "chart/templates" / template
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("chart", sorted(CHARTS.iterdir()), ids=lambda chart: chart.name)
def test_each_convention_ends_with_no_error_under_any_release_name(tmp_path, chart):
    assert fix(tmp_path, chart, *WRITE, *GIVEN)["status"] == 0
    assert errors(tmp_path, chart, "-f", "out.yaml", "--release", "another") == []
    assert "# " in (tmp_path / "out.yaml").read_text()
    assert fix(tmp_path, chart, *WRITE, *GIVEN)["written"] == []


def test_helm_create_leaves_what_it_does_not_expose_and_the_patch_does_that(tmp_path):
    require("kustomize")
    output_of("helm", "create", "app", cwd=tmp_path)
    report = fix(tmp_path, "app", *WRITE, *GIVEN)
    assert (report["status"], report["left"]) == (1, [])
    assert reasons(report) == {
        "pdb-missing": "found no value of the chart for a PodDisruptionBudget",
        "priority-class": "found no value of the chart for priorityClassName",
        "zone-spread": "found no value of the chart for topologySpreadConstraints",
    }
    files = {text.split()[1]: text for text in report["charts"][0]["patch"].split("---\n")}
    rendered = output_of("helm", "template", "app", "app", "-f", "out.yaml", cwd=tmp_path)
    write(tmp_path / "post", {**files, "rendered.yaml": rendered})
    assert errors(tmp_path, "post") == []


def test_printed_values_keep_what_lists_and_presets_held(tmp_path):
    result = run(tmp_path, "fix", CHARTS / "presets", *GIVEN)
    values = yaml.safe_load(result.stdout)
    assert [toleration["key"] for toleration in values["tolerations"]] == [
        "dedicated",
        "k8s.scaleway.com/multiaz",
    ]
    assert values["resources"]["limits"] == {"cpu": "750m", "memory": "768Mi"}
    assert values["podAntiAffinityPreset"] == "hard"
    selector = values["topologySpreadConstraints"][0]["labelSelector"]
    assert selector == {"matchLabels": {"app.kubernetes.io/name": "presets"}}
    assert "--write-values" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_an_existing_overlay_is_merged(tmp_path):
    mine = "# Mine.\nreplicaCount: 5  # busy\ntolerations:\n- {key: own, operator: Exists}\n"
    write(tmp_path, {"out.yaml": mine})
    assert fix(tmp_path, CHARTS / "presets", "-f", "out.yaml", *WRITE, *GIVEN)["status"] == 0
    assert (tmp_path / "out.yaml").read_text().startswith(f"{mine.replace('5', '6')}- key: k8s")


def test_a_shared_anchor_in_the_overlay_is_declined(tmp_path):
    write(tmp_path, {"out.yaml": "other: &n 3\nreplicaCount: *n\n"})
    report = fix(tmp_path, CHARTS / "presets", *WRITE, *GIVEN)
    assert list(reasons(report)) == ["replicas-even"]
    assert "alias *n" in reasons(report)["replicas-even"]


def test_a_key_that_changes_something_else_is_declined_and_not_patched(tmp_path):
    image = "image: cache:{{ .Chart.AppVersion }}"
    env = "\n          env: [{name: PEERS, value: '{{ .Values.replicaCount }}'}]"
    variant(tmp_path, "presets", "statefulset.yaml", image, image + env)
    report = fix(tmp_path, "chart", *GIVEN)
    assert list(reasons(report)) == ["replicas-even"]
    assert "replicaCount: 4, it would also change" in reasons(report)["replicas-even"]
    assert "PEERS" in reasons(report)["replicas-even"]
    assert report["charts"][0]["patch"] is None


def test_no_spread_is_written_where_the_toleration_cannot_be(tmp_path):
    variant(tmp_path, "presets", "statefulset.yaml", "toYaml .Values.tolerations", '"[]"')
    report = fix(tmp_path, "chart", *GIVEN)
    assert set(reasons(report)) == {"zone-toleration", "zone-spread"}
    assert "topologySpreadConstraints" not in report["charts"][0]["values"]
    assert "topologySpreadConstraints" in report["charts"][0]["patch"]


def test_one_key_for_two_workloads_spreads_each_by_itself(tmp_path):
    shared = 'pick $.Values.controller "affinity"'
    variant(tmp_path, "components", "workloads.yaml", 'pick $own "affinity"', shared)
    assert fix(tmp_path, "chart", *WRITE, *GIVEN)["status"] == 0
    assert errors(tmp_path, "chart", "-f", "out.yaml") == []


def test_a_value_given_with_set_is_named(tmp_path):
    report = fix(tmp_path, CHARTS / "presets", "--set", "replicaCount=3", *GIVEN)
    assert "--set" in reasons(report)["replicas-even"]


def test_several_charts_need_a_file_each(tmp_path):
    chart = CHARTS / "presets"
    targets = f"targets: [{{name: one, chart: {chart}}}, {{name: two, chart: {chart}}}]"
    write(tmp_path, {".reslint.yaml": targets})
    refused = run(tmp_path, "fix", "--targets", *WRITE)
    assert refused.exit_code == 2
    assert "--target NAME" in refused.stderr
    report = fix(tmp_path, "--target", "two", *WRITE)
    assert {finding["target"] for finding in report["fixed"]} == {"two"}
    assert rules(report["left"]) == {"priority-class"}


@pytest.mark.parametrize(("overlay", "option"), [("a: [", "a=1"), ("a: 1", "licence=")])
def test_bad_input_loses_nothing(tmp_path, overlay, option):
    write(tmp_path, {"out.yaml": overlay})
    assert run(tmp_path, "fix", CHARTS / "components", *WRITE, "--set", option).exit_code == 2
    assert (tmp_path / "out.yaml").read_text() == overlay
