import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from reslint.errors import InputError
from reslint.sources.load import read_targets
from tests.sources.project import CHART, OVERLAY, read_one, targets, write, write_chart
from tests.support import reslint

pytestmark = pytest.mark.usefixtures("project")
NODE = "apiVersion: v1\nkind: Node\nmetadata: {name: a}\n"


def names(*paths, **flags):
    return [target.name for target in targets(*paths, **flags)]


def test_a_folder_gives_each_release_once():
    assert names() == names(".", CHART, "manifests") == [CHART, OVERLAY, None]
    assert targets()[-1].found == ("manifests/deployment.yaml", "manifests/pdb.yaml")


def test_parts_of_other_releases_are_passed_over():
    write_chart("charts/common", more="type: library")
    write_chart("charts/api")
    write_chart("charts/all", more="dependencies: [{name: api, repository: 'file://../api'}]")
    write_chart("charts/all/charts/inner")
    write("kustomize/extra/kustomization.yaml", "kind: Component")
    assert names() == ["charts/all", CHART, OVERLAY, None]


def test_what_is_named_is_checked():
    assert names("kustomize/base/kustomization.yaml") == ["kustomize/base"]
    assert names(f"{CHART}/Chart.yaml", f"./{CHART}/") == [CHART]


def test_kustomizations_that_use_each_other_are_not_lost():
    write("loop/a/kustomization.yaml", "resources: [../b]")
    write("loop/b/kustomization.yaml", "resources: [../a]")
    assert names("loop") == ["loop/a", "loop/b"]


def test_the_config_describes_a_path():
    write(
        ".reslint.yaml",
        f"targets: [{{name: a, chart: {CHART}}}, {{name: b, chart: {CHART}}}, {{path: manifests}}]",
    )
    assert names(CHART) == names("charts") == ["a", "b"]
    assert names() == ["a", "b", "manifests"]
    assert names(".") == ["a", "b", "manifests", OVERLAY]


def test_plain_files_below_a_kustomization_target_are_kept():
    write("kustomization.yaml", "resources: [kustomize/base]")
    write(".reslint.yaml", "targets: [{kustomize: .}, {name: rest, path: .}]")
    assert names() == [".", CHART, OVERLAY, "rest"]


def test_files_that_describe_the_cluster_are_no_manifests():
    for name in ("nodes", "given/quota"):
        write(f"manifests/{name}.yaml", NODE)
    write(".reslint.yaml", "cluster: {nodes: manifests/nodes.yaml, objects: [manifests/given]}")
    kinds = [document.kind for document in read_one("manifests").reading.documents]
    assert kinds == ["Deployment", "PodDisruptionBudget"]


def test_only_named_files_must_be_manifests():
    write("manifests/notes.yaml", "a: 1")
    assert read_one("manifests").reading.passed_over == 1
    reading = read_one("manifests", "manifests/notes.yaml", "manifests/pdb.yaml").reading
    assert (len(reading.errors), len(reading.documents)) == (1, 2)


def test_values_need_a_chart():
    with pytest.raises(InputError, match="apply to a chart"):
        targets("manifests", set=("a=1",))


def test_a_name_does_not_depend_on_the_working_folder(monkeypatch):
    write(".reslint.yaml", "")
    monkeypatch.chdir("charts")
    assert names("storefront") == [CHART]


@pytest.mark.parametrize("config", ["", "targets: [{path: manifests}]"])
def test_plain_manifests_import_nothing_for_rendering_or_policies(config):
    write(".reslint.yaml", config)
    script = "import sys, reslint.api; reslint.api.lint('manifests'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    kinds = tuple(
        f"reslint.sources.{kind}" for kind in ("helm", "kustomize", "command", "programs")
    )
    assert [name for name in modules if name.startswith((*kinds, "reslint.policy"))] == []


@pytest.mark.parametrize(
    "given", ["'manifests/pdb.yaml'", "text=open('manifests/pdb.yaml').read()"]
)
def test_one_file_imports_nothing_that_a_search_needs(given):
    script = f"import sys, reslint.api; reslint.api.lint({given}); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    unneeded = (
        "declar",
        "environments.s",
        "environments.a",
        "changed",
        "references",
        "programs",
        "helm",
        "kustomize",
    )
    parts = [name.removeprefix("reslint.sources.") for name in modules if ".sources." in name]
    assert parts and [name for name in parts if name.startswith(unneeded)] == []


def test_init_lists_a_target_for_each_environment():
    write(f"{CHART}/values-prod.yaml", "replicaCount: 6")
    write("envs/staging.yaml", "replicaCount: 2")
    write(f"{CHART}/values-prod-secrets.yaml", "a: 1")
    result = reslint("init", "--profile", "three-zone")
    assert "--write-baseline .reslint-baseline.json" in result.stderr
    assert {target.name: target.extra_inputs for target in targets()} == {
        f"{CHART}@prod": (f"{CHART}/values-prod.yaml",),
        f"{CHART}@staging": ("envs/staging.yaml",),
        OVERLAY: (),
        "manifests": (),
    }
    assert targets()[0].settings.profile.name == "three-zone"


def test_init_keeps_an_existing_config():
    write(".reslint.yaml", "broken: [")
    assert reslint("init").returncode == 2
    assert Path(".reslint.yaml").read_text() == "broken: ["
    assert reslint("init", "--force").returncode == 0
    assert names() == [CHART, OVERLAY, "manifests"]


@pytest.mark.parametrize("folder", ["on", "1.0", "a, b: {c}", "-é"])
def test_init_quotes_what_yaml_would_misread(folder):
    shutil.rmtree("charts")
    shutil.rmtree("kustomize")
    Path("manifests").rename(folder)
    reslint("init")
    [source] = read_targets(targets())
    assert (source.target.name, len(source.reading.documents)) == (folder, 2)


def test_init_drops_no_values_file_in_silence():
    for path in (
        f"{CHART}/values-prod.yaml",
        "envs/prod/storefront.yaml",
        f"{CHART}/values-eu.yaml",
    ):
        write(path, "replicaCount: 6")
    said = reslint("init").stderr
    values = {target.values for target in targets() if target.kind == "chart"}
    assert len(values) == 3 and "each got a target" in said


def test_init_keeps_the_defaults_where_no_file_is_productions():
    write(f"{CHART}/values-dev.yaml", "replicaCount: 1")
    reslint("init")
    assert names()[:2] == [CHART, f"{CHART}@dev"]


def test_init_names_the_kustomizations_that_others_build_on():
    write("kustomize/canary/kustomization.yaml", "resources: [../overlays/prod]")
    assert "No target for kustomize/base," in reslint("init").stderr
    assert OVERLAY in names()


def test_init_finds_values_beside_a_chart_and_under_its_name():
    for name in "ab":
        write(f"apps/{name}/chart/Chart.yaml", f"apiVersion: v2\nname: {name}\nversion: 1.0.0")
    files = ["apps/a/values-prod.yaml", "environments/production/b/values.yaml"]
    for path in (*files, "apps/values-prod.yaml"):
        write(path, "replicaCount: 6")
    reslint("init")
    assert [target.values for target in targets()[:2]] == [(path,) for path in files]


def test_one_file_on_an_assumed_cluster_imports_nothing_for_folders_or_known_nodes():
    script = "import sys, reslint.api; reslint.api.lint('manifests/deployment.yaml'); "
    script += "print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    unneeded = (
        *(".folders", ".shared_nodes", ".missing_nodes", ".preempted", ".announcers"),
        *(".operated", ".static_volumes", ".limit_ranges", ".proportional"),
    )
    assert [name for name in modules if name.endswith(unneeded)] == []
