"""Git is run within the time limit, and heeds a hook's variables only where they hold."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from reslint.read.root import RootFolder
from reslint.sources.programs.git import is_tracked, tracked_in
from tests.git import commit, git
from tests.render.test_limits import all_have_ended, eventually
from tests.support import ROOT

SHOP = (ROOT / "fixtures/shop.yaml").read_text()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_git_that_hangs_fails_the_run_and_is_ended(tmp_path):
    commit(files={"shop.yaml": SHOP, ".deploy/a.txt": "", "bin/git": ""})
    Path("bin/git").write_text("#!/bin/sh\nsleep 60 &\necho $$ $! > pids\nwait\n")
    Path("bin/git").chmod(0o755)
    limited = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}", "RESLINT_RENDER_TIMEOUT": "1"}
    command = [sys.executable, "-m", "reslint", "check", "."]
    done = subprocess.run(command, env=os.environ | limited, capture_output=True, text=True)
    assert done.returncode == 2
    assert "git was stopped at the limit of 1 s" in done.stdout + done.stderr
    assert eventually(all_have_ended)


def test_a_hook_in_a_linked_work_tree_finds_what_is_tracked_below_the_top(monkeypatch):
    commit("main", {"app/.deploy/shop.yaml": SHOP})
    git("worktree", "add", "../linked", cwd="main")
    monkeypatch.chdir("linked")
    monkeypatch.setenv("GIT_DIR", git("rev-parse", "--absolute-git-dir"))
    assert tracked_in(RootFolder("."), ["app/.deploy"]) == ["app/.deploy/shop.yaml"]


def test_the_index_of_a_hook_holds_for_its_own_repository_only(tmp_path, monkeypatch):
    commit(files={"old.yaml": ""})
    commit("inner", {"web.tgz": ""})
    Path("new.yaml").touch()
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / ".git/next-index"))
    git("add", "new.yaml")
    assert [is_tracked(path) for path in ("new.yaml", "old.yaml")] == [True, False]
    assert is_tracked("inner/web.tgz")


def test_git_needs_no_temporary_folder(monkeypatch):
    if not hasattr(os, "memfd_create"):
        pytest.skip("this system has no files in memory")
    commit(files={".deploy/shop.yaml": SHOP})
    monkeypatch.setattr("tempfile.tempdir", "/nonexistent")
    assert tracked_in(RootFolder("."), [".deploy"]) == [".deploy/shop.yaml"]
