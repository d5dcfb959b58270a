"""Which values key sets which rendered field."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

from reslint.errors import Location
from reslint.read.document import WHOLE_OBJECT, Document, Field, FieldPath
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.template.outline import OutlineNode
from reslint.sources.helm.template.scope import ChartScope
from reslint.sources.helm.trace.advice import ValuesLine
from reslint.sources.helm.trace.descent import KeyCandidates, descend
from reslint.sources.helm.values_file import Layer, is_overridden, where_set

_VALID_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")
_BUDGET = "PodDisruptionBudget"
_BUDGET_WORD = re.compile("pdb|disruption|budget", re.IGNORECASE)
_BUDGET_KEYS = ("enabled", "enable", "create", "minAvailable", "maxUnavailable")
_WORKLOAD_FIELDS = ("replicas", "resources", "tolerations", "affinity", "nodeSelector")
_WORKLOAD_KINDS = ("Deployment", "StatefulSet", "Rollout")


class Origin(NamedTuple):
    """Where a rendered field comes from."""

    #: The key that sets the field, or the empty or switched-off one that would; if it can be told.
    key: FieldPath | None
    #: Where that key is written, else the template's line. None if the user can open neither.
    location: Location | None


class KeyMap:
    """Maps the fields that one chart rendered to its values keys, without running Helm.

    `given` is what was laid over the chart's values; None if that is not known.
    """

    def __init__(
        self, chart: Chart, documents: Sequence[Document], given: Sequence[Layer] | None
    ) -> None:
        self.scope = ChartScope(chart, given or ())
        self._knows_values = given is not None
        self._templates: dict[str, tuple[ChartScope, str] | None] = {}
        self._outlines: dict[Document, OutlineNode | None] = {}
        self._switches: dict[ChartScope, dict[FieldPath | None, list[FieldPath]]] = {}
        self._siblings: dict[tuple[str | None, str], list[Document]] = {}
        for document in documents:
            self._siblings.setdefault((document.template, document.kind), []).append(document)

    def origin(self, field: Field) -> Origin:
        return self._settle(field, *self._descend(field))

    def locate(self, field: Field) -> Location | None:
        """Return the line to edit for a field: in the values if it can be set there."""
        return self.line_to_edit(field).location

    def line_to_edit(self, field: Field) -> Origin:
        """The same, with the key."""
        origin = self.origin(field)
        # A missing PodDisruptionBudget has no field, and is reported at the workload's name.
        if field.path == ("metadata", "name") and _VALID_NAME.fullmatch(field.text):
            switch = self._settle(field, self._budget_keys(field.document), None)
            origin = switch if switch.key and switch.location else origin
        if origin.key and is_overridden(self.scope.layers, origin.key):
            return Origin(origin.key, self.template_line(field) or origin.location)
        return origin

    def template_line(self, field: Field) -> Location | None:
        """Where the template writes the field, whichever key it takes it from."""
        return self._settle(field, (), self._descend(field).place).location

    def _budget_keys(self, workload: Document) -> list[FieldPath]:
        """The switches that would give this workload a PodDisruptionBudget."""
        found, root = self.template_of(workload), self._outline_of(workload)
        if not found or not root:
            return []
        scope = found[0]
        is_alone = sum(len(d) for (_, k), d in self._siblings.items() if k in _WORKLOAD_KINDS) == 1
        owners = [_workload_section(root), *([scope.prefix] if is_alone else [])]
        if scope not in self._switches:
            self._switches[scope] = _budget_switches(scope)
        return [key for owner in owners for key in self._switches[scope].get(owner, ())]

    def template_of(self, document: Document) -> tuple[ChartScope, str] | None:
        """The chart or subchart that made this object, and the file in it."""
        source = document.template or ""
        if source not in self._templates:
            found = self.scope.find(source.partition("/")[2])
            self._templates[source] = found if found and found[0].chart.read(found[1]) else None
        return self._templates[source]

    def _outline_of(self, document: Document) -> OutlineNode | None:
        """The part of its template that made this object."""
        if document not in self._outlines:
            siblings = self._siblings.get((document.template, document.kind), [document])
            self._outlines.update(zip_longest(siblings, self._roots(document, len(siblings))))
        return self._outlines.get(document)

    def _roots(self, like: Document, wanted: int) -> list[OutlineNode]:
        """Helm sorts by kind and keeps the order within one, so equal counts pair them up."""
        found = self.template_of(like)
        if not found or not found[1].startswith("templates/"):
            return []
        roots = [root for root in found[0].documents(found[1]) if _may_be(root, like.kind)]
        live = [root for root in roots if root.named("kind")[0].is_live]
        return next((candidates for candidates in (live, roots) if len(candidates) == wanted), [])

    def _descend(self, field: Field) -> KeyCandidates:
        root = self._outline_of(field.document)
        if not root:
            return KeyCandidates()
        if field.path in WHOLE_OBJECT:
            return KeyCandidates((), root.named("kind")[0].place)
        with suppress(RecursionError):  # a template can put a dictionary inside itself
            return descend(root, field.document.root, field.path, knows_values=self._knows_values)
        return KeyCandidates()

    def _settle(self, field: Field, keys: Sequence[FieldPath], place: Location | None) -> Origin:
        """The first of the keys that is written anywhere; failing that, the template's `place`."""
        if not (found := self.template_of(field.document)):
            return Origin(None, None)
        scope, name = found
        for candidate in keys:
            if location := where_set(scope.layers, candidate):
                return Origin(candidate, ValuesLine.of(location, field, candidate, scope.layers))
        key = keys[0] if keys else None
        if place or (path := scope.path_of(name)):
            return Origin(key, place or Location(path or ""))
        # In a package. The nearest thing is where the user's own values for it stand.
        wanted = key or ()
        for length in range(len(wanted) - 1, max(len(scope.prefix), 1) - 1, -1):
            if location := where_set(scope.layers, wanted[:length]):
                return Origin(key, ValuesLine.of(location, field, wanted, scope.layers))
        own = where_set(scope.layers[1:], scope.prefix) if scope.prefix else None
        return Origin(key, own or scope.declared_at)


def _may_be(root: OutlineNode, kind: str) -> bool:
    words = [node.scalar for node in root.named("kind")]
    live = [node.scalar for node in root.named("kind") if node.is_live]
    return any(word in (kind, None) for word in live or words) or (len(words) > 1 and kind in words)


def _budget_switches(scope: ChartScope) -> dict[FieldPath | None, list[FieldPath]]:
    """The keys that keep budgets out of the output, by the section that they belong to."""
    keys = []
    for name in scope.templates:
        if _BUDGET in scope.text_of(name) or _BUDGET_WORD.search(name):
            kinds = (node for root in scope.documents(name) for node in root.named("kind"))
            keys += [key for node in kinds if node.text == _BUDGET for key in node.blockers]
    switches: dict[FieldPath | None, list[FieldPath]] = {}
    for key in keys:
        if _section_of(key) != key:
            switches.setdefault(_section_of(key), []).append(key)
    return switches


def _section_of(key: FieldPath) -> FieldPath:
    """`web`, for `web.pdb.enabled` and for `pdb.web.minAvailable`."""
    others = tuple(step for step in key if not _BUDGET_WORD.search(str(step)))
    return others[:-1] if others != key and others[-1:] and others[-1] in _BUDGET_KEYS else others


def _workload_section(root: OutlineNode) -> FieldPath | None:
    """The section of the values that describes this workload."""
    sections = Counter(
        value.key[:-1]
        for node in root.descendants()
        if node.name in _WORKLOAD_FIELDS
        for line in (node, *node.children)
        for value in line.values
        if value.key
    )
    return sections.most_common(1)[0][0] if sections else None
