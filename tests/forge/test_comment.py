import json
import os
import ssl
import subprocess
import sys
import time
from email.utils import formatdate

import pytest

from reslint.report.json_report import as_data
from tests.forge.running import comment
from tests.forge.servers import TOKEN, GitHub, GitLab
from tests.formats.reports import finding, report_of
from tests.support import require, reslint

LIMITED = (429, {"message": "Retry later"}, {"Retry-After": 7})


def test_two_runs_leave_one_note_despite_a_429_and_a_second_page(server):
    for number in range(130):
        server.add_note(f"Remark {number}")
    server.mishaps = {"GET": [LIMITED], "POST": [LIMITED]}
    first = comment(server.env, finding("web"))
    assert (first.exit_code, first.waits, first.stdout) == (0, [7, 7], "")
    assert "Updated the note" in comment(server.env, finding("api")).stderr
    (ours,) = server.notes[130:]
    assert "shop/api" in ours["body"]
    assert "shop/web" not in ours["body"]


def test_an_unchanged_note_is_not_written_again(server):
    comment(server.env, finding())
    assert "up to date" in comment(server.env, finding()).stderr
    assert server.writes() == ["POST"]


def test_a_copy_by_someone_else_is_never_edited(server):
    comment(server.env, finding())
    copied = server.notes.pop()["body"]
    server.add_note(copied)
    server.notes.append({"id": 99, "body": copied, "user": None, "author": None})
    comment(server.env)
    comment(server.env, finding("api"))
    assert [note["body"] == copied for note in server.notes] == [True, True, False]


@pytest.mark.parametrize("login", ["someone", "an-app[bot]"])
def test_other_github_tokens_know_their_note(github, login):
    github.login = login
    comment(github.env, finding())
    comment(github.env)
    assert ["no findings" in note["body"] for note in github.notes] == [True]


def test_a_job_for_an_older_commit_leaves_the_note_alone(server, tmp_path):
    (tmp_path / "event").write_text('{"pull_request": {"head": {"sha": "head"}}}')
    env = server.env | {"GITHUB_EVENT_PATH": "event"}
    comment(env, finding())
    server.head = "newer"
    result = comment(env)
    assert (result.exit_code, server.writes()) == (0, ["POST"])
    assert "another commit" in result.stderr


def in_pipeline(server, number, workflow="a.yml@refs/pull/7/merge"):
    numbers = dict.fromkeys(["CI_PIPELINE_ID", "GITHUB_RUN_NUMBER"], str(number))
    return server.env | numbers | {"GITHUB_WORKFLOW_REF": workflow}


def test_of_the_pipelines_of_one_commit_the_latest_has_the_note(server):
    comment(in_pipeline(server, 8), finding("web"))
    comment(in_pipeline(server, 10), finding("web"))
    writes = server.writes()
    late = comment(in_pipeline(server, 9), finding("api"))
    assert (late.exit_code, server.writes()) == (0, writes)
    assert "a later pipeline" in late.stderr
    for env, name in ((in_pipeline(server, 10), "retried"), (server.env, "by-hand")):
        comment(env, finding(name))
        assert [name in note["body"] for note in server.notes] == [True]


def test_the_runs_of_two_workflows_are_not_compared(github):
    comment(in_pipeline(github, 500), finding("web"))
    assert "Updated" in comment(in_pipeline(github, 1, "renamed.yml@main")).stderr


@pytest.mark.parametrize("has_a_note", [False, True])
def test_a_note_that_is_written_during_a_wait_stays(server, has_a_note):
    comment(in_pipeline(server, 3), finding("newest"))
    newest = server.notes.pop()
    if has_a_note:
        comment(in_pipeline(server, 1))

    def write_newest(seconds):
        server.notes[:] = [dict(newest)]

    server.mishaps = {method: [LIMITED] for method in ("POST", "PUT", "PATCH")}
    comment(in_pipeline(server, 2), finding(), while_waiting=write_newest)
    assert server.notes == [newest]


def test_a_push_during_a_wait_is_seen(gitlab):
    gitlab.mishaps["POST"] = [LIMITED]
    result = comment(gitlab.env, while_waiting=lambda _: setattr(gitlab, "head", "newer"))
    assert (result.exit_code, gitlab.notes) == (0, [])


def test_two_notes_that_were_posted_at_once_are_both_kept_true(server):
    comment(server.env, finding())
    server.notes.append(server.notes[0] | {"id": 99})
    comment(server.env)
    assert ["no findings" in note["body"] for note in server.notes] == [True, True]


def test_a_job_that_only_names_the_request_is_not_outdated(gitlab):
    env = gitlab.env | {"CI_MERGE_REQUEST_IID": None, "CI_COMMIT_SHA": "elsewhere"}
    comment(env, finding(), args=["--number=7"])
    assert (len(gitlab.notes), gitlab.threads) == (1, [])


def test_each_key_has_its_note(server):
    for key in ("prod", "staging --> x", "prod", ""):
        comment(server.env, args=["--key", key])
    comment(server.env)
    assert len(server.notes) == 3


@pytest.mark.parametrize(
    ("status", "message", "headers", "wait"),
    [
        (403, "You have exceeded a secondary rate limit", lambda now: {}, 60),
        (403, "", lambda now: {"x-ratelimit-remaining": 0, "x-ratelimit-reset": now + 30}, 30),
        (429, "", lambda now: {"RateLimit-Remaining": 0, "RateLimit-Reset": now + 30}, 30),
        (429, "", lambda now: {"Retry-After": formatdate(now + 30, usegmt=True)}, 30),
        (429, "", lambda now: {"Retry-After": "soon"}, 60),
        (429, "", lambda now: {}, 60),
        (503, "", lambda now: {}, 1),
    ],
)
def test_it_waits_as_long_as_it_is_told(github, status, message, headers, wait):
    github.mishaps["GET"] = [(status, {"message": message}, headers(int(time.time())))]
    result = comment(github.env)
    assert result.exit_code == 0
    assert [wait - 20 < waited <= wait for waited in result.waits] == [True]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_waits_are_bounded(server, method):
    server.mishaps[method] = [LIMITED] * 20
    impatient = comment(server.env, args=["--max-wait=20"])
    assert (impatient.exit_code, impatient.waits) == (2, [7, 7])
    assert "--max-wait" in impatient.stderr
    assert "after 6 attempts" in comment(server.env).stderr


def test_a_post_that_may_have_worked_is_not_repeated(server):
    server.mishaps["POST"] = [(502, b"<html>Bad gateway</html>", {})]
    assert comment(server.env).exit_code == 2
    assert server.writes() == ["POST"]


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_names_the_scope_and_not_the_token(server, status):
    server.mishaps["POST"] = [(status, {"message": f"no\n::error::{TOKEN}"}, {})]
    result = comment(server.env)
    assert result.exit_code == 2
    assert ("`api`" if isinstance(server, GitLab) else "pull-requests: write") in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_the_token_goes_to_no_other_server(server):
    with GitHub() as other:
        for number in range(101):
            server.add_note(f"Remark {number}")
        server.link_origin = other.origin
        assert comment(server.env).exit_code == 0
        server.mishaps["GET"] = [(302, {}, {"Location": f"{other.origin}/api/v4/user"})]
        assert "sent nowhere else" in comment(server.env).stderr
    assert other.requests == []


def test_a_renamed_repository_is_followed(github):
    moved = {"Location": f"{github.origin}/api/v3/repos/org/shop/issues/7/comments"}
    github.mishaps = {"GET": [(301, {}, moved)], "POST": [(307, {}, moved)]}
    assert comment(github.env | {"GITHUB_REPOSITORY": "org/old"}).exit_code == 0
    assert len(github.notes) == 1


def test_gitlab_pages_without_links(gitlab):
    gitlab.link_origin = None
    for number in range(230):
        gitlab.add_note(f"Remark {number}")
    comment(gitlab.env)
    assert "up to date" in comment(gitlab.env).stderr


def test_flags_take_the_place_of_the_job(gitlab, github):
    flags = ["--forge=gitlab", f"--api-url={gitlab.origin}/api/v4/", "--project=group/shop"]
    result = comment(github.env | {"RESLINT_TOKEN": f"{TOKEN}\n"}, args=[*flags, "--number=7"])
    assert (result.exit_code, len(gitlab.notes), github.requests) == (0, 1, [])


def test_the_number_may_come_from_the_event(github, tmp_path):
    (tmp_path / "event").write_text('{"pull_request": {"number": 7}}')
    env = github.env | {"GITHUB_REF": "refs/heads/main", "GITHUB_EVENT_PATH": "event"}
    assert comment(env).exit_code == 0


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"GITLAB_TOKEN": None, "CI_JOB_TOKEN": TOKEN}, "CI_JOB_TOKEN cannot post"),
        ({"GITLAB_TOKEN": None, "GITHUB_TOKEN": TOKEN}, "there is no token"),
        ({"CI_JOB_TOKEN": TOKEN}, "GITLAB_TOKEN holds CI_JOB_TOKEN"),
        ({"GITLAB_TOKEN": f"{TOKEN}\nx"}, "no token has"),
        ({"CI_MERGE_REQUEST_IID": None}, "--number"),
        ({"CI_MERGE_REQUEST_IID": "7/notes"}, "cannot be 7/notes"),
        ({"CI_MERGE_REQUEST_PROJECT_ID": None}, "--project"),
        ({"CI_API_V4_URL": None}, "--api-url"),
        ({"CI_API_V4_URL": "api/v4"}, "plain URL"),
        ({"CI_API_V4_URL": None, "GITLAB_CI": None}, "neither GitLab CI nor GitHub Actions"),
        ({"CI_SERVER_TLS_CA_FILE": "absent.pem"}, "absent.pem"),
    ],
)
def test_a_job_that_cannot_post_is_told_why(gitlab, changes, cause):
    result = comment(gitlab.env | changes)
    assert (result.exit_code, gitlab.requests) == (2, [])
    assert cause in result.stderr


@pytest.mark.parametrize("answer", [b"<html>Sign in</html>", {"a": 1}, [1]])
def test_a_server_that_is_no_api(server, answer):
    server.mishaps["GET"] = [(200, answer, {})]
    assert "check --api-url" in comment(server.env).stderr


def test_a_private_certificate_authority():
    require("openssl")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out ca -subj /CN=test -addext"
    subprocess.run(
        [*command.split(), "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("ca", "key")
    with GitLab(tls) as gitlab:
        assert "SSL_CERT_FILE" in comment(gitlab.env).stderr
        assert gitlab.requests == []
        assert comment(gitlab.env | {"CI_SERVER_TLS_CA_FILE": "ca"}).exit_code == 0


def test_a_dry_run_prints_the_note_and_asks_nobody(server):
    printed = comment({}, finding(), args=["--dry-run"]).stdout
    comment(server.env, finding(), args=["--dry-run"])
    assert server.requests == []
    comment(server.env, finding())
    assert server.notes[0]["body"].partition("\n")[2] == printed.strip()


def edited(**changes):
    data = as_data(report_of([finding()]))
    data["findings"][0] |= changes
    return json.dumps(data)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not JSON"),
        ('{\n"version": 1,,', "-:2:14"),
        pytest.param("[" * 100_000, "cannot be read as JSON", id="deep"),
        (b"\xff\xfe\xfd", "cannot be read as JSON"),
        ("[]", "is not a JSON object"),
        ('{"version": 2}', "version is 1"),
        ('{"version": 1, "workloads": []}', "needs findings"),
        (edited(severity="@all"), "findings[0].severity"),
        (edited(message=["x"]), "findings[0].message must be text"),
        (edited(object=None), "findings[0].object must be a mapping"),
        (edited(location={"path": "a", "line": "1 @all"}), "findings[0].location.line"),
    ],
)
def test_a_malformed_report_posts_nothing(github, content, cause):
    result = comment(github.env, content=content)
    assert (result.exit_code, github.requests) == (2, [])
    assert cause in result.stderr


def test_a_missing_report():
    done = reslint("comment", "absent.json", "--dry-run")
    assert done.returncode == 2
    assert "--output json=FILE" in done.stderr


def test_a_closed_standard_input_is_named():
    command = [sys.executable, "-m", "reslint", "comment", "-", "--dry-run"]
    done = subprocess.run(command, capture_output=True, preexec_fn=lambda: os.close(0))
    assert done.returncode == 2 and b"standard input is closed" in done.stderr
