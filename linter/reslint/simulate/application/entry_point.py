"""An entry point with its verdict, as a report has it."""

from collections.abc import Sequence

from reslint.model.services.entry_points import EntryPoint
from reslint.record import Record
from reslint.simulate.application.answer import Answer, NeedNode
from reslint.simulate.application.application import Application
from reslint.simulate.verdict import Verdict


class EntryPointResult(Record):
    """An entry point, and what a failure does to it."""

    entry_point: EntryPoint
    target: str | None
    #: The key in the config's `clusters`.
    cluster: str | None
    #: False where its worst failure is that of a node.
    has_zones: bool
    #: None if it survives.
    answer: Answer | None
    #: Where it stands in the graph of each of its environments.
    nodes: Sequence[tuple[Application, NeedNode]]

    @property
    def verdict(self) -> Verdict:
        return self.answer.verdict if self.answer else "survives"
