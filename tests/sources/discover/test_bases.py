"""A kustomization that others build on is judged too, if it is deployed."""

import os

import pytest

from reslint import api
from tests.sources.project import CHART, targets, write, write_chart
from tests.support import require

pytestmark = pytest.mark.usefixtures("project")


def judged(*links):
    """Each link reads `user > base`."""
    for user, base in (link.split(" > ") for link in reversed(links)):
        if not os.path.exists(f"k/{base}"):
            write(f"k/{base}/kustomization.yaml", "resources: [web.yaml]")
        relative = os.path.relpath(base, user)
        write(f"k/{user}/kustomization.yaml", f"resources: [{relative}]\nnamespace: a")
    return [target.name.removeprefix("k/") for target in targets("k") if target.kind == "kustomize"]


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        (["staging > prod"], ["prod", "staging"]),
        (["prod > staging", "staging > base"], ["prod", "staging"]),
        (["prod-dr > prod"], ["prod", "prod-dr"]),
        (["staging/web > production/web"], ["production/web", "staging/web"]),
        (["overlays/b > overlays/a", "overlays/a > base"], ["overlays/a", "overlays/b"]),
        (["us-east > eu-west"], ["eu-west", "us-east"]),
        (["lyon > paris", "paris > base"], ["lyon", "paris"]),
        (["web-canary > web"], ["web", "web-canary"]),
        (["dev > base"], ["dev"]),
        (["prod > app", "dev > app"], ["dev", "prod"]),
        (["overlays/a > app"], ["overlays/a"]),
        (["loadtest > deploy"], ["deploy", "loadtest"]),
        (["overlays/perf > deploy", "local > deploy"], ["deploy", "local", "overlays/perf"]),
        (["prod-test > deploy"], ["deploy", "prod-test"]),
        (["bigger > deploy"], ["bigger", "deploy"]),
        (["prod > deploy", "loadtest > deploy"], ["loadtest", "prod"]),
        (["paris > app", "lyon > app"], ["lyon", "paris"]),
        (["tests/overlays/a > tests/app"], ["tests/overlays/a"]),
        (["shop > shop/web"], ["shop"]),
        (["prod-eu > prod-base"], ["prod-eu"]),
        (["overlays/a > overlays/common", "overlays/common > base"], ["overlays/a"]),
        (["clusters/prod > web/overlays/prod"], ["clusters/prod"]),
    ],
)
def test_which_are_judged(links, expected):
    assert judged(*links) == expected


def test_one_that_is_only_a_base_can_be_unlisted():
    write(".reslint.yaml", "unlisted: [k/prod]")
    assert judged("prod-eu > prod") == ["prod-eu"]


def test_the_parts_that_one_assembles_are_not_judged_alone():
    for part in ("manager", "rbac"):
        write(f"k/{part}/kustomization.yaml", "resources: []")
    write("k/default/kustomization.yaml", "resources: [../manager, ../rbac]")
    assert judged() == ["default"]


def test_a_base_that_no_production_builds_on_is_mentioned():
    require("kustomize")
    assert not any("kustomize/base" in note for note in api.lint("kustomize").notes)
    os.rename("kustomize/overlays/prod", "kustomize/overlays/loadtest")
    assert any("kustomize/base" in note for note in api.lint("kustomize").notes)


@pytest.mark.parametrize(("wrapper", "is_judged"), [("loadtest", True), ("shop", False)])
def test_a_chart_that_only_a_trial_wraps_is_judged_too(wrapper, is_judged):
    entry = "{name: storefront, repository: 'file://../storefront'}"
    write_chart(f"charts/{wrapper}", more=f"dependencies: [{entry}]")
    assert (CHART in {target.folder for target in targets("charts")}) == is_judged
