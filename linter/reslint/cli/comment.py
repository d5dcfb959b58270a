"""`reslint comment`"""

import os

import click

from reslint.cli.output import emit, tell
from reslint.forge.client import Client
from reslint.forge.destination import Given, destination
from reslint.forge.github import PullRequest
from reslint.forge.gitlab import MergeRequest
from reslint.forge.notes import Outdated
from reslint.forge.threads import update_threads
from reslint.report.digest import read_digest
from reslint.report.markdown import note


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
    found = read_digest(path)
    if dry_run:
        emit(note(found, key))
        return

    client = Client(destination(Given(**flags), os.environ), max_wait, tell)
    request = MergeRequest(client) if client.to.forge == "gitlab" else PullRequest(client)
    try:
        tell(request.publish(note(found, key), key))
    except Outdated as reason:
        tell(f"Left the note alone: {reason}.")
        return
    if isinstance(request, MergeRequest) and not no_threads:
        tell(update_threads(request, found, key))
