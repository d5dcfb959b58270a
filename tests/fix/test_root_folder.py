"""A project is fixed from its own folder, wherever the process is."""

import shutil

import pytest

from reslint.fix.run import fix_project
from reslint.fix.state import Consent
from reslint.project.project import Project
from tests.fix.helpers import WEB, inside, write
from tests.manifests import budget, dump
from tests.support import FIXTURES, require

FILES = {
    ".git/HEAD": "",
    ".reslint.yaml": "targets: [{chart: chart, values: out.yaml}]",
    "out.yaml": "replicaCount: 5\n",
    "plain/web.yaml": WEB,
    "plain/pdb.yaml": dump(budget()),
    "base/web.yaml": WEB,
    "base/kustomization.yaml": "resources: [web.yaml]\n",
    "prod/kustomization.yaml": "resources: [../base]\n",
    "dev/kustomization.yaml": "{resources: [../base], namePrefix: dev-}\n",
}


@pytest.mark.parametrize("path", ["plain/web.yaml", "base/web.yaml", "prod", "chart"])
def test_the_changes_do_not_depend_on_the_folder_of_the_process(tmp_path, path):
    require("helm", "kustomize")
    write(folder := tmp_path / "project", FILES)
    shutil.copytree(FIXTURES / "charts/presets", folder / "chart")
    (folder / "linked").symlink_to("plain")

    def fixed():
        project = Project.load(folder)
        result = fix_project(project, project.find([path]), Consent(to_all=True), "out.yaml")
        (repair,) = result.repairs
        return result.changes, repair.after.around, [other.name for other in repair.also_changed]

    with inside(folder):
        expected = fixed()
    with inside(tmp_path):
        assert expected[0] and fixed() == expected


def test_a_link_in_a_charts_templates_is_seen_from_any_folder(tmp_path):
    write(folder := tmp_path / "project", FILES)
    (folder / "chart/templates").mkdir(parents=True)
    (folder / "chart/templates/web.yaml").symlink_to("../../plain/web.yaml")
    project = Project.load(folder)
    with inside(tmp_path):
        result = fix_project(project, project.find(["plain"]), Consent(to_all=True), None)
    assert "plain/web.yaml" not in [change.name for change in result.changes]
    assert any("chart/templates/web.yaml" in (left.reason or "") for left in result.left)
