"""Finds the rules: ours and other packages', all through one entry point."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from types import ModuleType

from reslint.errors import InputError
from reslint.rule import Rule
from reslint.wording import suggestion

ENTRY_POINT = "reslint.rules"
_OUR_GROUPS = (
    "Checklist",
    "Outage and rollout",
    "Quorum and platform",
    "Manifest",
    "Live cluster",
    "Waivers",
)


@cache
def all_rules() -> dict[str, Rule]:
    """By id, in the order in which they are listed."""
    from importlib.metadata import entry_points

    rules: dict[str, Rule] = {}
    for entry in entry_points(group=ENTRY_POINT):
        try:
            found = list(_rules_in(entry.load()))
        except Exception as error:
            raise InputError(f"cannot load the rules of {entry.value}: {error!r}") from error
        for rule in found:
            if (first := rules.setdefault(rule.id, rule)) is not rule:
                raise InputError(f"{first.module} and {rule.module} both define {rule.id}")
    if not rules:
        raise InputError("no rule is installed; install reslint with pip")
    return {rule.id: rule for rule in sorted(rules.values(), key=_listing_order)}


def find_rule(rule_id: str) -> Rule:
    rules = all_rules()
    if rule_id not in rules:
        raise InputError(unknown_rule(rule_id))
    return rules[rule_id]


def unknown_rule(rule_id: str) -> str:
    return f"unknown rule {rule_id}{suggestion(rule_id, all_rules()) or '; see reslint rules'}"


def _rules_in(loaded: object) -> Iterator[Rule]:
    """An entry point names a rule, a module of rules, or a package of such modules."""
    if isinstance(loaded, Rule):
        yield loaded
        return
    if not isinstance(loaded, ModuleType):
        raise TypeError("it is neither a rule nor a module")
    yield from (value for value in vars(loaded).values() if isinstance(value, Rule))
    for folder in getattr(loaded, "__path__", ()):
        for name in sorted(os.listdir(folder)):
            if name.endswith(".py") and not name.startswith(("_", ".")):
                yield from _rules_in(import_module(f"{loaded.__name__}.{name[:-3]}"))


def _listing_order(rule: Rule) -> tuple[int, str, str]:
    rank = _OUR_GROUPS.index(rule.group) if rule.group in _OUR_GROUPS else len(_OUR_GROUPS)
    return rank, rule.group, rule.id
