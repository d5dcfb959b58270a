"""The options that several commands share, and what they stand for."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

import reslint_schemas
from reslint.config.settings import Config, FixSettings, Flags, Target
from reslint.errors import InputError

if TYPE_CHECKING:
    from reslint.engine.rule_settings import Selection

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
    click.option("--nodes", type=FILE, help="The output of kubectl get nodes -o yaml."),
    click.option("--kube-version", "kubernetes", metavar="1.NN", help="The cluster's version."),
)
_CHART_OPTIONS = (
    click.option("-f", "--values", type=FILE, multiple=True, help="Values for a chart."),
    click.option("--set", metavar="KEY=VALUE", multiple=True, help="A value for a chart."),
    click.option("--release", metavar="NAME", help="A chart's release name."),
)

paths_argument = click.argument(
    "paths", nargs=-1, metavar="[PATH]...", type=click.Path(allow_dash=True, readable=False)
)
targets_option = click.option(
    "--targets", "use_targets", is_flag=True, help="The config's targets, whatever is piped in."
)


def with_config(*, charts: bool = True, namespace_help: str = "") -> Callable[[Command], Command]:
    """Adds the common options, and passes the command a `config` in their place.

    Options of the command's own that are named as fields of `FixSettings` go into it too.
    A command without `charts` reads no manifest, so it shows `-n` only if it has a use for it.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(config_path: str | None, **options: Any) -> Any:
            from reslint.config.load import load_config
            from reslint.engine.rule_settings import check_rule_names

            fix = FixSettings(*(options.pop(name, None) for name in FixSettings._fields))
            given = {name: options.pop(name) for name in Flags._fields if name in options}
            config = load_config(config_path, Flags(**given, fix=fix))
            if config.path:
                check_rule_names(config)
            return command(config=config, **options)

        namespace = click.option(
            "-n",
            "--namespace",
            metavar="NAME",
            help=namespace_help or "For objects that name none.",
            hidden=not (charts or namespace_help),
        )
        for option in reversed((*_CONFIG_OPTIONS, namespace, *(_CHART_OPTIONS if charts else ()))):
            call = option(call)
        return call

    return decorate


def with_selection(command: Command) -> Command:
    """Adds `--select` and `--ignore`, and passes the command a `selection`."""

    @click.option("--select", metavar="IDS", multiple=True, help="Run only these rules.")
    @click.option("--ignore", metavar="IDS", multiple=True, help="Run all but these rules.")
    @wraps(command)
    def call(select: Sequence[str], ignore: Sequence[str], **options: Any) -> Any:
        return command(selection=_selection(select, ignore), **options)

    return call


def _selection(select: Sequence[str], ignore: Sequence[str]) -> Selection:
    from reslint.engine.registry import find_rule
    from reslint.engine.rule_settings import Selection

    def ids(options: Sequence[str]) -> tuple[str, ...]:
        return tuple(find_rule(word).id for word in " ".join(options).replace(",", " ").split())

    return Selection(ids(select), ids(ignore))


def chosen_targets(paths: Sequence[str], config: Config, use_targets: bool = False) -> list[Target]:
    """The paths; with none, what is piped in; failing that, the config's targets."""
    from reslint.sources import targets_for

    if paths and use_targets:
        raise InputError("give paths or --targets, not both")
    if not paths and not use_targets and _is_piped():
        paths = ["-"]
    return targets_for(paths, config)


def _is_piped() -> bool:
    """A terminal and /dev/null are character devices; a pipe or a redirected file is not."""
    try:
        return not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)
    except AttributeError:  # closed
        return False
    except (OSError, ValueError):  # replaced by a stream in memory
        return True
