"""Bytes in, Kubernetes objects out. A broken document costs only itself."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

from reslint.errors import InputError
from reslint.read import limits
from reslint.read.document import Document, Reading
from reslint.read.encoding import to_utf8
from reslint.read.objects import NotAManifestError, ToolConfigError, objects_in
from reslint.read.parse import crd, helm_output
from reslint.read.parse.construct import Constructor
from reslint.read.parse.span import DocumentSpan, split
from reslint.read.parse.yaml_document import Parse, parse_yaml, with_positions
from reslint.read.positions import ParsedDocument
from reslint.read.resemblance import mentions_a_type, resembles_manifest

_JSON_START = re.compile(rb'\s*(?:\[\s*)?\{\s*["}]')
#: From so many on, enough lines repeat for `LineReader` to pay.
_MANY_DOCUMENTS = 50
_HELM_FAILED = "Helm failed, and printed its error in place of the manifests; run it alone"


def read_bytes(content: bytes, path: str, *, lenient: bool = False) -> Reading:
    """Read YAML or JSON. With `lenient`, input that was never meant for Kubernetes is no error."""
    if lenient and not mentions_a_type(content):
        return Reading(passed_over=1)
    try:
        text = to_utf8(content, path)
    except InputError as error:
        if lenient and not resembles_manifest(content):
            return Reading(passed_over=1)
        return Reading(errors=[error])
    reading = _collect(_parse(text, path))
    if lenient and not reading.documents:
        is_foreign = all(isinstance(error, NotAManifestError) for error in reading.errors)
        if is_foreign or not resembles_manifest(text):
            return Reading(passed_over=1)
    if lenient and all(isinstance(error, ToolConfigError) for error in reading.errors):
        reading.errors.clear()
    return reading


def _collect(results: Iterator[ParsedDocument | InputError]) -> Reading:
    reading, is_template = Reading(), False
    for result in results:
        for found in [result] if isinstance(result, InputError) else objects_in(result):
            if isinstance(found, Document):
                reading.documents.append(found)
            elif not is_template:  # its other errors are the same one
                is_template = found.message == helm_output.UNRENDERED
                if len(reading.errors) == limits.MAX_ERRORS:
                    reading.errors.append(InputError(limits.TOO_MANY_ERRORS, found.location))
                    return reading
                reading.errors.append(found)
    return reading


def _parse(text: bytes, path: str) -> Iterator[ParsedDocument | InputError]:
    if _JSON_START.match(text) and b"\n---" not in text:
        return _parse_json(DocumentSpan(text, path))
    return _parse_yaml(helm_output.without_logs(text), path)


def _parse_json(span: DocumentSpan) -> Iterator[ParsedDocument | InputError]:
    """Like kubectl, take what is not quite JSON for YAML, which allows comments and last commas."""
    from reslint.read.parse.json_stream import parse_json

    results = parse_json(span)
    head = list(islice(results, 2))
    if any(isinstance(result, InputError) for result in head):
        with suppress(InputError):
            return iter([parse_yaml(span, Constructor())])
    return chain(head, results)


def _parse_yaml(text: bytes, path: str) -> Iterator[ParsedDocument | InputError]:
    parse, template = _parser_for(text), None
    for span in split(text, path):
        if isinstance(span, InputError):
            yield span
            continue
        # Helm names a file under crds/ once, however many documents it holds.
        inherited = template if template and "/crds/" in template else None
        template = helm_output.template_name(span) or inherited
        yield _parse_span(span, parse, template)


def _parser_for(text: bytes) -> Parse:
    parse = partial(parse_yaml, constructor=Constructor())
    if text.count(b"\n---") < _MANY_DOCUMENTS:
        return parse
    from reslint.read.parse.lines import LineReader

    read = LineReader().read
    return lambda span: with_positions(value, span) if (value := read(span.text)) else parse(span)


def _parse_span(
    span: DocumentSpan, parse: Parse, template: str | None
) -> ParsedDocument | InputError:
    try:
        parsed = crd.parse_without_schemas(span, parse) or parse(span)
    except InputError as error:
        if location := helm_output.failure(span):
            return InputError(_HELM_FAILED, location)
        if helm_output.is_unrendered(span, error):
            return InputError(helm_output.UNRENDERED, error.location)
        return error
    if type(parsed.value) is dict and "Error" in parsed.value:
        return InputError(_HELM_FAILED, parsed.locate(("Error",)))
    parsed.template = template
    return parsed
