"""Which merge request to write to, and with which token: from the flags, else the CI job."""

import json
import re
from collections.abc import Mapping
from functools import reduce
from operator import getitem
from typing import NamedTuple
from urllib.parse import urlsplit

from reslint.errors import InputError
from reslint.record import Record, replace

TOKEN_NEEDS = {
    "gitlab": "a personal, project or group access token with the scope `api` and the role "
    "Reporter (Developer to resolve threads)",
    "github": "a token with the permission `pull-requests: write` (a classic one: the scope "
    "`repo`); the GITHUB_TOKEN of a pull request from a fork can only read",
}
_TOKEN_VARIABLES = {
    "gitlab": ("RESLINT_TOKEN", "GITLAB_TOKEN"),
    "github": ("RESLINT_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"),
}
_NUMBER = "[0-9]{1,18}"


class Given(NamedTuple):
    """What the flags say, or what the job does."""

    forge: str | None = None
    api_url: str | None = None
    project: str | None = None
    number: str | None = None


class Pipeline(NamedTuple):
    """A GitLab pipeline or a GitHub workflow run. A retry keeps its number, and its commits."""

    #: Where the numbers count up: on a GitLab instance, or in a GitHub workflow.
    series: str
    number: int


class Destination(Record):
    """A merge or pull request, and how to reach it."""

    forge: str
    api_url: str
    project: str
    number: int
    token: str
    #: More certificate authorities to trust.
    ca_file: str | None = None
    #: The commit of the source branch that was checked, if known.
    commit: str | None = None
    #: The trial merge that was checked in its place, on GitLab.
    merged_result: str | None = None
    #: The job runs for this very request, and does not merely name it.
    is_the_jobs: bool = False
    pipeline: Pipeline | None = None

    def __repr__(self) -> str:
        """Without the token."""
        return f"<{self.project} {self.number} at {self.forge}>"


def destination(flags: Given, env: Mapping[str, str]) -> Destination:
    """There is no default address: a token goes only where the job or the user says."""
    forge = flags.forge or _detected(env)
    job = _gitlab_job(env) if forge == "gitlab" else _github_job(env)
    number, project = flags.number or job.number, flags.project or job.project
    if not number:
        raise InputError("this job is not for a merge or pull request; name one with --number")
    if not re.fullmatch(_NUMBER, number):
        raise InputError(f"the number of the merge or pull request cannot be {number}")
    if not project:
        raise InputError("the project is not known; name it with --project")
    api_url, token = _checked_url(flags.api_url or job.api_url), _token(forge, env)
    to = Destination(forge, api_url, project, int(number), token, is_the_jobs=number == job.number)
    if forge == "github":
        workflow = env.get("GITHUB_WORKFLOW_REF", "").partition("@")[0]
        run = _pipeline(workflow, env.get("GITHUB_RUN_NUMBER", ""))
        return replace(to, commit=_in_event(env, "head", "sha"), pipeline=run)
    checked = env.get("CI_COMMIT_SHA")
    commit = env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or checked
    return replace(
        to,
        commit=commit,
        merged_result=checked if checked != commit else None,
        ca_file=env.get("CI_SERVER_TLS_CA_FILE"),
        pipeline=_pipeline(env.get("CI_API_V4_URL", ""), env.get("CI_PIPELINE_ID", "")),
    )


def _pipeline(series: str, number: str) -> Pipeline | None:
    return Pipeline(series, int(number)) if re.fullmatch(_NUMBER, number) else None


def _detected(env: Mapping[str, str]) -> str:
    if env.get("GITLAB_CI") or env.get("CI_API_V4_URL"):
        return "gitlab"
    if env.get("GITHUB_ACTIONS") or env.get("GITHUB_API_URL"):
        return "github"
    raise InputError(
        "this is neither GitLab CI nor GitHub Actions; give --forge, --api-url, --project and "
        "--number, or print the note with --dry-run"
    )


def _gitlab_job(env: Mapping[str, str]) -> Given:
    # A fork's pipeline runs in another project than its merge request's.
    project = env.get("CI_MERGE_REQUEST_PROJECT_ID") or env.get("CI_PROJECT_ID")
    number = env.get("CI_MERGE_REQUEST_IID")
    # A branch pipeline has only this list of `group/project!7`.
    if not number and (opened := env.get("CI_OPEN_MERGE_REQUESTS")):
        project, _, number = opened.partition(",")[0].rpartition("!")
    return Given("gitlab", env.get("CI_API_V4_URL"), project, number)


def _github_job(env: Mapping[str, str]) -> Given:
    in_ref = re.match(r"refs/pull/(\d+)/", env.get("GITHUB_REF", ""))
    number = in_ref[1] if in_ref else _in_event(env, "number")
    return Given("github", env.get("GITHUB_API_URL"), env.get("GITHUB_REPOSITORY"), number)


def _in_event(env: Mapping[str, str], *keys: str) -> str | None:
    """A field of the pull request that started the workflow."""
    try:
        with open(env.get("GITHUB_EVENT_PATH", ""), "rb") as file:
            return str(reduce(getitem, keys, json.load(file)["pull_request"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _checked_url(url: str | None) -> str:
    """The address is not quoted, as it may hold a password."""
    example = "such as https://git.example/api/v4 or https://api.github.com"
    if not url:
        raise InputError(f"the API's address is not known; give --api-url, {example}")
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or re.search(r"[^!-~]|[@?#]", url):
        raise InputError(f"the API's address must be a plain URL, {example}")
    return url.rstrip("/")


def _token(forge: str, env: Mapping[str, str]) -> str:
    names, needs = _TOKEN_VARIABLES[forge], TOKEN_NEEDS[forge]
    name = next((name for name in names if env.get(name, "").strip()), None)
    if name is None:
        aside = "; CI_JOB_TOKEN cannot post notes" if forge == "gitlab" else ""
        raise InputError(f"there is no token; set {names[0]} or {names[1]} to {needs}{aside}")
    token = env[name].strip()
    if token == env.get("CI_JOB_TOKEN") or token.startswith("glcbt-"):
        raise InputError(f"{name} holds CI_JOB_TOKEN, which cannot post notes; use {needs}")
    if not re.fullmatch("[!-~]+", token):
        raise InputError(f"{name} holds a space or another character that no token has")
    return token
