"""Cuts what a failed program wrote down to its cause."""

import re

_LONGEST = 1200
_NOISE = re.compile(
    r"Use --debug flag|# Warning: |WARNING: |level=(?:DEBUG|INFO|WARN)|\w+\.go:\d+: |Pulled: "
)
# Both programs quote whole objects, literals and addresses, and those may hold secrets.
_QUOTED_DATA = (
    (re.compile(r"(?<=://)[^/\s]+@"), ""),
    (re.compile(r"\b(in object|literal sources?|in resource|for object)\b.*", re.DOTALL), r"\1 …"),
    (re.compile(r'(?:\bmap\[|\{"|patch: ?"|patch=|from \[).*', re.DOTALL), "…"),
    (re.compile(r"'[^'\n]*' (is not valid|does not match pattern)"), r"the value \1"),
    (re.compile(r"(cannot unmarshal !!\w+) `[^`]*`"), r"\1"),
)


def complaint(stderr: str) -> str:
    lines = [line.strip() for line in stderr.splitlines() if not _NOISE.match(line)]
    text = re.sub(r"^[Ee]rror: ", "", " ".join(filter(None, lines)))
    for pattern, replacement in _QUOTED_DATA:
        text = pattern.sub(replacement, text)
    if len(text) > _LONGEST:  # the cause comes last, after the chain of callers
        text = f"{text[: _LONGEST // 3]} … {text[-2 * _LONGEST // 3 :]}"
    return text.rstrip(".")
