"""The user's own descriptions of data stores."""

import re
from collections.abc import Mapping
from typing import Any

import reslint_schemas
from reslint.errors import InputError
from reslint.read.document import Field

#: These become parts of longer patterns.
_EMBEDDED = ("image_pattern", "programs")


def read_stores(entries: Field) -> tuple[Mapping[str, Any], ...]:
    """Return the entries, which fit the schema, once their patterns are known to compile."""
    described = reslint_schemas.load("config.schema")["$defs"]["store"]["properties"]
    for entry in entries:
        for key, at in entry.entries():
            if described[key].get("$ref") == "#/$defs/regex":
                _compile(at.text, at)
            elif described[key].get("$ref") == "#/$defs/store_settings":
                _check_settings(at)
            if key in _EMBEDDED and re.match(r"\(\?[a-zA-Z]+\)", at.text):
                raise InputError(f"{at} takes flags only in a group, as in (?i:name)", at.location)
        for image_and_pattern, at in entry["defaults"].entries():
            _compile(image_and_pattern.partition(" ")[2], at)
    return tuple(entry.value for entry in entries)


def _check_settings(settings: Field) -> None:
    for at in settings:
        if "(" in at.text and not _compile(at.text, at).groups:
            raise InputError(f"{at} needs a group around the value", at.location)


def _compile(pattern: str, at: Field) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise InputError(f"{at} is no regular expression: {error}", at.location) from None
