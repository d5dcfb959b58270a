"""Names each release that a repository declares, and that a run neither judges nor may skip."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reslint.config.file import FILE_NAMES
from reslint.errors import InputError, Location, NotJudgedError, Unjudged
from reslint.sources.config import Config
from reslint.sources.declaration import Reason
from reslint.sources.declared.ledger import Extent, Ledger
from reslint.sources.discover.targets import release_folder
from reslint.sources.load import read_targets
from reslint.sources.source import LoadedTarget, Progress, Target
from reslint.wording import count, listed

_UNCOVERED = Reason("no target covers that path", "add a target, or")
_UNUSED = Reason("no target uses those values", "give them to a chart (-f, or a target), or")
_MOST_NAMED = 5


def extent_of(paths: Sequence[str], targets: Sequence[Target], config: Config) -> Extent:
    """For the targets that these paths, or none, stand for."""
    if paths or any("-" in target.paths for target in targets):
        return Extent([release_folder(path) for path in paths if path != "-"])
    return Extent([config.folder], is_config=bool(config.targets))


class Account(NamedTuple):
    errors: list[NotJudgedError]
    notes: list[str]


def read_and_account(
    sources: Sequence[LoadedTarget],
    config: Config,
    extent: Extent,
    progress: Progress | None = None,
) -> tuple[list[LoadedTarget], Account]:
    """Also reads the targets that judge what the sources declare, so that their verdicts count."""
    ledger = Ledger(sources, config, extent)
    while targets := ledger.unread_stand_ins():
        ledger.add(read_targets(targets, progress))
    return ledger.sources, _account(ledger, config)


def account_for(sources: Sequence[LoadedTarget], config: Config, extent: Extent) -> Account:
    """For `fix`, or for no source. A target of the config counts without being read."""
    return _account(Ledger(sources, config, extent, are_fixed=True), config)


def unjudged_files(config: Config) -> list[str]:
    """The files that declare what the working folder's new config does not judge."""
    ledger = Ledger([], config, Extent(["."], is_config=True))
    declarations = [found for folder in ledger.surveys for found in folder.declarations]
    covers = ledger.covers_of(declarations)
    paths = [found.location.path for found, cover in covers if isinstance(cover, Reason)]
    return sorted({path.replace(os.sep, "/") for path in (*paths, *ledger.unused_values())})


def _account(ledger: Ledger, config: Config) -> Account:
    declared = [(cover, found) for found, cover in ledger.covers if isinstance(cover, Reason)]
    named = [(reason, found) for reason, found in declared if not ledger.is_unlisted(found)]
    gaps = [(reason, Unjudged(d.kind, d.name, d.location)) for reason, d in named]
    gaps += [(_UNCOVERED, found) for found in (*ledger.uncovered(), *ledger.hidden_by_charts())]
    gaps += [(_UNUSED, Unjudged("values file", p, Location(p))) for p in ledger.unused_values()]
    groups: dict[tuple[str, Reason], dict[Unjudged, str]] = defaultdict(dict)
    for reason, unjudged in gaps:
        groups[unjudged.kind, reason.about("")].setdefault(unjudged, reason.detail)
    errors = [_error(members, reason, config) for (_, reason), members in groups.items()]
    notes = []
    if skipped := len(declared) - len(named):
        notes.append(
            f"Not judged, as `unlisted` in the config: {count(skipped, 'declared release')}."
        )
    judged = (found for found, cover in ledger.covers if not isinstance(cover, Reason))
    if trusted := dict.fromkeys(f"{d.kind} {d.name}" for d in judged if d.has_unread_values):
        notes.append(f"Values of {listed(trusted)} that cannot be read are taken from the config.")
    return Account(errors, notes + ledger.notes())


def uncovered_paths(errors: Iterable[InputError]) -> list[str]:
    """The charts, kustomizations, manifests and values files that these errors name."""
    releases = (r for error in errors if isinstance(error, NotJudgedError) for r in error.releases)
    kinds = ("chart", "kustomization", "manifest", "values file")
    return [release.name for release in releases if release.kind in kinds]


def _error(details: dict[Unjudged, str], reason: Reason, config: Config) -> NotJudgedError:
    members = list(details)
    kind, name, first = members[0]
    entry = f"{kind}/{name}" if first.path == "-" else "the path"
    remedy = f"{reason.remedy} name {entry} under `unlisted` in {config.path or FILE_NAMES[0]}"
    if len(members) == 1:
        cause = _with_remarks(reason.cause, details[members[0]])
        message = f"{kind} {name} is not judged, as {cause}; {remedy}"
    else:
        subject = count(len(members), kind)
        message = f"{subject} are not judged, as {reason.cause}: {_names(details)}; {remedy}"
    return NotJudgedError(message, members)


def _names(details: dict[Unjudged, str]) -> str:
    if len(details) > _MOST_NAMED:
        names = listed((member.name for member in details), most=_MOST_NAMED)
        return f"{names} (--format json lists all)"
    placed = (
        _with_remarks(name, "" if at.path == "-" or at.path.startswith(name) else at.path, detail)
        for (_, name, at), detail in details.items()
    )
    return listed(placed, most=_MOST_NAMED)


def _with_remarks(text: str, *remarks: str) -> str:
    return f"{text} ({': '.join(filter(None, remarks))})" if any(remarks) else text
