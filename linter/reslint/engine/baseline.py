"""The file of accepted findings, which lets a team see only what is new."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from reslint.engine.identity import Home, moved
from reslint.engine.places import Places
from reslint.engine.result import ObjectId, Reported
from reslint.errors import InputError, Location
from reslint.rule import Severity
from reslint.write import write_atomically

VERSION = 1
_REMEDY = "write it again with --write-baseline"
_MARK = re.compile("[0-9a-f]{32}")

Entry = dict[str, Any]


def accepted(entries: Sequence[Entry], places: Places) -> dict[str, Severity]:
    """By today's fingerprint, the severity at which each finding was accepted."""
    files = {(place.home.target, _spelt(about), place.file) for about, place in places.copies()}
    known = {}
    for entry in entries:
        mark, target, file = entry["fingerprint"], entry.get("target"), entry.get("file")
        known[mark] = Severity.WARNING if entry.get("severity") == "warning" else Severity.ERROR
        if file and (target, entry.get("object"), file) in files and _MARK.fullmatch(mark):
            # It has not moved, but may have gained its first copy since, or lost its last.
            known[moved(mark, Home(target), Home(target, file))] = known[mark]
    return known


def write_baseline(
    path: str,
    findings: Iterable[Reported],
    places: Places,
    was_checked: Callable[[str | None, str], bool],
) -> int:
    """Entries for a target and rule that were not checked stay. Returns how many there are."""
    is_there = os.path.isfile(path) and os.path.getsize(path) > 0
    kept = [
        entry
        for entry in (read_baseline(path) if is_there else ())
        if not was_checked(entry.get("target"), entry["rule"])
    ]
    fresh = (_entry(finding, places) for finding in findings)
    entries = {entry["fingerprint"]: entry for entry in (*kept, *fresh)}
    # One finding to a line, in a fixed order, so that diffs are short and merges are easy.
    lines = sorted(f"\n    {json.dumps(entry)}" for entry in entries.values())
    text = f'{{\n  "version": {VERSION},\n  "findings": [{",".join(lines)}\n  ]\n}}\n'
    write_atomically(path, text.encode())
    return len(entries)


def _spelt(about: ObjectId) -> str:
    return "/".join(filter(None, about))


def _entry(finding: Reported, places: Places) -> Entry:
    place = places.of(finding)
    return {
        "target": finding.target,
        "object": _spelt(finding.object),
        **({"file": place.file} if place and place.file else {}),
        "rule": finding.rule,
        "severity": finding.severity.value,
        "fingerprint": finding.fingerprint,
    }


def read_baseline(path: str) -> list[Entry]:
    try:
        with open(path, "rb") as stream:
            content = json.load(stream)
    except OSError as error:
        raise InputError(f"cannot read the baseline {path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        message = f"the baseline is not JSON ({error.msg}); mend it, or delete it and {_REMEDY}"
        raise InputError(message, Location(path, error.lineno, error.colno)) from None
    except (ValueError, RecursionError):
        content = None
    version = content.get("version") if isinstance(content, dict) else None
    if type(version) is int and version > VERSION:
        raise InputError(f"the baseline has format {version}; upgrade reslint", Location(path))
    entries = content.get("findings") if version == VERSION else None
    if not isinstance(entries, list) or not all(map(_is_entry, entries)):
        raise InputError("this is not a reslint baseline", Location(path))
    return entries


def _is_entry(entry: object) -> bool:
    return (
        isinstance(entry, dict)
        and all(isinstance(entry.get(key), str) for key in ("fingerprint", "rule"))
        and all(isinstance(entry.get(key), str | None) for key in ("target", "object", "file"))
    )
