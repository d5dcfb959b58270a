"""Files, standard input and folders."""

import io
import os
import sys
from pathlib import Path

import pytest

from reslint.read import limits
from reslint.read.files import read_file
from reslint.read.folders import walk
from reslint.read.root import RootFolder
from reslint.sources.registry import search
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
    (path,) = search(RootFolder("."), ".").files
    assert (
        str(read_file(RootFolder("."), path).documents[0].locate(()))
        == "mes déploiements/café.yaml:1:1"
    )


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize(("path", "cause"), [("gone.yaml", "no such file"), (".", "directory")])
def test_unreadable_file(path, cause, lenient):
    (error,) = read_file(RootFolder("."), path, lenient=lenient).errors
    assert cause in error.message
    assert error.location.path == path


def test_large_file(monkeypatch):
    create("web.yaml")
    monkeypatch.setattr(limits, "MAX_BYTES", len(SERVICE) - 1)
    assert [error.message for error in read_file(RootFolder("."), "web.yaml").errors] == [
        limits.TOO_LARGE
    ]


def test_stdin_is_utf8_in_any_locale(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(DEPLOYMENT.encode()), "ascii"))
    reading = read_file(RootFolder("."), "-")
    assert (kinds(reading), reading.documents[0].path) == (["Deployment"], "-")


def test_closed_stdin(monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    assert "closed" in read_file(RootFolder("."), "-").errors[0].message


def test_walk():
    create("b.yml", "a/c.json", "a/D.YAML", "notes.txt", ".git/a.yaml", "node_modules/a.json")
    create("env/pyvenv.cfg", "env/a.yaml", "web/Chart.yaml", "web/templates/a.yaml")
    create("base/kustomization.yaml", "base/a.yaml")
    contents = search(RootFolder("."), "./")
    assert contents.files == [
        *("a/D.YAML", "a/c.json", "b.yml", "base/a.yaml", "base/kustomization.yaml")
    ]
    assert (contents.marked, contents.errors) == ({"chart": ["web"], "kustomize": ["base"]}, [])


def test_a_folder_that_is_named_is_always_entered():
    create(".deploy/a.yaml", "web/Chart.yaml")
    assert search(RootFolder("."), ".deploy").files == [".deploy/a.yaml"]
    assert search(RootFolder("."), "web/").marked == {"chart": ["web"]}


def test_links_and_pipes():
    create("in/real/web.yaml", "out/other.yaml")
    links = {"a": "real", "a.yaml": "real/web.yaml", "real/up": "..", "more": "../out"}
    links |= {"self": "self", "self.yaml": "self.yaml", ".#web.yaml": "editor"}
    for name, target in links.items():
        os.symlink(target, f"in/{name}")
    os.mkfifo("in/pipe.yaml")
    contents = search(RootFolder("."), "in")
    assert contents.files == ["in/more/other.yaml", "in/real/web.yaml"]
    assert [error.location.path for error in contents.errors] == ["in/self.yaml"]


def test_unreadable_folder(monkeypatch):
    create("locked/a.yaml", "open/a.yaml")
    scandir = os.scandir

    def refuse(path):  # permissions would not stop root
        if os.path.basename(path) == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    contents = search(RootFolder("."), ".")
    assert contents.files == ["open/a.yaml"]
    assert [str(e) for e in contents.errors] == ["locked:1:1: cannot be read: permission denied"]


def test_a_walk_through_links_lists_each_name_and_ends():
    create("a/a.yaml", "b/b.yaml")
    for name, target in {"a/to-b": "../b", "b/to-a": "../a", "a/up": ".."}.items():
        os.symlink(target, name)
    files = [file.path for listing in walk(".", follow_links=True) for file in listing.files]
    assert sorted(files) == ["./a/a.yaml", "./a/to-b/b.yaml", "./b/b.yaml", "./b/to-a/a.yaml"]


def test_hidden_folders_are_named_but_not_entered():
    create(".git/a.yaml", "app/.helm/a.yaml", "web/Chart.yaml", "web/.ci/a.yaml")
    contents = search(RootFolder("."), ".")
    assert (contents.hidden, contents.files) == (["app/.helm"], [])
