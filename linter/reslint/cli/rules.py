"""`reslint rules`"""

import json
from itertools import groupby

import click

from reslint.cli.options import with_project
from reslint.cli.output import emit, terminal_style
from reslint.engine.registry import all_rules
from reslint.engine.rule_settings import RuleSettings, rule_settings
from reslint.project.project import Project
from reslint.report.rule_docs import reference


@click.command()
@with_project(charts=False, selection=False)
@click.option(
    "--format", "format_name", type=click.Choice(["text", "json", "markdown"]), default="text"
)
def rules(project: Project, format_name: str) -> None:
    """List the rules, with their severity here."""
    if format_name == "markdown":
        emit(reference(all_rules().values()))
    else:
        settings = rule_settings(project.config.settings.rules)
        emit(_as_json(settings) if format_name == "json" else _as_text(settings))


def _as_text(settings: RuleSettings) -> str:
    style, lines = terminal_style(), []
    id_width = max(map(len, all_rules()))
    for group, members in groupby(all_rules().values(), key=lambda rule: rule.group):
        lines.append(style.paint(group, "bold"))
        for rule in members:
            lead = f"  {rule.id:{id_width}}  {settings.severities[rule.id].value:7}  "
            first, *rest = style.lines(rule.summary, indent=len(lead))
            lines += [lead + first, *(" " * len(lead) + line for line in rest)]
        lines.append("")
    return "\n".join([*lines, "More on each: reslint explain RULE", ""])


def _as_json(settings: RuleSettings) -> str:
    listing = [
        {
            "id": rule.id,
            "group": rule.group,
            "severity": settings.severities[rule.id].value,
            "summary": rule.summary,
            "options": settings.options[rule.id],
        }
        for rule in all_rules().values()
    ]
    return json.dumps({"version": 1, "rules": listing}, indent=2) + "\n"
