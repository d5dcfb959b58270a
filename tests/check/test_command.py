"""The command as a user meets it: input, exit status, and the text report."""

import json
import os
import pty
import subprocess
import sys

import pytest

from reslint.config.versions import shipped_versions
from tests.manifests import COMPLIANT, budget, deployment, dump, rules
from tests.support import FIXTURES, ROOT, require, reslint, reslint_json

SHOP = (FIXTURES / "shop.yaml").read_text()


def on_a_terminal(*args, env):
    ours, theirs = pty.openpty()
    base = {key: value for key, value in os.environ.items() if not key.endswith("_COLOR")}
    command = [sys.executable, "-m", "reslint", *map(str, args)]
    subprocess.run(command, stdout=theirs, env=base | {"TERM": "xterm"} | env, timeout=60)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    return shown


def test_piped_input_needs_no_command():
    done = reslint(stdin=SHOP)
    lines = done.stdout.splitlines()
    assert done.returncode == 1
    assert lines[0].split() == ["Deployment", "shop/web", "shop/templates/deployment.yaml"]
    rules_shown = sorted(line.split()[2] for line in lines if " error " in line)
    assert rules_shown == ["replicas-even", "zone-spread", "zone-toleration"]


def test_a_finding_has_the_line_and_column_of_its_field(tmp_path):
    finding = next(
        f
        for f in reslint_json(stdin=SHOP, cwd=tmp_path)["findings"]
        if f["rule"] == "replicas-even"
    )
    at = finding["location"]
    assert SHOP.splitlines()[at["line"] - 1][at["column"] - 1 :] == "replicas: 3"
    assert (at["path"], finding["template"]) == ("-", "shop/templates/deployment.yaml")


def test_the_fixture_is_what_its_chart_renders():
    require("helm")
    command = ["helm", "template", "shop", FIXTURES / "shop", "-n", "shop"]
    assert subprocess.check_output(command, text=True).split() == SHOP.split()


def test_the_readme_shows_the_real_report():
    report = reslint("fixtures/shop.yaml", cwd=ROOT).stdout
    assert report in (ROOT / "README.md").read_text(encoding="utf-8")


def test_absent_settings_fold_into_one_line_unless_verbose():
    text = dump(deployment(tolerations=None, topologySpreadConstraints=None, affinity=None))
    (folded,) = [line for line in reslint(stdin=text).stdout.splitlines() if " error " in line]
    assert all(rule in folded for rule in ("zone-toleration", "zone-spread", "pdb-missing"))
    assert reslint("-v", stdin=text).stdout.count(" error ") == 4


def test_colour_on_a_terminal_unless_refused():
    assert "\x1b[31m" in on_a_terminal(FIXTURES / "shop.yaml", env={})
    assert "\x1b" not in on_a_terminal(FIXTURES / "shop.yaml", env={"NO_COLOR": "1"})
    assert "\x1b" not in reslint(stdin=SHOP).stdout


@pytest.mark.parametrize(("level", "status"), [("error", 0), ("warning", 1), ("never", 0)])
def test_fail_on(level, status):
    text = dump(deployment(tolerations=[{"operator": "Exists"}]), budget())
    assert reslint("--fail-on", level, stdin=text).returncode == status


@pytest.mark.parametrize(
    ("args", "stdin", "cause"),
    [
        ([], "", "no Kubernetes object in the input"),
        (["--fail-on", "never"], "", "no Kubernetes object in the input"),
        (["missing.yaml"], "", "missing.yaml"),
        (["chekc"], "", "did you mean check?"),
        (["--select", "zone-sprad"], SHOP, "did you mean zone-spread?"),
        (["--kube-version", "1.2"], SHOP, "unknown Kubernetes version 1.2"),
        (["--output", "report.json"], SHOP, "FORMAT=FILE"),
        (["--nodes", COMPLIANT], SHOP, "holds no Node"),
        (
            [],
            "apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ .Release.Name }}\n",
            "helm template",
        ),
    ],
)
def test_bad_input_exits_2_with_the_cause(args, stdin, cause):
    done = reslint(*args, stdin=stdin)
    assert done.returncode == 2
    assert cause in done.stderr and "Traceback" not in done.stderr


def test_a_broken_document_does_not_hide_the_others():
    done = reslint("--format", "json", stdin=f"kind: Service\n\tname: x\n{SHOP}")
    report = json.loads(done.stdout)
    assert done.returncode == 2
    assert [error["location"]["line"] for error in report["errors"]] == [2]
    assert len(report["findings"]) == 3


def test_other_yaml_in_a_folder_is_passed_over_and_counted(tmp_path):
    (tmp_path / "web.yaml").write_text(COMPLIANT.read_text())
    (tmp_path / "values.yaml").write_text("replicas: 1\n")
    done = reslint(tmp_path)
    assert done.returncode == 0 and "1 file passed over" in done.stdout


@pytest.mark.parametrize("version", shipped_versions())
def test_the_checklist_is_met_on_every_version(version):
    assert rules(deployment(), budget(), kube_version=version) == []


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_completion_script_is_printed(shell):
    assert f"_RESLINT_COMPLETE={shell}_complete" in reslint("completion", shell).stdout


@pytest.mark.parametrize(
    ("words", "offer"),
    [("sim", "simulate"), ("explain zone-s", "zone-spread"), ("check --pro", "--profile")],
)
def test_completion(words, offer):
    env = {"COMP_WORDS": f"reslint {words}", "COMP_CWORD": str(len(words.split()))}
    assert reslint(env=env | {"_RESLINT_COMPLETE": "bash_complete"}).stdout.split() == [
        f"plain,{offer}"
    ]


@pytest.mark.parametrize(
    ("command", "first", "second"),
    [
        ("verify", "--without=a1", "--without=b1"),
        ("verify", "--vault-state=a.json", "--vault-state=b.json"),
        ("check", "--nodes=a.yaml", "--nodes=b.yaml"),
        ("check", "-vna", "--namespace=b"),
        ("check", "--fail-on=error", "--fail-on=never"),
        ("fix", "--write-values=a.yaml", "--write-values=b.yaml"),
    ],
)
def test_no_value_of_an_option_is_dropped(command, first, second, tmp_path):
    done = reslint(command, first, "app.yaml", second, cwd=tmp_path)
    assert done.returncode == 2 and f"give {second.partition('=')[0]} once" in done.stderr


def test_a_repeat_that_loses_nothing_is_taken():
    options = "-n shop -n shop --select pdb-missing --select zone-spread --format text"
    assert reslint_json("check", COMPLIANT, *options.split())["findings"] == []
