"""Which lines of a document a diff may show."""

import re
from collections.abc import Iterator

from reslint.errors import InputError
from reslint.fix.files.nodes import YamlNode, outline, replaced
from reslint.read.document import FieldPath
from reslint.read.secrets import is_free_form, is_prose, is_public, names_a_secret
from reslint.read.stray_keys import is_field_name

_PRIVATE = "\0"
_ACTION = r"\{\{.*?\}\}"
_NOT_A_LINE_BREAK = re.compile(r"[^\n]")
#: A masked line with nothing left but punctuation, anchors and a comment.
_BARE_LINE = re.compile(r"(?:[-\s:,.\[\]{}]|&[\w-]+(?![\w-]))*(#[^\0]*)?")


def masked(text: str, root: YamlNode | None = None) -> str:
    """The text with what is public blanked out, and what is private made unlike any syntax.

    `root` is its outline, if that is at hand. What is not YAML is all private.
    """
    try:
        root = root or outline(text)
    except InputError:
        return _blanked(text, _PRIVATE)
    spans = sorted(_spans(text, root, ())) if root else []
    fillers = ((start, end, " " if may_show else _PRIVATE) for start, end, may_show in spans)
    return replaced(text, ((a, b, _blanked(text[a:b], filler)) for a, b, filler in fillers))


def masked_template_line(line: str) -> str:
    """A template is no YAML, so each line is judged alone, and whole."""
    texts = re.findall(r'"([^"]*)"|`([^`]*)`', " ".join(re.findall(_ACTION, line)))
    found = re.fullmatch(
        r"[-\s]*(?:([A-Za-z][\w./-]*):(?!\S))?(.*)", re.sub(_ACTION, "", line), re.S
    )
    key, value = (found[1] or "", found[2].strip().strip("\"'")) if found else ("", line)
    is_plain = value in ("", "[]", "{}") or (key and is_public((key,), value))
    return "" if is_plain and all(is_prose("".join(text)) for text in texts) else _PRIVATE


def without_documentation(masked_line: str) -> str:
    """A chart's `values.yaml` documents its keys in comments, in words of any kind."""
    words = re.findall(r"\w{5,}", masked_line)
    is_comment = re.fullmatch(r"\s*#[^:=\0]*", masked_line)
    is_sentence = is_comment and all(word.isalpha() and len(word) <= 30 for word in words)
    return "#" if is_sentence and not names_a_secret(masked_line) else masked_line


def is_public_line(masked_line: str) -> bool:
    """Whether it holds nothing private, and no comment either."""
    found = _BARE_LINE.fullmatch(masked_line)
    return found is not None and not found[1]


def is_tolerable_line(masked_line: str) -> bool:
    """For a line that a diff cannot do without: it may have a comment in plain words."""
    found = _BARE_LINE.fullmatch(masked_line)
    return found is not None and is_prose((found[1] or "").rstrip())


def _spans(text: str, node: YamlNode, path: FieldPath) -> Iterator[tuple[int, int, bool]]:
    """The first of two equal keys has no span, and so stays in the mask as it is written."""
    written = text[node.start : node.end] if not node.children else ""
    if node.children or node.is_flow or written.startswith("*"):
        may_show = not is_free_form(path[:-1])
        if written.startswith("*"):
            yield node.start, node.end, may_show
        for step, child in node.children.items():
            yield from _spans(text, child, (*path, step))
    else:
        scalar = written[1:-1] if node.style in ("'", '"') else written
        may_show = is_public(path, "" if scalar in ("null", "~") else scalar)
        yield node.start, node.end, may_show
    if node.key:
        is_sound = path[-1] == "<<" or is_field_name(str(path[-1]))
        yield node.key.start, node.key.end, may_show and is_sound


def _blanked(text: str, filler: str) -> str:
    return _NOT_A_LINE_BREAK.sub(filler, text) if "\n" in text else filler * len(text)
