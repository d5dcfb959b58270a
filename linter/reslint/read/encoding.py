"""Bytes as an editor or a shell saved them. YAML tells its encoding in the same way as JSON."""

from codecs import BOM_UTF8
from json import detect_encoding

from reslint.errors import InputError, Location
from reslint.read import limits


def as_text(content: bytes) -> str:
    """Return the text without a byte order mark, with line feeds, and broken bytes replaced."""
    return content.decode(detect_encoding(content), "replace").replace("\r\n", "\n")


def searchable(content: bytes) -> bytes:
    """Return UTF-8, in which to look for a word before deciding to parse a file."""
    return content if detect_encoding(content) == "utf-8" else as_text(content).encode()


def to_utf8(content: bytes, path: str) -> bytes:
    """Return what the parser is to read. Raises InputError for a form that kubectl misreads.

    UTF-8 is passed on unchecked, so that a broken byte costs only its own document.
    """
    if len(content) > limits.MAX_BYTES:
        raise InputError(limits.TOO_LARGE, Location(path))
    if not (encoding := detect_encoding(content)).startswith("utf-8"):
        content = _transcoded(content, encoding, path)
    content = content.removeprefix(BOM_UTF8)
    if (joint := content.find(b"\n" + BOM_UTF8 + b"---")) >= 0:
        message = "a byte order mark hides this --- from kubectl; save the joined files without one"
        raise InputError(message, Location(path, content.count(b"\n", 0, joint) + 2))
    return content if b"\n" in content else _with_line_feeds(content, path)


def _transcoded(content: bytes, encoding: str, path: str) -> bytes:
    if encoding.endswith(("-le", "-be")):
        message = "binary data, or UTF-16 without a byte order mark; save it as UTF-8"
        raise InputError(message, Location(path))
    try:
        return content.decode(encoding).encode()
    except UnicodeDecodeError as error:
        location = Location(path, as_text(content[: error.start]).count("\n") + 1)
        raise InputError(f"broken {encoding.upper()}; save it as UTF-8", location) from None


def _with_line_feeds(content: bytes, path: str) -> bytes:
    if b"\r---" in content:
        message = (
            "lines end in a bare carriage return, so kubectl cannot tell the documents apart; "
            "save it with LF or CRLF line endings"
        )
        raise InputError(message, Location(path))
    return content.replace(b"\r", b"\n")
