"""Small helpers for the sentences that users read."""

import json
import re
from collections.abc import Iterable, Sequence

_PLAIN = re.compile(r"[A-Za-z/][A-Za-z0-9_./-]*|[0-9]+(?:m|[KMGT]i)")
_LONGEST_QUOTE = 60
_NOT_TEXT = frozenset({"true", "false", "yes", "no", "on", "off", "y", "n", "null"})


def count(number: int, noun: str) -> str:
    """Return a number with its noun: `1 pod`, `2 pods`."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listed(items: Iterable[object], conjunction: str = "and", most: int = 4) -> str:
    """Return items in words: `a, b and c`. A long list ends in `and 7 more`."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def either(words: Sequence[str]) -> str:
    """Return `a, b or c`, however many there are."""
    return listed(words, "or", most=len(words))


def a_loss(kinds: Iterable[str]) -> str:
    """Return `a zone loss`, `a node loss` or `a zone or node loss`."""
    return f"a {' or '.join(sorted(set(kinds), reverse=True))} loss"


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."


def closest(word: str, choices: Iterable[str], likeness: float = 0.75) -> str:
    """Return the choice that this word is probably a misspelling of, or ""."""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    found = get_close_matches(shortened(word).lower(), by_lower, 1, likeness)
    return by_lower[found[0]] if found else ""


def did_you_mean(word: str) -> str:
    return f"; did you mean {word}?" if word else ""


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return `; did you mean x?`, or nothing when no known word is close."""
    return did_you_mean(closest(word, known, likeness=0.6))


def flow(value: object) -> str:
    """Return a value as YAML on one line, in flow style."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT:
        return value
    return json.dumps(value)


def clipped(text: str, most: int) -> str:
    """Return at most `most` characters, of which the last shows that there were more."""
    return text if len(text) <= most else f"{text[: most - 1]}…"
