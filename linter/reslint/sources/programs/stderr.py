"""Cuts what a failed program wrote down to its cause."""

import base64
import json
import re
from collections.abc import Collection

from reslint.printable import without_credentials

_LONGEST = 1200
_NOISE = re.compile(
    r"Use --debug flag|# Warning: |WARNING: |level=(?:DEBUG|INFO|WARN)|\w+\.go:\d+: |Pulled: "
)
_FAILED_TO_START = r'level=WARN msg="command failed" error="(.*)"'
# Both programs quote whole objects, literals and addresses, and those may hold secrets.
_QUOTED_DATA = (
    (re.compile(r"line \[[\d ]*\] has invalid utf8.*", re.DOTALL), "a line is not UTF-8"),
    (
        re.compile(r"(env source files: \[.*?\]: )(?!a line|evalsymlink|security).*", re.DOTALL),
        r"\1…",
    ),
    (re.compile(r"with config: `.*`:", re.DOTALL), "with config …:"),
    (re.compile(r"with config: `.*", re.DOTALL), "with config …"),
    (re.compile(r"\b(anchor) '.*' (referenced|value contains)"), r"\1 … \2"),
    (re.compile(r"(can't iterate over|parsing time) .*", re.DOTALL), r"\1 …"),
    (re.compile(r"\b(in object|literal sources?|in resource|for object)\b.*", re.DOTALL), r"\1 …"),
    (re.compile(r'(?:\bmap\[|\{"|patch: ?"|patch=|from \[).*', re.DOTALL), "…"),
    (re.compile(r"'[^'\n]*' (is not valid|does not match pattern)"), r"the value \1"),
    (re.compile(r"(cannot (?:unmarshal|decode) !!\w+) `[^`]*`"), r"\1"),
)
_SHORTEST_SECRET = 3
_MASK = "***"
# A template's name and the action that failed are the chart's text, and Helm's advice is its own.
_OWN_WORDS = re.compile(
    r"""((?<![^\s("])[\w./-]+/templates/[\w./-]+(?::\d+)*|at <[^>\n]*>:"""
    r"|['`]helm dependency build['`])"
)
_QUOTED = re.compile(r""""(?:\\.|[^"\\\n])*"|(?<!\w)'[^'\n]*'|`[^`\n]*`""")


def cause_in(stderr: str, secrets: Collection[str] = ()) -> str:
    """One line, without these secrets, credentials in addresses, or data that is quoted."""
    stderr = _masked(without_credentials(stderr), secrets)
    said = stderr.splitlines()
    lines = [line.strip() for line in said if not _NOISE.match(line)]
    if not any(lines):  # Helm 4 tells of a failure to start only in a warning.
        lines = [match[1] for line in said if (match := re.match(_FAILED_TO_START, line))]
    text = re.sub(r"^[Ee]rror: ", "", " ".join(filter(None, lines)))
    for pattern, replacement in _QUOTED_DATA:
        text = pattern.sub(replacement, text)
    if len(text) > _LONGEST:  # the cause comes last, after the chain of callers
        text = f"{text[: _LONGEST // 3]} … {text[-2 * _LONGEST // 3 :]}"
    return text.rstrip(".")


def _masked(text: str, secrets: Collection[str]) -> str:
    """Hides each secret, as it is or as Go spells it, and any part of one that is quoted."""
    forms = {form for secret in secrets for form in _spellings(secret) if form in text}
    whole = sorted((form for form in forms if len(form) >= _SHORTEST_SECRET), key=len, reverse=True)

    def unquoted(match: re.Match[str]) -> str:
        inner = match[0][1:-1]
        is_part = len(inner) >= _SHORTEST_SECRET and any(inner in secret for secret in secrets)
        return _MASK if is_part else match[0]

    parts = _OWN_WORDS.split(text)
    for form in whole:
        # A short one may be a syllable of Helm's own words.
        edge = r"(?<![^\W_]){}(?![^\W_])" if len(form) < 6 else "{}"
        parts[::2] = [re.sub(edge.format(re.escape(form)), _MASK, part) for part in parts[::2]]
    parts[::2] = [_QUOTED.sub(unquoted, part) for part in parts[::2]]
    return "".join(parts)


def _spellings(secret: str) -> set[str]:
    encoded = base64.b64encode(secret.encode(errors="replace")).decode()
    lines = (line.strip() for line in secret.splitlines())
    return {secret, json.dumps(secret, ensure_ascii=False)[1:-1], encoded, *lines}
