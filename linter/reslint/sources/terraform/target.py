"""A root module, or a plan, as a target. It holds no objects, and declares the releases."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from glob import escape, iglob
from typing import Any

from reslint.errors import InputError, Location
from reslint.read.document import Reading
from reslint.read.paths import as_posix
from reslint.record import replace
from reslint.sources.declaration import NOT_CHECKED, NOT_RENDERED, Declaration, Reason
from reslint.sources.source import LoadedTarget, Target
from reslint.sources.terraform.evaluation import Configuration, Inputs, UnreadModule
from reslint.sources.terraform.helm_release import helm_declaration, local_chart
from reslint.sources.terraform.language.files import Files
from reslint.sources.terraform.language.values import from_plain
from reslint.sources.terraform.module import automatic_var_files, called_modules, source_files
from reslint.sources.terraform.objects import ObjectsTarget, object_of, read_objects
from reslint.sources.terraform.resource import NOT_KNOWN, Resource, facts
from reslint.sources.workloads import TIED_TO_WORKLOADS
from reslint.wording import listed

_UNREAD_MODULE = Reason("the module cannot be read", "check a plan (`terraform_plan`), or")
_TERRAGRUNT = Reason("Terragrunt gives it its variables", "check a plan (`terraform_plan`), or")


class _TerraformTarget(Target, frozen=True, kw_only=True):
    """Turns resources into declarations, wherever their values come from."""

    only_declares = True
    is_editable = False

    #: The root module's folder.
    module: str
    cluster: str | None = None

    @property
    def own_cluster(self) -> str | None:
        return self.cluster

    def may_declare(self) -> bool:
        return True

    def _files(self) -> Files:
        repository = None if self.settings.allow_commands else self.repository(self.module)
        return Files(self.root, self.module, repository)

    def _declarations(self, resources: Iterable[Resource], files: Files) -> Iterator[Declaration]:
        """Where they use several aliases of the providers, each stands for a cluster."""
        by_alias = defaultdict(list)
        for resource in resources:
            by_alias[resource.alias].append(resource)
        for alias, own in by_alias.items():
            cluster = "/".join(filter(None, (self.cluster, alias)))
            for found in self._on_one_cluster(own, files):
                yield replace(found, cluster=cluster) if alias and len(by_alias) > 1 else found

    def _on_one_cluster(self, resources: Iterable[Resource], files: Files) -> Iterator[Declaration]:
        read, objects = tuple(filter(self.root.isfile, files.seen)), []
        for resource in resources:
            bare = Declaration(resource.type, resource.name, resource.at, referenced_files=read)
            if resource.type == "helm_release" and resource.is_switched_off:
                yield replace(bare, is_switched_off=True, path=local_chart(resource, files))
            elif resource.is_switched_off:
                continue
            elif resource.type == "helm_release":
                yield helm_declaration(bare, resource, files)
            elif resource.type in facts()["not_rendered"]:
                yield replace(bare, obstacle=NOT_RENDERED)
            elif (found := object_of(resource, self.settings.kubernetes)).is_unknown:
                yield replace(bare, obstacle=NOT_KNOWN.about(found.cause))
            elif resource.doubt and found.get("kind").data in TIED_TO_WORKLOADS:
                yield replace(bare, obstacle=NOT_KNOWN.about(resource.doubt))
            else:
                objects.append((resource, found))
        if objects:
            make_target = partial(ObjectsTarget, reading=read_objects(objects), files=read)
            at, name = Location(self.paths[0]), self.name or ""
            is_variant_named = self.settings.cluster.name == self.cluster  # by the cluster
            yield Declaration(
                "Terraform resources",
                name.partition("@")[0] if is_variant_named else name,
                at,
                obstacle=NOT_CHECKED,
                make_target=make_target,
            )


class ModuleTarget(_TerraformTarget, frozen=True, kw_only=True):
    """A root module, with the variables that it is applied with."""

    kind = "terraform"
    noun = "Terraform module"

    var_files: tuple[str, ...] = ()
    #: Discovery has paired it with those.
    is_guessed: bool = False
    is_run_by_terragrunt: bool = False

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.module,)

    @property
    def extra_inputs(self) -> tuple[str, ...]:
        return self.var_files

    @property
    def home(self) -> Location:
        if self.is_listed:
            return super().home
        return Location(next(iter(source_files(self.root, self.module)), self.module))

    def inputs(self) -> list[str]:
        """The files that its expressions read are the `referenced_files` of its declarations."""
        folders = called_modules(self.root, self.module)
        own = (path for folder in folders for path in source_files(self.root, folder))
        return [*folders, *own, *automatic_var_files(self.root, self.module), *self.var_files]

    def recipe(self, portable: Callable[[str], str]) -> list[Any]:
        return [
            portable(self.module),
            *map(portable, self.var_files),
            *self._variables_and_workspace(),
        ]

    def load(self) -> LoadedTarget:
        if not source_files(self.root, self.module):
            raise InputError(f"there is no Terraform file in {self.module}")
        if self.is_run_by_terragrunt:
            whole = Declaration(self.noun, self.name or "", self.home, obstacle=_TERRAGRUNT)
            return LoadedTarget(self, Reading(), declarations=[whole])
        for path in (path for path in self.var_files if not self.root.isfile(path)):
            raise InputError(f"the file {path} does not exist")
        files, (variables, workspace) = self._files(), self._variables_and_workspace()
        at = self.at
        given = from_plain(
            variables, lambda key: at["variables"].follow(key).location if at else None
        )
        var_files = [*automatic_var_files(self.root, self.module), *self.var_files]
        inputs = Inputs(var_files, given.data, workspace, self._fetch)
        found = Configuration(files, inputs).evaluate()
        unread = [module for module in found if isinstance(module, UnreadModule)]
        if not found and self.is_listed:
            raise InputError("it has no resource that deploys to Kubernetes")
        if len(unread) == len(found):  # Only those can be what it is a target for.
            unread = [module._replace(may_deploy=True) for module in unread]
        declarations = [
            *self._declarations((own for own in found if isinstance(own, Resource)), files),
            *(
                Declaration(self.noun, name, at, obstacle=_UNREAD_MODULE.about(cause))
                for name, at, cause, may_deploy in unread
                if may_deploy
            ),
        ]
        return LoadedTarget(self, Reading(), list(self._notes(unread)), declarations=declarations)

    def _variables_and_workspace(self) -> tuple[dict[str, Any], str | None]:
        if self.at is None:
            return {}, None
        return self.at["variables"].value or {}, self.at["workspace"].as_written or None

    def _fetch(self, source: str, version: str) -> str:
        if not self.settings.allow_commands:
            raise InputError("it is remote, which needs --allow-commands")
        from reslint.sources.terraform.remote import fetch_module

        return fetch_module(source, version, is_offline=self.settings.is_offline)

    def _notes(self, unread: list[UnreadModule]) -> Iterator[str]:
        if self.is_guessed:
            yield (
                "Each .tfvars file is taken for an environment of the root module near it;"
                " a target's `var_files` says how that is really applied."
            )
        for cause in dict.fromkeys(module.cause for module in unread if not module.may_deploy):
            names = listed(m.name for m in unread if m.cause == cause and not m.may_deploy)
            yield f"{self.name}: no workload is assumed in the module of {names}, as {cause}."


class PlanTarget(_TerraformTarget, frozen=True, kw_only=True):
    """A plan in JSON. It has no lines, so findings point at the file."""

    kind = "terraform_plan"
    noun = "Terraform plan"

    plan: str

    @property
    def extra_inputs(self) -> tuple[str, ...]:
        return (self.plan,)

    def load(self) -> LoadedTarget:
        from reslint.sources.terraform.plan import planned_resources

        if not self.root.isfile(self.plan):
            raise InputError(f"{self.plan} does not exist; write it with `tofu show -json PLAN`")
        resources = planned_resources(self.root.content_of(self.plan), self.plan)
        declarations = list(self._declarations(resources, self._files()))
        return LoadedTarget(self, Reading(), declarations=declarations)


def var_file_environment(var_file: str, module: str) -> str:
    """`prod` for `prod.tfvars`, `prod/terraform.tfvars` and `prod/MODULE.tfvars`."""
    folder, name = os.path.split(os.path.normpath(var_file))
    stem = name.partition(".tfvars")[0]
    general = ("terraform", "main", "variables", "vars", os.path.basename(os.path.normpath(module)))
    return (os.path.basename(folder) if stem in general else stem) or stem


def cluster_of(folder: str, written: str, environment: str = "") -> str | None:
    """The name of this absolute folder; or its path as `written`, if a cousin is called alike."""
    steps = [step for step in as_posix(os.path.normpath(written)).split("/") if step != "."]
    if not steps or steps[-1] == "..":
        return environment or None
    top = os.path.normpath(os.path.join(folder, *[".."] * len(steps)))
    cousins = os.path.join(escape(top), *"*" * (len(steps) - 1), escape(steps[-1]), "*.t[fo]*")
    is_inside = ".." not in steps and not os.path.isabs(written)
    is_ambiguous = is_inside and any(os.path.dirname(path) != folder for path in iglob(cousins))
    return "/".join(filter(None, [*(steps if is_ambiguous else steps[-1:]), environment]))
