"""Writes a first config, with a target for each release that a folder holds."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from reslint.config.file import FILE_NAMES
from reslint.config.load import load_profile, profile_names
from reslint.config.settings import DEFAULT_PROFILE, Flags
from reslint.engine.releases import ReleaseSet
from reslint.errors import InputError
from reslint.project.init.draft import BASELINE, RENDERED, Draft
from reslint.project.init.proposed_profile import ProposedProfile, propose_profile
from reslint.read.files import documents_in
from reslint.read.paths import as_posix
from reslint.read.root import RootFolder
from reslint.sources.config import load_config
from reslint.sources.declared.not_judged import unjudged_files
from reslint.sources.declared_target import DeclaredTarget
from reslint.sources.discover.scan import FolderScan, FolderScans
from reslint.sources.discover.targets import targets_for
from reslint.sources.discover.undeployed import undeployed_parts
from reslint.sources.source import Progress, Proposal, Target
from reslint.wording import count, either, listed
from reslint.write import write_atomically

_MOST_ERRORS = 10


def write_new_config(
    root: RootFolder,
    flags: Flags,
    *,
    force: bool,
    confirm: Callable[[ProposedProfile], str] = lambda proposed: proposed.name,
    progress: Progress | None = None,
) -> list[str]:
    """Returns what to tell the user. The folder need not be a project yet, nor its config sound.

    Unless the flags name the profile, `confirm` chooses it.
    """
    existing = list(filter(root.lexists, FILE_NAMES))
    if existing and not force:
        raise InputError(f"{existing[0]} exists already; --force replaces it")
    path = (existing or FILE_NAMES)[0]
    before = root.content_of(path)
    draft = Draft(root, path, flags._replace(profile=None), progress)
    draft.profile = flags.profile or DEFAULT_PROFILE
    try:
        return _fill(draft, None if flags.profile else confirm)
    except BaseException:  # A draft is tried on disk, where an interrupt must not leave it.
        if existing:
            write_atomically(path, before, root.folder)
        else:
            Path(root.join(path)).unlink(missing_ok=True)
        raise


def _fill(draft: Draft, confirm: Callable[[ProposedProfile], str] | None) -> list[str]:
    root, path, scans = draft.root, draft.path, FolderScans(draft.root)
    found = targets_for(["."], load_config(root, os.devnull, draft.flags), scans)
    names = sorted(set(filter(None, (target.settings.cluster.name for target in found))))
    draft.clusters = {name: {} for name in names}
    deployment = _Deployment(root, found)
    proposals = list(_proposals(scans.scan("."), deployment))
    draft.entries = [entry for proposal in proposals for entry in proposal.entries]
    proposed = zip(draft.entries, draft.write().targets, strict=True)
    draft.entries = [entry for entry, target in proposed if deployment.needs(target)]
    kept = (p for p in proposals if not p.entries or any(own in draft.entries for own in p.entries))
    lines = [note for proposal in kept for note in proposal.notes]

    tried = draft.read()
    if confirm:
        lines += _choose_profiles(draft, tried, scans.scan("."), confirm)
        if load_profile(draft.profile).api_versions:
            tried = draft.read()
    if notes := _set_aside_failures(draft, tried):
        _narrow_paths(draft, tried)
        lines, tried = [*lines, *notes], draft.read()
    draft.unjudged = unjudged_files(draft.write(), scans)
    draft.unjudged = [file for file in draft.unjudged if file not in draft.unlisted]
    draft.write()
    counts = [count(len(draft.entries), "target")]
    counts += [count(len(names), "cluster")] if names else []
    return [f"Wrote {path} with {listed(counts)}.", *lines, *_next_steps(draft, tried)]


def _choose_profiles(
    draft: Draft, tried: ReleaseSet, scan: FolderScan, confirm: Callable[[ProposedProfile], str]
) -> Iterator[str]:
    files = (
        (p, draft.root.content_of(p).decode(errors="replace")) for p in scan.contents.deployers
    )
    proposed = propose_profile(tried.sources, files)
    draft.profile = confirm(proposed)
    if draft.profile != proposed.name:
        return
    reason = proposed.reason or "nothing here shows a platform"
    others = either([name for name in profile_names() if name != proposed.name])
    yield f"The profile is {proposed.name}, as {reason}. If that is wrong, change it to {others}."
    by_cluster = defaultdict(list)
    for source in tried.sources:
        by_cluster[source.target.settings.cluster.name].append(source)
    for name, described in draft.clusters.items():
        if (own := propose_profile(by_cluster[name])).reason and own.name != draft.profile:
            described["profile"] = own.name
            yield f"Cluster {name} has the profile {own.name}, as {own.reason}."


def _set_aside_failures(draft: Draft, tried: ReleaseSet) -> list[str]:
    """Take out the targets that fail by a fault of their own, so that the others can be judged."""
    by_name = {source.target.name: source for source in tried.sources}
    failed = []
    for entry, target in zip(draft.entries, draft.write().targets, strict=True):
        errors = by_name[target.name].reading.errors if target.name in by_name else []
        # A missing program or network is this machine's fault, and no reason to judge less.
        is_own = errors and type(errors[0]) is InputError and "not on PATH" not in errors[0].message
        if is_own and not entry.keys().isdisjoint(RENDERED):
            failed.append((entry, errors[0].message.splitlines()[0]))
    if not failed or len(failed) == len(draft.entries):
        return []
    draft.set_aside = [entry for entry, _ in failed]
    draft.entries = [entry for entry in draft.entries if entry not in draft.set_aside]
    return [
        f"Not judged until you mend and uncomment them in {draft.path}:",
        *(f"  {message}" for _, message in failed),
    ]


def _narrow_paths(draft: Draft, tried: ReleaseSet) -> None:
    """Lead each `path` past the folders that are set aside, since it takes in all below it."""
    folders = filter(draft.root.isdir, draft.unlisted)
    holders = {parent for folder in folders for parent in Path(folder).parents}
    for entry in [e for e in draft.entries if "path" in e and Path(e["path"]) in holders]:
        name = entry.get("name", entry["path"])
        readings = [source.reading for source in tried.sources if source.target.name == name]
        files = {Path(document.path) for own in readings for document in own.documents}
        files |= {Path(e.location.path) for own in readings for e in own.errors if e.location}
        tops = {[top for top in (file, *file.parents) if top not in holders][-1] for file in files}
        draft.entries.remove(entry)
        narrower = ({"path": top.as_posix()} for top in sorted(tops))
        draft.entries += [own for own in narrower if own not in draft.entries]


def _next_steps(draft: Draft, tried: ReleaseSet) -> Iterator[str]:
    if draft.unjudged:
        yield (
            f"No target judges {listed(draft.unjudged)}, so the check will fail. Add targets,"
            f" or uncomment `unlisted` in {draft.path} to accept that."
        )
    if not draft.entries:
        yield "No chart, kustomization or manifest was found in this folder."
        return
    told = set(draft.unjudged)
    errors = [e for e in tried.errors if not (e.location and as_posix(e.location.path) in told)]
    runs_commands = any(source.target.runs_commands for source in tried.sources)
    if errors := [error for error in errors if "--allow-commands" not in error.message]:
        yield "The check cannot finish until these are mended:"
        yield from (f"  {str(error).splitlines()[0]}" for error in errors[:_MOST_ERRORS])
        if errors[_MOST_ERRORS:]:
            yield f"  and {len(errors) - _MOST_ERRORS} more, which reslint check --targets names"
    if runs_commands and not draft.flags.allow_commands:
        yield "Some targets run this repository's commands; allow that only if you trust it."
    when = "After that" if errors or draft.unjudged else "Next"
    yield f"{when}, accept today's findings so that only new ones fail:"
    consent = " --allow-commands" if runs_commands or draft.flags.allow_commands else ""
    yield f"  reslint check --targets{consent} --write-baseline {BASELINE}"


class _Deployment:
    """What the declared releases are made of, and the targets that lead to them."""

    def __init__(self, root: RootFolder, found: Sequence[Target]) -> None:
        declared = [target for target in found if isinstance(target, DeclaredTarget)]
        self._root = root
        self._deployed = root.realpaths(path for own in declared for path in own.own_inputs())
        first = [target for target in declared if not target.provenance.parent.is_declared]
        self._first_files = root.realpaths(target.home.path for target in first)
        self._first = {self._made_of(target.provenance.parent) for target in first}

    def needs(self, target: Target) -> bool:
        """Whether a config must list it."""
        if not target.folder or target.only_declares or self._made_of(target) in self._first:
            return True
        return bool(target.without(lambda path: self._root.realpath(path) in self._deployed))

    def needs_file(self, path: str) -> bool:
        real = self._root.realpath(path)
        return real in self._first_files or real not in self._deployed

    def _made_of(self, target: Target) -> frozenset[str]:
        return frozenset(self._root.realpaths([target.folder, *target.extra_inputs]))


def _proposals(scan: FolderScan, deployment: _Deployment) -> Iterator[Proposal]:
    """The targets that each kind of source finds in the scanned folder."""
    errors = scan.contents.errors
    yield Proposal([], [f"{own.location.path}: {own.message}." for own in errors if own.location])
    others = [discovery.proposal() for discovery in scan.discoveries.values()]
    yield from others
    files = filter(deployment.needs_file, scan.files)
    if manifests := [path for path in files if documents_in(scan.root, [path])]:
        # One release, as without a config: a PodDisruptionBudget may stand in another folder.
        common = os.path.commonpath([os.path.dirname(path) for path in manifests])
        is_taken = not common and any("." in e.values() for own in others for e in own.entries)
        name = {"name": "manifests"} if is_taken else {}
        yield Proposal([{**name, "path": as_posix(common)}], [])
    for path, _, _ in undeployed_parts(scan.root, manifests, scan.declarations):
        note = f"{path} has a target of its own, as nothing that is declared deploys it."
        yield Proposal([{"path": as_posix(path)}], [note])
