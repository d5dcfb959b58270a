"""Whether text that cannot be parsed was meant as a manifest, judging by its top-level keys."""

import re

from reslint.read.encoding import as_text, searchable
from reslint.read.objects import TOOL_GROUPS

_HEAD_BYTES = 2**20
_KEY = r"""["']?(apiVersion|kind|metadata)["']?[ \t]*:[ \t]*["']?([\w./-]*)"""
_FIRST_LINE = r"(?m)^(?!---)( *)([^\s#%].?)"


def mentions_a_type(content: bytes) -> bool:
    """A quick test that spares most foreign files the parser."""
    text = searchable(content)
    return any(sign in text for sign in (b"kind", b"apiVersion", b"Kind"))


def resembles_manifest(content: bytes) -> bool:
    text = as_text(content[:_HEAD_BYTES]).replace("\r", "\n")
    first = re.search(_FIRST_LINE, text)
    if not first:
        return False
    keys = re.findall(_before_top_level_key(*first.groups()) + _KEY, text, re.MULTILINE)
    versions = [value for key, value in keys if key == "apiVersion"]
    if versions and all(map(TOOL_GROUPS.match, versions)):
        return False
    return len({key for key, _ in keys}) > 1


def _before_top_level_key(indent: str, opening: str) -> str:
    if opening[0] in "[{" and opening not in ("{{", "{%"):
        return r"[{,]\s*"
    if opening == "- ":
        return rf"^{indent}[- ] "
    return rf"^(?:--- *\{{?|\t|{indent}|)"
