"""For each desired change, the edits to a chart's templates that may make it, the best first."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from msgspec import Struct

from reslint.fix.chart.own.budget import COPIED_KEYS, BudgetWriter
from reslint.fix.chart.own.edit import ChartEdit, joined
from reslint.fix.chart.own.fields import FieldEditor
from reslint.fix.chart.own.origins import Origins, OwnTemplates
from reslint.fix.chart.own.sections import KeyNamer
from reslint.fix.chart.selectors import PortableSelectors
from reslint.fix.chart.settings import Candidate
from reslint.fix.files.data import UnsafeEditError
from reslint.fix.plan.changes import PDB_KIND, DesiredChange
from reslint.fix.state import ReleaseState
from reslint.read.data import scalars_in, value_at
from reslint.read.document import format_path

_Way = Callable[[], ChartEdit]


class TemplateCandidate(Candidate, frozen=True, kw_only=True):
    """A candidate that sets none of the chart's keys, and edits its templates."""

    edit: ChartEdit

    def __str__(self) -> str:
        keys = dict.fromkeys(format_path(key.path) for key in self.edit.keys)
        return f"a new key {' and '.join(keys)}" if keys else "an edit to its template"


class EditSearch(Struct):
    """Writes each change into the templates of one release, in each way that may work."""

    origins: Origins
    templates: OwnTemplates
    namer: KeyNamer
    selectors: PortableSelectors
    state: ReleaseState

    def candidates(self, change: DesiredChange, *, has_keys: bool) -> tuple[list[Candidate], str]:
        """With them comes why the best of the other ways cannot be written, if there is one."""
        edits, obstacle = list[ChartEdit](), ""
        for write in self._budgets(change) if change.additions else self._fields(change, has_keys):
            try:
                edit = write()
            except UnsafeEditError as error:
                obstacle = obstacle or str(error)
                continue
            if edit.lines and edit not in edits:
                edits.append(edit)
        return [TemplateCandidate((), edit=edit) for edit in edits], obstacle

    def _budgets(self, change: DesiredChange) -> Iterator[_Way]:
        if not change.is_for_a_pdb:
            return
        templates, (wanted, beside) = self.templates, change.additions[0]
        budgets = (document for document in self.state.documents if document.kind == PDB_KIND)
        live = {templates.ownership.file_of(*templates.scope_of(budget)) for budget in budgets}
        writer = partial(BudgetWriter, self.origins, templates, self.namer, beside, wanted, live)
        yield writer(apart=False).like_the_workload
        yield writer(apart=False).from_its_output
        yield writer(apart=True).like_the_workload

    def _fields(self, change: DesiredChange, has_keys: bool) -> Iterator[_Way]:
        release = self.state.release
        editor = partial(FieldEditor, self.origins, self.templates, self.namer)

        def portable(item: Any) -> Any:
            own = change.workload_in(release)
            return self.selectors.portable(item, [own], release) if own else item

        def edit(selectors: Callable[[Any], Any] | None, apart: bool) -> ChartEdit:
            fields = change.fields
            return joined(editor(f.document, selectors, apart, has_keys).edit(f) for f in fields)

        yield partial(edit, None, apart=False)
        yield partial(edit, portable, apart=False)
        yield partial(edit, portable, apart=True)


def keys_to_mark(changes: Iterable[DesiredChange]) -> set[str]:
    """The keys that lead to their fields, that stand beside them, and that they hold."""
    keys = set(COPIED_KEYS)
    for field in (field for change in changes for field in change.fields):
        inner = (path for path, _ in scalars_in(field.present))
        keys.update(step for step in chain(field.path, *inner) if isinstance(step, str))
        for depth in range(1, len(field.path)):
            if type(mapping := value_at(field.document.data, field.path[:depth])) is dict:
                keys.update(mapping)
    return keys
