"""Values files are judged where their chart is plain to see, and named where it is not."""

import shutil

import pytest

from reslint import api
from tests.git import commit, git
from tests.sources.project import CHART, edit, targets, write, write_chart
from tests.support import require, reslint, reslint_json

ONE = "replicaCount: 1"


@pytest.fixture(autouse=True)
def _chart_alone(project):
    require("helm", "git")
    shutil.rmtree("kustomize")
    shutil.rmtree("manifests")


def releases(*paths):
    found = (target for target in targets(*paths) if target.kind == "chart")
    return {target.name.removeprefix(CHART): list(target.values) for target in found}


@pytest.mark.parametrize(
    ("path", "environment"),
    [
        (f"{CHART}/values-prod.yaml", "prod"),
        (f"{CHART}/values.production.yml", "production"),
        (f"{CHART}/prod-values.yaml", "prod"),
        (f"{CHART}/values-prod.json", "prod"),
        (f"{CHART}/prod.yaml", "prod"),
        (f"{CHART}/values-paris.yaml", "paris"),
        (f"{CHART}/values-test.yaml", "test"),
        (f"{CHART}/overrides.yaml", "overrides"),
        (f"{CHART}/values/eu-prod.yaml", "eu-prod"),
        (f"{CHART}/envs/test/values.yaml", "test"),
        ("charts/values-prod.yaml", "prod"),
        ("prod.yaml", "prod"),
        ("deploy/paris.yaml", "paris"),
        ("deploy/values.yaml", "deploy/values.yaml"),
        ("deploy/storefront-staging.yaml", "staging"),
        ("helm-values/production/storefront.yaml", "production"),
        ("clusters/paris/storefront/values.yaml", "paris"),
    ],
)
def test_a_values_file_is_judged(path, environment):
    write(path, '{"replicaCount": 1}')
    report = api.lint(".")
    assert not report.errors
    found = {(f.target, f.location.path) for f in report.findings if f.rule == "replicas-min"}
    assert found == {(f"{CHART}@{environment}", path)}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (f"{CHART}/ci/small-values.yaml", ONE),
        (f"{CHART}/tests/values/prod.yaml", ONE),
        (f"{CHART}/examples/values-prod.yaml", ONE),
        (f"{CHART}/values-example.yaml", ONE),
        (f"{CHART}/test-values.yaml", ONE),
        (f"{CHART}/values.schema.json", '{"type": "object"}'),
        (f"{CHART}/values-prod-secrets.yaml", "password: a"),
        (f"{CHART}/values-prod.yaml", "replicaCount: ENC[a]\nsops: {version: 3}"),
        (f"{CHART}/artifacthub-repo.yml", "owners: []"),
        ("docs/values-prod.yaml", ONE),
        ("config/production.yml", "database: {replicas: 1}"),
        ("docker-compose.prod.yml", "services: {web: {deploy: {replicas: 1}}}"),
        ("playbooks/production.yml", "- hosts: all"),
        ("prod/kustomization.yml", "kind: Component\nresources: []"),
        ("locales/en/values.json", '{"image": "Image", "service": "Service"}'),
        ("config/default-values.yml", "timeout: 5"),
        ("data/values/colours.yaml", "red: {hex: f00}"),
        ("ignored/values-prod.yaml", ONE),
        ("values-mine.yaml", ONE),
    ],
)
def test_what_is_not_deployed_raises_no_alarm(path, text):
    commit(files={".gitignore": "ignored\n*-mine.yaml"})
    write(path, text)
    assert releases(".") == {"": []}
    assert api.lint(".").exit_status() == 0


def test_a_file_that_a_template_reads_is_no_values_file():
    write(f"{CHART}/templates/_files.tpl", '{{ .Files.Get "config/prod.yaml" }}')
    write(f"{CHART}/config/prod.yaml", ONE)
    assert releases(".") == {"": []}


def test_the_defaults_are_judged_unless_production_has_a_file_and_the_chart_is_not_named():
    write(f"{CHART}/values-pre-prod.yaml", ONE)
    assert list(releases(".")) == ["", "@pre-prod"]
    write(f"{CHART}/values-prod.yaml", ONE)
    assert list(releases(".")) == ["@pre-prod", "@prod"]
    assert list(releases(CHART)) == ["", "@pre-prod", "@prod"]


def test_a_common_file_lies_under_the_others():
    edit(f"{CHART}/values.yaml", "replicaCount: 4", ONE)
    write("envs/common.yaml", "replicaCount: 4")
    write("envs/prod.yaml", "tolerations: [{operator: Exists}]")
    assert releases(".") == {"@prod": ["envs/common.yaml", "envs/prod.yaml"]}
    assert "replicas-min" not in reslint(".").stdout


@pytest.mark.parametrize(
    ("path", "is_plain"),
    [
        ("values/prod/storefront.yaml", True),
        ("deploy/helm/values-prod-eu.yaml", True),
        ("envs/prod/replicas.yaml", True),
        (f"{CHART}/values-prod-paris.yaml", True),
        ("values/prod/redis.yaml", False),
        ("values/prod/search.yaml", False),
        ("search/values-prod.yaml", False),
        ("values/search-prod.yaml", False),
    ],
)
def test_a_file_that_may_be_another_charts_does_not_hide_the_defaults(path, is_plain):
    write(path, "replicaCount: 6")
    assert ("" not in releases(".")) == is_plain


@pytest.mark.parametrize("own", ["values/prod/storefront.yaml", "envs/prod.yaml"])
@pytest.mark.parametrize("path", ["values/prod/search.yaml", "search/values.yaml"])
def test_nor_does_it_lie_under_the_charts_own(own, path):
    write(path, "replicaCount: 6")
    write(own, "priorityClassName: a")
    assert [own] in releases(".").values()


@pytest.mark.parametrize(
    "paths",
    [["values/prod/redis.yaml"], ["values/prod/search.yaml", "values/prod/storefront.yaml"]],
)
def test_a_file_that_is_plainly_another_charts_is_named(paths):
    for path in paths:
        write(path, "replicaCount: 4")
    [error] = api.lint(".").errors
    assert error.location.path == paths[0]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"prod/image": "image: a"}, ["prod/values prod/image"]),
        ({"prod/eu": "image: a"}, ["prod/values", "prod/values prod/eu"]),
        ({"prod/eu/values": "image: a"}, ["prod/values", "prod/values prod/eu/values"]),
        ({"prod/replicas": "replicaCount: 6"}, ["prod/values", "prod/values prod/replicas"]),
        ({"dev/image": "image: a"}, ["dev/image", "prod/values"]),
        (
            {"dev": "replicaCount: 2", "dev-image": "image: a"},
            ["dev dev-image", "prod/values"],
        ),
    ],
)
def test_the_files_of_one_environment_are_layers(files, expected):
    edit(f"{CHART}/values.yaml", "replicaCount: 4", f"{ONE}\nimage: b")
    for name, text in {"prod/values": "replicaCount: 4", **files}.items():
        write(f"envs/{name}.yaml", text)
    found = (" ".join(path[5:-5] for path in paths) for paths in releases(".").values())
    assert sorted(filter(None, found)) == expected


def test_a_dependency_with_values_of_its_own_is_a_release_too():
    entry = "{name: storefront, repository: 'file://../storefront'}"
    write_chart("charts/all", more=f"dependencies: [{entry}]")
    write(f"{CHART}/values-staging.yaml", ONE)
    assert list(releases(".")) == ["charts/all", "@staging"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("ingress-nginx-values.yaml", "controller: {replicaCount: 1}"),
        ("values/prod/external-secrets.yaml", "webhook: {replicaCount: 1}"),
        ("envs/prod.yaml", ONE),
        ("cert-manager-values.yaml", "installCRDs: true"),
        ("helm/dex/values.yaml", "issuer: a"),
        ("traefik/values.yaml", "deployment: {replicas: 1}"),
    ],
)
def test_a_file_whose_chart_is_not_plain_is_named(path, text):
    shutil.copytree(CHART, "charts/twin")
    write(path, text)
    [error] = api.lint(".").errors
    assert error.location.path == path and "`unlisted`" in error.message
    write(".reslint.yaml", f"unlisted: [{path}]")
    assert api.lint(".").exit_status() == 0


def test_given_values_say_which_release_is_meant():
    write(f"{CHART}/values-dev.yaml", ONE)
    write("mine.yaml", "replicaCount: 6")
    assert reslint(CHART).returncode == 1
    assert reslint(CHART, "-f", "mine.yaml").returncode == 0
    write(".reslint.yaml", "unlisted: ['*-dev.yaml']")
    assert reslint(CHART).returncode == 0


@pytest.mark.parametrize("arguments", [["--targets"], ["."], [CHART]])
def test_a_chart_with_targets_gets_no_guessed_ones(arguments):
    write(f"{CHART}/values-prod.yaml", ONE)
    write(".reslint.yaml", f"targets: [{{chart: {CHART}}}]")
    report = reslint_json(*arguments)
    assert not report["findings"]
    assert [error["location"]["path"] for error in report["errors"]] == [
        f"{CHART}/values-prod.yaml"
    ]


def test_fix_writes_values_for_the_named_chart_and_names_the_others():
    write(f"{CHART}/values-prod.yaml", ONE)
    done = reslint("fix", CHART, "--write-values", "more.yaml")
    assert done.returncode == 2 and "values-prod.yaml is not judged" in done.stderr
    done = reslint("fix", CHART, "--write-values", f"{CHART}/values-prod.yaml")
    assert "is not judged" not in done.stderr


def test_a_variant_that_a_named_chart_ships_is_checked_and_fixed():
    write(f"{CHART}/values.openshift.yaml", ONE)
    assert reslint(CHART).returncode == 1
    assert reslint("fix", CHART, "--write-values", "more.yaml").returncode == 0
    assert reslint("fix", CHART, "--write", "--unsafe").returncode == 0
    assert reslint(CHART).returncode == 0


@pytest.mark.parametrize("path", [f"{CHART}/values-prod.yaml", "envs/prod.yaml"])
def test_an_environment_is_compared_with_its_earlier_self(path):
    commit(files={path: "replicaCount: 3"})
    assert reslint(".", "--base", "HEAD").returncode == 0
    write(path, "replicaCount: 2")
    git("add", "-A")
    [finding] = reslint_json(".", "--base", "HEAD")["findings"]
    assert (finding["rule"], finding["target"]) == ("resilience-regression", f"{CHART}@prod")


def test_a_chart_that_fails_in_every_environment_is_told_of_once():
    write(f"{CHART}/templates/bad.yaml", '{{ fail "no" }}')
    for name in ("dev", "prod"):
        write(f"{CHART}/values-{name}.yaml", ONE)
    [error] = api.lint(".").errors
    assert error.message.startswith(f"{CHART}@dev and {CHART}@prod: helm could not")
