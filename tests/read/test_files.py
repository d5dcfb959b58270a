"""Files, standard input and folders."""

import io
import os
import sys
from pathlib import Path

import pytest

from reslint.read import limits
from reslint.read.files import read_file, read_stdin, walk
from tests.read.samples import DEPLOYMENT, SERVICE, kinds


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(SERVICE)


def test_path_with_spaces_and_accents():
    create("mes déploiements/café.yaml")
    (path,) = walk(".").files
    assert str(read_file(path).documents[0].locate(())) == "mes déploiements/café.yaml:1:1"


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize(("path", "cause"), [("gone.yaml", "no such file"), (".", "directory")])
def test_unreadable_file(path, cause, lenient):
    (error,) = read_file(path, lenient=lenient).errors
    assert cause in error.message
    assert error.location.path == path


def test_large_file(monkeypatch):
    create("web.yaml")
    monkeypatch.setattr(limits, "MAX_BYTES", len(SERVICE) - 1)
    assert [error.message for error in read_file("web.yaml").errors] == [limits.TOO_LARGE]


def test_stdin_is_utf8_in_any_locale(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(DEPLOYMENT.encode()), "ascii"))
    reading = read_stdin()
    assert (kinds(reading), reading.documents[0].path) == (["Deployment"], "-")


def test_closed_stdin(monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    assert "closed" in read_stdin().errors[0].message


def test_walk():
    create("b.yml", "a/c.json", "a/D.YAML", "notes.txt", ".git/a.yaml", "node_modules/a.json")
    create("env/pyvenv.cfg", "env/a.yaml", "web/Chart.yaml", "web/templates/a.yaml")
    create("base/kustomization.yaml", "base/a.yaml")
    contents = walk("./")
    assert contents.files == [
        *("a/D.YAML", "a/c.json", "b.yml", "base/a.yaml", "base/kustomization.yaml")
    ]
    assert (contents.charts, contents.kustomizations, contents.errors) == (["web"], ["base"], [])


def test_a_folder_that_is_named_is_always_entered():
    create(".deploy/a.yaml", "web/Chart.yaml")
    assert walk(".deploy").files == [".deploy/a.yaml"]
    assert walk("web/").charts == ["web"]


def test_links_and_pipes():
    create("in/real/web.yaml", "out/other.yaml")
    links = {"a": "real", "a.yaml": "real/web.yaml", "real/up": "..", "more": "../out"}
    links |= {"self": "self", "self.yaml": "self.yaml", ".#web.yaml": "editor"}
    for name, target in links.items():
        os.symlink(target, f"in/{name}")
    os.mkfifo("in/pipe.yaml")
    contents = walk("in")
    assert contents.files == ["in/more/other.yaml", "in/real/web.yaml"]
    assert [error.location.path for error in contents.errors] == ["in/self.yaml"]


def test_unreadable_folder(monkeypatch):
    create("locked/a.yaml", "open/a.yaml")
    listdir = os.listdir

    def refuse(path):  # permissions would not stop root
        if path == "locked":
            raise PermissionError(13, "Permission denied")
        return listdir(path)

    monkeypatch.setattr(os, "listdir", refuse)
    contents = walk(".")
    assert contents.files == ["open/a.yaml"]
    assert [str(e) for e in contents.errors] == ["locked:1:1: cannot be read: permission denied"]
