"""Applications on the fixture repository."""

import shutil

import pytest

from reslint import api
from tests.git import git
from tests.manifests import dump
from tests.sources.declared.objects import URL
from tests.sources.project import write
from tests.support import require


@pytest.fixture
def restore(project):
    """An empty repository. The result moves a folder of the fixture back into it."""
    require("git", "helm", "kustomize")
    git("init", "-q")
    git("remote", "add", "origin", "git@git.example:team/fleet")
    for folder in ("charts", "kustomize", "manifests"):
        shutil.move(folder, project.parent / folder)
    return lambda folder: shutil.move(project.parent / folder, folder)


def app(name="web", cluster="prod", namespace="shop", **spec):
    where = {"server" if "://" in cluster else "name": cluster, "namespace": namespace}
    for source in spec.get("sources") or [spec["source"]]:
        source.setdefault("repoURL", URL)
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": name, "namespace": "argocd"},
        "spec": {"destination": where, **spec},
    }


def deploy(path, file="argo/web.yaml", **source):
    write(file, dump(app(source={"path": path, **source})))


def replicas(report=None):
    """By target, without its kind and namespace."""
    report = report or api.lint(".")
    assert not report.errors
    return {str(own.target).rpartition("/")[2]: own.workload.floor for own in report.results}


def error():
    [found] = api.lint(".").errors
    return found.message
