"""A failed render says where and why, and repeats no secret."""

import pytest

from reslint.sources.programs.stderr import cause_in
from tests.sources.project import read_one, write, write_chart
from tests.support import require, reslint

SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  p: %s\n"
FAIL = '{{ fail (printf "%%v is too short for %%s" %s %s) }}'
CHECK = FAIL % (".Values.a", '"example.org"')


def failure(*paths, **flags):
    [error] = read_one(*paths, **flags).reading.errors
    assert "hunter2" not in error.message
    return error


@pytest.mark.parametrize(
    ("action", "value", "said"),
    [
        ("{{ .Values.a }}", '"*hunter2"', "unknown anchor"),
        ("{{ .Values.a }}", "*hunter2", "unknown anchor"),
        ("{{ range .Values.a }}{{ end }}", "hunter2", "can't iterate"),
        ("{{ tpl .Values.a . }}", '"x{{hunter2}}"', "not defined"),
        ('{{ mustToDate "2006" .Values.a }}', "hunter2", "mustToDate"),
        (CHECK, '"hunter2\\nhunter2b"', "too short for example.org"),
        ('{{ include "check" . }}', "hunter2", "too short for example.org"),
    ],
)
def test_what_a_secret_reads_is_masked(helm, action, value, said):
    write_chart("s", SECRET % action, f"a: {value}")
    write("s/templates/_h.tpl", '{{ define "check" }}' + CHECK + "{{ end }}")
    assert said in failure("s").message


@pytest.mark.parametrize("flags", [{"values": ("v.yaml",)}, {"set": ("db.password=hunter2",)}])
def test_a_secret_looking_key_is_masked_and_others_are_not(helm, flags):
    write_chart("s", FAIL % (".Values.db.password", ".Values.host"), "host: example.org")
    write("v.yaml", "db: {password: hunter2}")
    assert "*** is too short for example.org" in failure("s", **flags).message


def test_a_comma_in_a_flag_gives_nothing_away(helm):
    write_chart("s")
    assert "--set" in failure("s", set=("password=abc,hunter2",)).message


def test_the_line_that_helm_names(helm):
    write_chart("s", SECRET % "a: b")
    assert failure("s").location[:2] == ("s/templates/all.yaml", 5)
    write_chart("s", '{{ include "deep" . }}')
    write("s/templates/_h.tpl", '{{ define "deep" }}\n{{ .Values.a.b }}{{ end }}')
    assert failure("s").location[:2] == ("s/templates/_h.tpl", 2)


@pytest.mark.parametrize(
    "head", ["patches:\n- patch: |", "patchesStrategicMerge:\n- |", "transformers:\n- |"]
)
@pytest.mark.parametrize("body", ["{p: hunter2", "{p: hunter2, q: '`:'}"])
def test_a_broken_inline_patch_is_not_echoed(project, head, body):
    require("kustomize")
    write("k/kustomization.yaml", f"{head}\n    kind: Secret\n    stringData: {body}\n")
    assert "could not build" in failure("k").message


@pytest.mark.parametrize(
    ("content", "said"),
    [(b"A=hunter2-caf\xe9", "not UTF-8"), (b"A=b\r\n hunter2+b/c==\r\n", "line 2 of a.env")],
)
def test_no_line_of_an_env_file_is_repeated(project, content, said):
    require("kustomize")
    write("k/kustomization.yaml", "secretGenerator: [{name: s, envs: [a.env]}]")
    (project / "k/a.env").write_bytes(content)
    report = reslint("k", "--format", "json").stdout
    assert said in report and "hunter2" not in report and "104 117" not in report


def test_helms_own_advice_is_not_taken_for_a_secret():
    said = "You may need to run 'helm dependency build'; got helm"
    assert cause_in(said, {"helm"}) == "You may need to run 'helm dependency build'; got ***"


def test_a_warning_is_the_cause_only_if_helm_says_nothing_else():
    warning = 'level=WARN msg="command failed" error="failed to open config file"\n'
    assert cause_in(warning) == "failed to open config file"
    assert cause_in(warning + "Error: no chart") == "no chart"
