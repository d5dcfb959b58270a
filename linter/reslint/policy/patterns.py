"""The config's shell wildcards, as regular expressions that CEL can run."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from string import ascii_lowercase, digits

from reslint.config.settings import ObjectPattern
from reslint.policy.cel import literal

WORKLOAD_KINDS = ("Deployment", "StatefulSet")
BUDGET_KIND = "PodDisruptionBudget"

#: All that the name of a workload or a namespace can hold.
_ALPHABET = f"-.{digits}{ascii_lowercase}"
_TOKEN = re.compile(r"\[(?:!\]|\]|![^\]]|[^!\]])[^\]]*\]|\*+|.", re.DOTALL)


def name_regex(pattern: str) -> str | None:
    """None if it matches no name. Each token is tried on the alphabet, so no text is copied."""
    pieces = []
    for token in _TOKEN.findall(pattern):
        allowed = "".join(character for character in _ALPHABET if fnmatchcase(character, token))
        if not allowed:
            return None
        if allowed == _ALPHABET:
            pieces.append("[^/]*" if token.startswith("*") else "[^/]")
        else:
            pieces.append(allowed if len(allowed) == 1 and allowed != "." else f"[{allowed}]")
    return "".join(pieces)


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
