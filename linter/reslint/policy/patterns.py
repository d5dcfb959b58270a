"""The config's shell wildcards, as regular expressions that CEL can run."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from string import ascii_lowercase, digits

from reslint.config.settings import ObjectPattern
from reslint.policy.cel import literal

WORKLOAD_KINDS = ("Deployment", "StatefulSet")
BUDGET_KIND = "PodDisruptionBudget"

#: All that the name of a workload or a namespace can hold.
_ALPHABET = f"-.{digits}{ascii_lowercase}"
_TOKEN = re.compile(r"\[(?:!\]|\]|![^\]]|[^!\]])[^\]]*\]|\*+|.", re.DOTALL)


def has_wildcard(name: str) -> bool:
    return any(character in name for character in "*?[")


def name_regex(pattern: str) -> str | None:
    """None if it matches no name."""
    pieces = [_token_regex(token) for token in _TOKEN.findall(pattern)]
    return "".join(pieces) if all(pieces) else None


@cache
def _token_regex(token: str) -> str:
    """Made of the characters that it matches, so that none of the user's text is copied."""
    allowed = "".join(character for character in _ALPHABET if fnmatchcase(character, token))
    if allowed == _ALPHABET:
        return "[^/]*" if token.startswith("*") else "[^/]"
    return f"[{allowed}]" if len(allowed) > 1 or allowed == "." else allowed


def matches_any(text: str, regexes: Iterable[str | None]) -> str:
    alternatives = "|".join(dict.fromkeys(filter(None, regexes)))
    return f"{text}.matches({literal(f'^(?:{alternatives})$')})" if alternatives else "false"


def covers_object(patterns: Iterable[ObjectPattern]) -> str:
    """CEL: whether the object under admission is one of these."""
    return matches_any("variables.subject", map(_object_regex, patterns))


def _object_regex(pattern: ObjectPattern) -> str | None:
    kinds = [kind for kind in WORKLOAD_KINDS if fnmatchcase(kind.lower(), pattern.kind.lower())]
    # The config names a budget's workload, which admission cannot see: the name stands for both.
    if kinds or fnmatchcase(BUDGET_KIND.lower(), pattern.kind.lower()):
        kinds.append(BUDGET_KIND)
    namespace, name = name_regex(pattern.namespace), name_regex(pattern.name)
    return f"(?:{'|'.join(kinds)})/{namespace}/{name}" if kinds and namespace and name else None
