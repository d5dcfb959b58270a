"""Clones as GitLab's runner and actions/checkout make them, and the CI files' scripts run there."""

import json
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import yaml

from tests.forge.servers import TOKEN
from tests.formats.reports import deployment
from tests.git import commit, git
from tests.support import ROOT, require

SOURCE = "git+https://git.example/platform/reslint.git@main"
# Stands in for `python3 -I -m venv`: its pip downloads nothing, and its reslint is this checkout's.
PYTHON = """#!/bin/sh
mkdir -p "$4/bin"
printf '#!/bin/sh\\necho "$@" >{installed}\\n' >"$4/bin/pip"
printf '#!/bin/sh\\nexec "{python}" -m reslint "$@"\\n' >"$4/bin/reslint"
chmod +x "$4/bin/pip" "$4/bin/reslint"
"""
WEB = "k8s/web.yaml"


class Repositories:
    """A project, a fork of it with a change, and a job's clone of either.

    Since the fork, main has gained a workload, and two lines at the top of the changed file.
    The project has the change and its trial merge only as the refs of a request.
    """

    def __init__(self, folder, change=None):
        require("git", "bash")
        self.origin, self.fork = folder / "group/shop.git", folder / "someone/shop.git"
        self.clone, self.temp = folder / "clone", folder / "temp"
        self.forked = commit(self.origin, {WEB: deployment(4)})
        git("clone", self.origin, self.fork)
        commit(self.fork, change or {WEB: deployment(3)})
        self.head = commit(self.fork)
        on_main = {WEB: f"# The shop\n\n{deployment(4)}", "k8s/api.yaml": deployment(3, "api")}
        self.main = commit(self.origin, on_main)
        git("fetch", self.fork, "main:refs/request/head", cwd=self.origin)
        git("switch", "--detach", cwd=self.origin)
        git("merge", self.head, "--message", "Merge", cwd=self.origin)
        git("update-ref", "refs/request/merge", "HEAD", cwd=self.origin)
        self.merged = git("rev-parse", "HEAD", cwd=self.origin)
        self.installed = self.temp / "installed"
        self.temp.mkdir()
        python = PYTHON.format(installed=self.installed, python=sys.executable)
        for name, script in {"python3": python, "helm": "", "apk": ""}.items():
            (self.temp / name).write_text(script)
            (self.temp / name).chmod(0o755)

    def check_out(self, sha, remote=None):
        """Shallow, detached, and with no branch."""
        git("init", self.clone)
        git("remote", "add", "origin", (remote or self.origin).as_uri(), cwd=self.clone)
        git("fetch", "--depth=1", "--no-tags", "origin", sha, cwd=self.clone)
        git("checkout", "--detach", sha, cwd=self.clone)
        self.checked_out = sha

    def run(self, shell, script, env, folder="."):
        ours = {"PATH": f"{self.temp}{os.pathsep}{os.environ['PATH']}", "TMPDIR": str(self.temp)}
        ours["GIT_CONFIG_GLOBAL"] = str(self.temp / "gitconfig")
        return subprocess.run(
            [*shell.split(), "-c", script],
            cwd=self.clone / folder,
            env={**os.environ, **ours, **env},
            input="",
            capture_output=True,
            text=True,
        )


def gitlab_pipeline(**given):
    """The component with its inputs filled in, as GitLab does it: after parsing."""
    header, jobs = yaml.safe_load_all((ROOT / "templates/reslint.yml").read_text())
    declared = header["spec"]["inputs"]
    assert set(given) <= set(declared)
    inputs = {name: spec["default"] for name, spec in declared.items() if "default" in spec} | given
    text = re.sub(r"\$\[\[ inputs\.(\w+) \]\]", lambda found: inputs[found[1]], json.dumps(jobs))
    return header, json.loads(text)


def run_gitlab_job(project, env, name="reslint", **inputs):
    jobs = gitlab_pipeline(source=SOURCE, **inputs)[1]
    job = jobs.get(jobs[name].get("extends"), {}) | jobs[name]
    env = {"CI_PIPELINE_ID": "1"} | env
    predefined = {"CI_JOB_NAME": name, "CI_DEFAULT_BRANCH": "main", "CI_PROJECT_ID": "5"}
    predefined |= {"CI_PROJECT_PATH": "group/shop", **env, "CI_COMMIT_SHA": project.checked_out}
    variables = {k: v.replace("$CI_DEFAULT_BRANCH", "main") for k, v in job["variables"].items()}
    script = "\n".join(job["before_script"] + job["script"])
    done = project.run("sh -e", script, predefined | variables)
    done.blocks = done.returncode not in (0, *job["allow_failure"]["exit_codes"])
    reports = {kind: project.clone / path for kind, path in job["artifacts"]["reports"].items()}
    if "has checked this pipeline" in done.stdout:
        return done
    assert reports["junit"].exists(), done.stderr
    done.checks = [item["check_name"] for item in json.loads(reports["codequality"].read_text())]
    done.failures = int(ElementTree.parse(reports["junit"]).getroot().get("failures"))
    return done


def _evaluated(expression, context):
    """As GitHub does, whose && and || give an operand, as Python's do."""

    def in_python(found):
        token = found[0]
        if token[0] in "'!&|":
            return {"!": " not ", "&&": " and ", "||": " or "}.get(token, token)
        value = context
        for key in token.removesuffix("()").split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return repr(value)

    source = re.sub(r"'[^']*'|!=?|&&|\|\||[a-z][\w.-]*(\(\))?", in_python, expression)
    return eval(f"({source})")


def run_action(project, env, event_name, event, is_protected=False, job_index=0, **given):
    """Run each step that has a script and whose condition holds. Returns their results, by name.

    The other actions that would be used are left in `project.used`, with their inputs.
    """
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {name: spec["default"] for name, spec in action["inputs"].items()} | {"token": TOKEN}
    inputs |= {name.replace("_", "-"): value for name, value in given.items()}
    github = {"event_name": event_name, "event": event, "repository": "org/shop"}
    github["sha"] = project.checked_out
    github["ref_protected"], project.used = is_protected, {}
    context = {"inputs": inputs, "github": github, "steps": {}}
    context |= {"strategy": {"job-index": str(job_index)}, "runner": {"temp": str(project.temp)}}
    output, results = project.temp / "output", {}
    (project.temp / "event").write_text(json.dumps(event))
    env = env | {"GITHUB_OUTPUT": str(output), "GITHUB_ACTION_PATH": str(ROOT)}
    env |= {"RUNNER_TEMP": str(project.temp), "GITHUB_STEP_SUMMARY": str(project.temp / "summary")}
    env |= {"GITHUB_EVENT_NAME": event_name, "GITHUB_EVENT_PATH": str(project.temp / "event")}
    env |= {"GITHUB_WORKSPACE": str(project.clone), "GITHUB_TOKEN": ""}

    def as_text(found):
        value = _evaluated(found[1], context)
        return str(value).lower() if type(value) is bool else value or ""

    def filled(text):
        return re.sub(r"\$\{\{ (.*?) \}\}", as_text, text)

    for step in action["runs"]["steps"]:
        assert "${{" not in step.get("run", ""), "an input would be run as code"
        condition, state = step.get("if", "'always'"), {"outcome": "skipped"}
        context["steps"][step.get("id")] = state
        has_failed = any(done.returncode for done in results.values())
        if (has_failed and "cancelled()" not in condition) or not _evaluated(condition, context):
            continue
        if "uses" in step:
            own = {name: filled(value) for name, value in step.get("with", {}).items()}
            project.used[step["uses"].partition("@")[0]] = own
            state["outcome"] = "success"
            continue
        output.write_text("")
        own = {name: filled(value) for name, value in step.get("env", {}).items()}
        folder = filled(step.get("working-directory", "."))
        done = project.run("bash -eo pipefail", step["run"], env | own, folder)
        results[step["name"]], state["outcome"] = done, "failure" if done.returncode else "success"
        state["outputs"] = dict(line.split("=", 1) for line in output.read_text().splitlines())
    return results
