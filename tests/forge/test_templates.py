"""The CI files are valid, and their scripts do their job in a shallow clone."""

import json
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import yaml

from tests.forge.servers import TOKEN
from tests.formats.reports import deployment
from tests.git import commit, git
from tests.support import ROOT, require

SOURCE = "git+https://git.example/platform/reslint.git@main"
# Stands in for `python3 -m venv`: its pip downloads nothing, and its reslint is this checkout's.
PYTHON = """#!/bin/sh
mkdir -p "$3/bin"
printf '#!/bin/sh\\necho "$@" >{installed}\\n' >"$3/bin/pip"
printf '#!/bin/sh\\nexec "{python}" -m reslint "$@"\\n' >"$3/bin/reslint"
chmod +x "$3/bin/pip" "$3/bin/reslint"
"""


def validate(schema, path):
    command = [sys.executable, "-m", "check_jsonschema", f"--builtin-schema=vendor.{schema}", path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def gitlab_pipeline(**given):
    """The component with its inputs filled in, as GitLab does it: after parsing."""
    header, jobs = yaml.safe_load_all((ROOT / "templates/reslint.yml").read_text())
    declared = header["spec"]["inputs"]
    assert set(given) <= set(declared)
    inputs = {name: spec["default"] for name, spec in declared.items() if "default" in spec} | given
    text = re.sub(r"\$\[\[ inputs\.(\w+) \]\]", lambda found: inputs[found[1]], json.dumps(jobs))
    return header, json.loads(text)


def test_the_gitlab_files_are_valid(tmp_path):
    example = ROOT / "examples/.gitlab-ci.yml"
    header, jobs = gitlab_pipeline(**yaml.safe_load(example.read_text())["include"][0]["inputs"])
    (tmp_path / "component.json").write_text(json.dumps(header | jobs))
    validate("gitlab-ci", "component.json")
    validate("gitlab-ci", example)


def test_the_github_files_are_valid(tmp_path):
    require("actionlint", "git")
    example = ROOT / "examples/github-workflow.yml"
    validate("github-actions", ROOT / "action.yml")
    validate("github-workflows", example)
    # actionlint reads an action's inputs only when it is local, and its steps only in a workflow.
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    workflows = {
        "example": example.read_text(),
        "local": example.read_text().replace("your-org/reslint@main", "./"),
        "steps": yaml.safe_dump(steps),
    }
    files = {f".github/workflows/{name}.yml": text for name, text in workflows.items()}
    commit(tmp_path, files | {"action.yml": (ROOT / "action.yml").read_text()})
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


class Project:
    """A branch goes from 4 replicas to 3 while main gains a workload; then a trial merge."""

    def __init__(self, folder):
        require("git", "bash")
        self.origin, self.clone, self.temp = (folder / name for name in ("origin", "clone", "temp"))
        self.fork = commit(self.origin, {"k8s/web.yaml": deployment(4)})
        git("config", "uploadpack.allowAnySHA1InWant", "true", cwd=self.origin)
        git("switch", "--create", "change", cwd=self.origin)
        self.head = commit(self.origin, {"k8s/web.yaml": deployment(3)})
        git("switch", "main", cwd=self.origin)
        self.main = commit(self.origin, {"k8s/api.yaml": deployment(3, "api")})
        git("switch", "--create", "merged", cwd=self.origin)
        git("merge", "change", "--message", "Merge", cwd=self.origin)
        self.installed = self.temp / "installed"
        self.temp.mkdir()
        python = PYTHON.format(installed=self.installed, python=sys.executable)
        for name, script in {"python3": python, "helm": "", "apk": ""}.items():
            (self.temp / name).write_text(script)
            (self.temp / name).chmod(0o755)

    def check_out(self, branch):
        git("clone", "--depth=1", "--branch", branch, self.origin.as_uri(), self.clone)

    def run(self, shell, script, env, folder="."):
        ours = {"PATH": f"{self.temp}{os.pathsep}{os.environ['PATH']}", "TMPDIR": str(self.temp)}
        return subprocess.run(
            [*shell.split(), "-c", script],
            cwd=self.clone / folder,
            env={**os.environ, **ours, **env},
            input="",
            capture_output=True,
            text=True,
        )


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def run_gitlab_job(project, env, **inputs):
    ((name, job),) = gitlab_pipeline(source=SOURCE, **inputs)[1].items()
    script = "\n".join(job["before_script"] + job["script"])
    done = project.run("sh -e", script, {"CI_JOB_NAME": name, **job["variables"], **env})
    reports = {kind: project.clone / path for kind, path in job["artifacts"]["reports"].items()}
    done.checks = [item["check_name"] for item in json.loads(reports["codequality"].read_text())]
    done.failures = int(ElementTree.parse(reports["junit"]).getroot().get("failures"))
    return done


@pytest.mark.parametrize("branch", ["change", "merged"])
def test_the_gitlab_job_on_a_merge_request(project, gitlab, branch):
    project.check_out(branch)
    diff = git("diff", project.fork, project.head, cwd=project.origin)
    gitlab.diffs = [{"old_path": "k8s/web.yaml", "new_path": "k8s/web.yaml", "diff": diff}]
    bases = {
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": project.fork,
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": project.main if branch == "merged" else "",
    }
    done = run_gitlab_job(project, gitlab.env | bases)
    assert done.returncode == 1, done.stderr
    assert SOURCE in project.installed.read_text()
    assert "pdb-missing" in done.checks
    (note,) = gitlab.notes
    assert "| 2 of 4 | **1 of 3** |" in note["body"]
    assert "shop/api" not in note["body"]
    assert [thread["position"]["new_line"] for thread in gitlab.threads] == [5] * done.failures


def test_the_gitlab_job_on_the_default_branch(project):
    project.check_out("main")
    inputs = {"paths": "k8s/api.yaml", "args": "--select replicas-even", "prepare": "echo Ready"}
    done = run_gitlab_job(project, {}, **inputs)
    assert (done.returncode, done.checks, done.failures) == (1, ["replicas-even"], 1)
    assert done.stdout.startswith("Ready\n")
    assert done.stderr == ""


def test_the_gitlab_job_passes_without_a_token(project, gitlab):
    project.check_out("main")
    env = gitlab.env | {"CI_MERGE_REQUEST_DIFF_BASE_SHA": project.main, "GITLAB_TOKEN": ""}
    done = run_gitlab_job(project, env)
    assert (done.returncode, done.failures) == (0, 0)
    assert "RESLINT_TOKEN" in done.stderr


def run_action(project, env, given):
    """Each step that has a script, as on a pull request. Returns their results, by name."""
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    context = {f"inputs.{name}": spec["default"] for name, spec in action["inputs"].items()}
    context |= {f"inputs.{name}": value for name, value in given.items()}
    context["github.event.pull_request.base.sha"] = project.main
    context["github.event.pull_request.head.sha"] = project.head
    output, results = project.temp / "output", {}
    env = env | {"GITHUB_OUTPUT": str(output), "GITHUB_ACTION_PATH": str(ROOT)}
    env |= {"RUNNER_TEMP": str(project.temp), "GITHUB_STEP_SUMMARY": str(project.temp / "summary")}

    def filled(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context[found[1]], text)

    for step in (step for step in action["runs"]["steps"] if "run" in step):
        assert "${{" not in step["run"], "an input would be run as code"
        if any(done.returncode for done in results.values()):
            assert "!cancelled()" in step.get("if", ""), results
        output.write_text("")
        own = {name: filled(value) for name, value in step.get("env", {}).items()}
        folder = filled(step.get("working-directory", "."))
        results[step["name"]] = project.run("bash -eo pipefail", step["run"], env | own, folder)
        for name, _, value in (line.partition("=") for line in output.read_text().splitlines()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
    return results


@pytest.mark.parametrize(("branch", "folder"), [("merged", "."), ("change", "k8s")])
def test_the_action_on_a_pull_request(project, github, branch, folder):
    project.check_out(branch)
    results = run_action(project, github.env, {"token": TOKEN, "working-directory": folder})
    assert [done.returncode for done in results.values()] == [0, 0, 1, 0]
    assert str(ROOT) in project.installed.read_text()
    assert results["Check"].stdout.startswith("::error file=k8s/web.yaml,line=5,")
    (note,) = github.notes
    assert "| 2 of 4 | **1 of 3** |" in note["body"]
    assert "shop/api" not in note["body"]
    assert (project.temp / "summary").read_text().strip() in note["body"]


def test_the_action_only_warns_when_the_token_cannot_post(project, github):
    project.check_out("merged")
    github.mishaps["POST"] = [(403, {"message": "Resource not accessible by integration"}, {})]
    given = {"token": TOKEN, "paths": "k8s/web.yaml\nk8s/api.yaml", "args": "--fail-on never"}
    results = run_action(project, github.env, given)
    assert [done.returncode for done in results.values()] == [0, 0, 0, 0]
    assert results["Comment"].stdout.startswith("::warning")
