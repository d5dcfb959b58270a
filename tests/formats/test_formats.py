import json
import re
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from reslint import api
from reslint.engine.registry import all_rules
from reslint.errors import InputError, Location
from reslint.record import replace
from reslint.report import render
from reslint.rule import Edit, Severity
from tests.formats.reports import AWKWARD, deployment, finding, report_of, saying
from tests.git import commit
from tests.support import require, reslint

FORMATS = ("gitlab", "github", "sarif", "junit", "markdown")


def sarif_run(report):
    return json.loads(render(report, "sarif"))["runs"][0]


def paths_in(name, text):
    if name == "gitlab":
        return {item["location"]["path"] for item in json.loads(text)}
    if name == "sarif":
        places = (r["locations"][0] for r in json.loads(text)["runs"][0]["results"])
        return {unquote(p["physicalLocation"]["artifactLocation"]["uri"]) for p in places}
    pattern = {"github": "file=([^,]*)", "junit": 'file="([^"]*)', "markdown": r" at `(.*?):\d+`"}
    return set(re.findall(pattern[name], text))


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    "path", ["my web.yaml", "./my web.yaml", "{root}/deploy/my web.yaml", "to"]
)
def test_paths_lead_from_the_repository_root(tmp_path, monkeypatch, name, path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "deploy").mkdir()
    (tmp_path / "deploy/to").symlink_to("my web.yaml")
    monkeypatch.chdir(tmp_path / "deploy")
    report = report_of([finding(location=Location(path.format(root=tmp_path), 5))])
    assert paths_in(name, render(report, name)) == {"deploy/my web.yaml"}


def test_a_path_in_another_repository_leads_from_that_root(tmp_path, monkeypatch):
    for folder in ("here", "there/.git"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "here")
    report = report_of([finding(location=Location(str(tmp_path / "there/k8s/web.yaml")))])
    assert paths_in("gitlab", render(report, "gitlab")) == {"k8s/web.yaml"}


@pytest.mark.parametrize("name", FORMATS)
def test_piped_input_points_at_its_template(name):
    piped = finding(location=Location("-", 140), template="shop/templates/web.yaml")
    text = render(report_of([piped]), name)
    assert paths_in(name, text) == {"shop/templates/web.yaml"}
    assert "140" not in text


def test_what_no_file_holds_points_at_the_pipeline(tmp_path):
    report = report_of([finding(location=Location("-", 14))], [InputError("no helm")])
    assert paths_in("sarif", render(report, "sarif")) == {"stdin"}
    (tmp_path / ".gitlab-ci.yml").touch()
    assert paths_in("gitlab", render(report, "gitlab")) == {".gitlab-ci.yml"}
    assert paths_in("github", render(report, "github")) == set()
    assert "line 14 of the piped input" in render(report, "github")


@pytest.mark.parametrize("name", FORMATS)
def test_what_was_not_checked_is_in_every_format(name):
    text = render(report_of(errors=[InputError("helm is missing")]), name)
    assert "helm is missing" in text
    assert "no findings" not in text.lower()


def test_a_clean_run_is_valid_in_every_format():
    assert json.loads(render(report_of(), "gitlab")) == []
    assert sarif_run(report_of())["results"] == []
    assert render(report_of(), "github") == "No findings.\n"
    assert ElementTree.fromstring(render(report_of(), "junit")).get("failures") == "0"
    assert render(report_of(), "markdown") == "### reslint: no findings\n"


def test_github_marks_ten_of_each_level_and_logs_the_rest():
    warnings = [finding(f"w{n}", severity=Severity.WARNING) for n in range(11)]
    errors = [finding(f"e{n}", absent=n < 2) for n in range(12)]
    lines = render(report_of(warnings + errors, [InputError("no helm")]), "github").splitlines()
    leads = [line.split()[0] for line in lines[:-1]]
    assert leads == ["::error"] * 10 + ["::warning"] * 10 + ["::notice", *["error"] * 3, "warning"]
    assert lines[0] == "::error title=reslint not-checked::Not checked: no helm"
    assert lines[1].startswith("::error file=web.yaml,line=5,col=3,title=reslint replicas-even::")
    assert "shop/e2:" in lines[1]
    assert "4 more findings" in lines[20]


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_text_cannot_become_a_workflow_command(text):
    report = saying(text)
    report.findings *= 11
    output = render(report, "github")
    commands = [line for line in output.splitlines() if line.lstrip().startswith("::")]
    assert len(commands) == 11
    for line in commands[:10]:
        assert re.match(r"::error file=[^,:]*,line=2,col=1,title=[^,:]*::", line)
        assert not re.search("%(?!25|0A|3A|2C)", line)
    for name in FORMATS:
        assert "##[" not in render(report, name)


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_junit_is_valid_xml_with_unique_names(text):
    report = saying(text)
    report.findings *= 2
    report.errors *= 2
    root = ElementTree.fromstring(render(report, "junit").encode())
    assert len({case.get("name") for case in root.iter("testcase")}) == 4
    assert [len(root.findall(f".//{tag}")) for tag in ("failure", "error")] == [2, 2]
    assert [root.get(total) for total in ("tests", "failures", "errors")] == ["4", "2", "2"]


@pytest.mark.parametrize("fault", ["shared", "of the object"])
def test_junit_passes_no_workload_whose_finding_is_told_elsewhere(fault):
    report = api.lint(text=f"{deployment(3)}---\n{deployment(3, 'api')}", select="replicas-even")
    if fault == "shared":
        report.findings = [finding("cluster", stands_for=tuple(report.findings))]
    else:
        report.findings = [replace(own, workload=None) for own in report.findings]
    cases = ElementTree.fromstring(render(report, "junit")).iter("testcase")
    assert {len(case) for case in cases} == {1}


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_sarif_has_no_link_or_placeholder_of_a_user(text):
    for result in sarif_run(saying(text))["results"]:
        assert not re.search(r"[\[\]{}]", re.sub(r"\\.|{{|}}", "", result["message"]["text"]))
        uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        assert re.fullmatch(r"[\w%./~-]+", uri, re.ASCII)


def test_sarif_has_what_github_requires():
    report = report_of([finding(rule, rule=rule) for rule in all_rules()], [InputError("no helm")])
    run = sarif_run(report)
    rules = run["tool"]["driver"]["rules"]
    assert run["invocations"][0]["executionSuccessful"] is False
    assert len(rules) == len(run["results"]) == len(all_rules()) + 1
    for result in run["results"]:
        rule = rules[result["ruleIndex"]]
        assert rule["id"] == result["ruleId"]
        assert rule["help"]["text"]
        assert all(0 < len(rule[f"{n}Description"]["text"]) <= 1024 for n in ("short", "full"))
        assert result["partialFingerprints"]["primaryLocationLineHash"]
        assert result["locations"][0]["physicalLocation"]["region"]["startLine"] >= 1


def test_sarif_keeps_the_gravest_when_there_are_too_many(monkeypatch):
    monkeypatch.setattr("reslint.report.sarif._MOST_RESULTS", 1)
    run = sarif_run(report_of([finding(severity=Severity.WARNING), finding("api")]))
    assert [result["level"] for result in run["results"]] == ["error"]
    assert "of 2" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


def test_code_quality_of_two_environments_survives_an_inserted_line(tmp_path):
    require("helm", "git")
    template = deployment("{{ .Values.replicas }}")
    files = {
        ".reslint.yaml": "targets: [{name: prod, chart: shop}, {name: staging, chart: shop}]",
        "shop/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
        "shop/values.yaml": "replicas: 3\n",
        "shop/templates/web.yaml": template,
    }
    commit(tmp_path, files)

    def fingerprints():
        done = reslint("check", "--targets", "--format", "gitlab", cwd=tmp_path / "shop/templates")
        items = json.loads(done.stdout)
        assert all((tmp_path / item["location"]["path"]).is_file() for item in items)
        assert sum(item["check_name"] == "replicas-even" for item in items) == 2
        return [item["fingerprint"] for item in items]

    before = fingerprints()
    commit(tmp_path, {"shop/templates/web.yaml": f"# A comment\n{template}"})
    assert fingerprints() == before
    assert len(set(before)) == len(before)


def test_several_formats_and_the_job_summary_in_one_run(tmp_path):
    summary = tmp_path / "summary"
    summary.write_text("Earlier.")
    (tmp_path / "web.yaml").write_text(f"{deployment(3)}---\n{deployment(4, 'api')}")
    outputs = [f"--output={name}=out/{name}" for name in FORMATS]
    env = {"GITHUB_STEP_SUMMARY": str(summary)}
    done = reslint("web.yaml", "--select=replicas-even", "--format=github", *outputs, env=env)
    assert (done.returncode, done.stdout) == (1, (tmp_path / "out/github").read_text())
    assert summary.read_text() == f"Earlier.\n{(tmp_path / 'out/markdown').read_text()}"
    cases = ElementTree.parse(tmp_path / "out/junit").iter("testcase")
    assert {case.get("name"): len(case) for case in cases} == {
        "Deployment shop/web: replicas-even": 1,
        "Deployment shop/api: no findings": 0,
    }


def test_a_job_summary_that_cannot_be_written_is_an_error(tmp_path):
    env = {"GITHUB_STEP_SUMMARY": str(tmp_path)}
    done = reslint("--format=github", stdin=deployment(3), env=env)
    assert done.returncode == 2
    assert "cannot write the job summary" in done.stderr
    assert done.stdout.startswith("::error")


def test_text_leaves_out_a_hint_that_the_message_repeats():
    def shows_hint(*args):
        return "Set spec.replicas to 4." in reslint("-", *args, stdin=deployment(3)).stdout

    assert not shows_hint()
    assert shows_hint("--verbose")


def test_the_wording_of_a_message_hides_no_hint():
    fixable = finding(message="it is slow; use less", fix=[Edit("remove", None)])
    assert fixable.hint in render(report_of([fixable]), "text")
