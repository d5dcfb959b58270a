"""The scripts of the GitLab job and of the action, on the clones that those platforms make."""

import re
from pathlib import Path

import pytest

from tests.forge.platforms import (
    SOURCE,
    WEB,
    Repositories,
    gitlab_pipeline,
    run_action,
    run_gitlab_job,
)
from tests.formats.reports import deployment
from tests.git import commit, git
from tests.support import ROOT, require

WITH_A_COMMAND = {".reslint.yaml": "targets: [{command: [touch, ran]}, {path: k8s}]"}


@pytest.fixture
def project(tmp_path):
    return Repositories(tmp_path)


def assert_tells_the_change(server):
    (note,) = server.notes
    assert "2 of 4" in note["body"] and "1 of 3" in note["body"]
    assert "shop/api" not in note["body"]


def test_the_gitlab_job_starts_no_pipeline_of_its_own_and_needs_no_entrypoint():
    job, last = gitlab_pipeline(source=SOURCE)[1].values()
    assert job.keys().isdisjoint(["rules", "only"]) and job["image"]["entrypoint"] == [""]
    assert last["stage"] == ".post" and "needs" not in last


def test_the_last_gitlab_job_gates_a_pipeline_unless_the_first_has_checked_it(project, gitlab):
    gitlab.head = project.head
    project.check_out(project.head)
    env = gitlab.env | {"CI_MERGE_REQUEST_DIFF_BASE_SHA": project.forked}
    run_gitlab_job(project, env)
    in_another = run_gitlab_job(project, env | {"CI_PIPELINE_ID": "2"}, "reslint (merge request)")
    assert (in_another.returncode, in_another.blocks) == (1, True)
    assert_tells_the_change(gitlab)
    run_gitlab_job(project, env)
    project.installed.unlink()
    assert run_gitlab_job(project, env, "reslint (merge request)").returncode == 0
    assert not project.installed.exists()


@pytest.mark.parametrize("pipeline", ["detached", "merged result", "branch", "a fork's branch"])
def test_the_gitlab_job_on_a_merge_request(project, gitlab, pipeline):
    gitlab.head = project.head
    diff = git("diff", project.forked, project.head, cwd=project.origin)
    gitlab.diffs = [{"old_path": WEB, "new_path": WEB, "diff": diff}]
    env = gitlab.env | {"CI_MERGE_REQUEST_DIFF_BASE_SHA": project.forked}
    if pipeline == "merged result":
        env["CI_MERGE_REQUEST_TARGET_BRANCH_SHA"] = project.main
        env["CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"] = project.head
    elif "branch" in pipeline:
        env = {name: text for name, text in env.items() if "_MERGE_REQUEST_" not in name}
        env |= {"CI_COMMIT_BRANCH": "change", "CI_OPEN_MERGE_REQUESTS": "group/shop!7"}
    if is_fork := "fork" in pipeline:
        env |= {"CI_COMMIT_BRANCH": "main", "CI_PROJECT_PATH": "someone/shop"}
        env["CI_REPOSITORY_URL"] = project.fork.as_uri()
    sha = project.merged if pipeline == "merged result" else project.head
    project.check_out(sha, project.fork if is_fork else project.origin)
    done = run_gitlab_job(project, env)
    assert (done.returncode, done.blocks) == (1, True), done.stderr
    assert SOURCE in project.installed.read_text()
    assert "pdb-missing" in done.checks
    assert_tells_the_change(gitlab)
    assert [thread["position"]["new_line"] for thread in gitlab.threads] == [5] * done.failures


def test_the_gitlab_job_on_the_default_branch(project):
    project.check_out(project.main)
    inputs = {"paths": "k8s/api.yaml", "args": "--select replicas-even", "prepare": "echo Ready"}
    done = run_gitlab_job(project, {"CI_COMMIT_BRANCH": "main"}, **inputs)
    assert (done.checks, done.failures) == (["replicas-even"], 1)
    assert done.returncode and not done.blocks
    assert done.stdout.startswith("Ready\n")
    assert done.stderr == ""


def test_the_gitlab_job_passes_without_a_token(project, gitlab):
    project.check_out(project.main)
    env = gitlab.env | {"CI_MERGE_REQUEST_DIFF_BASE_SHA": project.main, "GITLAB_TOKEN": ""}
    done = run_gitlab_job(project, env)
    assert (done.returncode, done.failures) == (0, 0)
    assert "RESLINT_TOKEN" in done.stderr


def test_the_gitlab_job_runs_no_command_of_a_fork_in_the_parent_project(tmp_path, gitlab):
    project = Repositories(tmp_path, WITH_A_COMMAND)
    project.check_out(project.head)
    env = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": project.forked}
    env["CI_MERGE_REQUEST_SOURCE_PROJECT_ID"] = "6"
    done = run_gitlab_job(project, gitlab.env | env, args="--allow-commands", prepare="touch ran")
    assert done.returncode == 2 and not (project.clone / "ran").exists()


@pytest.mark.parametrize(
    ("env", "is_used"),
    [
        ({"CI_COMMIT_REF_PROTECTED": "false"}, True),
        ({"CI_COMMIT_REF_PROTECTED": "true"}, False),
        ({"CI_COMMIT_REF_PROTECTED": "true", "RESLINT_CACHE_SECRET": "word"}, True),
        ({"CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "6"}, False),
    ],
)
def test_the_gitlab_job_uses_only_a_cache_that_it_can_trust(tmp_path, env, is_used):
    require("kustomize")
    project = Repositories(tmp_path, {"k8s/kustomization.yaml": "resources: [web.yaml]"})
    project.check_out(project.head)
    job = gitlab_pipeline(source=SOURCE)[1]["reslint"]
    (kept := project.clone / job["cache"]["paths"][0]).mkdir()
    run_gitlab_job(project, env | {"RESLINT_NO_CACHE": ""})
    assert kept.exists() is any(kept.glob("renders/*")) is is_used


def act(project, github, event_name="pull_request", source="org/shop", env=None, **inputs):
    """Returns the exit status of the last step that failed, with all results."""
    github.head = project.head
    head = {"sha": project.head, "repo": {"full_name": source}}
    event = {"pull_request": {"number": 7, "base": {"sha": project.main}, "head": head}}
    if event_name == "merge_group":
        event = {"merge_group": {"base_sha": project.main, "head_sha": project.merged}}
    results = run_action(project, github.env | (env or {}), event_name, event, **inputs)
    return {name: done.returncode for name, done in results.items() if done.returncode}, results


@pytest.mark.parametrize(
    ("event_name", "sha", "folder", "line"),
    [("pull_request", "merged", ".", 7), ("pull_request_target", "head", "k8s", 5)],
)
def test_the_action_on_a_pull_request(project, github, event_name, sha, folder, line):
    project.check_out(getattr(project, sha))
    failed, results = act(project, github, event_name, "someone/shop", working_directory=folder)
    assert failed == {"Check": 1}
    assert str(ROOT) in project.installed.read_text()
    assert f"\n::error file={WEB},line={line}," in results["Check"].stdout
    assert_tells_the_change(github)
    assert (project.temp / "summary").read_text().strip() in github.notes[0]["body"]


@pytest.mark.parametrize("only_new", ["true", "false"])
def test_the_action_does_not_pass_a_change_that_is_not_checked_out(project, github, only_new):
    project.check_out(project.main)
    failed, results = act(project, github, "pull_request_target", only_new=only_new)
    assert failed == {"Find the base commit": 2} and github.requests == []
    assert "Nothing was checked" in results["Find the base commit"].stdout


@pytest.mark.parametrize(
    ("event_name", "source", "comment", "may_run"),
    [
        ("pull_request_target", "someone/shop", "false", False),
        ("pull_request", "someone/shop", "true", False),
        ("pull_request", "someone/shop", "false", True),
        ("pull_request_target", "org/shop", "false", True),
    ],
)
def test_the_action_runs_no_command_of_a_fork_with_a_token(
    tmp_path, github, event_name, source, comment, may_run
):
    project = Repositories(tmp_path, WITH_A_COMMAND)
    project.check_out(project.merged)
    failed, _ = act(project, github, event_name, source, comment=comment, args="--allow-commands")
    assert (project.clone / "ran").exists() is may_run
    assert may_run or failed == {"Check": 2}


@pytest.mark.parametrize(("change", "failed"), [({"README.md": ""}, {}), (None, {"Check": 1})])
def test_the_action_in_a_merge_queue(tmp_path, github, change, failed):
    project = Repositories(tmp_path, change)
    project.check_out(project.merged)
    assert act(project, github, "merge_group")[0] == failed
    assert github.requests == []


@pytest.mark.parametrize(
    ("event_name", "source", "options", "steps"),
    [
        ("pull_request", "org/shop", {}, ["restore", "save"]),
        ("pull_request", "org/shop", {"cache": "false"}, []),
        ("pull_request", "someone/shop", {}, []),
        ("pull_request_target", "org/shop", {}, []),
        ("merge_group", "org/shop", {}, []),
        ("push", "org/shop", {"is_protected": True}, ["save"]),
    ],
)
def test_the_action_restores_only_a_cache_that_it_can_trust(
    project, github, event_name, source, options, steps
):
    project.check_out(project.merged)
    act(project, github, event_name, source, comment="false", args="--help", **options)
    assert list(project.used) == [f"actions/cache/{step}" for step in steps]


def test_a_pull_request_finds_the_cache_that_its_own_job_saved_on_a_push(tmp_path, github):
    require("kustomize")
    project = Repositories(tmp_path, {"k8s/kustomization.yaml": "resources: [web.yaml]"})
    project.check_out(project.head)
    act(project, github, "push", env={"RESLINT_NO_CACHE": ""}, is_protected=True, key="a,b")
    saved = project.used["actions/cache/save"]
    assert "," not in saved["key"] and any(Path(saved["path"]).glob("renders/*"))
    project.checked_out = "a later commit"
    for job, is_found in (({"key": "a,b"}, True), ({"key": "a,b", "job_index": 1}, False)):
        act(project, github, comment="false", only_new="false", args="--help", **job)
        wanted = project.used["actions/cache/restore"]
        assert wanted["path"] == saved["path"]
        assert saved["key"].startswith(wanted["restore-keys"]) is is_found


def test_merge_requests_share_a_gitlab_cache_but_not_with_forks_or_protected_branches():
    key = gitlab_pipeline(source=SOURCE)[1]["reslint"]["cache"]["key"]
    variables = set(re.findall(r"\$CI_(\w+)", key))
    assert variables == {"JOB_NAME_SLUG", "COMMIT_REF_PROTECTED", "MERGE_REQUEST_SOURCE_PROJECT_ID"}


def test_the_action_in_a_container_whose_user_did_not_clone(project, github):
    project.check_out(project.merged)
    env = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    # That variable would make git refuse the server's side of a fetch too.
    git("config", "--file", project.temp / "gitconfig", "safe.directory", project.origin / ".git")
    assert act(project, github, env=env, comment="false")[0] == {"Check": 1}


def test_the_action_fetches_the_earlier_commit_of_a_submodule(project, github, tmp_path):
    local = ("-c", "protocol.file.allow=always")
    commit(tmp_path / "apps", {"db.yaml": deployment(4, "db")})
    git(*local, "submodule", "add", (tmp_path / "apps").as_uri(), "apps", cwd=project.origin)
    project.main = commit(project.origin)
    commit(tmp_path / "apps", {"db.yaml": deployment(2, "db")})
    git("pull", cwd=project.origin / "apps")
    project.merged = commit(project.origin)
    project.check_out(project.merged)
    git(*local, "submodule", "update", "--init", "--depth=1", cwd=project.clone)
    failed, results = act(project, github, "merge_group", env={"GIT_ALLOW_PROTOCOL": "file"})
    assert failed == {"Check": 1} and "resilience-regression" in results["Check"].stdout


def test_the_action_only_warns_when_the_token_cannot_post(project, github):
    project.check_out(project.merged)
    github.mishaps["POST"] = [(403, {"message": "Resource not accessible by integration"}, {})]
    failed, results = act(project, github, paths=f"{WEB}\nk8s/api.yaml", args="--fail-on never")
    assert failed == {} and results["Comment"].stdout.startswith("::warning")
