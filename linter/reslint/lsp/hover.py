"""What survives of the workloads under the cursor."""

from collections.abc import Iterator, Sequence

from reslint.engine.result import WorkloadResult
from reslint.errors import Location
from reslint.lsp.buffers import shared_start
from reslint.lsp.judgement import Judgement
from reslint.read.document import Document
from reslint.read.files import read_file
from reslint.read.paths import as_posix
from reslint.report import sentences
from reslint.report.markdown_text import code, prose

_MOST_SHOWN = 8


def hover_text(judgement: Judgement, path: str, line: int) -> str:
    """Markdown; empty where there is no workload. `line` counts from 1."""
    results = sorted(_results_at(judgement, path, line), key=lambda own: own.verdict == "survives")
    paragraphs = [text for result in results[:_MOST_SHOWN] for text in _paragraphs(result)]
    if more := results[_MOST_SHOWN:]:
        paragraphs.append(f"And {len(more)} more.")
    clusters = judgement.report.clusters
    if results and len(clusters) == 1:
        paragraphs.append(prose(clusters[0]))
    return "\n\n".join(paragraphs)


def _paragraphs(result: WorkloadResult) -> Iterator[str]:
    name, worst = code(sentences.subject_of(result)), prose(sentences.worst_case(result))
    yield f"{name} **{result.verdict}**: {worst}"
    if quorum := result.workload.quorum:
        yield prose(sentences.quorum_evidence(quorum))


def _results_at(judgement: Judgement, path: str, line: int) -> list[WorkloadResult]:
    targets = judgement.readers.get(path, ())
    results = judgement.results_of(targets)
    if judgement.is_template(path) and any(own.workload.document.template for own in results):
        return _rendered_from(path, results)
    documents = read_file(judgement.report.root, path, lenient=True).documents
    if not documents or documents[0].group == "kustomize.config.k8s.io":
        # Values and kustomizations stand for their whole release.
        return judgement.results_of([target for target in targets if target.is_rendered])
    if not (document := _document_at(documents, judgement.buffers.lines(path), line)):
        return []
    lines = range(document.locate(()).line, _start_of_next(document, documents))

    def is_here(at: Location) -> bool:
        return judgement.real(at).path == path and at.line in lines

    found: list[WorkloadResult] = []
    for target in targets:
        own = judgement.results_of([target])
        if not target.is_rendered:
            found += (result for result in own if is_here(result.workload.document.locate(())))
        elif target.is_declared and is_here(target.home):
            found += own
        else:
            found += _built_from(document, own)
    return found


def _built_from(document: Document, results: Sequence[WorkloadResult]) -> list[WorkloadResult]:
    """`document` is a resource or a patch. An overlay may add a prefix and a suffix to its name."""
    built = {result.workload.document for result in results}
    alike = [own for own in built if own.kind == document.kind and document.name in own.name]
    shortest = min((len(own.name) for own in alike), default=0)
    chosen = {own for own in alike if len(own.name) == shortest}
    return [result for result in results if result.workload.document in chosen]


def _rendered_from(path: str, results: Sequence[WorkloadResult]) -> list[WorkloadResult]:
    """A subchart may have a template of the same name, so the longest match counts."""

    def steps_shared(result: WorkloadResult) -> int:
        template = (result.workload.document.template or "").split("/")
        shared = shared_start(as_posix(path).split("/")[::-1], template[::-1])
        return shared if "templates" in template[::-1][:shared] else 0

    most = max(map(steps_shared, results))
    return [result for result in results if most and steps_shared(result) == most]


def _document_at(documents: Sequence[Document], lines: Sequence[str], line: int) -> Document | None:
    above = [document for document in documents if document.locate(()).line <= line]
    between = lines[above[-1].locate(()).line : line] if above else ()
    return above[-1] if above and not any(own.startswith("---") for own in between) else None


def _start_of_next(document: Document, documents: Sequence[Document]) -> int:
    following = documents[documents.index(document) + 1 :]
    return following[0].locate(()).line if following else 2**31
