"""`fix --write` changes all its files or none, and only their content."""

import errno
import os
import signal
import subprocess
import sys

import pytest

from tests.fix.helpers import WEB, contents, fix, reasons, run, write

FILES = {f"{name}.yaml": WEB.replace("web", name) for name in ("a", "b", "c")}
SIGNATURE = "sops:\n  mac: ENC[AES256_GCM,data:AA]\n"
SIGNAL_AT_THE_SECOND_FILE = """
import os, sys
from reslint.cli import main

def replace(draft, path, real=os.replace, number=int(sys.argv.pop())):
    if path.endswith("b.yaml"):
        os.kill(os.getpid(), number)
    real(draft, path)

os.replace = replace
main()
"""


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("is_linked", [False, True])
def test_a_failure_at_the_second_file_leaves_all(tmp_path, monkeypatch, step, is_linked):
    write(tmp_path, FILES)
    if is_linked:
        (tmp_path / "a.link").hardlink_to(tmp_path / "a.yaml")
    before, real, calls = contents(tmp_path), getattr(os, step), []

    def fail_once(*args):
        calls.append(args)
        if len(calls) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(*args)

    monkeypatch.setattr(os, step, fail_once)
    result = run(tmp_path, "fix", ".", "--write")
    assert (result.exit_code, contents(tmp_path)) == (2, before)
    assert "No space left" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_at_the_second_file_leaves_all(tmp_path, number):
    write(tmp_path, FILES)
    before = contents(tmp_path)
    done = subprocess.run(
        [sys.executable, "-c", SIGNAL_AT_THE_SECOND_FILE, "fix", ".", "--write", str(int(number))],
        cwd=tmp_path,
        capture_output=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    assert done.returncode in (128 + number, -number)
    assert contents(tmp_path) == before


def test_links_of_both_kinds_are_kept(tmp_path):
    write(tmp_path / "store", FILES)
    (tmp_path / "a.yaml").symlink_to("store/a.yaml")
    (tmp_path / "b.yaml").hardlink_to(tmp_path / "store/b.yaml")
    assert len(fix(tmp_path, "a.yaml", "b.yaml", "--write")["written"]) == 2
    for name in ("a.yaml", "b.yaml"):
        assert (tmp_path / name).samefile(tmp_path / "store" / name)
        assert (tmp_path / name).read_text() != FILES[name]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("may_chown", [True, False])
def test_owner_group_and_mode_are_kept(tmp_path, monkeypatch, may_chown):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    write(tmp_path, {"web.yaml": WEB})
    os.chown(path := tmp_path / "web.yaml", 1234, 5678)
    path.chmod(0o660)
    if not may_chown:
        monkeypatch.setattr(os, "chown", refuse)
    fix(tmp_path, "web.yaml", "--write")
    found = path.stat()
    assert (found.st_uid, found.st_gid, found.st_mode & 0o777) == (1234, 5678, 0o660)
    assert list(contents(tmp_path)) == ["web.yaml"] and path.read_text() != WEB


def test_a_file_that_sops_signs_is_not_edited(tmp_path):
    secret = f"apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\n{SIGNATURE}"
    write(tmp_path, {"web.yaml": f"{WEB}---\n{secret}"})
    report = fix(tmp_path, "web.yaml", "--write")
    assert report["written"] == []
    assert "SOPS" in reasons(report)["pdb-missing"]


def test_values_are_not_written_over_a_redirected_standard_output(tmp_path):
    write(tmp_path, {"web/Chart.yaml": "apiVersion: v2\nname: web\nversion: 0.1.0\n"})
    command = [sys.executable, "-m", "reslint", "fix", "web", "--write-values", "/dev/stdout"]
    with (tmp_path / "out.yaml").open("wb") as out:
        done = subprocess.run(command, cwd=tmp_path, stdout=out, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"--write-values takes a file" in done.stderr


def test_a_write_that_a_signal_undid_fails_even_if_the_process_lives_on(tmp_path, monkeypatch):
    def replace(draft, path, real=os.replace):
        signal.raise_signal(signal.SIGHUP)
        real(draft, path)

    write(tmp_path, FILES)
    before = contents(tmp_path)
    monkeypatch.setattr(os, "replace", replace)
    usual = signal.signal(signal.SIGHUP, lambda *_: None)  # as a server that reloads its config
    try:
        result = run(tmp_path, "fix", ".", "--write")
    finally:
        signal.signal(signal.SIGHUP, usual)
    assert (result.exit_code, contents(tmp_path)) == (2, before)
    assert "no file was changed" in result.stderr
