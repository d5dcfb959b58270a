"""Users' text, made safe for a terminal, a CI log or a comment."""

import re

# Control characters, line separators, the marks that reorder text, and lone surrogates.
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
# GitHub and Azure runners obey `::` at the start of a line, and `##[` or `##vso[` anywhere.
_RUNNER_COMMAND = r"(?<![^\s]):(?=:)|#(?=#(?:vso)?\[)"
# A URL that was taken for a path has lost a slash.
_SCHEME = r"(://|(?<=http):/|(?<=https):/|(?<=oci):/)"
# A password may hold any sign unescaped, so the last `@` ends it. An image's digest is none.
_USER = r"""(?:[^\s/:]*:(?!\d+/)[^\s"']+|[^\s/]+)@(?!sha256:)"""
_QUERY = r"""([^\s?"']*\?)(?!(?:ref|version)=[^\s&]*(?:\s|$))[^\s"']*[^\s"':;,.)]"""


def without_credentials(text: str) -> str:
    """The text, with the user, the password and the query cut from each URL in it."""
    if ":/" not in text:
        return text
    return re.sub(_SCHEME + _QUERY, r"\1\2…", re.sub(_SCHEME + _USER, r"\1", text))


def printable(text: str) -> str:
    """One line, with whatever a terminal or a CI runner would act on spelt out."""
    if not text.isprintable():
        text = re.sub(_UNPRINTABLE, lambda match: match[0].encode("unicode_escape").decode(), text)
    if "::" in text or "##" in text:
        text = re.sub(_RUNNER_COMMAND, lambda match: f"{match[0]}\\", text)
    return text
