"""Finds the rules: ours, and those that other packages name in an entry point."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from types import ModuleType

from reslint import __version__
from reslint.errors import InputError
from reslint.rule import Rule
from reslint.wording import suggestion

ENTRY_POINT = "reslint.rules"
_OUR_PACKAGE = "reslint_rules"
#: The headings of our own rules, in order, and the folder of each.
_OUR_GROUPS = {
    "Checklist": "checklist",
    "Outage and rollout": "outage",
    "Quorum and platform": "quorum",
    "Manifest": "manifest",
    "Live cluster": "live",
    "Waivers": "waivers",
}


@cache
def all_rules() -> dict[str, Rule]:
    """By id, in the order in which they are listed."""
    rules: dict[str, Rule] = {}
    for name, load in _entry_points():
        try:
            found = list(_rules_in(load()))
        except Exception as error:
            raise InputError(f"cannot load the rules of {name}: {error!r}") from error
        for rule in found:
            if (first := rules.setdefault(rule.id, rule)) is not rule:
                raise InputError(f"{first.module} and {rule.module} both define {rule.id}")
    for heading, folder in _OUR_GROUPS.items():
        for rule in rules.values():
            if rule.module.startswith(f"{_OUR_PACKAGE}.{folder}."):
                rule.group = heading
    return {rule.id: rule for rule in sorted(rules.values(), key=_listing_order)}


def find_rule(rule_id: str) -> Rule:
    rules = all_rules()
    if rule_id not in rules:
        raise InputError(unknown_rule(rule_id))
    return rules[rule_id]


def unknown_rule(rule_id: str) -> str:
    return f"unknown rule {rule_id}{suggestion(rule_id, all_rules()) or '; see reslint rules'}"


def _entry_points() -> Iterator[tuple[str, Callable[[], object]]]:
    for folder in _OUR_GROUPS.values():
        yield _OUR_PACKAGE, partial(import_module, f"{_OUR_PACKAGE}.{folder}")
    if _others_may_have_rules():
        from importlib.metadata import entry_points

        entries = entry_points(group=ENTRY_POINT)
        yield from ((entry.value, entry.load) for entry in entries if entry.value != _OUR_PACKAGE)


def _others_may_have_rules() -> bool:
    """A quick look, since `importlib.metadata` would take a tenth of a small run."""
    for folder in sys.path:
        try:
            names = os.listdir(folder or ".")
        except NotADirectoryError:  # an archive
            return True
        except OSError:
            continue
        for name in names:
            if name.lower().endswith("-info") and not name.startswith(f"reslint-{__version__}."):
                path = os.path.join(folder, name, "entry_points.txt")
                with suppress(OSError), open(path, "rb") as stream:
                    if ENTRY_POINT.encode() in stream.read():
                        return True
    return False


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
    return [*_OUR_GROUPS, rule.group].index(rule.group), rule.group, rule.id
