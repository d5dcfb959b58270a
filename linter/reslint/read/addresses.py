"""Finds the host names in a variable, an argument or a file, with the keys that they stand under.

No parser would do: the text is in any format, and often a template of one.
"""

import re
from collections.abc import Iterator, Set
from functools import cache

from reslint.read.words import fits
from reslint.record import Record, replace

#: How far before a host its key is looked for. The bound keeps a long line linear.
_REACH = 120
_DEEPEST_KEY = 12
_LABEL = r"[a-z0-9-]+"
_HOST = r"(?<![\w.$-])(?P<host>\w[\w.-]*)(?::(?:(?P<port>\d{1,5})(?![\w.-])|(?P<variable>[$%])))?"
_COMMENT = r"^\s*(?:#|//|;|<!--).*|\s#\s.*"
_CREDENTIALS = r"""(?<=://)(?:(?!://)[^\s"'?]){0,512}@"""
_IN_URL = r"(?:://(?:[^\s/]*,)?|dns:///|@tcp\(|/dev/tcp/)$"
_SCHEME = r"([\w+:.-]*)://(?:/|[^\s/]*,)?$"
_EARLIER_ITEMS = r"""(?<![\w.:/+@-])(?:[\w.:/+@-]+["']?\s?,\s*["']?)+$"""
_KEY = r"""(?<![\w.-])((?:Data )?[\w.-]+)(?:["'\]]*\s*(=>?|:|>)\s*|\s+)[\[("'\s]*(?:\w+\+)?$"""
_LINE_KEY = r"""[\s-]*(?:export )?["']?([\w.-]+)(?:["']?\s*(?:=|:(?!//|\d))|\s([^{]{0,80})\{\s*$)"""
_SECTION = r"\[+([\w. -]+)\]+\s*$"
_CLIENT = (
    r"(?<![\w-])(?:nc|ncat|netcat|nslookup|dig|ping|getent \w+|telnet|curl|wget"
    r"""|wait[-_]?for[\w.-]*)(?:\s+(?:-[\w=-]+|\d+))*\s+["']?$"""
)
_pattern = cache(re.compile)


class Address(Record):
    """A name that is written as one writes a host."""

    host: str
    port: int | None
    #: From the outside in: a variable's name, a file's sections, a flag, a URL's scheme.
    keys: tuple[str, ...]
    #: Only its port makes it an address, so it may as well be an image, as `redis:7` is.
    rests_on_port: bool
    #: The index of its line in the text.
    line: int = 0


def labels_in(text: str) -> set[str]:
    """Return all that may be a Service's name."""
    return set(_pattern(_LABEL).findall(text.lower().replace(":-", " ")))


def may_name(text: str, names: Set[str]) -> bool:
    """Whether one of these names is in the text. Most text stops here."""
    return not names.isdisjoint(labels_in(text))


def addresses_in(text: str, names: Set[str], key: str = "", lead: str = "") -> Iterator[Address]:
    """Yield the addresses with one of `names` among their labels.

    `key` is what the whole text is called. `lead` is the words before it on a command line.
    """
    if not may_name(text, names):
        return
    sections: list[tuple[int, str]] = [(-2, key)] if key else []
    for index, written in _joined_lines(text):
        line = _pattern(_COMMENT).sub("", written) if written.strip() else ""
        if not line:
            continue
        line_key = _enter(line, sections)
        if may_name(line, names):
            line = _pattern(_CREDENTIALS).sub("", line).replace(":-", ": ")
            outer = tuple([name for _, name in sections[-_DEEPEST_KEY:]])
            for address in _in_line(lead + line, len(lead), names, outer, line_key):
                yield replace(address, line=index)
        if line_key:
            sections.append((_indent(line), line_key))
        lead = ""


def _joined_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line after its index. One that ends in a backslash takes in the next."""
    parts: list[str] = []
    for index, line in enumerate(f"{text}\n".split("\n")):
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            yield index + 1 - len(parts), " ".join(parts)
            parts = []


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t-"))


def _enter(line: str, sections: list[tuple[int, str]]) -> str:
    """Leave the sections that end before this line, and return the key that it starts with."""
    header = _pattern(_SECTION).match(line)
    indent = -1 if header else _indent(line)
    while sections and sections[-1][0] >= indent:
        sections.pop()
    if header:
        sections.append((indent, header[1]))
    found = _pattern(_LINE_KEY).match(line[:_REACH])
    return f"{found[1]} {found[2] or ''}".strip() if found else ""


def _in_line(
    line: str, start: int, names: Set[str], outer: tuple[str, ...], line_key: str
) -> Iterator[Address]:
    for found in _pattern(_HOST).finditer(line, start):
        host = found["host"].lower().rstrip(".")
        labels = host.split(".")
        if names.isdisjoint(labels):
            continue
        before = line[max(found.start() - _REACH, 0) : found.start()]
        after = line[found.end() : found.end() + _REACH]
        is_url = bool(_pattern(_IN_URL).search(before))
        is_path = before.endswith("/") and not before.endswith("@//")
        is_user_or_scheme = _pattern(r"(?::[^\s,/]*)?@|:(?:\w+:)?//").match(after)
        if is_user_or_scheme or (is_path and not is_url):
            continue
        scheme = _pattern(_SCHEME).search(before)
        key, is_assigned = _key(before[: scheme.start()] if scheme else before)
        keys = (*outer, key or line_key) if key or line_key else outer
        if any(fits(name, "never_called") for name in keys):
            continue
        is_key = _pattern(r"""["']?\s*[:={]""").match(after)
        is_host = not is_key and (
            (is_assigned and bool(keys) and fits(keys[-1], "host_keys"))
            or bool(_pattern(_CLIENT).search(before))
        )
        is_sure = is_url or is_host or "svc" in labels[2:] or bool(found["variable"])
        if is_sure or found["port"]:
            port = int(found["port"]) if found["port"] else None
            yield Address(host, port, (*keys, scheme[1]) if scheme else keys, not is_sure)


def _key(before: str) -> tuple[str, bool]:
    """Return the word before a value, and whether that gives it the value, as prose does not."""
    before = _pattern(_EARLIER_ITEMS).sub("", before)
    found = _pattern(_KEY).search(before)
    if not found or not found[1].strip("-"):
        return "", not before.strip(" \t-[\"'")
    starts_line = not before[: found.start()].strip()
    return found[1], bool(found[2]) or found[1].startswith("-") or starts_line
