"""Reads the YAML that an expression gives, and keeps the line of each key."""

from contextlib import suppress

from reslint.errors import InputError, Location
from reslint.read.mapping import read_mapping
from reslint.sources.declaration import UNKNOWN
from reslint.sources.terraform.language.values import Value, first_unknown, from_plain, unknown


def decoded(text: Value) -> Value:
    """A mapping, as Helm and Kubernetes read it; or an unknown."""
    if text.encoded:
        return text.encoded.placed(text.at)
    try:
        document = read_mapping(str(text.data).encode(errors="replace"), "")
    except InputError as error:
        at = error.location and _line_in(text, error.location)
        return unknown(text.cause if text.is_unknown else "it is no YAML mapping").placed(at)
    found = from_plain(
        document.data, lambda path: _line_in(text, document.locate(path)), text.cause
    )
    return _without_unknown_keys(found)


def with_lines(parsed: Value, text: Value, cause: str) -> Value:
    """Return what the program has decoded of a text, with the lines of that text."""
    with suppress(InputError):
        document = read_mapping(text.text.encode(errors="replace"), "")
        parsed = from_plain(parsed.plain, lambda path: _line_in(text, document.locate(path)), cause)
    return _without_unknown_keys(parsed)


def yaml_documents(text: Value) -> Value:
    """Cut a text at each `---`, and leave out what holds only comments."""
    if text.data == UNKNOWN:
        return text
    lines, found, start = text.text.split("\n"), [], 0
    ends = [at for at, line in enumerate(lines) if line.split()[:1] == ["---"] and line[0] == "-"]
    for end in [*ends, len(lines)]:
        if any(line.strip()[:1] not in ("", "#") for line in lines[start:end]):
            part = "\n".join([*lines[start:end], ""])
            found.append(Value(part, text.at, cause=text.cause, lines=text.lines[start:end]))
        start = end + 1
    return Value(found)


def _line_in(text: Value, parsed: Location) -> Location | None:
    """Where a line of the text is written."""
    written = text.lines[parsed.line - 1] if parsed.line <= len(text.lines) else None
    if written and written.column == 1:
        return written._replace(column=parsed.column)
    return written or text.at


def _without_unknown_keys(value: Value) -> Value:
    """A mapping with an unknown key may hold any other, and so is unknown as a whole."""
    if value.is_mapping and first_unknown(map(Value, value.data)):
        return unknown(value.cause).placed(value.at)
    return value.with_parts(_without_unknown_keys) if value.is_collection else value
