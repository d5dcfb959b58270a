"""A new template for a workload's PodDisruptionBudget."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from reslint.fix.chart.own.copied_lines import copied_lines, narrowing, selector_lines
from reslint.fix.chart.own.edit import ChartEdit, LineEdit, NewKey
from reslint.fix.chart.own.origins import Holdings, KeyOrigin, Origins, OwnTemplates, TemplateFile
from reslint.fix.chart.own.sections import KeyNamer, ValuesName
from reslint.fix.chart.own.text import TemplateText, inside, is_in_definition
from reslint.fix.files.data import UnsafeEditError
from reslint.fix.files.dump import block, indented
from reslint.fix.plan.changes import PDB_KIND
from reslint.read.data import value_at
from reslint.read.document import Document
from reslint.sources.helm.chart import is_partial
from reslint.sources.helm.template.syntax import ACTION, Action

#: The keys of a workload that its budget repeats.
COPIED_KEYS = ("kind", "metadata", "name", "namespace", "labels", "spec", "selector", "matchLabels")
_WORD = "podDisruptionBudget"
_COMMENT = "Limits how many of the pods a node drain may evict at once."
_YIELDS = "\nIt is left out whenever the chart's other PodDisruptionBudget is rendered."
_HAS_A_BUDGET = f'contains "kind: {PDB_KIND}"'
_WORKLOAD_WORD = r"(?i)\b(?:deployments?|deploy|stateful-?sets?|sts|workloads?)\b"


class BudgetWriter(Struct):
    """Writes the template of one PodDisruptionBudget, in either of two ways."""

    origins: Origins
    templates: OwnTemplates
    namer: KeyNamer
    #: The workload.
    document: Document
    wanted: dict[str, Any]
    #: The templates that render a PodDisruptionBudget today.
    live: set[str | None]
    apart: bool

    def like_the_workload(self) -> ChartEdit:
        """Under the workload's conditions and loops, with its name, labels and selector."""
        origins, document = self.origins, self.document
        kind, metadata = origins.of(document, ("kind",)), origins.keys_in(document, ("metadata",))
        if not kind or "name" not in metadata or is_in_definition(kind.line):
            raise UnsafeEditError("its template does not spell out its kind and name")
        key, step = self._key(kind), kind.file.text.step
        margin, wanted = " " * step, self.wanted["spec"]["selector"]
        source, selector = selector_lines(origins, document, wanted, "selector", step)
        copied = (name for name in ("name", "namespace", "labels") if name in metadata)
        names = [line for name in copied for line in copied_lines(metadata[name], name, step)]
        if suffix := self._suffix:
            names[0] = f"{margin}name: {_unquoted(metadata['name'].line.value)}{suffix}"
        tests = [_is_on(key), *self._unless_dormant(kind.file, source)]
        if found := ACTION.fullmatch(kind.line.value):
            tests.append(f'(ne (trimAll "\\"" ({found[2].strip()})) "DaemonSet")')
        body = _guarded(tests, [*_head(), *names, *_spec(key, margin), *selector])
        last = source.number if source.file == kind.file else kind.number
        return self._edit(key, _under_the_same_actions(kind.file.text, kind.number, last, body))

    def from_its_output(self) -> ChartEdit:
        """For a workload that a named template writes: it is rendered again, and read."""
        scope, name = self.templates.scope_of(self.document)
        files = (f for f in self.templates.files if f.scope is scope and f.name == name)
        selector = value_at(self.document.data, ("spec", "selector"))
        if (file := next(files, None)) is None or type(selector) is not dict:
            raise UnsafeEditError("no template of your own gives it a selector")
        shared: list[Holdings] = [{}] if self.namer.shares_its_template(self.document) else []
        key = self._key(KeyOrigin(file, 0, {"$.Values": scope.prefix}, shared))
        more = narrowing(selector, self.wanted["spec"]["selector"])
        printed = "$workload.spec.selector"
        if more:
            printed = f"(merge (fromYaml `{block(more).strip()}`) {printed})"
        tests = [f'(eq ($workload.kind | default "") "{self.document.kind}")', _is_on(key)]
        body = [
            *_head(),
            f"  name: {{{{ $workload.metadata.name }}}}{self._suffix}",
            *indented(_copy_of("namespace", "namespace: {{ . }}"), 2),
            *indented(_copy_of("labels", "labels:", "  {{- toYaml . | nindent 4 }}"), 2),
            *_spec(key, "  "),
            "  selector:",
            f"    {{{{- toYaml {printed} | nindent 4 }}}}",
        ]
        lines = [
            f'{{{{- range splitList "\\n---" ({_output_of(name)}) }}}}',
            "{{- $workload := fromYaml . }}",
            *_guarded([*tests, *self._unless_dormant(file, None)], ["---", *body]),
            "{{- end }}",
        ]
        return self._edit(key, lines)

    @property
    def _suffix(self) -> str:
        return str(self.wanted["metadata"]["name"]).removeprefix(self.document.name)

    def _key(self, origin: KeyOrigin) -> ValuesName:
        if key := self.namer.name(origin, self.document, _WORD, apart=self.apart):
            return key
        raise UnsafeEditError(f"{origin.file.name} is not given the values")

    def _unless_dormant(self, own: TemplateFile, selector: KeyOrigin | None) -> Iterator[str]:
        """The chart's own budget may come with other values, and a pod must never have two."""
        end = selector and selector.file.text.end_of(selector.number)
        lines = selector.file.text.lines[selector.number + 1 : end] if selector else ()
        words = {word for line in lines for word in _words(line.text)}
        for file in self.templates.files:
            is_budget = re.search(rf"(?m)^kind: *{PDB_KIND}", file.text.text)
            is_dormant = file.path not in self.live and file.path != own.path
            is_template = file.scope is own.scope and not is_partial(file.name)
            if is_budget and is_dormant and is_template and words <= _words(file.text.text):
                yield f"(not ({_HAS_A_BUDGET} ({_output_of(file.name)})))"

    def _edit(self, key: ValuesName, lines: Sequence[str]) -> ChartEdit:
        default = {"enabled": False, "maxUnavailable": self.wanted["spec"]["maxUnavailable"]}
        path = self.namer.file_for(self._file_names(), tuple(lines))
        comment = _COMMENT + (_YIELDS if any(_HAS_A_BUDGET in line for line in lines) else "")
        return ChartEdit(
            (LineEdit(path, 0, 0, tuple(lines)),),
            (NewKey(key.path, default, comment),),
            (((*key.path, "enabled"), True),),
        )

    def _file_names(self) -> Iterator[str]:
        scope, name = self.templates.scope_of(self.document)
        if not (own := self.templates.ownership.file_of(scope, name)):
            raise UnsafeEditError("its template is not your own")
        stem = os.path.splitext(os.path.basename(own))[0]
        renamed, times = re.subn(_WORKLOAD_WORD, "pdb", stem, count=1)
        stems = [renamed] if times else []
        stems += [f"{stem}-pdb", f"{stem}-{self.document.name}-pdb"]
        paths = (os.path.join(os.path.dirname(own), f"{found}.yaml") for found in stems)
        taken = {file.path for file in self.templates.files}
        return (path for path in paths if path not in taken and not os.path.lexists(path))


def _head() -> list[str]:
    return ["apiVersion: policy/v1", f"kind: {PDB_KIND}", "metadata:"]


def _spec(key: ValuesName, margin: str) -> list[str]:
    return ["spec:", f"{margin}maxUnavailable: {{{{ {key.expression}.maxUnavailable }}}}"]


def _is_on(key: ValuesName) -> str:
    return f"({key.expression}).enabled"


def _guarded(tests: Sequence[str], lines: Sequence[str]) -> list[str]:
    test = tests[0] if len(tests) == 1 else f"and {' '.join(tests)}"
    return inside(f"if {test}", lines)


def _copy_of(name: str, *lines: str) -> list[str]:
    return inside(f"with $workload.metadata.{name}", lines)


def _output_of(template: str) -> str:
    return f'include (print $.Template.BasePath "{template.removeprefix("templates")}") $'


def _unquoted(value: str) -> str:
    return re.sub(r"\s*\|\s*s?quote\b", "", value.strip("\"'"))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[A-Za-z][\w./-]*", text)) - {"nindent", "indent", "include", "template"}


def _under_the_same_actions(
    text: TemplateText, first: int, last: int, body: Sequence[str]
) -> list[str]:
    """The body, inside the blocks that are open at line `first`, with the variables it needs.

    Those may be set as far down as line `last`.
    """
    around, lines = text.lines[first].blocks, text.lines[: last + 1]
    actions = [action for line in lines for action in line.actions]
    enclosing: list[tuple[Action, tuple[Action, ...]]] = []
    stack: list[Action] = []
    for action in actions:
        stack += [action] if action.opens else []
        enclosing.append((action, tuple(stack)))
        del stack[len(stack) - (action.keyword == "end") :]
    needed_blocks, kept = set(around), set[int]()
    source = " ".join(body)
    while True:
        used = set(re.findall(r"\$\w+", source)) | {"$_"}
        fresh = {
            index
            for index, (action, blocks) in enumerate(enclosing)
            if index not in kept
            if _is_needed(action, blocks, needed_blocks, used, around, first)
        }
        if not fresh:
            break
        kept |= fresh
        source += " ".join(f" {enclosing[index][0].source}" for index in fresh)
        needed_blocks.update(block for index in fresh for block in enclosing[index][1])
    chosen = [enclosing[index][0] for index in sorted(kept)]
    depth = sum(action.opens for action in chosen) - sum(a.keyword == "end" for a in chosen)
    if any(action.keyword == "range" for action in around):
        body = [body[0], "---", *body[1:]]
    sources = [action.source for action in chosen]
    if re.search(r"[ (]\.[a-z]", source):  # A named template may have set that on the dot.
        alone = (a for a, blocks in enclosing if not blocks and a.line < first)
        calls = (re.fullmatch(r'(?:template|include) +("[^"]+" +[.$])', a.source) for a in alone)
        sources[:0] = dict.fromkeys(f"$_ := include {call[1]}" for call in calls if call)
    return [*(f"{{{{- {own} }}}}" for own in sources), *body, *["{{- end }}"] * depth]


def _is_needed(
    action: Action,
    blocks: tuple[Action, ...],
    needed_blocks: set[Action],
    used: set[str],
    around: tuple[Action, ...],
    first: int,
) -> bool:
    if action.keyword == "assignment":
        is_in_reach = blocks == around[: len(blocks)] or ":=" not in action.source
        return not used.isdisjoint(action.variables) and (
            is_in_reach or blocks[-1] in needed_blocks
        )
    if action.keyword in ("print", "comment") or not blocks or blocks[-1] not in needed_blocks:
        return False
    # The budget stays in the branch that has the workload's kind.
    return blocks[-1] not in around or action.line < first
