"""A copy of some kustomizations, in which changes can be built before they are made."""

import os
import shutil
from collections.abc import Mapping

from reslint.errors import InputError
from reslint.fix.files.workspace import Workspace
from reslint.fix.plan.nondeterminism import Nondeterminism
from reslint.read.paths import content_of
from reslint.read.stream import read_bytes
from reslint.sources.kustomize import command as kustomize
from reslint.sources.kustomize.kustomization import Kustomization
from reslint.sources.source import LoadedTarget, Target


class Scratch:
    def __init__(self, folder: str, workspace: Workspace) -> None:
        self._folder = os.path.realpath(folder)
        self._workspace = workspace
        self._copied: set[str] = set()
        #: What `show` has put in place of the user's files.
        self._shown: set[str] = set()

    def copy_of(self, path: str) -> str:
        return self._mirrored(os.path.realpath(path))

    def original_of(self, copy: str) -> str:
        return os.path.join(os.sep, os.path.relpath(os.path.realpath(copy), self._folder))

    def show(self, folder: str, trial: Mapping[str, bytes]) -> str:
        """The copy of a kustomization, with the pending changes and then those on trial."""
        contents = {change.path: change.after for change in self._workspace.changes} | dict(trial)
        try:
            self._copy(os.path.realpath(folder))
            for path in self._shown - contents.keys():
                self._put(path, content_of(path))
            for path, content in contents.items():
                self._put(path, content)
        except OSError as error:
            raise InputError(f"cannot copy {folder} to a temporary folder: {error}") from None
        self._shown = set(contents)
        return self.copy_of(folder)

    def build(self, target: Target, trial: Mapping[str, bytes]) -> LoadedTarget:
        folder = target.folder or "."
        try:
            output = kustomize.build(self.show(folder, trial))
        except InputError as error:
            raise InputError(error.message.replace(self._folder, "")) from None
        return LoadedTarget(target, read_bytes(output, Kustomization(folder).file))

    def nondeterminism(self, target: Target) -> Nondeterminism:
        """An inflated chart may hold random values."""
        family = Kustomization(target.folder or ".").family()
        if not any(member.root["helmCharts"] for member in family):
            return Nondeterminism()
        return Nondeterminism(*(self.build(target, {}).reading.documents for _ in range(2)))

    def _copy(self, folder: str) -> None:
        kustomization = Kustomization(folder)
        folders = [member.folder for member in kustomization.family()]
        for path in (*folders, *filter(os.path.exists, kustomization.inputs())):
            if path in self._copied:
                continue
            self._copied.add(path)
            copy, link = self.copy_of(path), self._mirrored(path)
            os.makedirs(copy if path in folders else os.path.dirname(copy), exist_ok=True)
            if os.path.isfile(path):
                shutil.copyfile(path, copy)
            elif path not in folders:
                shutil.copytree(path, copy, dirs_exist_ok=True)
            if not os.path.lexists(link):
                os.makedirs(os.path.dirname(link), exist_ok=True)
                os.symlink(copy, link)

    def _put(self, path: str, content: bytes) -> None:
        os.makedirs(os.path.dirname(self.copy_of(path)), exist_ok=True)
        with open(self.copy_of(path), "wb") as file:
            file.write(content)

    def _mirrored(self, path: str) -> str:
        return os.path.join(self._folder, os.path.splitdrive(path)[1].lstrip(os.sep))
