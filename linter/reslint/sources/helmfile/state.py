"""Asks helmfile for the releases of one environment."""

import os
from collections import defaultdict

from reslint.read.document import Field
from reslint.read.root import RootFolder
from reslint.record import replace
from reslint.sources.declaration import Declaration
from reslint.sources.helmfile.command import Helmfile, HelmfileBuildError
from reslint.sources.helmfile.layout import Layout
from reslint.sources.helmfile.lines import Lines
from reslint.sources.helmfile.releases import StateRelease

_Key = tuple[str, str, str]


def declarations_of(root: RootFolder, path: str, environment: str, top: str) -> list[Declaration]:
    """`top` is the real folder that holds all which the helmfile reads."""
    lines = Lines(root, Layout(root, path).environment_files(environment))
    rendered: dict[_Key, list[Field]] = defaultdict(list)
    failures: dict[str, str] = {}
    with Helmfile.in_copy_of(root, top) as helmfile:
        releases = [
            (_key(file, entry), StateRelease(root, file, state, entry, lines))
            for file, state in helmfile.build(path, environment)
            for entry in state["releases"]
        ]
        # The first run names the values files, and the second renders those that are templates.
        # That stops at the first which fails, so it is repeated without the releases that use it.
        while names := {own.name for _, own in releases if own.templates} - failures.keys():
            options = ["--embed-values", *(f"--selector=name={name}" for name in sorted(names))]
            try:
                states = helmfile.build(path, environment, options)
            except HelmfileBuildError as error:
                failed = {
                    own.name
                    for (file, *_), own in releases
                    for template in own.templates
                    if error.is_about(root.relpath(file, os.path.dirname(path)), template)
                }
                if not failed & names:
                    raise
                failures |= dict.fromkeys(failed, error.cause.rpartition("error calling ")[2])
                continue
            for file, entry in ((f, entry) for f, state in states for entry in state["releases"]):
                rendered[_key(file, entry)].append(entry)
            break
    declarations = []
    is_split = len({own.context for _, own in releases if own.is_deployed}) > 1
    for key, own in releases:
        embedded = rendered[key].pop(0) if rendered[key] else None
        found = own.declaration(embedded, failures.get(own.name))
        declarations.append(replace(found, cluster=own.context or None) if is_split else found)
    return declarations


def _key(file: str, entry: Field) -> _Key:
    return file, entry["name"].as_written, entry["namespace"].text
