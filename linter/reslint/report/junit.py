"""JUnit XML: a failed test for each finding, and a passed one for each workload that has none."""

from collections import Counter
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from reslint.engine.result import Report
from reslint.printable import printable
from reslint.report import Style
from reslint.report.annotations import Annotation, annotate
from reslint.report.sentences import subject_of

#: All else that XML forbids is unprintable, and already spelt out.
_NONCHARACTERS = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


def render(report: Report, style: Style) -> str:
    cases = [*map(_failed, annotate(report)), *_passed(report)] or [_case("reslint", "input")]
    _number_repeats(cases)
    totals = {
        "name": "reslint",
        "tests": str(len(cases)),
        "failures": str(len(report.findings)),
        "errors": str(len(report.errors)),
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    suite.extend(cases)
    if report.clusters:
        SubElement(suite, "system-out").text = "\n".join(map(printable, report.clusters))
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode").translate(_NONCHARACTERS)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _failed(annotation: Annotation) -> Element:
    finding, place = annotation.finding, annotation.location
    if finding:
        part = f" ({finding.part})" if finding.part else ""
        case = _case(subject_of(finding), finding.rule + part)
    else:
        case = _case(place.path if annotation.has_file else "input", annotation.rule)
    message = annotation.text.partition("\n")[0]
    verdict = SubElement(
        case, "failure" if finding else "error", type=annotation.level, message=message
    )
    verdict.text = annotation.text
    if annotation.has_file:
        case.attrib |= {"file": place.path, "line": str(place.line)}
        verdict.text += f"\nat {place}"
    return case


def _passed(report: Report) -> Iterator[Element]:
    singles = (own for finding in report.findings for own in finding.singles)
    # A finding on a whole object bears on each of its workloads.
    faulted = {own.workload or (own.target, own.object) for own in singles}
    check = "no findings" if report.known is None else "no new findings"
    for result in report.results:
        if faulted.isdisjoint([result.workload, (result.target, result.object)]):
            yield _case(subject_of(result), check)


def _case(about: str, check: str) -> Element:
    name = printable(f"{about}: {check}")
    return Element("testcase", classname=printable(about), name=name, time="0")


def _number_repeats(cases: list[Element]) -> None:
    """GitLab shows only the first test of a name."""
    seen: Counter[str] = Counter()
    for case in cases:
        name = case.attrib["name"]
        seen[name] += 1
        if seen[name] > 1:
            case.set("name", f"{name} #{seen[name]}")
