"""What was rendered once is not rendered again, and whatever bears on a render is in its key."""

import gzip
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from reslint import validate
from reslint.report import FORMATS
from reslint.sources.cache import versions
from reslint.sources.cache.folder import cache_folder
from reslint.sources.helm.trace.keys import KeyMap
from reslint.sources.kustomize.trace import KustomizeOrigins
from tests.cache.repository import CHART, FILES, TEMPLATE
from tests.fix.helpers import WEB, contents
from tests.git import commit, git
from tests.manifests import dump
from tests.sources.argocd.repository import URL, app
from tests.sources.declared.objects import OWN
from tests.sources.flux.repository import of_flux, sync

NO_UNREAD_KEY = {"prod.yaml": "replicas: 3\n"}
BOTH = ["helm", "kustomize"]
DEPENDENCY = (
    CHART.format("web") + "dependencies: [{name: db, version: 0.1.0, repository: 'file://../db'}]"
)
DB = {
    "db/Chart.yaml": CHART.format("db"),
    "db/values.yaml": "replicas: 2\n",
    "db/templates/db.yaml": TEMPLATE.replace("web", "db"),
}
PATCH = "- {op: replace, path: /spec/replicas, value: %d}\n"
PLUGIN = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: p.yaml, target: {name: api}}"  # noqa: E501


def assert_same_as_without_cache(repository, started, *options):
    output, programs = repository.check(*options)
    assert programs == started
    assert output == repository.check("--no-cache", *options)[0]
    return output


def test_a_second_run_starts_nothing_reads_no_template_and_reports_alike(repository, monkeypatch):
    outputs = [f"--output={name}=../out/{name}" for name in FORMATS]
    first, started = repository.check(*outputs)
    reports = contents(repository.folder.parent / "out")
    assert set(started) == set(BOTH) and "value-unread" in first and "prod.yaml:1:" in first
    for tracer in (KeyMap, KustomizeOrigins):
        monkeypatch.setattr(tracer, "__init__", None)
    assert repository.check(*outputs) == (first, [])
    assert contents(repository.folder.parent / "out") == reports


def test_valid_objects_are_validated_once_and_invalid_ones_are_reported_again(
    repository, monkeypatch
):
    invalid = WEB.replace("web", "broken").replace("4", "many")
    repository.write({"web/templates/broken.yaml": invalid})
    first, _ = repository.check()
    assert "invalid-manifest" in first
    validated, refusals = set(), validate.refusals

    def counted(document, version):
        validated.add(document.name)
        return refusals(document, version)

    monkeypatch.setattr(validate, "refusals", counted)
    assert repository.check() == (first, [])
    assert "broken" in validated and "web" not in validated


def test_an_object_that_was_valid_is_validated_again_once_it_changes(repository):
    assert "invalid-manifest" not in repository.check()[0]
    repository.write({"prod.yaml": "replicas: many\n"})
    assert "invalid-manifest" in repository.check()[0]


def test_a_dependency_that_is_packaged_again_is_no_change(repository):
    def build(time):
        os.utime(repository.folder / "db/values.yaml", (time, time))
        (repository.folder / "web/Chart.lock").unlink(missing_ok=True)
        command = ["helm", "dependency", "build", "web"]
        subprocess.run(command, cwd=repository.folder, check=True, capture_output=True)
        package = repository.folder / "web/charts/db-0.1.0.tgz"
        package.write_bytes(gzip.compress(gzip.decompress(package.read_bytes()), mtime=time))

    repository.write(DB | {"web/Chart.yaml": DEPENDENCY})
    build(1)
    first, _ = repository.check()
    build(2)
    assert repository.check() == (first, [])
    repository.write({"db/values.yaml": "replicas: 1\n"})
    build(2)
    assert repository.check()[0] != first


def test_the_folder_may_move(repository):
    first, _ = repository.check()
    repository.folder = shutil.copytree(repository.folder, repository.folder.with_name("other"))
    assert repository.check() == (first, [])


@pytest.mark.parametrize(
    ("before", "change", "program"),
    [
        ({}, {"prod.yaml": "replicas: 1\n"}, "helm"),
        ({}, {"web/templates/web.yaml": WEB}, "helm"),
        ({}, {"web/templates/b.yaml": WEB.replace("web", "b")}, "helm"),
        ({}, {"web/.helmignore": "web.yaml\n"}, "helm"),
        ({"web/Chart.yaml": DEPENDENCY, **DB}, {"db/values.yaml": "replicas: 1\n"}, "helm"),
        ({f"web/charts/{n}": t for n, t in DB.items()}, {"web/charts/db/values.yaml": ""}, "helm"),
        ({}, {"base/api.yaml": WEB.replace("web", "api").replace(":1", ":2")}, "kustomize"),
        ({}, {"base/kustomization.yaml": "resources: [api.yaml]\nnamespace: a\n"}, "kustomize"),
        (
            {"overlay/kustomization.yaml": "Resources: [../base]\n"},
            {"base/api.yaml": WEB.replace("web", "other")},
            "kustomize",
        ),
        (
            {
                "overlay/kustomization.yaml": "resources: [../base]\ntransformers: [t.yaml]\n",
                "overlay/t.yaml": PLUGIN,
                "overlay/p.yaml": PATCH % 3,
            },
            {"overlay/p.yaml": PATCH % 1},
            "kustomize",
        ),
    ],
)
def test_a_changed_input_renders_its_own_release_again(repository, before, change, program):
    repository.write(NO_UNREAD_KEY | before)
    repository.check()
    repository.write(change)
    assert_same_as_without_cache(repository, [program])


@pytest.mark.parametrize(
    "option", ["--set=replicas=1", "--release=other", "--namespace=other", "--kube-version=1.30"]
)
def test_an_option_renders_the_chart_again(repository, option):
    repository.write(NO_UNREAD_KEY | {".reslint.yaml": "targets: [{chart: web}]"})
    repository.check()
    assert repository.started(option) == ["helm"]


def test_a_chart_that_reads_its_git_folder_is_not_cached(repository):
    template = TEMPLATE.replace(".Values.replicas", '.Files.Get ".git/count"')
    repository.write({"prod.yaml": "", "web/templates/web.yaml": template, "web/.git/count": "2"})
    repository.check()
    repository.write({"web/.git/count": "1"})
    assert_same_as_without_cache(repository, ["helm"])


def test_a_relative_cache_folder_is_passed_over(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert cache_folder("renders").startswith(str(tmp_path / "home"))


def test_links_are_followed(repository):
    folder = repository.folder
    repository.write(NO_UNREAD_KEY | {"shared/more.yaml": WEB.replace("web", "more")})
    (folder / "web/templates/shared").symlink_to("../../shared")
    # Its `../base` is far/base.
    repository.write({f"far/{name}": text for name, text in FILES.items() if "/" in name})
    shutil.rmtree(folder / "overlay")
    (folder / "overlay").symlink_to("far/overlay")
    repository.check()
    repository.write({"shared/more.yaml": "", "far/base/api.yaml": FILES["base/api.yaml"] + "#"})
    assert repository.started() == BOTH


def test_a_line_follows_values_that_move_in_the_config(repository):
    config = "targets:\n- chart: web\n  set:\n    replicas: 3\n"
    repository.write({".reslint.yaml": config})
    assert ".reslint.yaml:4:" in repository.check()[0]
    repository.write({".reslint.yaml": f"\n\n{config}"})
    assert ".reslint.yaml:6:" in assert_same_as_without_cache(repository, [])


@pytest.mark.parametrize("change", ["program", "variable", "reslint"])
def test_another_version_renders_again(repository, monkeypatch, change):
    repository.write(NO_UNREAD_KEY)
    repository.check()
    if change == "program":
        for script in (Path(shutil.which(program)) for program in BOTH):
            script.write_text(f"{script.read_text()}# Another.\n")
    elif change == "variable":
        monkeypatch.setenv("TZ", "Pacific/Chatham")
    else:
        monkeypatch.setattr(versions, "own_version", lambda: "another")
    assert repository.started() == BOTH


def test_an_edit_to_an_editable_install_is_another_version(tmp_path, monkeypatch):
    monkeypatch.setattr("reslint_schemas.__path__", [str(tmp_path)])
    (tmp_path / "apis.json").write_text("1")
    before = versions.own_version.__wrapped__()
    (tmp_path / "apis.json").write_text("2")
    assert versions.own_version.__wrapped__() != before


def test_a_version_manager_is_asked_for_the_version(tmp_path):
    (shim := tmp_path / "shims/helm").parent.mkdir()
    shim.write_text("#!/bin/sh\ncat .tool-versions\n")
    shim.chmod(0o755)
    found = []
    for version in ("3.19.0", "4.0.0"):
        (tmp_path / ".tool-versions").write_text(version)
        found.append(versions.program_version(str(shim), str(tmp_path)))
    assert found[0] != found[1]


def test_a_file_that_is_saved_during_a_render_leaves_no_entry(repository):
    repository.write(NO_UNREAD_KEY)
    script = Path(shutil.which("helm"))
    saving = f"[ -e {script}.done ] || echo 'replicas: 1' >{repository.folder}/prod.yaml\n"
    script.write_text(script.read_text().replace("exec", f"{saving}touch {script}.done\nexec"))
    repository.check()
    repository.write(NO_UNREAD_KEY)
    assert_same_as_without_cache(repository, ["helm"])


@pytest.mark.parametrize("options", [[], ["--no-cache"]])
def test_with_base_only_a_changed_release_is_rendered_twice(repository, options):
    repository.write(NO_UNREAD_KEY)
    commit(repository.folder)
    repository.write({"prod.yaml": "replicas: 1\n"})
    assert repository.started("--base=HEAD", *options) == ["helm", "helm", "kustomize"]
    assert repository.cache.exists() == (not options)


def test_no_cache_reads_none(repository):
    repository.write(NO_UNREAD_KEY)
    repository.check()
    assert repository.started("--no-cache") == BOTH


@pytest.mark.parametrize("deployer", ["flux", "argocd"])
def test_declared_releases_are_cached(repository, deployer):
    os.remove(repository.folder / ".reslint.yaml")
    os.remove(repository.folder / "prod.yaml")
    git("init", "-q", cwd=repository.folder)
    git("remote", "add", "origin", URL, cwd=repository.folder)
    if deployer == "flux":
        patch = {"patch": PATCH % 5, "target": {"name": "web"}}
        spec = {"chart": {"spec": {"chart": "./web", "sourceRef": OWN}}, "values": {"replicas": 3}}
        spec |= {"interval": "1h", "postRenderers": [{"kustomize": {"patches": [patch]}}]}
        release = of_flux("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", spec=spec)
        text = dump(sync("./overlay"), release)
    else:
        chart = app(source={"path": "web", "helm": {"valuesObject": {"replicas": 3}}})
        text = dump(chart, app("api", source={"path": "overlay", "kustomize": {"namePrefix": "a"}}))
    repository.write({"deploy/all.yaml": text})
    first, started = repository.check()
    assert set(started) == set(BOTH) and "deploy/all.yaml:" in first
    assert repository.check() == (first, [])
    repository.write({"deploy/all.yaml": f"# Moved.\n{text}"})
    assert assert_same_as_without_cache(repository, []) != first
