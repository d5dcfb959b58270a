"""Names each release that a repository declares, and that a run neither judges nor may skip."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from reslint.config.file import FILE_NAMES
from reslint.errors import Location, NotJudgedError, Unjudged
from reslint.read.paths import as_posix
from reslint.sources.config import Config
from reslint.sources.declaration import Reason
from reslint.sources.declared.paths import UnjudgedPaths
from reslint.sources.declared.releases import DeclaredReleases
from reslint.sources.declared_target import DeclaredTarget
from reslint.sources.discover.scan import FolderScans, SearchArea
from reslint.sources.load import read_targets
from reslint.sources.source import LoadedTarget, Progress
from reslint.wording import count, listed

if TYPE_CHECKING:
    from reslint.sources.declared.account import AccountedRelease

_UNCOVERED = Reason("no target covers that path", "add a target, or")
_UNUSED = Reason("no target uses those values", "give them to a chart (-f, or a target), or")
_MOST_NAMED = 5


def with_declared_targets(
    loaded: Sequence[LoadedTarget], config: Config, area: SearchArea, progress: Progress | None
) -> tuple[list[LoadedTarget], list[NotJudgedError], list[str], list[AccountedRelease]]:
    """Also reads the targets that judge what these declare, so that their verdicts count.

    Returns all that were read, the errors and the notes on what is not judged, and the account.
    """
    releases = DeclaredReleases(loaded, config, area)
    while targets := releases.unread_targets():
        releases.add(read_targets(targets, progress, area.scans.loaded))
    account = []
    if releases.judged_by:
        from reslint.sources.declared.account import account_of

        account = list(account_of(releases))
    return releases.loaded, *_not_judged(releases), account


def not_judged_in(
    loaded: Sequence[LoadedTarget], config: Config, area: SearchArea
) -> list[NotJudgedError]:
    """The errors alone, for `fix` and the editor. A target of the config counts unread."""
    return _not_judged(DeclaredReleases(loaded, config, area, are_fixed=True))[0]


def unjudged_files(config: Config, scans: FolderScans) -> list[str]:
    """The files that declare what the working folder's new config does not judge."""
    loaded = read_targets([target for target in config.targets if target.only_declares])
    releases = DeclaredReleases([], config, SearchArea(scans, ["."], is_config=True))
    declared = [own for source in loaded for own in source.declarations if not own.make_target]
    # What a Kustomization applies counts as it is built, with the objects that it refers to.
    appliers = [t for t in releases.targets if isinstance(t, DeclaredTarget) and t.may_declare()]
    built = scans.declared_targets(config).declared_by(read_targets(appliers, None, scans.loaded))
    declared += (found for found, _ in built)
    taken = config.root.realpaths(path for target in appliers for path in target.own_inputs())
    written = scans.scan(".").declarations
    others = (found for found in written if config.root.realpath(found.location.path) not in taken)
    judged_by = releases.match([*releases.written(others), *declared])
    paths = [found.location.path for found, by in judged_by.items() if isinstance(by, Reason)]
    paths += UnjudgedPaths(releases).values_files()
    return sorted({as_posix(path) for path in paths})


def _not_judged(releases: DeclaredReleases) -> tuple[list[NotJudgedError], list[str]]:
    gaps, trusted = [], []
    for found, judged_by in releases.judged_by.items():
        if not isinstance(judged_by, Reason):
            is_trusted = found.has_unread_values and not all(t.is_declared for t in judged_by)
            trusted += [f"{found.kind} {found.name}"] if is_trusted else []
        elif not releases.is_unlisted(found):
            gaps.append((judged_by, Unjudged(found.kind, found.name, found.location)))
    notes = []
    if names := listed(dict.fromkeys(trusted)):
        notes.append(f"Values of {names} that cannot be read are taken from the config.")
    if releases.area.folders:
        paths = UnjudgedPaths(releases)
        gaps += [(_UNCOVERED, path) for path in (*paths.without_a_target(), *paths.hidden())]
        for path in paths.values_files():
            gaps.append((_UNUSED, Unjudged("values file", path, Location(path))))
        notes += paths.notes()
    groups: dict[tuple[str, Reason], dict[Unjudged, str]] = defaultdict(dict)
    for reason, unjudged in gaps:
        groups[unjudged.kind, reason.about("")].setdefault(unjudged, reason.detail)
    errors = [_error(members, reason, releases.config) for (_, reason), members in groups.items()]
    return errors, notes


def _error(details: dict[Unjudged, str], reason: Reason, config: Config) -> NotJudgedError:
    members = list(details)
    kind, name = members[0].kind, members[0].name
    entry = f"{kind}/{name}" if members[0].location.path == "-" else "the path"
    remedy = f"{reason.remedy} name {entry} under `unlisted` in {config.path or FILE_NAMES[0]}"
    if len(members) == 1:
        cause = _with_remarks(reason.cause, details[members[0]])
        message = f"{kind} {name} is not judged, as {cause}; {remedy}"
    else:
        subject = count(len(members), kind)
        message = f"{subject} are not judged, as {reason.cause}: {_names(details)}; {remedy}"
    return NotJudgedError(message, members, are_paths=reason in (_UNCOVERED, _UNUSED))


def _names(details: dict[Unjudged, str]) -> str:
    if len(details) > _MOST_NAMED:
        names = listed((member.name for member in details), most=_MOST_NAMED)
        return f"{names} (--format json lists all)"
    placed = (_with_remarks(own.name, _place(own), detail) for own, detail in details.items())
    return listed(placed, most=_MOST_NAMED)


def _place(unjudged: Unjudged) -> str:
    """Its file, unless its name tells that."""
    path = unjudged.location.path
    return "" if path == "-" or path.startswith(unjudged.name) else path


def _with_remarks(text: str, *remarks: str) -> str:
    return f"{text} ({': '.join(filter(None, remarks))})" if any(remarks) else text
