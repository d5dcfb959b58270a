"""What `check` promises of `fix`, and how `fix` keeps its own report short."""

import json

import pytest

from tests.fix.helpers import GIVEN, WEB, contents, fix, rules, run, write
from tests.support import FIXTURES, require

CONFIG = {".reslint.yaml": "fix: {priority_class: high}"}
SURE = {"pdb-missing", "priority-class", "zone-toleration"}
APPS = "---\n".join(WEB.replace("web", name) for name in ("api", "cart", "site"))
TOLERATIONS = "      tolerations: {{ toJson .Values.tolerations }}\n      containers:"
CHART = {
    "app/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}",
    "app/values.yaml": "tolerations: []\n",
    "app/templates/all.yaml": APPS.replace("      containers:", TOLERATIONS),
    "app/templates/guard.yaml": '{{ if .Values.broken }}{{ fail "no" }}{{ end }}',
    "shared.yaml": "other: 1\n",
}
PAIR = "targets: [{name: a, chart: app%s}, {name: b, chart: app, set: {broken: true}%s}]"
SHARED = ", values: shared.yaml"
BASE = {"k/all.yaml": APPS, "k/kustomization.yaml": "resources: [all.yaml]"}
COMMAND = "targets: [{name: a, kustomize: k}, {name: b, command: [cat], inputs: k}]"


def fixable(folder, *args):
    findings = json.loads(run(folder, "check", *args, "--format", "json").stdout)["findings"]
    return rules(finding for finding in findings if finding["fixable"])


@pytest.mark.parametrize(
    ("manifest", "marked"),
    [
        (WEB, SURE),
        (WEB.replace("replicas: 4", "replicas: 1"), set()),
        (WEB.replace("matchLabels: {", "matchLabels: &own {"), set()),
        (WEB + "      priorityClassName: system-unknown\n", set()),
        (WEB + "---\n" + WEB.replace("name: web", "name: twin"), SURE - {"pdb-missing"}),
    ],
)
def test_only_what_a_plain_fix_makes_is_marked(tmp_path, manifest, marked):
    write(tmp_path, {"web.yaml": manifest, **CONFIG})
    assert fixable(tmp_path, "web.yaml") == marked
    report = fix(tmp_path, "web.yaml")
    assert marked.isdisjoint(rules(report["declined"] + report["left"]))


def test_only_a_render_shows_what_a_chart_can_take(tmp_path):
    require("helm")
    assert fixable(tmp_path, FIXTURES / "charts/presets") == set()
    assert "Try: reslint fix," in run(tmp_path, "check", FIXTURES / "charts/presets").stdout


def test_many_workloads_are_folded_by_rule(tmp_path):
    names = [f"app{number}" for number in range(25)]
    (tmp_path / "all.yaml").write_text("---\n".join(WEB.replace("web", name) for name in names))
    command = "fix", "all.yaml", "--select", "zone-toleration,zone-spread,priority-class"
    folded, whole = run(tmp_path, *command), run(tmp_path, *command, "--verbose")
    assert len(folded.stderr.splitlines()) < 20
    assert "Fixed: zone-toleration (25)." in folded.stderr
    assert "priority-class: 25 findings" in folded.stderr
    assert "zone-spread: if" in folded.stderr and "--verbose" in folded.stderr
    assert all(f"/{name} " in whole.stderr for name in names)
    assert (folded.stdout, folded.exit_code) == (whole.stdout, whole.exit_code)


@pytest.mark.parametrize(
    ("files", "args", "cause"),
    [
        ({**CHART, "app/values-b.yaml": "broken: true"}, ["app"], "app@b reads the chart too"),
        ({**CHART, ".reslint.yaml": PAIR % ("", "")}, ["--target", "a"], "b reads the chart too"),
        (
            {**CHART, ".reslint.yaml": PAIR % (SHARED, SHARED)},
            ["--target", "a", "--write-values", "shared.yaml", "--select", "zone-toleration"],
            "b reads the file too, and does not render",
        ),
        ({**BASE, ".reslint.yaml": COMMAND}, ["--target", "a"], "b reads the file"),
        (
            {**BASE, "b/kustomization.yaml": "resources: [../k, missing.yaml]"},
            ["k/all.yaml"],
            "b reads the file, and does not build",
        ),
    ],
    ids=["environment", "target", "values file", "command", "overlay"],
)
def test_a_reader_that_cannot_be_judged_is_named_once(tmp_path, files, args, cause):
    require("helm", "kustomize")
    write(tmp_path, files)
    before, report = contents(tmp_path), run(tmp_path, "fix", *args, "--write").output
    [declined] = [line for line in report.splitlines() if "declined" in line]
    assert f"zone-toleration: the effect is not known: {cause}" in declined
    assert "--unsafe" not in report and "Kustomize" not in report
    assert contents(tmp_path) == before


def test_a_file_that_the_broken_release_does_not_read_is_still_fixed(tmp_path):
    require("helm")
    write(tmp_path, {**CHART, ".reslint.yaml": PAIR % (SHARED, "")})
    report = fix(tmp_path, "--target", "a", "--write", *GIVEN)
    assert (report["written"], rules(report["fixed"])) == (["shared.yaml"], {"zone-toleration"})


def test_many_input_errors_are_folded(tmp_path):
    write(tmp_path, {f"{number}.yaml": "kind: [" for number in range(30)})
    names = sorted(contents(tmp_path))
    assert len(run(tmp_path, "fix", *names).stderr.splitlines()) < 10
    assert run(tmp_path, "fix", *names, "--verbose").stderr.count("error: ") == 30
