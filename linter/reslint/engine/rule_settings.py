"""Each rule's severity and options, and the check that the config names only what exists."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from reslint.config.entries import one_or_more
from reslint.engine.registry import all_rules, find_rule, manifest_rules
from reslint.errors import InputError
from reslint.read.document import Field
from reslint.record import Record
from reslint.rule import Option, Rule, Severity
from reslint.sources.config import Config
from reslint.wording import listed, suggestion


class Selection(Record):
    """The rule ids of `--select` and `--ignore`."""

    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    #: These run though they are off by default, and leave no other rule out.
    switched_on: tuple[str, ...] = ()

    @classmethod
    def of(cls, select: Iterable[str], ignore: Iterable[str]) -> "Selection":
        """Raises InputError for an id that no rule has."""
        return cls(*(tuple(find_rule(name).id for name in names) for names in (select, ignore)))

    def includes(self, rule_id: str) -> bool:
        return rule_id not in self.ignore and (not self.select or rule_id in self.select)


EVERY_RULE = Selection()


class RuleSettings(Record):
    """How the rules are set for one release, by rule id."""

    severities: Mapping[str, Severity]
    options: Mapping[str, Mapping[str, Any]]
    #: Those that are on and selected.
    active: tuple[Rule, ...]


def shipped_settings() -> RuleSettings:
    """With no profile, config or selection."""
    return rule_settings({}, rules=manifest_rules().values())


def rule_settings(
    configured: Mapping[str, Mapping[str, Any]],
    selection: Selection = EVERY_RULE,
    rules: Collection[Rule] = (),
) -> RuleSettings:
    """For these rules, else for all. `configured` is `Settings.rules`."""
    severities, options, active = {}, {}, []
    for rule in rules or all_rules().values():
        written = configured.get(rule.id, {})
        severity = Severity(written.get("severity", rule.severity))
        # Asking for a rule by name switches on one that is off by default, not by the config.
        is_asked_for = rule.id in selection.select or rule.id in selection.switched_on
        if severity is Severity.OFF and is_asked_for and "severity" not in written:
            severity = Severity.WARNING
        severities[rule.id] = severity
        options[rule.id] = {
            key: written.get(key, option.default) for key, option in rule.options.items()
        }
        if severity is not Severity.OFF and selection.includes(rule.id):
            active.append(rule)
    return RuleSettings(severities, options, tuple(active))


def check_rule_names(config: Config) -> None:
    for waiver in config.settings.waivers:
        for at in one_or_more(waiver.at["rules"]):
            find_rule(at.text, at.location)
    for section in config.rule_sections:
        for rule_id, entry in section.entries():
            rule = find_rule(rule_id, entry.location)
            for key, at in entry.entries():
                if key != "severity":
                    _check_option(rule, key, at)


def _check_option(rule: Rule, key: str, at: Field) -> None:
    if key not in rule.options:
        known = ["severity", *rule.options]
        hint = suggestion(key, known) or f"; it takes {listed(known)}"
        raise InputError(f"{rule.id} has no option {key}{hint}", at.location)
    if expected := _expected(rule.options[key], at.value):
        raise InputError(f"{at} must be {expected}", at.location)


def _expected(option: Option, value: object) -> str | None:
    """What the value should have been, if it is not."""
    default, choices = option.default, option.choices
    if isinstance(default, bool):
        return None if isinstance(value, bool) else "true or false"
    if isinstance(default, int):
        most = option.most
        fits = type(value) is int and value >= 0 and (most is None or value <= most)
        return None if fits else "a whole number from 0 " + (f"to {most}" if most else "up")
    if isinstance(default, list | tuple):
        fits = isinstance(value, list) and (not choices or all(item in choices for item in value))
        return None if fits else "a list" + (f" of {listed(choices, 'or')}" if choices else "")
    if choices:
        return None if value in choices else listed(choices, "or")
    return "text" if isinstance(default, str) and not isinstance(value, str) else None
