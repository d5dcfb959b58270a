"""Path patterns with `**` and `{a,b}`, as Flux and Terraform have them. `fnmatch` has neither."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

_TOKEN = r"\*\*/|\*+|\?|\[[^]]+\]|\\?."
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}


class IgnoreRule(NamedTuple):
    """One line in the syntax of `.gitignore`."""

    pattern: str
    is_exception: bool


def ignore_rules(text: str, folder: str = "") -> Iterator[IgnoreRule]:
    """`folder` is where the lines stand, with a closing slash."""
    for line in (line.rstrip() for line in text.splitlines()):
        if line and not line.startswith("#"):
            name = line.removeprefix("!")
            depth = "" if "/" in name.rstrip("/") else "**/"
            # A rule for a folder holds for all that lies below it.
            end = "/**" if name.endswith("/") else "{,/**}"
            yield IgnoreRule(f"{folder}{depth}{name.strip('/')}{end}", name != line)


def matches(pattern: str, path: str) -> bool:
    """A pattern that is not valid matches nothing."""
    regex = compiled(pattern)
    return bool(regex and regex.fullmatch(path))


@cache
def compiled(pattern: str) -> re.Pattern[str] | None:
    """None if it is not valid."""
    parts, depth = [], 0
    for token in re.findall(_TOKEN, pattern):
        if token == "{" or (depth and token in (",", "}")):
            parts.append({"{": "(?:", ",": "|", "}": ")"}[token])
            depth += (token == "{") - (token == "}")
        elif token[0] == "[" and token[1:]:
            parts.append(token.replace("[!", "[^", 1))
        else:
            parts.append(_WILDCARDS.get(token, ".*" if token[0] == "*" else re.escape(token[-1])))
    try:
        return re.compile("".join(parts))
    except re.error:
        return None
