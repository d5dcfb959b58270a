"""Files, standard input and folders."""

import os
import stat
import sys
from collections import deque
from dataclasses import dataclass, field

from reslint.errors import InputError, Location
from reslint.read import limits
from reslint.read.bounded import why_unreadable
from reslint.read.document import Reading
from reslint.read.stream import read_bytes

SUFFIXES = (".yaml", ".yml", ".json")
KUSTOMIZATION_FILES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


@dataclass
class Contents:
    """What a folder holds, at any depth. Each list is sorted."""

    files: list[str] = field(default_factory=list)
    #: Folders with a Chart.yaml. Nothing inside them is listed.
    charts: list[str] = field(default_factory=list)
    #: Folders with a kustomization file. Their files are in `files` too.
    kustomizations: list[str] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)


def read_file(path: str, *, lenient: bool = False) -> Reading:
    try:
        with open(path, "rb") as file:
            content = file.read(limits.MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        return Reading(errors=[_unreadable(path, error)])
    return read_bytes(content, path, lenient=lenient)


def read_stdin() -> Reading:
    if sys.stdin is None:
        return Reading(errors=[InputError("standard input is closed", Location("-"))])
    try:
        content = sys.stdin.buffer.read(limits.MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        return Reading(errors=[_unreadable("-", error)])
    return read_bytes(content, "-")


def walk(folder: str) -> Contents:
    """Links are followed last, so what can be reached twice is listed under its real name."""
    walker = _Walker()
    walker.folders.append(os.path.normpath(folder))
    while walker.folders or walker.links:
        if walker.folders:
            walker.enter(walker.folders.pop())
        else:
            walker.note(walker.links.popleft())
    contents = walker.contents
    for paths in (contents.files, contents.charts, contents.kustomizations):
        paths.sort()
    return contents


class _Walker:
    def __init__(self) -> None:
        self.contents = Contents()
        self.folders: list[str] = []
        self.links: deque[str] = deque()
        self._seen: set[str] = set()

    def enter(self, folder: str) -> None:
        if not self._is_new(folder):
            return
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            self.contents.errors.append(_unreadable(folder, error))
            return
        if "Chart.yaml" in names:
            self.contents.charts.append(folder)
            return
        if any(name in names for name in KUSTOMIZATION_FILES):
            self.contents.kustomizations.append(folder)
        for name in names:
            path = os.path.normpath(os.path.join(folder, name))
            if os.path.islink(path):
                self.links.append(path)
            else:
                self.note(path)

    def note(self, path: str) -> None:
        is_manifest = path.lower().endswith(SUFFIXES)
        try:
            mode = os.stat(path).st_mode
        except OSError as error:
            # Editors leave dangling links such as .#web.yaml behind.
            is_hidden = os.path.basename(path).startswith(".")
            if not is_hidden and (is_manifest or isinstance(error, PermissionError)):
                self.contents.errors.append(_unreadable(path, error))
            return
        if stat.S_ISDIR(mode) and not _is_passed_over(path):
            self.folders.append(path)
        elif stat.S_ISREG(mode) and is_manifest and self._is_new(path):
            self.contents.files.append(path)

    def _is_new(self, path: str) -> bool:
        real = os.path.realpath(path)
        is_new = real not in self._seen
        self._seen.add(real)
        return is_new


def _is_passed_over(folder: str) -> bool:
    name = os.path.basename(folder)
    if name.startswith(".") or name == "node_modules":
        return True
    return any(os.path.exists(os.path.join(folder, sign)) for sign in ("pyvenv.cfg", "conda-meta"))


def _unreadable(path: str, error: Exception) -> InputError:
    return InputError(f"cannot be read: {why_unreadable(path, error)}", Location(path))
