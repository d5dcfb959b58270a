"""`fix` on plain manifests."""

import json
import shutil
import subprocess

import pytest
import yaml

from reslint.errors import InputError
from reslint.fix.files import workspace
from reslint.read.root import RootFolder
from reslint.report.fixes import for_a_terminal
from tests.fix.helpers import GIVEN, WEB, contents, errors, fix, reasons, rules, run, write
from tests.support import FIXTURES, corpus_files, require, reslint

DATA = yaml.safe_load(WEB)
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {password: hunter2}\n"
#: The only keys on whose lines the fixes to real manifests change anything.
REWRITTEN = {
    *("replicas", "minReplicas", "minReplicaCount", "memory", "resources", "priorityClassName"),
    *("tolerations", "affinity", "maxUnavailable", "minAvailable", "instances", "[]", "{}"),
    *("app", "app.kubernetes.io/name"),  # of selectors that missed their pods
}
FORMS = {
    "block": WEB.encode(),
    "crlf": WEB.replace("\n", "\r\n").encode(),
    "bom": WEB.encode("utf-8-sig"),
    "utf-16": WEB.encode("utf-16"),
    "utf-16-be": f"\ufeff{WEB}".encode("utf-16-be"),
    "no-final-newline": WEB.rstrip().encode(),
    "markers": f"---  # one\n{WEB}...\n".encode(),
    "flow": yaml.safe_dump(DATA, default_flow_style=True).encode(),
    "json": json.dumps(DATA, indent=2).encode(),
    "json-list": json.dumps({"apiVersion": "v1", "kind": "List", "items": [DATA]}).encode(),
    "list": yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [DATA]}).encode(),
    "empty": f"{WEB}          resources:\n      tolerations: []\n      affinity: {{}}\n".encode(),
}


def with_host_path(path, mount=""):
    mounts = f"          volumeMounts: [{{name: d, mountPath: /d, {mount}}}]\n"
    return f"{WEB}{mounts}      volumes: [{{name: d, hostPath: {{path: {path}}}}}]\n"


@pytest.mark.parametrize("form", FORMS)
def test_every_form_ends_with_no_error_and_stays_put(tmp_path, form):
    write(tmp_path, {"web.yaml": FORMS[form]})
    (tmp_path / "web.yaml").chmod(0o640)
    assert fix(tmp_path, "web.yaml", "--write", *GIVEN)["status"] == 0
    after = (tmp_path / "web.yaml").read_bytes()
    assert errors(tmp_path, "web.yaml") == []
    assert (tmp_path / "web.yaml").stat().st_mode & 0o777 == 0o640
    assert after[:1] == FORMS[form][:1]
    assert after.endswith(b"\n") == FORMS[form].endswith(b"\n")
    assert after.count(b"\r") == after.count(b"\n") * (form == "crlf")
    assert "json" not in form or len(json.loads(after)["items"]) == 2
    assert fix(tmp_path, "web.yaml", "--write", *GIVEN)["written"] == []


@pytest.mark.parametrize("program", [["git", "apply"], ["patch", "-p1", "--binary", "--fuzz=0"]])
def test_the_diff_does_what_write_does(tmp_path, program):
    require(program[0])
    forms = {name: content for name, content in FORMS.items() if "utf-16" not in name}
    forms["beside a secret"] = f"{WEB}---\nkind: Secret\nstringData: {{a: hunter2}}\n".encode()
    forms["beside a secret"] += b"apiVersion: v1\nmetadata: {name: s}\n"
    for folder in ("patched", "written"):
        write(tmp_path / folder, {f"{name}/web.yaml": content for name, content in forms.items()})
    diff = run(tmp_path / "patched", "fix", ".", *GIVEN).stdout_bytes
    assert b"hunter2" not in diff
    assert contents(tmp_path / "patched") == contents(tmp_path / "written")
    subprocess.run(program, input=diff, cwd=tmp_path / "patched", check=True, capture_output=True)
    assert fix(tmp_path / "written", ".", "--write", *GIVEN)["status"] == 0
    assert contents(tmp_path / "patched") == contents(tmp_path / "written")


def test_a_diff_that_would_show_a_secret_is_withheld(tmp_path):
    items = [DATA, yaml.safe_load(SECRET)]
    write(tmp_path, {"a.json": json.dumps({"apiVersion": "v1", "kind": "List", "items": items})})
    result = run(tmp_path, "fix", "a.json")
    assert result.stdout == ""
    assert "would show a Secret's values" in result.stderr


def test_a_terminal_gets_no_control_characters():
    assert for_a_terminal("+a: \x1b[2J\x9b\r\n") == "+a: \\x1b[2J\\x9b\n"


def test_sizes_and_the_class_are_left_as_a_to_do(tmp_path):
    write(tmp_path, {"web.yaml": WEB})
    result = run(tmp_path, "fix", "web.yaml", "--write", "--cpu", "1", "--unsafe")
    assert result.exit_code == 1
    assert "--priority-class" in result.stderr
    assert "--memory" in result.stderr
    assert rules(errors(tmp_path, "web.yaml")) == {"priority-class", "resource-requests"}
    assert 'cpu: "1"' in (tmp_path / "web.yaml").read_text()


def test_a_spread_is_not_kept_without_its_toleration(tmp_path):
    shared = WEB.replace("  name: web\n", "  name: web\n  finalizers: &none []\n", 1)
    write(tmp_path, {"web.yaml": f"{shared}      tolerations: *none\n"})
    report = fix(tmp_path, "web.yaml", "--write", *GIVEN)
    assert "alias *none" in reasons(report)["zone-toleration"]
    assert "unschedulable" in reasons(report)["zone-spread"]
    assert rules(errors(tmp_path, "web.yaml")) == {"zone-toleration", "zone-spread"}


def test_a_waived_finding_is_not_fixed_and_no_waiver_excuses_a_new_one(tmp_path):
    waiver = "{rules: [zone-toleration, unschedulable], object: '*/*/web', reason: On purpose}"
    write(tmp_path, {"web.yaml": WEB, ".reslint.yaml": f"waivers: [{waiver}]"})
    report = fix(tmp_path, "web.yaml", "--write", *GIVEN)
    assert "tolerations" not in (tmp_path / "web.yaml").read_text()
    assert list(reasons(report)) == ["zone-spread"]


def test_what_a_fix_uncovers_is_fixed_too(tmp_path):
    strategy = "replicas: 1\n  strategy: {rollingUpdate: {maxUnavailable: 100%}}"
    budget = "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec:\n"
    budget += "  minAvailable: 0  # for now\n  selector: {matchLabels: {app: web}}\n"
    write(tmp_path, {"web.yaml": WEB.replace("replicas: 4", strategy), "pdb.yaml": budget})
    report = fix(tmp_path, ".", "--write", *GIVEN)
    assert (report["status"], report["left"]) == (0, [])
    assert "  maxUnavailable: 1  # for now\n" in (tmp_path / "pdb.yaml").read_text()


def test_only_the_workload_that_a_quota_refuses_goes_without(tmp_path):
    quota = "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: q}\nspec: {hard: {pods: 1}}\n"
    one = WEB.replace("replicas: 4", "replicas: 1")
    other = one.replace("name: web", "name: api\n  namespace: roomy")
    write(tmp_path, {"a.yaml": one, "b.yaml": other, "q.yaml": quota})
    report = fix(tmp_path, ".", "--write", "-n", "tight", *GIVEN)
    assert {finding["object"]["name"] for finding in report["declined"]} == {"web"}
    assert "quota-headroom" in reasons(report)["replicas-min"]
    assert "replicas: 2" in (tmp_path / "b.yaml").read_text()


@pytest.mark.parametrize(
    "manifest",
    [
        WEB.replace("web:1", "postgres:17"),
        WEB.replace("web:1", "registry.example:5000/mssql/server:2022@sha256:00"),
        WEB.replace("web:1", "jenkins/jenkins"),
        WEB.replace("Deployment", "StatefulSet"),
        WEB.replace("apps/v1", "argoproj.io/v1alpha1")
        .replace("Deployment", "Rollout")
        .replace("web:1", "qdrant/qdrant"),
        with_host_path("/srv/data"),
        f"{WEB}          volumeMounts: [{{name: d, mountPath: /d}}]\n"
        "      volumes: [{name: d, persistentVolumeClaim: {claimName: d}}]\n",
    ],
)
def test_no_replica_is_added_where_the_data_would_not_follow(tmp_path, manifest):
    write(tmp_path, {"web.yaml": manifest.replace("replicas: 4", "replicas: 1")})
    result = run(tmp_path, "fix", "web.yaml", "--write", *GIVEN)
    assert "replicas: 1" in (tmp_path / "web.yaml").read_text()
    assert result.exit_code == 1
    assert "singleton" in result.stderr


@pytest.mark.parametrize(
    "manifest",
    [
        WEB.replace("web:1", "my-postgres-client:1"),
        with_host_path("/srv/data", "readOnly: true"),
        with_host_path("/etc/localtime"),
        with_host_path("/opt/agent.sock"),
    ],
)
def test_a_second_pod_comes_with_a_caution(tmp_path, manifest):
    write(tmp_path, {"web.yaml": manifest.replace("replicas: 4", "replicas: 1")})
    result = run(tmp_path, "fix", "web.yaml", *GIVEN)
    assert "+  replicas: 2" in result.stdout
    assert (
        "For Deployment web, this rests on your word that the program may run twice"
        in result.stderr
    )


@pytest.mark.parametrize("size", ["cpu=100Mi", "cpu=500", "memory=256", "memory=256m"])
def test_a_size_in_the_wrong_unit_is_refused(tmp_path, size):
    write(tmp_path, {"web.yaml": WEB, "config.yaml": f"fix: {{{size.replace('=', ': ')}}}"})
    for option in (f"--{size}", "--config=config.yaml"):
        result = run(tmp_path, "fix", "web.yaml", option)
        assert (result.exit_code, result.stdout) == (2, "")
        assert f"fix.{size.partition('=')[0]}" in result.stderr


def test_select_fixes_only_those_rules(tmp_path):
    write(tmp_path, {"web.yaml": WEB})
    report = fix(tmp_path, "web.yaml", "--select", "pdb-missing,zone-spread")
    assert rules(report["fixed"]) == {"pdb-missing"}
    assert list(reasons(report)) == ["zone-spread"]


def test_a_broken_document_is_kept_and_reported(tmp_path):
    write(tmp_path, {"web.yaml": f"{WEB}---\nkind: [broken\n"})
    report = fix(tmp_path, "web.yaml", "--write", *GIVEN)
    assert (report["status"], list(reasons(report))) == (2, ["pdb-missing"])
    assert (tmp_path / "web.yaml").read_text().endswith("NoSchedule\n---\nkind: [broken\n")


def test_standard_input_is_diffed_but_not_written():
    diffed = reslint("fix", *GIVEN, stdin=WEB)
    assert (diffed.returncode, diffed.stdout[:12]) == (0, "--- a/stdin\n")
    refused = reslint("fix", "-", "--write", stdin=WEB)
    assert (refused.returncode, refused.stdout) == (2, "")


@pytest.mark.parametrize(
    "option", ["--cpu=lots", "--memory=0", "--priority-class=A b", "--write-values=v", "--target=x"]
)
def test_a_bad_option_writes_nothing(tmp_path, option):
    write(tmp_path, {"web.yaml": WEB})
    assert run(tmp_path, "fix", "web.yaml", "--write", option).exit_code == 2
    assert contents(tmp_path) == {"web.yaml": WEB.encode()}


def test_a_file_that_changed_meanwhile_is_not_overwritten(tmp_path):
    write(tmp_path, {"web.yaml": "newer"})
    with pytest.raises(InputError, match="changed while"):
        change = workspace.FileChange(str(tmp_path / "web.yaml"), "web.yaml", b"older", b"fixed")
        workspace.write(RootFolder(tmp_path), [change])
    assert contents(tmp_path) == {"web.yaml": b"newer"}


@pytest.mark.parametrize("path", [FIXTURES / "shop.yaml", *corpus_files()], ids=lambda p: p.stem)
def test_real_manifests_gain_no_error_and_lose_no_line(tmp_path, path):
    shutil.copyfile(path, tmp_path / "all.yaml")
    known = {finding["fingerprint"] for finding in errors(tmp_path, "all.yaml")}
    report = fix(tmp_path, "all.yaml", "--write", *GIVEN)
    assert {finding["fingerprint"] for finding in errors(tmp_path, "all.yaml")} <= known
    assert fix(tmp_path, "all.yaml", "--write", *GIVEN)["files"] == []
    diff = "".join(file["diff"] for file in report["files"]).splitlines()[2:]
    assert {line[1:].split(":")[0].strip(" -") for line in diff if line[0] == "-"} <= REWRITTEN


def test_a_read_only_file_stops_every_write(tmp_path):
    write(tmp_path, {"a.yaml": WEB.replace("web", "api"), "web.yaml": WEB})
    (tmp_path / "web.yaml").chmod(0o444)
    before = contents(tmp_path)
    result = run(tmp_path, "fix", ".", "--write")
    assert (result.exit_code, contents(tmp_path)) == (2, before)
    assert "web.yaml is read-only" in result.stderr


@pytest.mark.parametrize("dump", [yaml.safe_dump, json.dumps])
def test_a_budget_is_no_item_of_a_typed_list(tmp_path, dump):
    typed = {"apiVersion": "apps/v1", "kind": "DeploymentList", "items": [DATA]}
    write(tmp_path, {"web.yaml": dump(typed)})
    assert fix(tmp_path, "web.yaml", "--write", *GIVEN)["status"] == 0
    typed, budget = yaml.safe_load_all(
        (tmp_path / "web.yaml").read_text().replace("}\n{", "}\n---\n{")
    )
    assert (len(typed["items"]), budget["kind"]) == (1, "PodDisruptionBudget")


def test_selecting_a_rule_that_is_off_by_default_fixes_it(tmp_path):
    write(tmp_path, {"web.yaml": WEB + "          readinessProbe: {tcpSocket: {port: 80}}\n"})
    assert "probe-timing" not in rules(fix(tmp_path, "web.yaml")["fixed"])
    report = fix(tmp_path, "web.yaml", "--select", "probe-timing", "--write")
    assert rules(report["fixed"]) == {"probe-timing"}
    assert "timeoutSeconds: 5" in (tmp_path / "web.yaml").read_text()
