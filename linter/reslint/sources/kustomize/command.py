"""`kustomize build`, else `kubectl kustomize`."""

import json
import os
import shlex
import shutil
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from reslint.config.settings import Settings
from reslint.errors import FetchError, InputError
from reslint.read.root import RootFolder
from reslint.sources.cache.render import CachedRender
from reslint.sources.helm.command import helm_program
from reslint.sources.kustomize.inputs import BuildInputs
from reslint.sources.kustomize.kustomization import Kustomization
from reslint.sources.kustomize.scratch import ScratchCopy
from reslint.sources.kustomize.secrets import kustomization_secrets
from reslint.sources.programs.process import ProgramError, run
from reslint.sources.programs.stderr import cause_in
from reslint.sources.programs.typed_hosts import require_saved_host


class BuildError(InputError):
    """kustomize has refused a kustomization."""

    def __init__(self, fault: str, remedy: str) -> None:
        super().__init__(f"{fault}; {remedy}")
        self.fault = fault


class Build:
    """The build of one kustomization, unless the same inputs were built before."""

    def __init__(self, settings: Settings, kustomization: Kustomization) -> None:
        self._kustomization, self._inputs = kustomization, BuildInputs(kustomization)
        for part in self._inputs.remote:
            if settings.is_offline:
                cause = "kustomize would download a base, a chart or a file; run without --offline"
                raise FetchError(cause, part.location)
            require_saved_host(settings.root, part.text or part["repo"].text)
        self._command = _command()
        programs = [self._command[0], *([helm_program()] if self._inputs.runs_helm else [])]
        self.cached = CachedRender(
            settings, lambda: BuildInputs(kustomization).content, programs, self._inputs.content
        )

    def output(self) -> bytes:
        """What kustomize prints. Safe to call from several threads."""
        return self.cached.output(self._run, lambda: self._inputs.is_self_contained)

    def objects(self) -> bytes:
        """The same, for `read_rendered`."""
        return self.cached.objects(self._run, lambda: self._inputs.is_self_contained)

    def _run(self) -> bytes:
        return _build(self._command, self._kustomization, self._inputs.files)


def build_files(settings: Settings, files: Mapping[str, bytes], folder: str = ".") -> bytes:
    """Return what kustomize prints for a folder among these files, which are on no disk."""
    from reslint.sources.programs.scratch import scratch_folder, write_files

    with scratch_folder() as scratch:
        write_files(scratch, files)
        try:
            return Build(settings, Kustomization(RootFolder(scratch), folder)).output()
        except BuildError as error:  # Its remedy names a folder that the user does not have.
            raise InputError(error.fault) from None


def _build(command: list[str], kustomization: Kustomization, files: list[str]) -> bytes:
    root, folder = kustomization.root, kustomization.folder
    try:
        if any(member.content["helmCharts"].value for member in kustomization.family()):
            options = ["--enable-helm", f"--helm-command={helm_program()}"]
            return _build_on_copy([*command, *options], kustomization, files)
        if kustomization.edit or any(map(root.is_unsaved, files)):
            return _build_on_copy(command, kustomization, files)
        return run([*command, root.abspath(folder)], folder=root.folder)
    except ProgramError as error:
        stderr = error.message.replace(os.path.join(root.folder, ""), "")
        cause = cause_in(stderr, kustomization_secrets(kustomization))
        remedy = f"correct it until `{shlex.join([*command, folder])}` passes"
        raise BuildError(f"kustomize could not build it: {cause}", remedy) from None


def _command() -> list[str]:
    for command in (["kustomize", "build"], ["kubectl", "kustomize"]):
        if shutil.which(command[0]):
            return command
    raise InputError("neither kustomize nor kubectl is on PATH; install one to build this")


def _build_on_copy(command: list[str], kustomization: Kustomization, files: list[str]) -> bytes:
    """For edits, and because kustomize downloads `helmCharts` into the folder that it builds."""
    try:
        with closing(ScratchCopy()) as scratch:
            copy = scratch.add(kustomization, files)
            if kustomization.edit and kustomization.content.value:
                file = Path(copy, os.path.basename(kustomization.file))
                file.unlink()  # It may be a link.
                file.write_text(
                    json.dumps(kustomization.content.value, ensure_ascii=False), "utf-8"
                )
            try:
                return run([*command, copy], folder=kustomization.root.folder)
            except ProgramError as error:
                raise ProgramError(error.message.replace(scratch.folder, "")) from None
    except OSError as error:
        raise InputError(f"cannot copy it to a temporary folder: {error}") from None
