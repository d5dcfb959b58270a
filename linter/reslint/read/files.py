"""Files, standard input and folders."""

import os
import re
import stat
import sys
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from reslint.errors import InputError, Location
from reslint.read import limits
from reslint.read.bounded import why_unreadable
from reslint.read.document import Document, Reading
from reslint.read.stream import read_bytes

SUFFIXES = (".yaml", ".yml", ".json")
KUSTOMIZATION_FILES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_HELMFILE = re.compile(r"(?:.*[-_.])?helmfile(?:[-_.].*)?\.(?:ya?ml|gotmpl)")
_OF_A_CHART = ("templates", "charts", "crds", "Chart.yaml", "values.yaml", "requirements.yaml")


@dataclass
class Contents:
    """What a folder holds, at any depth. Each list is sorted."""

    files: list[str] = field(default_factory=list)
    #: Folders with a Chart.yaml. Nothing inside them is listed.
    charts: list[str] = field(default_factory=list)
    #: Folders with a kustomization file. Their files are in `files` too.
    kustomizations: list[str] = field(default_factory=list)
    #: Terraform files and helmfiles.
    deployers: list[str] = field(default_factory=list)
    #: Symbolic links, whatever they lead to.
    links: list[str] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)


def is_terraform(path: str) -> bool:
    return path.endswith((".tf", ".tf.json", ".tofu", ".tofu.json"))


def is_helmfile(path: str) -> bool:
    if "helmfile" not in path:
        return False
    folder, name = os.path.split(path)
    if os.path.basename(folder) == "helmfile.d":
        return name.endswith((".yaml", ".yml", ".gotmpl"))
    return bool(_HELMFILE.fullmatch(name))


def read_file(path: str, *, lenient: bool = False) -> Reading:
    try:
        with open(path, "rb") as file:
            content = file.read(limits.MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        return Reading(errors=[_unreadable(path, error)])
    return read_bytes(content, path, lenient=lenient)


def documents_in(paths: Iterable[str]) -> list[Document]:
    """The objects that these files hold, whatever else they hold."""
    return [document for path in paths for document in read_file(path, lenient=True).documents]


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
    return walker.finish()


def walk_chart(folder: str) -> Contents:
    """What stands in a chart's folder beside the chart's own parts."""
    walker = _Walker()
    with suppress(OSError):
        walker.note_all(folder, (name for name in os.listdir(folder) if name not in _OF_A_CHART))
    return walker.finish()


class _Walker:
    def __init__(self) -> None:
        self.contents = Contents()
        self.folders: list[str] = []
        self.links: deque[str] = deque()
        self._seen: set[str] = set()

    def finish(self) -> Contents:
        while self.folders or self.links:
            if self.folders:
                self.enter(self.folders.pop())
            else:
                self.note(self.links.popleft())
        found = self.contents
        lists = found.files, found.charts, found.kustomizations, found.deployers, found.links
        for paths in lists:
            paths.sort()
        return found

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
        self.note_all(folder, names)

    def note_all(self, folder: str, names: Iterable[str]) -> None:
        for name in names:
            path = os.path.normpath(os.path.join(folder, name))
            if os.path.islink(path):
                self.links.append(path)
                self.contents.links.append(path)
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
        elif stat.S_ISREG(mode):
            is_deployer = is_terraform(path) or is_helmfile(path)
            if (is_manifest or is_deployer) and self._is_new(path):
                self.contents.files += [path] if is_manifest else []
                self.contents.deployers += [path] if is_deployer else []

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
