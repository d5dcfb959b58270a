"""`init` proposes a profile, and tries each render."""

import shutil
from pathlib import Path

import pytest

from tests.fix.helpers import run
from tests.manifests import budget, deployment, dump, other
from tests.sources.project import CHART, targets, write, write_chart
from tests.support import require

pytestmark = pytest.mark.usefixtures("project")

NEEDY = 'a: {{ required "give a host" .Values.host }}'
ROLE = {"eks.amazonaws.com/role-arn": "arn"}


def only(*objects):
    for folder in ("charts", "kustomize", "manifests"):
        shutil.rmtree(folder)
    write("app/all.yaml", dump(deployment(tolerations=[]), budget(), *objects))


def account(annotations):
    made = other("v1", "ServiceAccount")
    made["metadata"]["annotations"] = annotations
    return made


def follow(said):
    """Run the command that `init` printed last."""
    return run(".", *said.splitlines()[-1].split()[1:])


@pytest.mark.parametrize(
    ("objects", "profile"),
    [
        ([], "scaleway-multi-az"),
        ([account(ROLE)], "eks"),
        ([account({"iam.gke.io/gcp-service-account": "a"})], "gke"),
        ([account({"azure.workload.identity/client-id": "a"})], "aks"),
        ([account(ROLE), other("route.openshift.io/v1", "Route")], "openshift"),
        ([account({"service.beta.kubernetes.io/scw-loadbalancer-zone": "a"})], "kapsule"),
        ([other("v1", "ConfigMap", data=ROLE)], "scaleway-multi-az"),
    ],
)
def test_the_profile_that_the_objects_show(objects, profile):
    only(*objects)
    assert f"The profile is {profile}, as" in run(".", "init").stderr
    assert targets()[0].settings.profile.name == profile


def test_a_flag_or_an_answer_wins(monkeypatch):
    only(account(ROLE))
    run(".", "init", "--profile=gke")
    assert targets()[0].settings.profile.name == "gke"
    monkeypatch.setattr("reslint.cli.init.can_ask", lambda: True)
    for answer, profile in (("\n", "eks"), ("nonsense\naks\n", "aks")):
        run(".", "init", "--force", stdin=answer)
        assert targets()[0].settings.profile.name == profile


@pytest.mark.parametrize("before", [None, "profile: gke\n"])
def test_an_interrupt_leaves_the_folder_as_it_was(before, monkeypatch):
    only()
    config = Path(".reslint.yaml")
    if before:
        config.write_text(before)
    monkeypatch.setattr("reslint.cli.init.can_ask", lambda: True)
    assert run(".", "init", "--force", stdin="").exit_code != 0
    assert (config.read_text() if config.exists() else None) == before


def test_the_next_step_works_beside_what_cannot_be_rendered():
    require("helm", "kustomize")
    write_chart("charts/needy", NEEDY)
    write("kustomize/broken/kustomization.yaml", "resources: [absent.yaml]")
    write(f"{CHART}/values-prod.yaml", "replicaCount: 4")
    write(f"{CHART}/values-dev.yaml", "replicaCount: [")
    said = run(".", "init").stderr
    assert "give a host" in said and "kustomize/broken" in said
    assert follow(said).exit_code == 0
    assert run(".", "check", "--targets").exit_code == 0


def test_a_path_leads_past_a_chart_that_is_set_aside():
    require("helm")
    only()
    write("account.yaml", dump(account({})))
    write_chart("app/needy", NEEDY)
    said = run(".", "init").stderr
    assert said.count("give a host") == 1
    assert [target.name for target in targets()] == ["account.yaml", "app/all.yaml"]
    assert follow(said).exit_code == 0


def test_a_missing_helm_sets_nothing_aside(monkeypatch):
    monkeypatch.setenv("HELM_BIN", "no-such-helm")
    assert "cannot finish until" in run(".", "init").stderr
    assert CHART in [target.name for target in targets()]
