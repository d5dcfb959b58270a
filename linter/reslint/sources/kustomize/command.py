"""`kustomize build`, else `kubectl kustomize`."""

import os
import shlex
import shutil
import tempfile

from reslint.errors import InputError
from reslint.sources.helm.command import helm_program
from reslint.sources.kustomize.kustomization import Kustomization
from reslint.sources.kustomize.secrets import kustomization_secrets
from reslint.sources.programs.process import ProgramError, run
from reslint.sources.programs.stderr import cause_in


def build(folder: str) -> bytes:
    """What kustomize prints. Safe to call from several threads."""
    command, kustomization = _command(), Kustomization(folder)
    try:
        if any(member.root["helmCharts"].value for member in kustomization.family()):
            return _build_with_charts(command, kustomization)
        return run([*command, os.path.abspath(folder)])
    except ProgramError as error:
        stderr = error.message.replace(os.path.join(os.getcwd(), ""), "")
        said = cause_in(stderr, kustomization_secrets(kustomization))
        remedy = f"correct it until `{shlex.join([*command, folder])}` passes"
        raise InputError(f"kustomize could not build it: {said}; {remedy}") from None


def _command() -> list[str]:
    for command in (["kustomize", "build"], ["kubectl", "kustomize"]):
        if shutil.which(command[0]):
            return command
    raise InputError("neither kustomize nor kubectl is on PATH; install one to build this")


def _build_with_charts(command: list[str], kustomization: Kustomization) -> bytes:
    """On a copy, because kustomize downloads `helmCharts` into the folder that it builds."""
    options = ["--enable-helm", f"--helm-command={helm_program()}"]
    try:
        with tempfile.TemporaryDirectory(prefix="reslint-") as scratch:
            for path in filter(os.path.exists, kustomization.inputs()):
                copy = _mirrored(path, scratch)
                os.makedirs(os.path.dirname(copy), exist_ok=True)
                if os.path.isdir(path):
                    shutil.copytree(path, copy, dirs_exist_ok=True)
                else:
                    shutil.copyfile(path, copy)
            return run([*command, *options, _mirrored(kustomization.folder, scratch)])
    except OSError as error:
        raise InputError(f"cannot copy it to a temporary folder: {error}") from None


def _mirrored(path: str, scratch: str) -> str:
    return os.path.join(scratch, os.path.splitdrive(os.path.abspath(path))[1].lstrip(os.sep))
