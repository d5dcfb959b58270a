"""Files that kustomize reads, though no kustomization lists them in the usual way."""

import pytest

from tests.git import commit, git
from tests.manifests import budget, deployment, dump
from tests.sources.project import write
from tests.support import require, reslint_json

PLUGIN = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: more/p.yaml}"
PATCH = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {replicas: %d}
"""


@pytest.fixture(
    autouse=True,
    params=[
        "transformers: [plugin.yaml]",
        "transformers: [../plugins]",
        f"transformers: ['{PLUGIN}']",
        "Patches: [{path: more/p.yaml}]",
    ],
)
def _repository(request, tmp_path, monkeypatch):
    require("git", "kustomize")
    monkeypatch.chdir(tmp_path)
    git("init", "-q")
    write("app/web.yaml", dump(deployment(4), budget()))
    write("app/kustomization.yaml", f"resources: [web.yaml]\n{request.param}\n")
    write("app/more/p.yaml", PATCH % 4)
    write("app/plugin.yaml", PLUGIN)
    if "../plugins" in request.param:
        write("plugins/plugin.yaml", PLUGIN)
        write("plugins/kustomization.yaml", "resources: [plugin.yaml]")


def test_the_hook_sees_a_change_to_one():
    commit()
    write("app/more/p.yaml", PATCH % 1)
    git("add", "-A")
    found = {(f["target"], f["rule"]) for f in reslint_json("hook")["findings"]}
    assert ("app", "replicas-min") in found and {target for target, _ in found} == {"app"}


def test_fix_builds_its_trials_with_one():
    write("app/web.yaml", dump(deployment(4)))
    result = reslint_json("fix", "app", "--select=pdb-missing")
    assert result["files"] and not result["declined"]
