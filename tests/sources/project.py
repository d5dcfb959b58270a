"""A scratch copy of the fixture repository, as the working folder."""

import os
import shutil
from pathlib import Path
from textwrap import dedent

import pytest

from reslint.config.settings import Flags
from reslint.read.root import RootFolder
from reslint.sources.config import load_config
from reslint.sources.discover.targets import targets_for
from reslint.sources.helm.set_values import split_key
from reslint.sources.load import read_targets
from tests.git import git
from tests.support import FIXTURES, require

CHART = "charts/storefront"
OVERLAY = "kustomize/overlays/prod"


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = shutil.copytree(FIXTURES / "repository", tmp_path / "my project")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("HELM_BIN", raising=False)
    return folder


@pytest.fixture(params=["helm", "helm3"])
def helm(request, project, monkeypatch):
    """The Helm on PATH, and the Helm 3 that RESLINT_TEST_HELM3 names."""
    program = "helm" if request.param == "helm" else os.environ.get("RESLINT_TEST_HELM3")
    if not program:
        pytest.skip("RESLINT_TEST_HELM3 does not name a Helm 3")
    require(program)
    monkeypatch.setenv("HELM_BIN", program)
    return program


@pytest.fixture
def chart_alone(project):
    """A git repository that holds only the chart."""
    require("git", "helm")
    git("init", "-q")
    shutil.rmtree("kustomize")
    shutil.rmtree("manifests")


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(dedent(text).lstrip("\n"), encoding="utf-8")


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def write_chart(folder, template="", values="", more=""):
    write(
        f"{folder}/Chart.yaml", f"apiVersion: v2\nname: {Path(folder).name}\nversion: 1.0.0\n{more}"
    )
    write(f"{folder}/values.yaml", values)
    write(f"{folder}/templates/all.yaml", template)


def targets(*paths, **flags):
    return targets_for(paths, load_config(RootFolder("."), None, Flags(**flags)))


def read_one(*paths, **flags):
    [source] = read_targets(targets(*paths, **flags))
    return source


def deployment(source, index=0):
    assert not source.reading.errors
    return [d for d in source.reading.documents if d.kind == "Deployment"][index]


def located(source, path, index=0):
    """The file and the text of the line for a Deployment's field; POD stands for its pod spec."""
    field = deployment(source, index).root.follow(
        split_key(path.replace("POD", "spec.template.spec"))
    )
    location = source.trace(field)
    return location.path, Path(location.path).read_text().split("\n")[location.line - 1].strip()


def line_of(report, rule):
    """The file and the text of the line of the rule's one finding."""
    [location] = [finding.location for finding in report.findings if finding.rule == rule]
    return location.path, Path(location.path).read_text().split("\n")[location.line - 1].strip()


def snapshot(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
