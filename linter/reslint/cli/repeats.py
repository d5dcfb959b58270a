"""Refuses an option that takes one value and is given several, of which click keeps the last."""

from collections.abc import Sequence

import click

#: The action and the GitLab template put their own after the user's arguments.
_LAST_WINS = ("format_name", "base")


def refuse_repeats(command: click.Command, args: Sequence[str], parent: click.Context) -> None:
    options = [
        option
        for option in command.params
        if isinstance(option, click.Option) and not option.is_flag
    ]
    counting = click.Command(
        command.name,
        params=[
            click.Option([*option.opts, str(option.name)], multiple=True) for option in options
        ],
        add_help_option=False,
    )
    given = counting.make_context(
        command.name, list(args), resilient_parsing=True, ignore_unknown_options=True
    ).params
    for option in options:
        values = list(dict.fromkeys(given[str(option.name)] or ()))
        if len(values) > 1 and not option.multiple and option.name not in _LAST_WINS:
            message = f"give {option.opts[-1]} once: it takes one value, and got {len(values)}"
            raise click.UsageError(message, click.Context(command, parent, command.name))
