"""Which values and templates belong to which subchart of a release."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from reslint.errors import Location
from reslint.read.document import FieldPath
from reslint.read.encoding import as_text
from reslint.read.paths import beside
from reslint.sources.helm.chart import Chart, Subchart
from reslint.sources.helm.template.outline import OutlineNode, outline
from reslint.sources.helm.template.syntax import definitions_in, parse
from reslint.sources.helm.template.value import Value
from reslint.sources.helm.template.walk import Template, walk
from reslint.sources.helm.values_file import Layer, merged, overlaid

_OTHER_OBJECTS = ("Release", "Chart", "Subcharts", "Capabilities", "Files", "Template")


class ChartScope:
    """A chart or subchart, with the values and named templates that its own templates see."""

    def __init__(
        self,
        chart: Chart,
        given: Sequence[Layer],
        parent: ChartScope | None = None,
        subchart: Subchart | None = None,
    ) -> None:
        self.chart = chart
        self.parent = parent
        self.subchart = subchart
        #: Where its values stand in those of the release.
        self.prefix: FieldPath = (*parent.prefix, subchart.key) if parent and subchart else ()
        self._top: ChartScope = parent._top if parent else self
        self._given = given
        self._outlines: dict[str, list[OutlineNode]] = {}
        self._named: dict[str, Template | None] = {}

    @cached_property
    def children(self) -> dict[str, ChartScope]:
        return {
            sub.key: ChartScope(sub.chart, self._given, self, sub) for sub in self.chart.subcharts
        }

    def family(self) -> Iterator[ChartScope]:
        yield self
        for child in self.children.values():
            yield from child.family()

    def find(self, source: str) -> tuple[ChartScope, str] | None:
        """The owner and file of a `# Source:` path that has lost its first part."""
        if not source.startswith("charts/"):
            return (self, source) if ".." not in source.split("/") else None
        key, _, rest = source.removeprefix("charts/").partition("/")
        return self.children[key].find(rest) if key in self.children else None

    @cached_property
    def layers(self) -> list[Layer]:
        """The weakest first: its own values, its parents', then what the user gives."""
        values = self.chart.values
        own = Layer(self.prefix, values.data, values.root if self.path_of("values.yaml") else None)
        return [own, *(self.parent.layers if self.parent else self._given)]

    @cached_property
    def values(self) -> Value:
        values = Value(merged(self.layers), ())
        for step in self.prefix:
            values = values[step]
        if not self.parent or type(values.data) is not dict:
            return values
        shared = overlaid(values["global"].data or {}, self.parent.values["global"].data or {})
        return Value({**values.data, "global": Value(shared, ("global",))}, self.prefix)

    def path_of(self, name: str) -> str | None:
        """A file that the user can open: its own, or the one that it was packaged from."""
        folder = self.chart.source if self.chart.is_packaged else self.chart.path
        return beside(folder, name) if folder and self.chart.read(name) else None

    @property
    def declared_at(self) -> Location | None:
        """The `dependencies` entry that brings it in, in the nearest chart that is a folder."""
        if not self.parent or self.parent.chart.is_packaged:
            return self.parent.declared_at if self.parent else None
        entry = self.subchart and self.subchart.entry
        return entry.location if entry else Location(self.parent.chart.metadata.path)

    def documents(self, name: str) -> list[OutlineNode]:
        """The outline of each document that one template makes, or could make."""
        if name not in self._outlines:
            template = Template(parse(self.text_of(name)), self.path_of(name))
            root = Value({"Values": self.values, **dict.fromkeys(_OTHER_OBJECTS, Value())})
            self._outlines[name] = outline(walk(template, root, self._top._template_called))
        return self._outlines[name]

    def text_of(self, name: str) -> str:
        return as_text(self.chart.read(name))

    @cached_property
    def templates(self) -> list[str]:
        return self.chart.names("templates")

    @cached_property
    def _definitions(self) -> dict[str, tuple[ChartScope, str]]:
        """Names are shared by the whole release, and a parent's definition wins."""
        found: dict[str, tuple[ChartScope, str]] = {}
        for scope in self.family():
            for file in scope.templates:
                for name, _ in definitions_in(scope.text_of(file)):
                    found.setdefault(name, (scope, file))
        return found

    def _template_called(self, name: str) -> Template | None:
        if name not in self._named and name in self._definitions:
            scope, file = self._definitions[name]
            for statement in parse(scope.text_of(file)):
                if statement.keyword == "define" and statement.source.startswith(f'"{name}"'):
                    self._named[name] = Template(statement.body, scope.path_of(file))
        return self._named.setdefault(name, None)
