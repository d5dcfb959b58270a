"""`reslint completion`"""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from reslint.cli.output import emit

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
def completion(shell: str) -> None:
    """Print a shell's completion script.

    \b
      eval "$(reslint completion bash)"    # or zsh
      reslint completion fish | source
    """
    root = click.get_current_context().find_root().command
    emit(_SHELLS[shell](root, {}, "reslint", "_RESLINT_COMPLETE").source() + "\n")
