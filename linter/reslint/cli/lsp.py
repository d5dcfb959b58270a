"""`reslint lsp`"""

import gc
import os
import shlex
import sys
from importlib.util import find_spec

import click

from reslint.config.settings import (
    ALLOW_COMMANDS_VARIABLE,
    NO_CACHE_VARIABLE,
    OFFLINE_VARIABLE,
    Flags,
)
from reslint.errors import InputError


@click.command()
@click.option(
    "--allow-commands",
    is_flag=True,
    help=f"Run the commands that targets name, at each edit. Or set {ALLOW_COMMANDS_VARIABLE}=1.",
)
@click.option("--offline", is_flag=True, help=f"Fetch nothing. Or set {OFFLINE_VARIABLE}=1.")
@click.option(
    "--no-cache", is_flag=True, help=f"Render everything anew. Or set {NO_CACHE_VARIABLE}=1."
)
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Some editors add it.
def lsp(allow_commands: bool, offline: bool, no_cache: bool) -> None:
    """Serve an editor, over standard input and output, with the Language Server Protocol.

    It reports on files as they are typed, tells what survives on hover, and offers the fixes.
    """
    if not find_spec("pygls"):
        raise InputError(
            "reslint lsp needs the package pygls; add it with"
            f" `{shlex.quote(sys.executable)} -m pip install 'pygls>=2.1,<4'`,"
            " or under pipx with `pipx inject reslint 'pygls>=2.1,<4'`"
        )
    from reslint.lsp.server import serve

    # A rule that prints, or a target that reads standard input, must not break the protocol.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # This process is long-lived, so it collects garbage, though not among the imports.
    gc.freeze()
    gc.enable()
    flags = Flags(allow_commands=allow_commands or None, offline=offline, no_cache=no_cache)
    serve(flags, requests, replies)
