"""Files as editors, shells, kubectl and Helm save them give the objects of the clean file."""

import json
import subprocess

import pytest

from reslint.read.encoding import as_text
from tests.read.samples import DEPLOYMENT, RELEASE, SERVICE, documents, error_of, only
from tests.support import require

CLEAN = [document.data for document in documents(RELEASE)]
AS_LIST = {"apiVersion": "v1", "kind": "List", "items": CLEAN}
DIGEST = "Pulled: registry.example/web:1.0.0\nDigest: sha256:0123abcd\n"
DEPENDENCY_LOG = """\
Getting updates for unmanaged Helm repositories...
...Successfully got an update from the "https://charts.example" chart repository
Hang tight while we grab the latest from your chart repositories...
...Unable to get an update from the "old" chart repository (https://old.example):
\tfailed to fetch https://old.example/index.yaml : 404 Not Found
Update Complete. ⎈Happy Helming!⎈
Saving 1 charts
Downloading redis from repo https://charts.example
Deleting outdated charts
"""
DEBUG_LOG = """\
install.go:225: 2025-01-01 10:00:00 [debug] Original chart version: ""
level=DEBUG msg="Chart path" path=/charts/web
WARNING: Kubernetes configuration file is group-readable. This is insecure.
"""
DRY_RUN = f"""\
Release "web" has been upgraded. Happy Helming!
NAME: web
LAST DEPLOYED: Wed Jan  1 10:00:00 2025
COMPUTED VALUES:
kind: DaemonSet

HOOKS:
---
{SERVICE}MANIFEST:
---
{DEPLOYMENT}
NOTES:
1. Apply this: it is not part of the release
---
{SERVICE}"""

FORMS = {
    "UTF-8 BOM": RELEASE.encode("utf-8-sig"),
    "BOM of a joined file": f"{SERVICE}---\n\ufeff{DEPLOYMENT}",
    "PowerShell": ("\ufeff" + RELEASE.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16 big-endian": ("\ufeff" + RELEASE).encode("utf-16-be"),
    "UTF-32": RELEASE.encode("utf-32"),
    "CRLF": RELEASE.replace("\n", "\r\n"),
    "no final newline": RELEASE.rstrip(),
    "empty documents": f"---\n---\n# only a comment\n---\n{RELEASE}---\n\n---",
    "commented separators": f"--- # one\n{SERVICE}---#two\n{DEPLOYMENT}",
    "end markers": f"{SERVICE}...\n---\n{DEPLOYMENT}... # done\n# really\n",
    "Pulled preamble": f"{DIGEST}---\n{RELEASE}",
    "two pulled charts": f"{DIGEST}---\n{SERVICE}{DIGEST}---\n{DEPLOYMENT}",
    "dependency update": f"{DEPENDENCY_LOG}---\n{RELEASE}",
    "debug": f"{DEBUG_LOG}\n---\n{RELEASE}",
    "dry run": DRY_RUN,
    "dry run, CRLF": DRY_RUN.replace("\n", "\r\n"),
    "JSON stream": "".join(json.dumps(item, indent="\t") for item in CLEAN),
    "JSON lines": "\n".join(map(json.dumps, CLEAN)),
    "JSON documents": "\n---\n".join(map(json.dumps, CLEAN)),
    "JSON List": json.dumps(AS_LIST, indent=4),
    "JSON, UTF-16": json.dumps(AS_LIST, ensure_ascii=False).encode("utf-16"),
    "JSON, last comma and comment": json.dumps(AS_LIST)[:-1] + ",} # by hand",
}


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_same_objects(form, lenient):
    assert [document.data for document in documents(FORMS[form], lenient=lenient)] == CLEAN


@pytest.mark.parametrize("form", ["dependency update", "dry run", "CRLF", "empty documents"])
def test_lines_stay_true(form):
    location = documents(FORMS[form])[1]["spec"]["replicas"].location
    assert FORMS[form].splitlines()[location.line - 1] == "  replicas: 3"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_same_text(encoding):
    assert as_text(RELEASE.replace("\n", "\r\n").encode(encoding)) == RELEASE


def test_one_document_with_bare_carriage_returns():
    assert only(DEPLOYMENT.replace("\n", "\r")).data == CLEAN[1]


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize(
    ("content", "cause", "line"),
    [
        (RELEASE.encode("utf-16-le"), "without a byte order mark", 1),
        (RELEASE.encode("utf-16")[:-1], "broken UTF-16", 22),
        (RELEASE.encode("cp1252"), "not valid UTF-8", 11),
        (json.dumps(CLEAN[1], indent=1, ensure_ascii=False).encode("cp1252"), "not valid UTF-8", 7),
        (RELEASE.replace("\n", "\r"), "carriage return", 1),
        (RELEASE.replace("replicas", "\x1b[36mreplicas"), "colour code", 13),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_form_that_is_refused_by_name(content, cause, line, lenient):
    error = error_of(content, lenient=lenient)
    assert cause in error.message
    assert error.location.line == line


def test_helm_names_the_template():
    text = (
        f"---\n# Source: c/crds/all.yaml\n# Generated\n---\n{SERVICE}"
        f"---\n# Source: c/templates/empty.yaml\n---\n{SERVICE}"
        f"---\r\n# Source: c/templates/web app.yaml\r\n{SERVICE}# Source: not this\n"
    )
    templates = [document.template for document in documents(text)]
    assert templates == ["c/crds/all.yaml", None, "c/templates/web app.yaml"]


def test_real_helm_dry_run_gives_the_objects_of_helm_template(tmp_path):
    require("helm")

    def helm(*args):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(["helm", *args], cwd=tmp_path, check=True, **options).stdout

    def objects(output):
        return {document.template: document.data for document in documents(output)}

    helm("create", "web")
    plain = objects(helm("template", "web", "./web"))
    assert "web/templates/deployment.yaml" in plain
    assert objects(helm("template", "web", "./web", "--debug", "--dependency-update")) == plain
    if helm("version", "--short").startswith(b"v3"):
        return  # its dry run needs a cluster
    assert objects(helm("install", "web", "./web", "--dry-run=client", "--debug")) == plain
