"""Terraform and OpenTofu as kinds of source: a root module, or a plan."""

import os
from collections.abc import Sequence

from reslint.config.entries import one_or_more, path_in_config
from reslint.config.settings import Flags, Settings
from reslint.read.document import Field
from reslint.sources.source import Discovery, SearchedFolder, SourceKind, Target
from reslint.sources.terraform.discovery import ModuleDiscovery
from reslint.sources.terraform.target import (
    ModuleTarget,
    PlanTarget,
    cluster_of,
    var_file_environment,
)


class TerraformSource(SourceKind):
    def default_name(self, entry: Field, key: str) -> str:
        written = os.path.normpath(entry[key].text)
        return "@".join(filter(None, ["terraform" if written == "." else written, _variant(entry)]))

    def target(self, entry: Field, name: str, settings: Settings, flags: Flags) -> Target:
        if plan := entry["terraform_plan"]:
            module = os.path.dirname(path_in_config(plan)) or "."
            module = path_in_config(entry["module"]) if entry["module"] else module
            written = entry["module"].text or os.path.dirname(plan.text)
            cluster = cluster_of(settings.root.abspath(module), written)
            return PlanTarget(
                settings, name, entry, module=module, cluster=cluster, plan=path_in_config(plan)
            )
        module, written = path_in_config(entry["terraform"]), entry["terraform"].text
        return ModuleTarget(
            settings,
            name,
            entry,
            module=module,
            cluster=cluster_of(settings.root.abspath(module), written, _variant(entry)),
            var_files=tuple(map(path_in_config, one_or_more(entry["var_files"]))),
        )

    def discover(self, scan: SearchedFolder, folders: Sequence[str]) -> Discovery:
        return ModuleDiscovery(scan, folders)


def _variant(entry: Field) -> str:
    """What tells apart two targets of one root module."""
    last = [path.text for path in one_or_more(entry["var_files"])][-1:]
    environment = var_file_environment(last[0], entry["terraform"].text) if last else ""
    return entry["workspace"].as_written or environment


SOURCE = TerraformSource()
