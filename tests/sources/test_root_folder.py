"""A project is read from its own folder, wherever the process is."""

import pytest

from reslint import api
from reslint.engine.run import run_rules
from reslint.project.project import Project
from tests.git import commit
from tests.sources.project import CHART, OVERLAY, write
from tests.support import require

APPLICATION = f"""
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: shop}}
spec:
  source: {{path: {CHART}, helm: {{valueFiles: [values-prod.yaml]}}}}
"""
CONFIG = f"""
targets:
- {{chart: {CHART}, values: {CHART}/values-prod.yaml}}
- {{kustomize: {OVERLAY}}}
- {{path: manifests}}
"""


@pytest.mark.parametrize("config", ["", CONFIG], ids=["discovered", "configured"])
def test_the_report_does_not_depend_on_the_folder_of_the_process(project, monkeypatch, config):
    require("git", "helm", "kustomize")
    write(".reslint.yaml", config)
    write(f"{CHART}/values-prod.yaml", "replicaCount: 1")
    write(".deploy/shop.yaml", APPLICATION)
    write("infra/main.tf", f'resource "helm_release" "shop" {{ chart = "../{CHART}" }}')
    commit()

    def report():
        loaded = Project.load(project)
        found = run_rules(loaded.read(loaded.find()), loaded.config)
        assert len({result.target for result in found.results}) > 2 and found.findings
        return api.render(found, "json")

    inside = report()
    (elsewhere := project.parent / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    assert report() == inside
