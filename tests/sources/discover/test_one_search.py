"""A run searches the repository once, and the next run searches it again."""

import os
from pathlib import Path

import pytest

from reslint.api import lint
from tests.fix.helpers import GIVEN, WEB, run, write
from tests.git import commit


@pytest.mark.parametrize("config", ["", "targets: [{path: .}]"])
@pytest.mark.parametrize(
    "command", [("check", "."), ("fix", "web/web.yaml", *GIVEN), ("hook", "web/web.yaml")]
)
def test_a_folder_is_listed_once(tmp_path, monkeypatch, command, config):
    commit(tmp_path, {"web/web.yaml": WEB, "notes/a.txt": "", ".reslint.yaml": config})
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    assert run(tmp_path, *command).exit_code in (0, 1)
    assert [Path(str(path)).name for path in listed].count("notes") == 1


def test_the_next_run_sees_a_new_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"web.yaml": WEB})
    assert lint(".").workloads == 1
    write(tmp_path, {"more/cart.yaml": WEB.replace("web", "cart")})
    assert lint(".").workloads == 2
