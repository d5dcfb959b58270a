"""Runs a target's command, and tells why it failed without repeating a secret.

Nothing is known of what the program writes to standard error, and it may quote its input or its
environment. So only ordinary words are repeated.
"""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from reslint.errors import InputError
from reslint.read.mapping import mapping_or_empty
from reslint.read.paths import content_of
from reslint.read.secrets import is_prose, named_secrets, names_a_secret
from reslint.sources.programs.cancellation import Cancellation
from reslint.sources.programs.process import NotStartedError, ProgramError, run
from reslint.sources.programs.stderr import cause_in

_LAST_LINES = 5
_WORD = re.compile(r"""(?:"[^"]*"?|(?<!\w)'[^']*'?|\S)+""")
_MARKS = "\"'`:=,."
_FILE_NAME = re.compile(r"\W?[\w./-]+\.(?:jsonnet|libsonnet|cue|ya?ml|json|star|nix|py|sh|mk)\W*")
_BEFORE_A_NAME = ("No rule to make target ", ", needed by ")
_HIDDEN = "…"


def output_of(arguments: Sequence[str], folder: str, inputs: Sequence[str]) -> bytes:
    """Return what the command prints in this folder, or raise InputError."""
    program = arguments[0]
    try:
        # It may be writing into the work tree, so an editor's next keystroke must not cancel it.
        with Cancellation().of_programs():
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
        noise = rf"^{re.escape(program)}(\[\d+\])?: (\*\*\* )?|{re.escape(folder + os.sep)}"
        cause = ordinary_words(re.sub(f"(?m){noise}", "", error.message), folder, secrets)
        remedy = "run it in the config's folder to see all that it says"
        raise InputError(f"the command failed: {cause}; {remedy}") from None


def ordinary_words(stderr: str, folder: str, secrets: Collection[str] = ()) -> str:
    """Return what can be repeated of the last lines of a program that ran in this folder."""
    lines, secrets = [], {*secrets, *named_secrets(dict(os.environ))}
    for line in filter(str.strip, stderr.splitlines()):
        lines.append(" ".join(_ordinary_words(cause_in(line, secrets), folder)))
        if any(_is_label(word, folder) for word in _WORD.findall(line)):
            break  # Its value may go on for any number of lines.
    return re.sub(f"{_HIDDEN}( {_HIDDEN})+", _HIDDEN, " ".join(lines[-_LAST_LINES:]))


def _known_secrets(arguments: Sequence[str], inputs: Sequence[str]) -> Iterator[str]:
    for path in inputs:
        yield from named_secrets(mapping_or_empty(content_of(path), path).data)
    for option, argument in pairwise(arguments):
        name, _, value = argument.partition("=")
        if value and names_a_secret(name):
            yield value
        elif option.startswith("-") and names_a_secret(option):
            yield argument


def _ordinary_words(line: str, folder: str) -> Iterator[str]:
    """Hide odd words, quotations other than file names, and all that follows an option or label."""
    for match in _WORD.finditer(line):
        word = match[0]
        if _is_label(word, folder) or re.match(r"\W*-[a-zA-Z]", word):
            yield _HIDDEN
            return
        is_name = _FILE_NAME.fullmatch(word) or line.endswith(_BEFORE_A_NAME, 0, match.start())
        is_odd = re.search(r"""^'|[="@]|:\w""", word.strip(_MARKS) if is_name else word)
        is_plain = is_prose(word.lower() if word.isupper() else word) and not is_odd
        yield word if is_plain or _is_file(word, folder) else _HIDDEN


def _is_label(word: str, folder: str) -> bool:
    return names_a_secret(word.strip(_MARKS)) and not _is_file(word, folder)


def _is_file(word: str, folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, re.sub(r"[-:\d]*$", "", word)))
