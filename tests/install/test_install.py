"""Installed away from the checkout, as users have it."""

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


@pytest.mark.parametrize("source", [wheel, git_url])
def test_helm_template_piped_into_reslint(source, tmp_path):
    require("helm")
    venv.create(tmp_path / "env")
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python"]
    run(*pip, "install", "--no-compile", source(tmp_path))
    run("helm", "create", "shop", cwd=tmp_path)
    done = subprocess.run(
        "helm template shop ./shop | env/bin/reslint",
        shell=True,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert "0 of 1 pod is left if fr-par-1 fails" in done.stdout and "replicas-min" in done.stdout
    page = run("env/bin/reslint", "simulate", "shop", "--format", "html", cwd=tmp_path)
    assert "<style" in page
