"""`reslint comment`"""

import json
import os

import click

import reslint_schemas
from reslint.cli.output import emit, tell
from reslint.config.schema import check_schema
from reslint.errors import InputError, Location
from reslint.forge.client import Client
from reslint.forge.destination import Given, destination
from reslint.forge.github import PullRequest
from reslint.forge.gitlab import MergeRequest
from reslint.forge.threads import update_threads
from reslint.read.document import Document
from reslint.read.files import read_bounded
from reslint.read.root import RootFolder
from reslint.report.digest import Digest
from reslint.report.json_report import VERSION
from reslint.report.markdown import note

_HOW_TO_WRITE = "write one with `reslint check --output json=FILE`"


@click.command()
@click.argument("path", metavar="REPORT.json", type=click.Path(allow_dash=True, readable=False))
@click.option("--dry-run", is_flag=True, help="Print the note and post nothing; needs no token.")
@click.option("--key", metavar="NAME", help="Gives this job a note of its own.")
@click.option("--no-threads", is_flag=True, help="On GitLab, leave the lines of the diff alone.")
@click.option("--forge", type=click.Choice(["gitlab", "github"]), help="Instead of the job's.")
@click.option("--api-url", metavar="URL", help="Such as https://git.example/api/v4.")
@click.option("--project", metavar="NAME", help="GitLab's id or path, or GitHub's OWNER/NAME.")
@click.option("--number", metavar="N", help="Of the merge or pull request.")
@click.option(
    "--max-wait",
    metavar="SECONDS",
    type=click.IntRange(0, 86_400),
    default=180,
    show_default=True,
    help="How long to wait for rate limits, in all.",
)
def comment(
    path: str, dry_run: bool, key: str | None, no_threads: bool, max_wait: int, **flags: str | None
) -> None:
    """Post a JSON report as one note on the GitLab merge request or GitHub pull request.

    A later run edits that note. In CI the request is known from the job. The token is read from
    RESLINT_TOKEN, else from GITLAB_TOKEN or GITHUB_TOKEN.

    \b
      reslint check --targets --base origin/main --output json=report.json
      reslint comment report.json
    """
    found = _read(path)
    if dry_run:
        emit(note(found, key))
        return

    client = Client(destination(Given(**flags), os.environ), max_wait, tell)
    request = MergeRequest(client) if client.to.forge == "gitlab" else PullRequest(client)
    tell(request.publish(note(found, key), key))
    if isinstance(request, MergeRequest) and not no_threads:
        tell(update_threads(request, found, key))


def _read(path: str) -> Digest:
    try:
        with click.open_file(path, "rb") as file:
            report = json.loads(read_bounded(file))
        if not isinstance(report, dict) or report.get("version") != VERSION:
            raise InputError(f"it is not a JSON object whose version is {VERSION}")
        document = Document(report, path, lambda _: Location(path))
        check_schema(document, reslint_schemas.load("report.schema"))
        return Digest(report, RootFolder("."))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; {_HOW_TO_WRITE}") from None
    except json.JSONDecodeError as error:
        at = Location(path, error.lineno, error.colno)
        raise InputError(f"not JSON ({error.msg}); {_HOW_TO_WRITE}", at) from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} cannot be read as JSON; {_HOW_TO_WRITE}") from None
    except InputError as error:
        raise InputError(f"{path} is no report: {error.message}; {_HOW_TO_WRITE}") from None
