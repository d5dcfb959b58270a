"""`reslint rules`"""

import click

from reslint.cli.options import with_project
from reslint.cli.output import emit, terminal_style
from reslint.engine.registry import all_rules
from reslint.engine.rule_settings import rule_settings
from reslint.project.project import Project
from reslint.report import rule_docs


@click.command()
@with_project(charts=False, selection=False)
@click.option(
    "--format", "format_name", type=click.Choice(["text", "json", "markdown"]), default="text"
)
def rules(project: Project, format_name: str) -> None:
    """List the rules, with their severity here."""
    settings = rule_settings(project.config.settings.rules)
    if format_name == "markdown":
        emit(rule_docs.reference(all_rules().values()))
    elif format_name == "json":
        emit(rule_docs.as_json(settings))
    else:
        emit(rule_docs.as_text(settings, terminal_style()))
