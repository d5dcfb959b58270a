import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import jsonschema
import pytest

import reslint_schemas
from tests.manifests import budget, deployment, dump
from tests.support import FIXTURES, reslint, reslint_json


@pytest.fixture
def project(tmp_path):
    (tmp_path / ".reslint.yaml").write_text(
        "baseline: known.json\ntargets: [{name: a, path: a.yaml}, {name: b, path: b.yaml}]\n"
    )
    for name in "ab":
        (tmp_path / f"{name}.yaml").write_text(dump(deployment(3)))
    assert reslint("--targets", "--write-baseline", "known.json", cwd=tmp_path).returncode == 0
    return tmp_path


def entries(project):
    return json.loads((project / "known.json").read_text())["findings"]


def test_it_is_sorted_and_fits_its_schema(project):
    content = json.loads((project / "known.json").read_text())
    jsonschema.validate(content, reslint_schemas.load("baseline.schema"))
    assert [(e["target"], e["rule"]) for e in content["findings"]] == [
        (target, rule) for target in "ab" for rule in ("pdb-missing", "replicas-even")
    ]


def test_only_what_is_new_is_reported_though_lines_move(project):
    (project / "a.yaml").write_text("# moved\n\n" + dump(deployment(3, priorityClassName=None)))
    report = reslint_json("--targets", cwd=project)
    assert [(f["target"], f["rule"]) for f in report["findings"]] == [("a", "priority-class")]
    assert report["summary"]["known"] == 4


def test_writing_one_target_keeps_the_others(project):
    (project / "a.yaml").write_text(dump(deployment(), budget()))
    reslint("a.yaml", "--write-baseline", "known.json", cwd=project)
    assert [entry["target"] for entry in entries(project)] == ["b", "b"]


def test_it_is_left_alone_when_input_is_broken(project):
    (project / "a.yaml").write_text("kind: Deployment\n\tbroken")
    assert reslint("--targets", "--write-baseline", "known.json", cwd=project).returncode == 2
    assert len(entries(project)) == 4


def test_a_warning_that_became_an_error_is_new(project):
    path = project / "known.json"
    path.write_text(path.read_text().replace('"error"', '"warning"', 1))
    assert len(reslint_json("--targets", cwd=project)["findings"]) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{\n<<<<<<< HEAD", "known.json:2:1"),
        ('{"version": 9}', "upgrade reslint"),
        ("[]", "not a reslint baseline"),
    ],
)
def test_a_bad_one_is_neither_used_nor_overwritten(project, content, cause):
    (project / "known.json").write_text(content)
    for extra in ([], ["--write-baseline", "known.json"]):
        done = reslint("--targets", *extra, cwd=project)
        assert done.returncode == 2 and cause in done.stderr
    assert (project / "known.json").read_text() == content


def test_a_config_and_baseline_of_format_1_still_hold():
    """Never rewrite these fixtures: they stand for what users have stored."""
    report = reslint_json("--targets", cwd=FIXTURES / "stored/v1")
    assert (report["findings"], report["errors"]) == ([], [])
    assert (report["summary"]["known"], report["summary"]["waived"]) == (2, 1)


def opened_once_read(pipe, run):
    while run.poll() is None:
        with suppress(OSError):
            return open(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "w")
        time.sleep(0.01)
    pytest.fail("the run ended without reading its input")


def test_runs_at_the_same_time_keep_each_others_entries(tmp_path):
    names = [f"{name}.yaml" for name in "abcdef"]
    for name in names:
        os.mkfifo(tmp_path / name)
    command = [sys.executable, "-m", "reslint", "--write-baseline", "known.json"]
    runs = [subprocess.Popen([*command, n], cwd=tmp_path, stdout=subprocess.PIPE) for n in names]
    # Each pipe opens only once its run has read the baseline, which is not there yet.
    with ExitStack() as stack:
        for name, run in zip(names, runs, strict=True):
            pipe = stack.enter_context(opened_once_read(tmp_path / name, run))
            pipe.write(dump(deployment(3)).replace("web", name[0]))
    assert [run.communicate(timeout=120) and run.returncode for run in runs] == [0] * len(names)
    assert sorted({entry["file"] for entry in entries(tmp_path)}) == names
    assert sorted(os.listdir(tmp_path)) == [*names, "known.json"]


def test_a_whole_config_keeps_the_entries_of_another_and_of_other_files(project):
    def write(*args):
        reslint(*args, "--write-baseline", "known.json", cwd=project)
        return {entry["target"] or entry["file"] for entry in entries(project)}

    (project / "other.yaml").write_text("targets: [{name: c, path: a.yaml}]\n")
    (project / "loose.yaml").write_text(dump(deployment(3)))
    write("loose.yaml")
    assert write("--targets", "--config", "other.yaml") == {"a", "b", "c", "loose.yaml"}
    assert write("--targets") == {"a", "b", "c", "loose.yaml"}
    (project / "other.yaml").unlink()
    (project / "loose.yaml").unlink()
    assert write("--targets") == {"a", "b"}


def spread_by(skew):
    made = deployment(8)
    spreads = made["spec"]["template"]["spec"]["topologySpreadConstraints"]
    spreads[:] = [spreads[0] | {"maxSkew": skew}] if skew else []
    return dump(made, budget())


def test_a_cause_is_new_once_the_verdict_is_graver(project):
    (project / "a.yaml").write_text(spread_by(2))
    reslint("--targets", "--write-baseline", "known.json", cwd=project)
    (project / "a.yaml").write_text(spread_by(None))
    done = reslint("--targets", cwd=project)
    assert done.returncode == 1 and "zone-spread" in done.stdout
    assert "Deployment shop/web (survives, now at-risk)" in done.stdout
    reslint("--targets", "--write-baseline", "known.json", cwd=project)
    done = reslint("--targets", cwd=project)
    assert done.returncode == 0 and "survive: Deployment shop/web [a]" in done.stdout
    (project / "a.yaml").write_text(spread_by(2))
    assert reslint("--targets", cwd=project).returncode == 0


def test_an_entry_without_a_verdict_accepts_any_and_is_named(project):
    (project / "a.yaml").write_text(spread_by(None))
    reslint("--targets", "--write-baseline", "known.json", cwd=project)
    path = project / "known.json"
    path.write_text(path.read_text().replace('"verdict": "at-risk", ', ""))
    done = reslint("--targets", cwd=project)
    assert done.returncode == 0
    assert "records no verdict for Deployment shop/web (at-risk)" in done.stdout
