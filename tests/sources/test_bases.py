"""A kustomization that others build on is judged too, if it is deployed."""

import os

import pytest

from tests.sources.project import targets, write

pytestmark = pytest.mark.usefixtures("project")


def judged(*links):
    """Each link reads `user > base`."""
    for user, base in (link.split(" > ") for link in reversed(links)):
        if not os.path.exists(f"k/{base}"):
            write(f"k/{base}/kustomization.yaml", "resources: [web.yaml]")
        relative = os.path.relpath(base, user)
        write(f"k/{user}/kustomization.yaml", f"resources: [{relative}]\nnamespace: a")
    return [target.name.removeprefix("k/") for target in targets("k") if target.kustomize]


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
        (["default > manager"], ["default"]),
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
