"""Small helpers for the sentences that users read."""

from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    """`1 pod`, `2 pods`"""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listed(items: Iterable[object], conjunction: str = "and", most: int = 4) -> str:
    """`a, b and c`; a long list ends in `and 7 more`."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """`; did you mean x?`, or nothing when no known word is close."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(known), n=1)
    return f"; did you mean {close[0]}?" if close else ""
