"""Finds the root modules that deploy to Kubernetes, and the .tfvars of their environments."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import Any

from reslint.read.encoding import as_text
from reslint.read.paths import as_posix
from reslint.record import replace
from reslint.sources.source import Discovery, Proposal, SearchedFolder, Target, TargetContext
from reslint.sources.terraform.module import (
    automatic_var_files,
    called_modules,
    outline_of,
    source_files,
)
from reslint.sources.terraform.target import ModuleTarget, cluster_of, var_file_environment

_NO_ENVIRONMENT = re.compile(r"example|sample|template|backend|\btests\b")
_SHARED = re.compile(r"(common|shared|globals?|base|defaults?|secrets?)\.tfvars")


class ModuleDiscovery(Discovery):
    """A root module is one that no other calls, or that has variables or state of its own."""

    def __init__(self, scan: SearchedFolder, files: Sequence[str]) -> None:
        self._root = scan.root
        self._outline = cache(partial(outline_of, self._root))
        self._var_files = [path for path in files if ".tfvars" in os.path.basename(path)]
        self._terragrunt = [path for path in files if path.endswith(".hcl")]
        folders = dict.fromkeys(os.path.dirname(path) or "." for path in files)
        self._modules = [folder for folder in folders if source_files(self._root, folder)]

    def taken(self) -> Iterable[str]:
        return ()

    def folders(self) -> list[str]:
        return [folder for folder in self._roots if self._deploying_files(folder)]

    def targets(self, folder: str, context: TargetContext) -> Iterator[Target]:
        if not any(map(context.is_free, self._deploying_files(folder))):
            return
        name = context.name_of(folder)
        target = ModuleTarget(
            context.settings,
            name if name != "." else "terraform",
            context.at,
            module=folder,
            cluster=cluster_of(self._root.abspath(folder), name),
            is_run_by_terragrunt=self._is_run_by_terragrunt(folder),
        )
        environments = {} if target.is_run_by_terragrunt else self._environments(folder)
        for environment, files in environments.items():
            if context.is_free(files[-1]):
                yield replace(
                    target,
                    name=f"{target.name}@{environment}",
                    cluster=cluster_of(self._root.abspath(folder), name, environment),
                    var_files=tuple(files),
                    is_guessed=True,
                )
        yield from () if environments else [target]

    def proposal(self) -> Proposal:
        entries: list[dict[str, Any]] = []
        for folder in (own for own in self.folders() if not self._is_run_by_terragrunt(own)):
            entry, environments = {"terraform": as_posix(folder)}, self._environments(folder)
            entries += [] if environments else [entry]
            entries += (
                {**entry, "var_files": [*map(as_posix, own)]} for own in environments.values()
            )
        return Proposal(entries, [])

    @cached_property
    def _roots(self) -> list[str]:
        called = self._root.realpaths(
            folder for own in self._modules for folder in self._outline(own).calls
        )
        return [
            folder
            for folder in self._modules
            if self._root.realpath(folder) not in called
            or automatic_var_files(self._root, folder)
            or self._outline(folder).has_backend
        ]

    def _deploying_files(self, folder: str) -> list[str]:
        modules = called_modules(self._root, folder, self._outline)
        return [path for module in modules for path in self._outline(module).deploying_files]

    def _is_run_by_terragrunt(self, folder: str) -> bool:
        name = re.escape(os.path.basename(self._root.abspath(folder)))
        return any(
            (os.path.dirname(path) or ".") == folder
            or re.search(rf'source\s*=.*/{name}/*[?"]', as_text(self._root.content_of(path)))
            for path in self._terragrunt
        )

    def _environments(self, folder: str) -> dict[str, list[str]]:
        """By name, the files for `-var-file`. Shared ones lie under the others of their folder."""
        found: dict[str, list[str]] = defaultdict(list)
        shared = [path for path in self._var_files if _SHARED.match(os.path.basename(path))]
        for path in self._var_files:
            if path not in shared and self._belongs_to(path, folder):
                found[var_file_environment(path, folder)].append(path)
        return {
            name: [*(p for p in shared if os.path.dirname(p) == os.path.dirname(own[0])), *own]
            for name, own in found.items()
        }

    def _belongs_to(self, var_file: str, folder: str) -> bool:
        if _NO_ENVIRONMENT.search(os.path.relpath(var_file, folder)):
            return False
        above = self._root.with_parents([var_file])
        holders = (own for own in self._modules if self._root.realpath(own) in above)
        holder = max(holders, key=lambda own: len(self._root.realpath(own)), default=None)
        if holder and var_file in automatic_var_files(self._root, holder):
            return False
        is_namesake = os.path.basename(var_file).partition(".")[0] == os.path.basename(folder)
        is_free = not holder or not self._deploying_files(holder)
        return (
            holder == folder
            or (is_namesake and is_free)
            or (not holder and self._roots == [folder])
        )
