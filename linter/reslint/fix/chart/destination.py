"""Tells a values file from the other YAML of a repository, which values must not be merged into."""

import os
import re
from contextlib import suppress

import reslint_schemas
from reslint.errors import InputError
from reslint.fix.chart.overlay import HEADING
from reslint.fix.files.file import TextFile
from reslint.read.files import SUFFIXES
from reslint.read.paths import content_of, mapping_or_empty
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.target import ChartTarget

#: One or two keys that the chart ignores may be left over from an older version of it.
_MOST_STRANGE_KEYS = 2
_NAMED_AS_VALUES = re.compile("values|overlay|override|resilien|reslint")
_REMEDY = " (if it is values, give it with -f too)"


def other_content(path: str, target: ChartTarget, *, is_listed: bool) -> str | None:
    """What the file is, unless it is values. `is_listed`: a target gives it to Helm."""
    facts, content = reslint_schemas.load("other_tools"), content_of(path)
    spellings = (form(path).replace(os.sep, "/") for form in (os.path.abspath, os.path.realpath))
    for spelling in spellings:
        for name, pattern in facts["paths"].items():
            if re.search(rf"/(?:{pattern})\Z", spelling):
                return str(name)
    file, document = TextFile(content), mapping_or_empty(content, path)
    if file.is_signed:
        return "signed by SOPS, which would no longer decrypt it"
    if document.api_version and document.kind and document.name:
        return f"a {document.kind}, not values"
    if is_listed or HEADING in file.text or not file.text.strip():
        return None
    if not os.path.realpath(path).lower().endswith(SUFFIXES):
        return f"not named as YAML{_REMEDY}"
    keys = set(document.data)
    strange = keys - _keys_read_by(target, keys)
    for name, signatures in facts["keys"].items():
        if any(keys.issuperset(signs) and strange.intersection(signs) for signs in signatures):
            return f"{name}{_REMEDY}"
    has_sections = any(type(document.data[key]) in (dict, list) for key in strange)
    is_foreign = has_sections and not _NAMED_AS_VALUES.search(os.path.basename(path))
    if keys - {"global"} <= strange and (is_foreign or len(strange) > _MOST_STRANGE_KEYS):
        return f"made of keys that the chart does not know{_REMEDY}"
    return None


def _keys_read_by(target: ChartTarget, keys: set[str]) -> set[str]:
    """All of them if the chart cannot be had: the run will say so, and write nothing."""
    with suppress(InputError):
        return {"global", *Chart(target.installation().chart).value_keys}
    return keys
