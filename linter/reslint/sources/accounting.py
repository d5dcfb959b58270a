"""Names each release that a repository declares, and that a run neither judges nor may skip."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reslint.config.file import FILE_NAMES
from reslint.config.settings import Config, Target
from reslint.errors import InputError, Location, NotJudgedError, Unjudged
from reslint.sources.declared.declaration import Reason
from reslint.sources.ledger import Extent, Ledger, may_declare
from reslint.sources.source import Source
from reslint.sources.targets import config_folder, release_folder
from reslint.wording import count, listed

_UNCOVERED = Reason("no target covers that path", "add a target, or")
_UNUSED = Reason("no target uses those values", "give them to a chart (-f, or a target), or")
_MOST_NAMED = 5


def extent_of(paths: Sequence[str], targets: Sequence[Target], config: Config) -> Extent:
    """For the targets that these paths, or none, stand for."""
    if paths or any("-" in target.paths for target in targets):
        return Extent([release_folder(path) for path in paths if path != "-"])
    return Extent([config_folder(config)], is_config=bool(config.targets))


class Account(NamedTuple):
    errors: list[NotJudgedError]
    notes: list[str]


def account_for(sources: Sequence[Source], config: Config, extent: Extent) -> Account:
    if not sources and extent.changed is not None and not any(map(may_declare, extent.changed)):
        return Account([], [])  # Most commits need no search.
    ledger = Ledger(sources, config, extent)
    declared = list(ledger.gaps(ledger.declarations()))
    named = [(reason, found) for reason, found in declared if not ledger.is_unlisted(found)]
    gaps = [(reason, Unjudged(d.kind, d.name, d.location)) for reason, d in named]
    gaps += [(_UNCOVERED, found) for found in (*ledger.uncovered(), *ledger.hidden_by_charts())]
    gaps += [(_UNUSED, Unjudged("values file", p, Location(p))) for p in ledger.unused_values()]
    groups: dict[tuple[str, Reason], list[Unjudged]] = defaultdict(list)
    for reason, unjudged in dict.fromkeys(gaps):
        groups[unjudged.kind, reason].append(unjudged)
    errors = [_error(members, reason, config) for (_, reason), members in groups.items()]
    skipped = len(declared) - len(named)
    note = f"Not judged, as `unlisted` in the config: {count(skipped, 'declared release')}."
    return Account(errors, [note] if skipped else [])


def uncovered_paths(errors: Iterable[InputError]) -> list[str]:
    """The charts, kustomizations, manifests and values files that these errors name."""
    releases = (r for error in errors if isinstance(error, NotJudgedError) for r in error.releases)
    kinds = ("chart", "kustomization", "manifest", "values file")
    return [release.name for release in releases if release.kind in kinds]


def _error(members: list[Unjudged], reason: Reason, config: Config) -> NotJudgedError:
    kind, name, first = members[0]
    entry = f"{kind}/{name}" if first.path == "-" else "the path"
    remedy = f"{reason.remedy} name {entry} under `unlisted` in {config.path or FILE_NAMES[0]}"
    if len(members) == 1:
        message = f"{kind} {name} is not judged, as {reason.cause}; {remedy}"
    else:
        subject = count(len(members), kind)
        message = f"{subject} are not judged, as {reason.cause}: {_names(members)}; {remedy}"
    return NotJudgedError(message, members)


def _names(members: list[Unjudged]) -> str:
    if len(members) > _MOST_NAMED:
        names = listed((member.name for member in members), most=_MOST_NAMED)
        return f"{names} (--format json lists all)"
    placed = (
        name if at.path == "-" or at.path.startswith(name) else f"{name} ({at.path})"
        for _, name, at in members
    )
    return listed(placed, most=_MOST_NAMED)
