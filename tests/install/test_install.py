"""Installed away from the checkout, as users have it."""

import shlex
import subprocess
import sys
import venv

import pytest

from tests.support import ROOT, require


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("reslint-*.whl"))


def git_url(folder):
    require("git")
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git clone")
    return f"git+{ROOT.as_uri()}"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Shared, so that the dependencies are installed once."""
    require("helm")
    folder = tmp_path_factory.mktemp("env")
    venv.create(folder)
    return folder


@pytest.fixture(params=[wheel, git_url])
def program(request, environment, tmp_path):
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python"]
    run(*pip, "install", request.param(tmp_path))
    yield environment / "bin/reslint"
    run(*pip, "uninstall", "--yes", "reslint")


def test_helm_template_piped_into_reslint(program, tmp_path):
    run("helm", "create", "shop", cwd=tmp_path)
    done = subprocess.run(
        f"helm template shop ./shop | {shlex.quote(str(program))}",
        shell=True,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert "0 of 1 pod is left if fr-par-1 fails" in done.stdout and "replicas-min" in done.stdout
    page = run(program, "simulate", "shop", "--format", "html", cwd=tmp_path)
    assert "<style" in page
