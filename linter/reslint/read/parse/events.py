"""The C parser's events for one span, and its errors in words that a user can act on."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from _ruamel_yaml import CParser
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import ScalarEvent, StreamEndEvent
from ruamel.yaml.reader import ReaderError

from reslint.errors import InputError, Location
from reslint.read.parse.scalars import Scalar, resolve
from reslint.read.parse.span import DocumentSpan, LineNumbers
from reslint.record import replace

NextEvent = Callable[[], Any]
T = TypeVar("T")

# Kubernetes accepts two things that this parser refuses: a colon inside a bare word between
# brackets (`[http://a]`), and `\'` between double quotes. They get past it disguised as
# characters that Unicode promises never to assign.
_TOO_STRICT = ("found unexpected ':'", "found unknown escape character")
_INNER_COLON = rb"""(?:(?<![\s"'\[\]{},])|(?<=\w )):(?=\S)"""
_ESCAPE = rb"\\[\\']"
_COLON, _BACKSLASH = "\ufdd0", "\ufdd1"

# How a line starts when it is the likely cause of an error there or just below.
_MISTAKES = {
    rb" *\t": "a tab is used as indentation; use spaces",
    rb"%": "kubectl refuses directives such as %YAML; remove the line",
    rb"<{7}|={7}|>{7}": "a merge conflict is not resolved",
    rb"```": "a Markdown code fence was pasted along; remove the line",
    rb"//": "a comment starts with `#`, not `//`",
    rb"[ -]*(?:[\w./-]+:)?\xc2\xa0": "a no-break space stands where a plain space should",
}
_ADVICE = {
    "mapping values are not allowed in this context": (
        "check the indentation, and quote a value that holds `: `"
    ),
    "did not find expected key": "check the indentation and the quotes",
    "did not find expected '-' indicator": "check the indentation",
    "could not find expected ':'": "a key needs a colon and a space after it",
    "found unexpected end of stream": "a quote is not closed",
    "found unknown escape character": "use single quotes around a backslash",
    "did not find expected <document start>": "separate documents with `---`",
}


class EventError(Exception):
    """Well-formed YAML that Kubernetes cannot use."""

    def __init__(self, message: str, event: Any) -> None:
        super().__init__(message)
        self.mark = event.start_mark


def consume(span: DocumentSpan, build: Callable[[NextEvent, Any], T]) -> T | None:
    """Have `build` make something of the span's root node, given the node's first event."""
    try:
        try:
            return _build_root(CParser(span.text).get_event, build)
        except MarkedYAMLError as error:
            if error.problem not in _TOO_STRICT:
                raise
        span = replace(span, text=_disguised(span.text))
        return _build_root(_undisguised(CParser(span.text).get_event), build)
    except EventError as error:
        raise InputError(str(error), _location(span, error.mark)) from None
    except MarkedYAMLError as error:
        raise _syntax_error(span, error) from None
    except ReaderError as error:
        raise _character_error(span, error) from None
    except UnicodeDecodeError:
        raise InputError("not valid YAML: a tag is not UTF-8", span.start()) from None


def scalar_of(event: Any) -> Scalar:
    return resolve(event.value, quoted=bool(event.style), tag=event.tag)


def is_merge_key(event: Any) -> bool:
    return bool(event.value == "<<" and (event.implicit[0] or str(event.tag).endswith(":merge")))


def _build_root(next_event: NextEvent, build: Callable[[NextEvent, Any], T]) -> T | None:
    next_event()  # the stream starts
    if type(next_event()) is StreamEndEvent:
        return None
    root = build(next_event, next_event())
    next_event()  # the document ends
    if type(event := next_event()) is not StreamEndEvent:
        raise EventError("kubectl drops this document; put a line feed before its `---`", event)
    return root


def _disguised(text: bytes) -> bytes:
    quote = f"{_BACKSLASH}'".encode()
    text = re.sub(_ESCAPE, lambda match: quote if match[0] == b"\\'" else match[0], text)
    return re.sub(_INNER_COLON, _COLON.encode(), text)


def _undisguised(next_event: NextEvent) -> NextEvent:
    def restored() -> Any:
        event = next_event()
        if type(event) is ScalarEvent:
            backslash = "" if event.style == '"' else "\\"
            event.value = event.value.replace(_COLON, ":").replace(_BACKSLASH, backslash)
        return event

    return restored


def _location(span: DocumentSpan, mark: Any) -> Location:
    last_line = span.first_line + span.text.rstrip().count(b"\n")
    return Location(span.path, min(LineNumbers(span)[mark.line], last_line), mark.column + 1)


def _syntax_error(span: DocumentSpan, error: MarkedYAMLError) -> InputError:
    problem = str(error.problem)
    # The parser notices these only further on; the fault is where the key, quote or bracket began.
    noticed_late = problem.startswith(
        ("could not find expected ':'", "found unexpected end", "did not find expected ','")
    )
    mark = error.context_mark if noticed_late and error.context_mark else error.problem_mark
    location = _location(span, mark)
    for number in range(location.line, max(location.line - 3, span.first_line - 1), -1):
        line = span.line(number)
        if cause := next((text for sign, text in _MISTAKES.items() if re.match(sign, line)), None):
            return InputError(f"not valid YAML: {cause}", Location(span.path, number))
    advice = f"; {_ADVICE[problem]}" if problem in _ADVICE else ""
    return InputError(f"not valid YAML: {problem}{advice}", location)


def _character_error(span: DocumentSpan, error: ReaderError) -> InputError:
    if "control characters" in error.reason:
        message = "not valid YAML: it holds a control character, such as a colour code"
    else:
        message = "not valid UTF-8; save it as UTF-8"
    return InputError(message, span.at_offset(error.position))
