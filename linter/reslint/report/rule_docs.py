"""The rules in words: the list of `reslint rules`, `reslint explain` and the rule reference."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from textwrap import dedent

from reslint.engine.registry import all_rules
from reslint.engine.rule_settings import RuleSettings
from reslint.report import Style
from reslint.rule import Rule

_HEADING = re.compile(r"^(Why|Bad|Good):[ \n]", re.MULTILINE)


def sections(rule: Rule) -> dict[str, str]:
    """The text under `Why`, `Bad` and `Good`; what stands before them is under ``""``."""
    first, *rest = _HEADING.split(rule.doc)
    named = {name: dedent(text).strip() for name, text in zip(rest[::2], rest[1::2], strict=True)}
    return {"": first.strip(), **named}


def explanation(rule: Rule, severity: str) -> str:
    options = "".join(f"\n  {line}" for line in _options(rule))
    return f"{rule.id} ({severity})\n\n{rule.doc}\n" + (f"\nOptions:{options}\n" if options else "")


def as_text(settings: RuleSettings, style: Style) -> str:
    lines = []
    id_width = max(map(len, all_rules()))
    for group, members in groupby(all_rules().values(), key=lambda rule: rule.group):
        lines.append(style.paint(group, "bold"))
        for rule in members:
            lead = f"  {rule.id:{id_width}}  {settings.severities[rule.id].value:7}  "
            first, *rest = style.lines(rule.summary, indent=len(lead))
            lines += [lead + first, *(" " * len(lead) + line for line in rest)]
        lines.append("")
    return "\n".join([*lines, "More on each: reslint explain RULE", ""])


def as_json(settings: RuleSettings) -> str:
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


def reference(rules: Iterable[Rule]) -> str:
    rules = list(rules)
    lines = [
        "# Rules",
        "",
        "<!-- Generated: reslint rules --format markdown > docs/reference/rules.md -->",
        "",
        "Severities are the default profile's; the [config](configuration.md) changes them.",
        "",
        "| Rule | Severity | Fires when |",
        "|---|---|---|",
        *(f"| [`{r.id}`](#{r.id}) | {r.severity.value} | {r.summary} |" for r in rules),
    ]
    for group, members in groupby(rules, key=lambda rule: rule.group):
        lines += ["", f"## {group}"]
        for rule in members:
            lines += _entry(rule)
    return "\n".join([*lines, ""])


def _entry(rule: Rule) -> Iterator[str]:
    yield from ("", f"### {rule.id}")
    for name, text in sections(rule).items():
        if name in ("Bad", "Good"):
            yield from ("", f"{name}:", "", "```yaml", text, "```")
        else:
            yield from ("", f"**{name}:** {text}" if name else text)
    if rule.options:
        yield from ("", "Options:", "", *(f"- {line}" for line in _options(rule)))


def _options(rule: Rule) -> Iterator[str]:
    for name, option in rule.options.items():
        yield f"`{name}` (default `{json.dumps(option.default)}`): {option.help}"
