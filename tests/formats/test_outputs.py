"""The files of `--output`."""

import json
from unittest.mock import patch

import pytest

from reslint.report import FORMATS
from reslint.sources.helm import render
from tests.fix.helpers import contents, run, write
from tests.git import git
from tests.manifests import budget, deployment, dump
from tests.sources.argocd.repository import app
from tests.support import require, reslint


@pytest.mark.parametrize("command", ["check", "hook"])
def test_a_run_that_cannot_start_still_writes_its_report(tmp_path, command):
    (tmp_path / ".reslint.yaml").write_text("profil: three-zone")
    done = reslint(command, "--targets", "--output", "json=report.json", cwd=tmp_path)
    assert done.returncode == 2 and done.stderr.count("error:") == 1
    note = reslint("comment", "--dry-run", "report.json", cwd=tmp_path).stdout
    assert "not all was checked" in note and "profil" in note


@pytest.mark.parametrize("name", ["web.yaml", "web.json"])
def test_a_report_replaces_a_report_but_no_manifest(tmp_path, name):
    (tmp_path / name).write_text(text := json.dumps(deployment()))
    assert reslint(".", "--output", f"json={name}", cwd=tmp_path).returncode == 2
    assert (tmp_path / name).read_text() == text
    for _ in range(2):
        assert reslint(".", "--output", "json=report.json", cwd=tmp_path).returncode == 1


CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 0.1.0\n",
    "chart/templates/web.yaml": dump(deployment()),
    "chart/templates/_helpers.tpl": "{{/* none */}}\n",
    "chart/files/app.conf": "listen 80\n",
}
KUSTOMIZATION = "configMapGenerator: [{name: c, envs: [app.env]}]\n"
PROJECT = CHART | {
    ".reslint.yaml": "baseline: known.json\ncluster: {objects: objects}\n"
    "targets: [{chart: chart, values: [values.json, empty.yaml]}, {kustomize: base}]\n",
    "known.json": '{"version": 1, "findings": []}',
    "values.json": '{"replicas": 2}',
    "empty.yaml": "",
    "objects/notes.json": '{"a": 1}',
    "base/kustomization.yaml": KUSTOMIZATION,
    "base/app.env": "A=b\n",
    "main.tf": 'resource "helm_release" "a" {}\n',
    "helmfile.yaml.gotmpl": "releases: []\n",
    "values-prod.json": '{"replicas": 4}',
    "flag.txt": "replicas: 2\n",
    "config.json": '{"profile": "three-zone"}',
    "live/state.json": '{"Healthy": true, "Servers": {}}',
}


@pytest.mark.parametrize(
    ("command", "path"),
    [
        *(("check --targets", path) for path in PROJECT if path.startswith(("chart", "base", "."))),
        ("check --targets", "known.json"),
        ("check --targets", "main.tf"),
        ("check --targets", "helmfile.yaml.gotmpl"),
        ("check --targets", "values-prod.json"),
        ("check --targets", "values.json"),
        ("check --targets", "empty.yaml"),
        ("check --targets", "objects/notes.json"),
        ("check --targets", "chart/templates/new.txt"),
        ("check --targets", "base/../values.json"),
        ("check --targets", "soft"),
        ("check --targets", "hard"),
        ("check --targets --write-baseline new.json", "./new.json"),
        ("check --targets --output text=new.txt", "new.txt"),
        ("check chart -f flag.txt", "flag.txt"),
        ("check chart --config config.json", "config.json"),
        ("check chart --config missing.yaml", "values.json"),
        ("hook base/kustomization.yaml", "base/app.env"),
        ("check flag.txt", "flag.txt"),
        ("verify live", "live/state.json"),
        ("verify --vault-state live/state.json", "live/state.json"),
    ],
)
def test_no_report_replaces_what_the_run_reads(tmp_path, command, path):
    write(tmp_path, PROJECT)
    (tmp_path / "soft").symlink_to("values.json")
    (tmp_path / "hard").hardlink_to(tmp_path / "values.json")
    before = contents(tmp_path)
    result = run(tmp_path, *command.split(), "--output", f"json={path}")
    assert (result.exit_code, contents(tmp_path)) == (2, before)
    assert path in result.stderr and "name " in result.stderr


@pytest.mark.parametrize(
    "config", ["", "profile: three-zone", "targets: [{chart: chart}, {kustomize: base}]"]
)
@pytest.mark.parametrize(
    "command", ["check web.yaml", "check web.yaml -n a", "check other --set a=b", "verify web.yaml"]
)
@pytest.mark.parametrize("path", ["base/app.env", "base/empty.env", "chart/files/app.conf"])
def test_no_report_replaces_what_an_unchecked_release_reads(tmp_path, config, command, path):
    write(tmp_path, CHART | {"web.yaml": dump(deployment())})
    write(tmp_path, {name.replace("chart", "other"): text for name, text in CHART.items()})
    write(tmp_path, {"base/app.env": "A=b\n", "base/empty.env": ""})
    write(tmp_path, {"base/kustomization.yaml": KUSTOMIZATION.replace("app", "empty.env, app")})
    write(tmp_path, {".reslint.yaml": config} if config else {})
    before = contents(tmp_path)
    result = run(tmp_path, *command.split(), "--output", f"json={path}")
    assert (result.exit_code, contents(tmp_path)) == (2, before)
    assert f"would replace {path}" in result.stderr


NESTED = {
    ".reslint.yaml": "targets: [{path: web.yaml}]",
    "web.yaml": dump(deployment(3)),
    "team/.reslint.yaml": "targets: [{kustomize: base}, {chart: c, values: [v.txt, ../v.txt]}]",
    "team/base/kustomization.yaml": KUSTOMIZATION,
    "team/base/app.env": "A=b\n",
    "team/v.txt": "replicas: 2\n",
    "team/log": "stale",
    "v.txt": "replicas: 2\n",
}


@pytest.mark.parametrize(
    "command", ["hook --targets", "hook --config .reslint.yaml", "hook", "check"]
)
@pytest.mark.parametrize("path", ["team/base/app.env", "team/v.txt", "link", "v.txt", "team/log"])
def test_no_report_replaces_what_another_config_reads(tmp_path, command, path):
    write(tmp_path, NESTED)
    (tmp_path / "link").symlink_to("team/base/app.env")
    if path == "v.txt":  # Only git leads to a config that is not above the file.
        require("git")
        git("-C", tmp_path, "init", "-q")
        git("-C", tmp_path, "add", ".")
    paths = [] if "--targets" in command else ["web.yaml"]
    result = run(tmp_path, *command.split(), *paths, f"--output=json={path}")
    is_kept = (tmp_path / path).read_text() in NESTED.values()
    assert (result.exit_code, is_kept) == ((1, False) if path == "team/log" else (2, True))


def test_only_a_report_is_replaced_below_a_broken_config(tmp_path):
    write(tmp_path, NESTED | {"team/.reslint.yaml": "target: []", "log": "stale"})
    for path, status in {"team/v.txt": 2, "log": 1, "team/new.json": 1}.items():
        assert run(tmp_path, "hook", "--targets", f"--output=json={path}").exit_code == status
    assert (tmp_path / "team/v.txt").read_text() == NESTED["team/v.txt"]


def test_no_report_replaces_what_only_a_declaration_reads(tmp_path):
    helm = {"fileParameters": [{"name": "motd", "path": "../motd.txt"}]}
    write(tmp_path, CHART | {"argo/app.yaml": dump(app(source={"path": "chart", "helm": helm}))})
    write(tmp_path, {"web.yaml": dump(deployment()), "motd.txt": "Hello"})
    assert run(tmp_path, "web.yaml", "--output=json=motd.txt").exit_code == 2
    assert (tmp_path / "motd.txt").read_text() == "Hello"


@pytest.mark.parametrize("path", ["empty.yaml", "values.json", "chart/templates/new.json"])
def test_no_baseline_replaces_what_the_run_reads(tmp_path, path):
    write(tmp_path, PROJECT)
    before = contents(tmp_path)
    result = run(tmp_path, "check", "--targets", "--write-baseline", path)
    assert (result.exit_code, contents(tmp_path)) == (2, before)


def test_a_baseline_is_safe_even_where_the_run_does_not_use_it(tmp_path):
    write(tmp_path, {"app/web.yaml": dump(deployment(3))})
    run(tmp_path, "app", "--write-baseline", "known.json")
    assert run(tmp_path, "app", "--output", "json=known.json").exit_code == 2
    assert run(tmp_path, "app", "--baseline", "known.json").exit_code == 0


@pytest.mark.parametrize("manifest", [dump(deployment(), budget()), dump(deployment(3)), "kind: ["])
def test_every_format_is_known_for_a_report_when_the_next_run_cannot_start(tmp_path, manifest):
    write(tmp_path, {"web.yaml": manifest})
    outputs = [f"--output={name}={name}.out" for name in FORMATS]
    run(tmp_path, "web.yaml", *outputs)
    for key in ("profil", "waiver"):
        write(tmp_path, {".reslint.yaml": f"{key}: x"})
        run(tmp_path, "web.yaml", *outputs)
        assert [n for n in FORMATS if key not in (tmp_path / f"{n}.out").read_text()] == ["text"]


def test_a_file_that_the_run_makes_nothing_of_is_replaced(tmp_path):
    write(tmp_path, {"web.yaml": dump(deployment(3)), "old.json": "stale", "log": "stale"})
    assert run(tmp_path, ".", "--output=json=old.json", "--output=text=log").exit_code == 1
    assert b"stale" not in b"".join(contents(tmp_path).values())


@pytest.mark.parametrize("command", ["check --targets", "hook --targets", "check chart"])
def test_guarding_a_file_renders_nothing_twice(tmp_path, monkeypatch, command):
    require("helm")
    write(tmp_path, CHART | {"chart/templates/app.yaml": dump(app(source={"path": "k8s"}))})
    write(tmp_path, {"k8s/api.yaml": dump(budget())})
    with patch.object(render, "template", wraps=render.template) as helm:
        plain = run(tmp_path, *command.split())
        write(tmp_path, {"log": "stale"})
        guarded = run(tmp_path, *command.split(), "--output=text=log")
    assert (guarded.stdout, helm.call_count) == (plain.stdout, 2)
    assert (tmp_path / "log").read_text() == plain.stdout


def test_a_run_that_fails_after_it_found_its_targets_replaces_what_they_do_not_read(tmp_path):
    write(tmp_path, {"web.yaml": dump(deployment(3)), "log": "stale"})
    assert run(tmp_path, "web.yaml", "--base=nowhere", "--output=json=log").exit_code == 2
    assert json.loads((tmp_path / "log").read_text())["errors"]
