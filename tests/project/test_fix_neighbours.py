"""A fix harms no other target, on any cluster, however the run is narrowed."""

from pathlib import Path

import pytest

from reslint.config.settings import Flags
from reslint.project.project import Project
from tests.project.clusters import app, check, deployment, pools, resource, run, write
from tests.support import require

HIGH = resource("PriorityClass", "high", api="scheduling.k8s.io/v1", value=1000)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def web_of_three(kind, namespace="shop"):
    """Return the entry of a target whose fix is a fourth large pod, and the options to make it."""
    objects = app("web", namespace, replicas=3, cpu="2100m")
    if kind == "chart":
        require("helm")
        write("web/Chart.yaml", [{"apiVersion": "v2", "name": "web", "version": "1.0.0"}])
        write("web/values.yaml", [{"replicas": 3}])
        write("shared.yaml", [{"replicas": 3}])
        write("web/templates/all.yaml", objects)
        template = Path("web/templates/all.yaml")
        text = template.read_text().replace("replicas: 3", "replicas: {{ .Values.replicas }}")
        template.write_text(text)
        return {"chart": "web", "values": ["shared.yaml"]}, ["--write-values=shared.yaml"]
    write("web/all.yaml", objects)
    if kind != "path":
        require("kustomize")
        write("web/kustomization.yaml", [{"resources": ["all.yaml"]}])
    return {kind: "web"}, ["--write"]


def has_four():
    return any("replicas: 4" in path.read_text() for path in Path().rglob("*.yaml"))


@pytest.mark.parametrize(("cpu", "is_fixed"), [("100m", True), ("2100m", False)])
@pytest.mark.parametrize("kind", ["path", "kustomize", "chart"])
def test_a_shared_file_is_proven_on_the_cluster_that_was_left_out(kind, cpu, is_fixed):
    entry, options = web_of_three(kind)
    write("pay.yaml", app("pay", replicas=3, cpu=cpu))
    targets = [{"name": name, "cluster": name, **entry} for name in "sp"]
    targets.append({"path": "pay.yaml", "cluster": "s"})
    clusters = {name: {"pools": pools(3)} for name in "sp"}
    write(".reslint.yaml", [{"clusters": clusters, "targets": targets}])
    run("fix", "--targets", "--cluster=p", *options)
    assert has_four() is is_fixed


def test_the_flags_describe_only_the_chosen_cluster():
    targets = [{"name": name, "cluster": name, "path": "."} for name in "sp"]
    clusters = {name: {"profile": "three-zone"} for name in "sp"}
    write(".reslint.yaml", [{"clusters": clusters, "targets": targets}])
    config = Project.load(".", flags=Flags(cluster="p", profile="scaleway-multi-az")).config
    assert [t.settings.profile.name for t in config.targets] == ["three-zone", "scaleway-multi-az"]


@pytest.mark.parametrize(("nodes", "is_fixed"), [((5, 5), True), ((4, 3), False)])
def test_two_targets_of_one_file_must_fit_together(nodes, is_fixed):
    entry, options = web_of_three("path", None)
    targets = [{"name": name, "namespace": name, **entry} for name in "ab"]
    sized = [pools(size)[index] for index, size in enumerate(nodes)]
    write(".reslint.yaml", [{"cluster": {"pools": sized}, "targets": targets}])
    run("fix", "--targets", *options)
    assert has_four() is is_fixed


@pytest.mark.parametrize("is_loaded", [True, False])
@pytest.mark.parametrize(
    ("objects", "cluster"),
    [
        ([*app("web", priorityClassName=""), HIGH], {"pools": pools()}),
        (app("web", replicas=3), {"pools": pools(3)}),
        ([deployment("web")], {"pools": pools()}),
        ([deployment("web")], {}),
        (
            app("web", tolerations=[]),
            {
                "pools": [
                    pools()[0],
                    pools()[1] | {"taints": ["k8s.scaleway.com/multiaz=true:NoSchedule"]},
                ]
            },
        ),
    ],
    ids=["priority", "pods", "budget", "budget-without-nodes", "toleration"],
)
def test_a_fix_that_may_reach_an_unloaded_target_is_unsafe(objects, cluster, is_loaded):
    write("web.yaml", objects)
    write("pay.yaml", app("pay", "billing"))
    if not is_loaded:
        Path("pay.yaml").write_text("kind: [")
    targets = [{"path": "web.yaml"}, {"path": "pay.yaml"}]
    fix = {"priority_class": "high"}
    write(".reslint.yaml", [{"cluster": cluster, "targets": targets, "fix": fix}])
    report = check("web.yaml", command="fix")
    premises = [declined.get("premise") or "" for declined in report["declined"]]
    assert bool(report["files"]) is is_loaded
    assert any("pay.yaml" in premise for premise in premises) is not is_loaded
