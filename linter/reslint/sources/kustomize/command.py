"""`kustomize build`, else `kubectl kustomize`."""

import os
import shlex
import shutil
from contextlib import closing

from reslint.errors import InputError
from reslint.read.root import RootFolder
from reslint.sources.helm.command import helm_program
from reslint.sources.kustomize.kustomization import Kustomization
from reslint.sources.kustomize.scratch import ScratchCopy
from reslint.sources.kustomize.secrets import kustomization_secrets
from reslint.sources.programs.process import ProgramError, run
from reslint.sources.programs.stderr import cause_in


def build(root: RootFolder, folder: str) -> bytes:
    """What kustomize prints. Safe to call from several threads."""
    command, kustomization = _command(), Kustomization(root, folder)
    try:
        if any(member.content["helmCharts"].value for member in kustomization.family()):
            return _build_with_charts(command, kustomization)
        return run([*command, root.abspath(folder)], folder=root.folder)
    except ProgramError as error:
        stderr = error.message.replace(os.path.join(root.folder, ""), "")
        cause = cause_in(stderr, kustomization_secrets(kustomization))
        remedy = f"correct it until `{shlex.join([*command, folder])}` passes"
        raise InputError(f"kustomize could not build it: {cause}; {remedy}") from None


def _command() -> list[str]:
    for command in (["kustomize", "build"], ["kubectl", "kustomize"]):
        if shutil.which(command[0]):
            return command
    raise InputError("neither kustomize nor kubectl is on PATH; install one to build this")


def _build_with_charts(command: list[str], kustomization: Kustomization) -> bytes:
    """On a copy, because kustomize downloads `helmCharts` into the folder that it builds."""
    options = ["--enable-helm", f"--helm-command={helm_program()}"]
    try:
        with closing(ScratchCopy()) as scratch:
            copy = scratch.add(kustomization)
            return run([*command, *options, copy], folder=kustomization.root.folder)
    except OSError as error:
        raise InputError(f"cannot copy it to a temporary folder: {error}") from None
