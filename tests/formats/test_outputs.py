"""The files of `--output`."""

import json

import pytest

from tests.manifests import deployment
from tests.support import reslint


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
