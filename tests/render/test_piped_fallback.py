"""A removed API in Helm's output is an error where the chart at hand shows it to be no fallback."""

import subprocess

import pytest

from tests.fix.helpers import write
from tests.manifests import budget, deployment, dump
from tests.support import require, reslint_json

ASKS = '{{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" | ternary "policy/v1" '


@pytest.mark.parametrize("is_packaged_subchart", [False, True])
@pytest.mark.parametrize(
    ("version", "severity"),
    [("policy/v1beta1", "error"), (ASKS + '"policy/v1beta1" }}', "warning")],
)
def test_a_piped_budget_of_a_removed_version(tmp_path, version, severity, is_packaged_subchart):
    require("helm")
    template = dump(deployment(), budget()).replace("policy/v1", version)
    chart = "{apiVersion: v2, name: web, version: 1.0.0}"
    write(tmp_path, {"web/Chart.yaml": chart, "web/templates/all.yaml": template})
    if is_packaged_subchart:
        subprocess.run(["helm", "package", "web", "-d", "web/charts"], cwd=tmp_path, check=True)
        (tmp_path / "web/templates/all.yaml").unlink()
    rendered = subprocess.check_output(["helm", "template", "web"], cwd=tmp_path, text=True)
    (finding,) = reslint_json(stdin=rendered, cwd=tmp_path)["findings"]
    assert (finding["rule"], finding["severity"]) == ("invalid-manifest", severity)
