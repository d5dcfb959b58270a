"""The options that several commands share, and what they stand for."""

import os
import stat
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import click

import reslint_schemas
from reslint.cli.output import progress_on_a_terminal
from reslint.config.settings import (
    ALLOW_COMMANDS_VARIABLE,
    NO_CACHE_VARIABLE,
    OFFLINE_VARIABLE,
    FixSettings,
    Flags,
)
from reslint.errors import InputError
from reslint.project.project import Project
from reslint.record import replace

Command = Callable[..., Any]

FILE = click.Path(dir_okay=False, readable=False)
_CONFIG_OPTIONS = (
    click.option(
        "--config", "config_path", type=FILE, help="Instead of the nearest .reslint.yaml."
    ),
    click.option(
        "--profile",
        type=click.Choice(list(reslint_schemas.load("profiles"))),
        help="The zones and thresholds to judge by.",
    ),
    click.option("--cluster", metavar="NAME", help="Only this cluster."),
    click.option("--nodes", type=FILE, help="The output of kubectl get nodes -o yaml."),
    click.option("--kube-version", "kubernetes", metavar="1.NN", help="The cluster's version."),
)
_TARGET_OPTIONS = (
    click.option("-f", "--values", type=FILE, multiple=True, help="Values for a chart."),
    click.option("--set", metavar="KEY=VALUE", multiple=True, help="A value for a chart."),
    click.option("--release", metavar="NAME", help="A chart's release name."),
    click.option(
        "--allow-commands",
        is_flag=True,
        callback=lambda context, option, is_given: _consent(is_given),
        help=f"Run the commands that targets name. Or set {ALLOW_COMMANDS_VARIABLE}=1.",
    ),
    click.option("--offline", is_flag=True, help=f"Fetch nothing. Or set {OFFLINE_VARIABLE}=1."),
    click.option(
        "--no-cache", is_flag=True, help=f"Render everything anew. Or set {NO_CACHE_VARIABLE}=1."
    ),
)
_SELECTION_OPTIONS = (
    click.option("--select", metavar="IDS", multiple=True, help="Run only these rules."),
    click.option("--ignore", metavar="IDS", multiple=True, help="Run all but these rules."),
)

paths_argument = click.argument(
    "paths", nargs=-1, metavar="[PATH]...", type=click.Path(allow_dash=True, readable=False)
)
targets_option = click.option(
    "--targets", "use_targets", is_flag=True, help="The config's targets, whatever is piped in."
)


def with_project(
    *, charts: bool = True, selection: bool = True, namespace_help: str = "", edits: bool = False
) -> Callable[[Command], Command]:
    """Adds the common options, and passes the command the working folder's `project` instead.

    Options of the command's own that are named as fields of `FixSettings` go into its config too.
    A command without `charts` reads no manifest, so it shows `-n` only if it has a use for it.
    One that `edits` compares renders as a whole, with the data of their Secrets.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(config_path: str | None, **options: Any) -> Any:
            fix = FixSettings(*(options.pop(name, None) for name in FixSettings._fields))
            given = {name: options.pop(name) for name in Flags._fields if name in options}
            project = Project.load(
                ".",
                config_path,
                Flags(**given, fix=fix, reads_secrets=edits),
                select=_rule_ids(options.pop("select", ())),
                ignore=_rule_ids(options.pop("ignore", ())),
            )
            if not charts:  # Else a source may name the cluster.
                project.config.require_cluster()
            with progress_on_a_terminal() as progress:
                return command(project=replace(project, progress=progress), **options)

        namespace = click.option(
            "-n",
            "--namespace",
            metavar="NAME",
            help=namespace_help or "For objects that name none.",
            hidden=not (charts or namespace_help),
        )
        shared = [*_CONFIG_OPTIONS, namespace]
        shared += _TARGET_OPTIONS if charts else ()
        shared += _SELECTION_OPTIONS if selection else ()
        for option in reversed(shared):
            call = option(call)
        return call

    return decorate


def _consent(is_given: bool) -> bool | None:
    """A shell's `*`, or pre-commit, turns a file of the repository into an argument."""
    if is_given and os.path.lexists("--allow-commands"):
        raise InputError(
            "--allow-commands is refused, as it may be the name of the file ./--allow-commands;"
            f" remove that file, or set {ALLOW_COMMANDS_VARIABLE}=1"
        )
    return is_given or None


def _rule_ids(options: Sequence[str]) -> list[str]:
    return " ".join(options).replace(",", " ").split()


def chosen_paths(paths: Sequence[str], use_targets: bool) -> Sequence[str]:
    """The paths; with none, what is piped in; failing that none, for the config's targets."""
    if paths and use_targets:
        raise InputError("give paths or --targets, not both")
    return ["-"] if not paths and not use_targets and _is_piped() else paths


def _is_piped() -> bool:
    """A terminal and /dev/null are character devices; a pipe or a redirected file is not."""
    try:
        return not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)
    except AttributeError:  # closed
        return False
    except (OSError, ValueError):  # replaced by a stream in memory
        return True
