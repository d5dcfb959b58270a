import json
import os
import subprocess
import sysconfig

import yaml

from reslint import __version__
from tests.sources.project import CHART
from tests.support import ROOT


def test_helm_runs_reslint(helm, tmp_path):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    env = {**os.environ, "PATH": path, "HELM_DATA_HOME": str(tmp_path / "helm data")}
    env.pop("HELM_PLUGINS", None)

    def run(*arguments):
        return subprocess.run([helm, *arguments], env=env, capture_output=True, text=True)

    assert run("plugin", "install", ROOT).returncode == 0
    assert run("reslint", CHART).returncode == 0
    result = run("reslint", CHART, "-n", "shop", "--set", "replicaCount=3", "--format", "json")
    [finding] = json.loads(result.stdout)["findings"]
    assert (finding["rule"], finding["object"]["namespace"]) == ("replicas-even", "shop")
    assert result.returncode == 1
    assert run("reslint", "absent").returncode == 2


def test_the_plugin_has_the_version_of_the_package():
    assert yaml.safe_load((ROOT / "plugin.yaml").read_text())["version"] == __version__
