"""`reslint explain`"""

import click

from reslint.cli.options import with_project
from reslint.cli.output import emit
from reslint.engine.registry import all_rules, find_rule
from reslint.engine.rule_settings import rule_settings
from reslint.project.project import Project
from reslint.report.rule_docs import explanation


def _complete(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [rule_id for rule_id in all_rules() if rule_id.startswith(typed)]


@click.command()
@click.argument("rule_id", metavar="RULE", shell_complete=_complete)
@with_project(charts=False, selection=False)
def explain(rule_id: str, project: Project) -> None:
    """Say when a rule fires, why, and what to write."""
    rule = find_rule(rule_id)
    severity = rule_settings(project.config.settings.rules).severities[rule.id]
    emit(explanation(rule, severity.value))
