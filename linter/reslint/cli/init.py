"""`reslint init`"""

import click

from reslint.cli.output import can_ask, progress_on_a_terminal, tell
from reslint.config.load import load_profile, profile_names
from reslint.config.settings import Flags
from reslint.project.init.new_config import write_new_config
from reslint.project.init.proposed_profile import ProposedProfile
from reslint.read.root import RootFolder


@click.command()
@click.option(
    "--profile",
    type=click.Choice(profile_names()),
    help="The zones and thresholds to judge by. Without it, one is proposed.",
)
@click.option("--force", is_flag=True, help="Replace an existing config.")
@click.option(
    "--allow-commands", is_flag=True, help="Run helmfile, to leave out the charts that it deploys."
)
@click.option("--offline", is_flag=True, help="Fetch no chart.")
def init(profile: str | None, force: bool, allow_commands: bool, offline: bool) -> None:
    """Write a .reslint.yaml that lists the charts, kustomizations and manifests found here."""
    flags = Flags(profile=profile, allow_commands=allow_commands or None, offline=offline)
    root = RootFolder(".")
    with progress_on_a_terminal() as progress:
        lines = write_new_config(root, flags, force=force, confirm=_confirm, progress=progress)
    tell(*lines)


def _confirm(proposed: ProposedProfile) -> str:
    if not can_ask():
        return proposed.name
    width = max(map(len, profile_names()))
    tell(*(f"  {name:{width}}  {load_profile(name).description}" for name in profile_names()))
    if proposed.reason:
        tell(f"It looks like {proposed.name}: {proposed.reason}.")
    choice = click.Choice(profile_names())
    question = "Which profile fits your cluster?"
    return str(click.prompt(question, proposed.name, type=choice, show_choices=False, err=True))
