"""`reslint policy`"""

from collections.abc import Sequence

import click

from reslint.cli.options import with_project
from reslint.cli.output import emit, tell
from reslint.policy.header import header
from reslint.policy.manifests import as_yaml, manifests
from reslint.policy.plan import ExportPlan
from reslint.project.project import Project


@click.command()
@click.option(
    "--action",
    type=click.Choice(["warn", "deny"]),
    default="warn",
    show_default=True,
    help="With deny, errors are refused and warnings still warn.",
)
@click.option(
    "--exclude-namespace",
    "excluded",
    metavar="NAMES",
    multiple=True,
    help="Leave these alone too, like the system namespaces; * matches anything.",
)
@with_project(charts=False)
def policy(action: str, excluded: Sequence[str], project: Project) -> None:
    """Print ValidatingAdmissionPolicies that enforce the rules in the API server.

    \b
      reslint policy | kubectl apply -f -

    An update that adds no new violation passes, and scaling is never refused.
    """
    config = project.config
    if config.flags.namespace:
        tell("--namespace does not narrow the policies; --exclude-namespace does.")
    names = [name.strip() for option in excluded for name in option.split(",")]
    plan = ExportPlan(config.settings, project.selection, names, denies=action == "deny")
    emit(header(plan, config) + as_yaml(manifests(plan)))
