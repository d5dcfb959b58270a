"""Users' text in Markdown, where it must stay text.

GitLab and GitHub find mentions, references and links after they have read the Markdown, so a
backslash does not stop them. Only a code span does.
"""

import re
from itertools import accumulate, groupby

from reslint.printable import printable
from reslint.wording import clipped

_LONGEST_NAME = 200
_LONGEST_SENTENCE = 600
# Something already quoted, a YAML snippet, or a word.
_TOKEN = re.compile(r"`[^`]+`[.,;:]?(?!\S)|(?:[\w.]+: )?[{\[].*[}\]]\S*|\S+")
_PLAIN_WORD = re.compile(r"""[("']?[A-Za-z0-9]+(?:[-–'][A-Za-z0-9]+)*%?[)"']*[.,;:]?""")
# Plain as they look, these become links: a commit, GH-1, and an outside tracker's KEY-1.
_REFERENCE = re.compile(r"[0-9a-fA-F]{7}|\b(?i:gh)-\d|[A-Z][A-Z0-9]+-\d")
# A backtick would end the span and a bar the table's cell. Bots obey an @name even in code.
_IN_CODE = str.maketrans({"`": "'", "|": "¦", "@": "@\u200b"})


def code(text: str, most: int = _LONGEST_NAME) -> str:
    """One code span, on one line."""
    return f"`{printable(clipped(text, most)).translate(_IN_CODE).strip() or ' '}`"


def prose(text: str) -> str:
    """One line, with all but ordinary words in code spans. It must not begin a line."""
    tokens = _TOKEN.findall(clipped(" ".join(text.split()), _LONGEST_SENTENCE))
    # A span ends with its clause, so each item of a list gets its own.
    clauses = accumulate((token[-1] in ".,;" for token in tokens), initial=0)
    runs = groupby(tokens, key=lambda token: (_is_plain(token), next(clauses)))
    return " ".join(" ".join(run) if plain else _quoted(" ".join(run)) for (plain, _), run in runs)


def table(headings: list[str], rows: list[list[str]]) -> list[str]:
    """The lines of a table, whose cells are Markdown already."""
    return [f"| {' | '.join(cells)} |" for cells in (headings, ["---"] * len(headings), *rows)]


def _is_plain(token: str) -> bool:
    return bool(_PLAIN_WORD.fullmatch(token)) and not _REFERENCE.search(token)


def _quoted(text: str) -> str:
    end = text[-1] if len(text) > 1 and text[-1] in ".,;:" else ""
    return code(re.sub(r"`([^`]+)`", r"\1", text.removesuffix(end)), _LONGEST_SENTENCE) + end
