"""`fix` on a release that another program deploys."""

from pathlib import Path

import pytest
import yaml

from reslint import api
from tests.project.clusters import run
from tests.sources.declared.test_releases import RELEASE, own_source  # noqa: F401
from tests.sources.project import CHART, chart_alone, edit, project, snapshot, write  # noqa: F401
from tests.support import require

pytestmark = pytest.mark.usefixtures("chart_alone")

NO_BUDGET = "  values:\n    podDisruptionBudget: {enabled: false}  # for now\n"
HEAD = RELEASE.partition("  chart")[0]


def overlays(base, patch):
    require("kustomize")
    write("base/web.yaml", RELEASE + base)
    write("base/kustomization.yaml", "resources: [web.yaml]")
    write("staging/kustomization.yaml", "resources: [../base]")
    write("prod/kustomization.yaml", f"resources: [../base]\npatches: [{patch}]")


def test_each_release_of_a_file_gets_its_own_values():
    edit(f"{CHART}/values.yaml", "  enabled: true", "  enabled: false")
    write("flux/all.yaml", f"{RELEASE}{NO_BUDGET}---{RELEASE.replace('name: web', 'name: api')}")
    before = snapshot()
    assert "values at flux/all.yaml:6" in run("fix", ".").output and snapshot() == before
    assert run("fix", ".", "--write").exit_code == 0
    text = Path("flux/all.yaml").read_text()
    values = [release["spec"]["values"] for release in yaml.safe_load_all(text)]
    assert [own["podDisruptionBudget"]["enabled"] for own in values] == [True, True]
    assert "# for now" in text
    assert [path for path, content in snapshot().items() if before[path] != content] == [
        Path("flux/all.yaml")
    ]
    assert not api.lint(".").findings


def test_a_key_that_nothing_reads_is_not_called_fixed():
    write("flux/web.yaml", f"{RELEASE}{NO_BUDGET}    replicas: 6\n")
    output = run("fix", ".").output
    assert "fixed     pdb-missing\n" in output and "warning   value-unread" in output


def test_an_overlay_is_fixed_in_its_patch_and_a_shared_base_is_left():
    overlays(NO_BUDGET, "{path: web.yaml}")
    write("prod/web.yaml", HEAD + "  values:\n    replicaCount: 6\n")
    base = Path("base/web.yaml").read_text()
    output = run("fix", "staging", "prod", "--write").output
    assert "enabled: true" in Path("prod/web.yaml").read_text()
    assert Path("base/web.yaml").read_text() == base
    assert "yourself, at base/web.yaml:6" in output and "enabled: true" in output
    assert {finding.target for finding in api.lint(".").findings} == {
        "HelmRelease/shop/web@staging"
    }


def test_a_key_that_a_later_patch_sets_is_declined():
    step = "- {op: add, path: /spec/values/replicaCount, value: 3}"
    overlays("  values: {tag: a}\n", f"{{target: {{kind: HelmRelease}}, patch: '{step}'}}")
    Path("staging/kustomization.yaml").unlink()
    before, output = snapshot(), run("fix", "prod", "--write", "--unsafe").output
    assert "change it at prod/kustomization.yaml:2" in output and snapshot() == before


def test_values_that_are_not_plain_yaml_are_printed(own_source):  # noqa: F811
    write("values/shared.yaml", "podDisruptionBudget: {enabled: false}")
    before, output = snapshot(), run("fix", ".", "--cluster=staging", "--write").output
    assert "not plain YAML" in output and "enabled: true" in output and snapshot() == before
