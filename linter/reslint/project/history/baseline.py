"""The file of accepted findings, which lets a team see only what is new."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from reslint.engine.registry import rule_named
from reslint.engine.result import ReportedFinding
from reslint.errors import InputError, Location
from reslint.project.history.recorded import RecordedObject, is_record, named
from reslint.project.history.renames import RevisionObjects
from reslint.read.files import read_bounded
from reslint.read.root import RootFolder
from reslint.record import Record
from reslint.simulate.verdict import VERDICTS
from reslint.write import write_atomically

VERSION = 1
_REMEDY = "write it again with --write-baseline"

BaselineEntry = dict[str, Any]


class Baseline(Record):
    """The content of a baseline file."""

    entries: list[BaselineEntry]
    #: By name, a digest of what each target was made from, by which a renamed one is known.
    targets: Mapping[str, str]
    #: By target, the config that lists it, or else its own folder. Several may share a baseline.
    origins: Mapping[str, str]
    #: What was true of each object, to see a change for the worse and to follow a rename.
    objects: Sequence[RecordedObject] = ()


def entry_of(finding: ReportedFinding, objects: RevisionObjects) -> BaselineEntry:
    indexed, rule = objects.of(finding), rule_named(finding.rule)
    return {
        "target": finding.target,
        **(named(indexed) if indexed else {"object": "/".join(filter(None, finding.object))}),
        "rule": finding.rule,
        "severity": finding.severity.value,
        **({"verdict": finding.verdict} if finding.verdict else {}),
        **({"stops_pods": finding.stops_pods} if rule and rule.bears_on_verdict else {}),
        **({"environments": sorted(finding.only_in)} if finding.only_in else {}),
        "fingerprint": finding.fingerprint,
    }


def write_baseline(root: RootFolder, path: str, baseline: Baseline) -> None:
    def block(lines: Iterable[str]) -> str:
        """One item to a line, in a fixed order, so that diffs are short and merges are easy."""
        return ",".join(f"\n    {line}" for line in sorted(lines)) + "\n  "

    def mapping(texts: Mapping[str, str]) -> str:
        return "{" + block(json.dumps({name: text})[1:-1] for name, text in texts.items()) + "}"

    keys = (
        f'"version": {VERSION}',
        f'"findings": [{block(map(json.dumps, baseline.entries))}]',
        f'"objects": [{block(map(json.dumps, baseline.objects))}]',
        f'"targets": {mapping(baseline.targets)}',
        f'"origins": {mapping(baseline.origins)}',
    )
    write_atomically(path, ("{\n  " + ",\n  ".join(keys) + "\n}\n").encode(), root.folder)


def read_baseline_if_any(root: RootFolder, path: str) -> Baseline:
    is_there = root.isfile(path) and root.stat(path).st_size > 0
    return read_baseline(root, path) if is_there else Baseline([], {}, {})


def read_baseline(root: RootFolder, path: str) -> Baseline:
    try:
        with root.open(path) as stream:
            content = json.loads(read_bounded(stream))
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
    records = content.get("objects", []) if version == VERSION else None
    if not (
        isinstance(entries, list)
        and isinstance(records, list)
        and all(map(_is_entry, entries))
        and all(map(is_record, records))
    ):
        raise InputError("this is not a reslint baseline", Location(path))
    targets, origins = _texts(content.get("targets")), _texts(content.get("origins"))
    return Baseline(entries, targets, origins, records)


def _texts(mapping: object) -> dict[str, str]:
    return {name: str(text) for name, text in mapping.items()} if isinstance(mapping, dict) else {}


def _is_entry(entry: object) -> bool:
    return (
        isinstance(entry, dict)
        and all(isinstance(entry.get(key), str) for key in ("fingerprint", "rule"))
        and all(isinstance(entry.get(key), str | None) for key in ("target", "object", "file"))
        and isinstance(entry.get("stops_pods"), bool | None)
        and entry.get("verdict") in (None, *VERDICTS)
        and isinstance(environments := entry.get("environments", []), list)
        and all(isinstance(name, str) for name in environments)
    )
