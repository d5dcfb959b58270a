"""Reads the parts of the config: paths, lists, `waivers` and `workloads`."""

import os
from collections.abc import Callable, Sequence
from datetime import date
from fnmatch import fnmatchcase

from reslint.config.settings import ObjectPattern, Waiver, WorkloadSetting
from reslint.errors import InputError
from reslint.read.document import Document, Field
from reslint.read.paths import beside
from reslint.wording import suggestion


class CopiedConfig(Document, kw_only=True):
    """A config in a copy of its work tree, whose absolute paths must not lead back there."""

    relocate: Callable[[str], str]


def path_in_config(written: Field) -> str:
    """Paths in the config lead from its own folder."""
    config = written.document
    path = beside(os.path.dirname(config.path), written.text)
    return config.relocate(path) if isinstance(config, CopiedConfig) else path


def one_or_more(field: Field) -> list[Field]:
    return [field] if field.text else list(field)


def read_workload_setting(entry: Field, targets: Sequence[str]) -> WorkloadSetting:
    return WorkloadSetting(
        object=_pattern(entry["object"]),
        at=entry,
        target=_target(entry["target"], targets),
        pods_needed=entry["pods_needed"].integer,
        singleton=entry["singleton"].text or None,
        quorum=entry["quorum"].value,
        needs=tuple(one_or_more(entry["needs"])),
        optional=tuple(one_or_more(entry["optional"])),
    )


def read_waiver(entry: Field, targets: Sequence[str]) -> Waiver:
    return Waiver(
        rules=tuple(rule.text for rule in one_or_more(entry["rules"])),
        object=_pattern(entry["object"]),
        target=_target(entry["target"], targets),
        reason=entry["reason"].text,
        until=_day(entry["until"]) if entry["until"] else None,
        at=entry,
    )


def _pattern(written: Field) -> ObjectPattern:
    match written.text.split("/"):
        case [""] | ["*"]:
            return ObjectPattern()
        case [kind, name]:
            return ObjectPattern(kind, "*", name)
        case [kind, namespace, name]:
            return ObjectPattern(kind, namespace, name)
    message = f"{written} must read Kind/namespace/name or Kind/name, as in Deployment/shop/web"
    raise InputError(message, written.location)


def _target(written: Field, targets: Sequence[str]) -> str | None:
    # With no targets in the config, the name is that of a chart found on the command line.
    if written and targets and not any(fnmatchcase(name, written.text) for name in targets):
        message = f"no target is called {written.text}{suggestion(written.text, targets)}"
        raise InputError(message, written.location)
    return written.text or None


def _day(written: Field) -> date:
    try:
        return date.fromisoformat(written.text)
    except ValueError:
        message = f"{written} must be a date written as YYYY-MM-DD, not {written.text}"
        raise InputError(message, written.location) from None
