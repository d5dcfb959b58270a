"""The targets that a new config should list."""

import os

from reslint.read.files import read_file
from reslint.read.paths import as_posix
from reslint.sources.discover.scan import FolderScan, set_apart
from reslint.sources.source import Proposal


def propose(scan: FolderScan) -> Proposal:
    """For the scan of the folder that the config will stand in."""
    errors = scan.contents.errors
    notes = [f"{error.location.path}: {error.message}." for error in errors if error.location]
    entries = []
    for discovery in scan.discoveries.values():
        proposal = discovery.proposal()
        entries += proposal.entries
        notes += proposal.notes
    manifests = [path for path in scan.files if read_file(scan.root, path, lenient=True).documents]
    if manifests:
        # One release, as without a config: a PodDisruptionBudget may stand in another folder.
        common = os.path.commonpath([os.path.dirname(path) for path in manifests])
        is_taken = not common and any("." in entry.values() for entry in entries)
        entries.append({**({"name": "manifests"} if is_taken else {}), "path": as_posix(common)})
    for part in set_apart(manifests, [scan]):
        entries.append({"path": as_posix(part)})
        notes.append(f"{part} has a target of its own, as nothing that is declared deploys it.")
    return Proposal(entries, notes)
