"""What the editor shows, for files that are never saved."""

import gc
import os
import shutil
import threading

import pytest

from reslint.config.settings import Flags
from reslint.lsp import session
from reslint.read.document import Document
from tests.lsp.samples import (
    BUDGET,
    CHART,
    FLUX,
    OVERLAY,
    PLAIN,
    TEMPLATE,
    WEB,
    WITH_VALUES,
    line_of,
)
from tests.manifests import dump
from tests.support import require

LOW, NO_BUDGET = "replicas-min", "pdb-missing"
START = {"line": 0, "character": 0}


def on_disk(client):
    return {path: path.read_bytes() for path in client.folder.rglob("*") if path.is_file()}


def all_shown(client):
    return [(name, own) for name, diagnostics in client.shown.items() for own in diagnostics]


@pytest.mark.parametrize(
    ("programs", "files", "name", "old"),
    [
        ([], PLAIN, "web.yaml", "replicas: 4"),
        (["helm"], CHART, "chart/values.yaml", "replicas: 4"),
        (["helm"], CHART, "chart/templates/web.yaml", "replicas: {{ .Values.replicas }}"),
        (["helm"], WITH_VALUES, "prod.yaml", "replicas: 6"),
        (["kustomize"], OVERLAY, "prod/more.yaml", "replicas: 6"),
        (["kustomize"], FLUX, "apps/web.yaml", "replicas: 4"),
    ],
)
def test_an_unsaved_edit_is_reported_at_its_line(editor, programs, files, name, old):
    require(*programs)
    client = editor(files)
    before = on_disk(client)
    assert client.edit(name) == []
    found = client.edit(name, "# One more line\n" + files[name].replace(old, "replicas: 1"))
    [low] = (own for own in found if own["code"] == LOW)
    assert low["range"]["start"]["line"] == line_of(files[name], old) + 1
    client.edit(name, files[name])
    assert not all_shown(client)
    assert on_disk(client) == before


@pytest.mark.parametrize(
    ("programs", "files", "name", "text", "other"),
    [
        ([], PLAIN, "budget.yaml", "", "web.yaml"),
        (["helm"], CHART, "chart/templates/budget.yaml", "", "chart/templates/web.yaml"),
        (
            ["kustomize"],
            OVERLAY,
            "base/kustomization.yaml",
            "resources: [web.yaml]",
            "base/web.yaml",
        ),
    ],
)
def test_other_files_get_their_findings_and_lose_them(editor, programs, files, name, text, other):
    require(*programs)
    client = editor(files)
    client.edit(name, text)
    assert client.rules(other) == [NO_BUDGET]
    client.edit(name, files[name])
    assert client.shown[other] == []


@pytest.mark.parametrize(
    ("programs", "files", "name"),
    [
        ([], PLAIN, "budget.yaml"),
        (["helm"], CHART, "chart/templates/budget.yaml"),
        (["helm"], CHART, "chart/values.yaml"),
        (["helm"], WITH_VALUES, "prod.yaml"),
        (["kustomize"], OVERLAY, "base/budget.yaml"),
        (["kustomize"], FLUX, "apps/budget.yaml"),
    ],
)
def test_a_file_that_was_never_saved_counts(editor, programs, files, name):
    require(*programs)
    client = editor({other: text for other, text in files.items() if other != name})
    client.edit(next(other for other in files if other.endswith("web.yaml")))
    assert all_shown(client)
    client.edit(name, files[name])
    assert not all_shown(client)


def test_closing_a_file_forgets_its_edits(editor):
    client = editor(PLAIN)
    client.edit("budget.yaml", "")
    client.edit("web.yaml")
    client.shut("budget.yaml")
    assert not all_shown(client)
    assert client.edit("web.yaml", WEB.replace("replicas: 4", "replicas: 1"))
    client.shut("web.yaml")
    assert not all_shown(client)


def test_a_change_on_disk_is_seen(editor):
    client = editor(PLAIN)
    client.edit("web.yaml")
    (gone := client.folder / "budget.yaml").unlink()
    client.tell("workspace/didChangeWatchedFiles", changes=[{"uri": gone.as_uri(), "type": 3}])
    client.settle()
    assert client.rules("web.yaml") == [NO_BUDGET]


def test_the_config_counts_as_it_is_typed(editor):
    client = editor({"web.yaml": WEB, ".reslint.yaml": ""})
    assert client.edit("web.yaml")
    client.edit(".reslint.yaml", f"rules: {{{NO_BUDGET}: 'off'}}")
    assert not all_shown(client)
    [error] = client.edit(".reslint.yaml", "\nrulez: {}")
    assert error["range"]["start"]["line"] == 1
    [notice] = client.shown["web.yaml"]
    assert notice["message"].startswith("not judged: .reslint.yaml:2: ")


def test_a_file_that_no_target_lists_is_judged_unless_it_is_unlisted(editor):
    config = "targets: [{path: app}]\nunlisted: [old]\n"
    client = editor({".reslint.yaml": config, "app/b.yaml": BUDGET, "old/web.yaml": WEB})
    assert not client.edit("old/web.yaml")
    assert client.edit("new.yaml", WEB.replace("replicas: 4", "replicas: 1"))


@pytest.mark.parametrize(
    ("programs", "files", "name", "tail"),
    [
        ([], PLAIN, "budget.yaml", '  minAvailable: "5'),
        ([], PLAIN, "web.yaml", "  a: [\n---\nkind: {\n---\nb: }"),
        (["helm"], CHART, "chart/values.yaml", "image: [a"),
        (["helm"], CHART, "chart/templates/web.yaml", "{{ .Values."),
        (["helm"], WITH_VALUES, "prod.yaml", "image: [a"),
        (
            ["helm"],
            CHART | {"chart/values-prod.yaml": "replicas: 6\n"},
            "chart/values-prod.yaml",
            "a: [",
        ),
        (["kustomize"], OVERLAY, "prod/more.yaml", "  paused: [t"),
        (["kustomize"], OVERLAY, "prod/kustomization.yaml", "labels: [{"),
    ],
)
def test_half_typed_text_gives_one_diagnostic(editor, programs, files, name, tail):
    require(*programs)
    client = editor(files)
    client.edit(name)
    client.edit(name, files[name] + tail)
    [(where, error)] = all_shown(client)
    assert where == name
    assert error["range"]["start"]["line"] >= files[name].count("\n")
    assert "scratch" not in error["message"]


SCHEMA = {"chart/values.schema.json": '{"properties": {"replicas": {"type": "integer"}}}'}
TWICE = {
    ".reslint.yaml": "targets:\n"
    + "".join(f"- {{name: {name}, chart: chart, values: [prod.yaml]}}\n" for name in "ab")
}
COMMENTED = {"chart/templates/web.yaml": "{{- /*\n\n\n\n*/ -}}\n" + TEMPLATE}


@pytest.mark.parametrize(
    ("program", "files", "name", "old", "new"),
    [
        ("helm", WITH_VALUES | SCHEMA | TWICE, "prod.yaml", "replicas: 6", "replicas: s"),
        ("helm", WITH_VALUES, "prod.yaml", "replicas: 6", "replicas: '['"),
        ("helm", CHART | COMMENTED, "chart/templates/web.yaml", "  selector:", "  sel"),
        ("kustomize", OVERLAY, "prod/more.yaml", "kind: Deployment", "kind: Depl"),
    ],
)
def test_an_edit_that_stops_a_render_gets_the_error(editor, program, files, name, old, new):
    require(program)
    client = editor(files)
    client.edit(name)
    for typed in (new, f"{new} "):
        client.edit(name, files[name].replace(old, typed, 1))
        [(where, error)] = all_shown(client)
        assert (where, error["range"]["start"]["line"]) == (name, line_of(files[name], old))


def test_a_file_that_is_opened_with_a_refused_value_shows_its_line(editor):
    require("helm")
    text = "# Production\nreplicas: s\n"
    client = editor(WITH_VALUES | SCHEMA | TWICE | {"prod.yaml": text})
    [error] = client.edit("prod.yaml")
    assert (error["range"]["start"]["line"], error["severity"]) == (1, 1)


def test_an_edit_is_not_blamed_for_what_another_file_broke(editor):
    require("helm")
    client = editor(CHART)
    client.edit("chart/values.yaml")
    (client.folder / "chart/templates/bad.yaml").write_text("{{ if }}")
    client.edit("chart/values.yaml")
    [notice] = client.edit("chart/values.yaml", "replicas: 6\n")
    assert notice["message"].startswith("not judged: chart/templates/bad.yaml:1: ")


def test_values_that_no_target_uses_say_so(editor):
    client = editor(WITH_VALUES | {"chart/values-test.yaml": "replicas: 1\n"})
    [notice] = client.edit("chart/values-test.yaml")
    assert "no target uses those values" in notice["message"]


def test_a_file_says_why_its_release_is_not_judged(editor):
    require("helm")
    client = editor(CHART | {"chart/templates/bad.yaml": "\n{{ if }}"})
    [notice] = client.edit("chart/values.yaml")
    assert notice["message"].startswith("not judged: chart/templates/bad.yaml:2: ")
    assert len(client.shown["chart/templates/bad.yaml"]) == 1


@pytest.mark.parametrize("text", ["jobs: {test: {}}\n", "jobs: [\n", "", "kind: pipeline\n- {{"])
@pytest.mark.parametrize("is_repository", [True, False])
def test_other_yaml_stays_silent(editor, text, is_repository):
    client = editor({"web.yaml": WEB, "ci.yaml": "a: b\n"}, is_repository)
    client.edit("ci.yaml", text)
    assert not all_shown(client)
    assert client.hover("ci.yaml", 0) is None


def test_outside_a_repository_only_the_folder_is_read(editor):
    client = editor(PLAIN | {"below/web.yaml": WEB.replace("web", "other")}, is_repository=False)
    client.edit("web.yaml")
    assert not all_shown(client)
    assert "survives" in client.hover("web.yaml", 0)


def test_outside_a_repository_a_template_has_its_chart(editor):
    require("helm")
    client = editor(CHART, is_repository=False)
    client.edit("chart/templates/budget.yaml", "")
    assert client.rules("chart/templates/web.yaml") == [NO_BUDGET]


@pytest.mark.parametrize(("encoding", "width"), [("utf-16", 2), ("utf-8", 4), ("utf-32", 1)])
def test_columns_are_in_the_editors_units(editor, encoding, width):
    client = editor({"budget.yaml": BUDGET}, general={"positionEncodings": [encoding]})
    line = (
        "spec: {paused: false, x: 🙂, replicas: 1, "
        + "template: {spec: {containers: [{name: a}]}}}"
    )
    text = f"apiVersion: apps/v1\r\nkind: Deployment\r\nmetadata: {{name: a}}\r\n{line}\r\n"
    [low] = (own for own in client.edit("web.yaml", text) if own["code"] == LOW)
    assert low["range"] == {
        "start": {"line": 3, "character": line.index("replicas") - 1 + width},
        "end": {"line": 3, "character": len(line) - 1 + width},
    }


def test_a_stale_run_is_never_shown(editor, monkeypatch):
    judge, has_ended, may_go_on = session.judge, threading.Event(), threading.Event()

    def slowly(*arguments):
        judgement = judge(*arguments)
        has_ended.set()
        may_go_on.wait()
        return judgement

    monkeypatch.setattr(session, "judge", slowly)
    client = editor(PLAIN)
    client.type("web.yaml", WEB.replace("replicas: 4", "replicas: 1"))
    has_ended.wait()
    client.type("web.yaml", WEB)
    client.ask("textDocument/hover", textDocument={"uri": "untitled:1"}, position=START)
    may_go_on.set()
    client.settle()
    published = [message["params"] for message in client.notifications]
    assert [(own["version"], own["diagnostics"]) for own in published] == [(2, [])]


def test_a_newer_edit_ends_the_helm_of_a_stale_run(editor, tmp_path, monkeypatch):
    require("helm")
    os.mkfifo(started := tmp_path / "started")
    (hangs := tmp_path / "hangs").touch()
    (helm := tmp_path / "helm").write_text(
        f"#!/bin/sh\nrm '{hangs}' && echo $$ > '{started}' && exec sleep 600\n"
        f'exec {shutil.which("helm")} "$@"\n'
    )
    helm.chmod(0o700)
    monkeypatch.setenv("HELM_BIN", str(helm))
    monkeypatch.setenv("RESLINT_RENDER_TIMEOUT", "600")
    client = editor(CHART)
    client.type("chart/values.yaml", "replicas: 6")
    stale = int(started.read_text())
    client.edit("chart/values.yaml", "replicas: 1")
    assert LOW in client.rules("chart/values.yaml")
    with pytest.raises(ProcessLookupError):
        os.kill(stale, 0)


def test_a_newer_edit_lets_a_command_finish_what_it_writes(editor, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    script = f"[ -e begun ] && exit; touch begun; echo > {pipe}; cat {pipe}; touch ended"
    config = dump({"targets": [{"name": "made", "command": ["sh", "-c", script]}]})
    client = editor({".reslint.yaml": config}, flags=Flags(allow_commands=True))
    client.type(".reslint.yaml")
    pipe.read_text()
    with pipe.open("w"):
        client.type(".reslint.yaml", f"{config}# More\n")
        client.ask("textDocument/hover", textDocument={"uri": "untitled:1"}, position=START)
    client.settle()
    assert (client.folder / "ended").exists()


@pytest.mark.parametrize("is_allowed", [False, True])
def test_commands_run_only_when_allowed(editor, is_allowed):
    config = "targets: [{name: made, command: [touch, ran]}]\n"
    client = editor({".reslint.yaml": config}, flags=Flags(allow_commands=is_allowed or None))
    shown = client.edit(".reslint.yaml")
    assert (client.folder / "ran").exists() == is_allowed
    assert ("--allow-commands" in str(shown)) != is_allowed


def test_earlier_texts_are_not_kept(editor):
    def documents_after(edits):
        for number in edits:
            client.edit("web.yaml", WEB.replace("replicas: 4", f"replicas: {number}"))
        gc.collect()
        return sum(type(own) is Document for own in gc.get_objects())

    client = editor(PLAIN)
    assert documents_after(range(1, 3)) == documents_after(range(3, 12))
