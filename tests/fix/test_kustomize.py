"""`fix` on kustomizations."""

import subprocess

import pytest

from tests.fix.helpers import GIVEN, WEB, contents, errors, fix, objects, reasons, rules, run, write
from tests.support import require

BASE = {"base/web.yaml": WEB, "base/kustomization.yaml": "resources: [web.yaml]\n"}
OVERLAY = "resources:\n  - ../base\n"


@pytest.fixture(autouse=True)
def _kustomize():
    require("kustomize")


def test_the_files_that_hold_the_fields_are_edited(tmp_path):
    patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  template:\n"
    patch += "    spec:\n      containers:\n        - name: app\n          resources:\n"
    patch += "            requests: {cpu: 1, memory: 1Gi}\n            limits: {memory: 2Gi}\n"
    own = "namePrefix: prod-\ncommonLabels: {env: prod}\npatches: [{path: size.yaml}]\n"
    own += "replicas:\n  - {name: web, count: 3}  # busy\n"
    write(tmp_path, {**BASE, "prod/kustomization.yaml": OVERLAY + own, "prod/size.yaml": patch})
    before = contents(tmp_path)
    assert len(fix(tmp_path, "prod", *GIVEN)["files"]) == 3
    assert contents(tmp_path) == before
    assert fix(tmp_path, "prod", "--write", *GIVEN)["status"] == 0
    after = {name: content.decode() for name, content in contents(tmp_path).items()}
    assert after["prod/kustomization.yaml"] == OVERLAY + own.replace("3", "4")
    assert after["prod/size.yaml"] == patch.replace("1Gi", "2Gi")
    assert "PodDisruptionBudget" in after["base/web.yaml"]
    assert "prod" not in after["base/web.yaml"]
    assert errors(tmp_path, "prod") == []
    assert fix(tmp_path, "prod", "--write", *GIVEN)["written"] == []


def test_what_would_harm_another_overlay_becomes_a_patch(tmp_path):
    strip = "- {op: add, path: /spec/template/spec/tolerations, value: []}"
    budget = "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: own}\n"
    budget += "spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}\n"
    staging = (
        f"{OVERLAY}  - pdb.yaml\npatches: [{{target: {{kind: Deployment}}, patch: '{strip}'}}]"
    )
    files = {"staging/kustomization.yaml": staging, "staging/pdb.yaml": budget}
    write(tmp_path, {**BASE, **files, "prod/kustomization.yaml": f"{OVERLAY}nameSuffix: -prod\n"})
    known = rules(errors(tmp_path, "staging"))
    assert fix(tmp_path, "prod", "--write", *GIVEN)["status"] == 0
    assert errors(tmp_path, "prod") == []
    assert rules(errors(tmp_path, "staging")) <= known
    assert "topologySpreadConstraints" in (tmp_path / "prod/kustomization.yaml").read_text()
    assert (tmp_path / "prod/web-pdb.yaml").exists()


def overlays(folder, other=""):
    one = WEB.replace("replicas: 4", "replicas: 1")
    files = {"prod/kustomization.yaml": OVERLAY, "dev/kustomization.yaml": OVERLAY + other}
    write(folder, {**BASE, "base/web.yaml": one, **files})


def test_counts_and_sizes_stay_in_the_overlay_and_the_others_are_named(tmp_path):
    overlays(tmp_path, "namePrefix: dev-\n")
    result = run(tmp_path, "fix", "prod", "--write", *GIVEN)
    base = (tmp_path / "base/web.yaml").read_text()
    assert "replicas: 1" in base
    assert "memory" not in base
    assert "tolerations" in base
    assert "this also changes dev." in result.stderr
    assert errors(tmp_path, "prod") == []


@pytest.mark.parametrize("path", ["prod", ".", "base"])
@pytest.mark.parametrize(
    "other",
    ["commonAnnotations: {reslint/singleton: Runs cron}", "images: [{name: web, newName: mysql}]"],
)
def test_another_overlays_single_pod_is_never_scaled(tmp_path, other, path):
    overlays(tmp_path, other)
    report = fix(tmp_path, path, "--write", *GIVEN)
    built = objects(subprocess.check_output(["kustomize", "build", tmp_path / "dev"]))
    assert built["Deployment", "web"]["spec"]["replicas"] == 1
    assert (("PodDisruptionBudget", "web") in built) == ("mysql" in other)
    assert ("replicas-min" in rules(report["fixed"])) == (path != "base")


def test_a_shared_anchor_in_the_base_is_patched_around(tmp_path):
    shared = WEB.replace("replicas: 4", "revisionHistoryLimit: &n 3\n  replicas: *n")
    write(tmp_path, {**BASE, "base/web.yaml": shared, "prod/kustomization.yaml": OVERLAY})
    assert fix(tmp_path, "prod", "--write", *GIVEN)["status"] == 0
    assert "replicas: *n" in (tmp_path / "base/web.yaml").read_text()
    assert errors(tmp_path, "prod") == []


def test_overlays_that_share_a_base_are_fixed_in_one_run(tmp_path):
    both = {f"{n}/kustomization.yaml": f"{OVERLAY}namespace: {n}\n" for n in ("one", "two")}
    write(tmp_path, {**BASE, **both})
    report = fix(tmp_path, ".", "--write", *GIVEN)
    assert (report["status"], report["written"]) == (0, ["base/web.yaml"])
    assert {finding["target"] for finding in report["fixed"]} == {"one", "two"}
    assert errors(tmp_path, ".") == []


def test_a_kustomization_that_does_not_build_is_an_error(tmp_path):
    write(tmp_path, {"kustomization.yaml": "resources: [missing.yaml]\n"})
    report = fix(tmp_path, ".", "--write")
    assert (report["status"], report["written"]) == (2, [])


def test_the_diff_of_a_kustomization_applies_and_hides_its_literals(tmp_path):
    require("git")
    literals = "secretGenerator:\n  - name: s\n    literals:\n      - password=hunter2\n"
    shared = WEB.replace("replicas: 4", "revisionHistoryLimit: &n 3\n  replicas: *n")
    write(
        tmp_path, {**BASE, "base/web.yaml": shared, "prod/kustomization.yaml": OVERLAY + literals}
    )
    diff = run(tmp_path, "fix", "prod", *GIVEN).stdout_bytes
    assert b"hunter2" not in diff
    subprocess.run(["git", "apply"], input=diff, cwd=tmp_path, check=True)
    assert errors(tmp_path, "prod") == []


def test_a_file_of_a_base_is_guarded_as_the_base_is(tmp_path):
    overlays(tmp_path, "  - pdb.yaml\n")
    budget = "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: web}\n"
    budget += "spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}\n"
    write(tmp_path, {"dev/pdb.yaml": budget})
    report = fix(tmp_path, "base/web.yaml", "--write", *GIVEN)
    assert reasons(report) == {"pdb-missing": "in dev the build would fail"}
    assert report["also_changed"] == ["base", "dev", "prod"]
    assert errors(tmp_path, "dev") == []


def test_a_patch_that_runs_later_is_named(tmp_path):
    side = "- {op: add, path: /spec/template/spec/containers/0, value: {name: side, image: s}}"
    target = "{group: apps, version: v1, kind: Deployment, name: web}"
    later = f"patchesJson6902: [{{target: {target}, patch: '{side}'}}]"
    write(tmp_path, {**BASE, "prod/kustomization.yaml": OVERLAY + later})
    declined = fix(tmp_path, "prod", *GIVEN)["declined"]
    assert declined
    for reason in (finding["reason"] for finding in declined):
        assert "before its patchesJson6902" in reason
        assert "test" not in reason


def test_a_word_for_one_overlay_does_not_cover_another(tmp_path):
    overlays(tmp_path, "replicas: [{name: web, count: 40}]")
    write(tmp_path, {"base/web.yaml": WEB})
    assert fix(tmp_path, "prod", "--write", *GIVEN)["status"] == 0
    assert b"podAntiAffinity" not in subprocess.check_output(
        ["kustomize", "build", tmp_path / "dev"]
    )


def test_an_outage_in_another_overlay_is_named(tmp_path):
    patch = "- {op: add, path: /spec/strategy, value: {type: Recreate}}"
    overlays(tmp_path, f"patches: [{{target: {{kind: Deployment}}, patch: '{patch}'}}]")
    assert "an outage of Deployment web in dev" in "".join(fix(tmp_path, "prod")["cautions"])


def test_a_base_says_what_a_second_pod_would_do_in_its_overlay(tmp_path):
    overlays(tmp_path, "images: [{name: web, newName: mysql}]")
    assert "split or corrupt" in reasons(fix(tmp_path, "base", *GIVEN))["replicas-min"]
