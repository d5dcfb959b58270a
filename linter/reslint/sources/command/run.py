"""Runs a target's command, and tells why it failed without repeating a secret.

Nothing is known of what the program writes to standard error, and it may quote its input or its
environment. So only ordinary words are repeated.
"""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from reslint.errors import InputError
from reslint.read.paths import content_of, mapping_or_empty
from reslint.read.secrets import is_prose, named_secrets, names_a_secret
from reslint.sources.programs.process import NotStartedError, ProgramError, run
from reslint.sources.programs.stderr import cause_in

_LAST_LINES = 5
_WORD = re.compile(r""""[^"]*"?|(?<!\w)'[^']*'?|\S+""")
_HIDDEN = "…"


def output_of(arguments: Sequence[str], folder: str, inputs: Sequence[str]) -> bytes:
    """Return what the command prints in this folder, or raise InputError."""
    program = arguments[0]
    try:
        # Make and many scripts trust PWD, which would lead from --base back to the work tree.
        return run(arguments, folder=folder, environment={**os.environ, "PWD": folder})
    except NotStartedError as error:
        if len(program.split()) > 1:
            remedy = "no shell reads it, so give each argument as an item of the list"
            message = f"cannot run the command that starts with {program.split()[0]}: {remedy}"
            raise InputError(message) from None
        raise InputError(f"{error.message}; install it, or correct `command`") from None
    except ProgramError as error:
        secrets = set(_known_secrets(arguments, inputs))
        lines = list(filter(str.strip, error.message.splitlines()))[-_LAST_LINES:]
        causes = (cause_in(line.replace(folder + os.sep, ""), secrets) for line in lines)
        cause = " ".join(_ordinary_words(cause, folder) for cause in causes)
        remedy = "run it in the config's folder to see all that it says"
        raise InputError(f"{program} failed: {cause}; {remedy}") from None


def _known_secrets(arguments: Sequence[str], inputs: Sequence[str]) -> Iterator[str]:
    yield from named_secrets(dict(os.environ))
    for path in inputs:
        yield from named_secrets(mapping_or_empty(content_of(path), path).data)
    for option, argument in pairwise(arguments):
        name, _, value = argument.partition("=")
        if value and names_a_secret(name):
            yield value
        elif option.startswith("-") and names_a_secret(option):
            yield argument


def _ordinary_words(line: str, folder: str) -> str:
    """Return the line without quotations, odd words, and all that follows a word like `token`."""
    words = []
    for word in _WORD.findall(line):
        is_file = os.path.isfile(os.path.join(folder, re.sub(r"[-:\d]*$", "", word)))
        if not is_file and names_a_secret(word.strip(":=")):
            words.append(_HIDDEN)
            break
        is_plain = is_prose(word.lower() if word.isupper() else word)
        words.append(word if is_file or (is_plain and not re.search("^'|[=\"]", word)) else _HIDDEN)
    return re.sub(f"{_HIDDEN}( {_HIDDEN})+", _HIDDEN, " ".join(words))
