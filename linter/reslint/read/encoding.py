"""Bytes as an editor or a shell saved them, turned into UTF-8."""

import codecs

from reslint.errors import InputError, Location
from reslint.read import limits

# UTF-32 comes first: its little-endian mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}


def to_utf8(content: bytes, path: str) -> bytes:
    """Bytes that are not UTF-8 after all are left for the parser, which knows their document."""
    if len(content) > limits.MAX_BYTES:
        raise InputError(limits.TOO_LARGE, Location(path))
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            content = _transcoded(content, encoding, path)
            break
    if 0 in content[:2]:
        message = "binary data, or UTF-16 without a byte order mark; save it as UTF-8"
        raise InputError(message, Location(path))
    content = content.removeprefix(codecs.BOM_UTF8)
    if (joint := content.find(b"\n" + codecs.BOM_UTF8 + b"---")) >= 0:
        message = "a byte order mark hides this --- from kubectl; save the joined files without one"
        raise InputError(message, Location(path, content.count(b"\n", 0, joint) + 2))
    return content if b"\n" in content else _with_line_feeds(content, path)


def as_text(content: bytes) -> str:
    """UTF-8 without its byte order mark, with line feeds, and with broken bytes replaced."""
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _transcoded(content: bytes, encoding: str, path: str) -> bytes:
    try:
        return content.decode(encoding).encode()
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(f"broken {encoding}; save it as UTF-8", Location(path, line)) from None


def _with_line_feeds(content: bytes, path: str) -> bytes:
    if b"\r---" in content:
        message = (
            "lines end in a bare carriage return, so kubectl cannot tell the documents apart; "
            "save it with LF or CRLF line endings"
        )
        raise InputError(message, Location(path))
    return content.replace(b"\r", b"\n")
