"""A workload's call to a Service."""

from reslint.errors import Location
from reslint.model.services.service import Service
from reslint.model.workloads.workload import Workload
from reslint.read.document import Field
from reslint.record import Record


class Call(Record):
    """A Service that a workload calls. It keeps no address, since one may hold a password."""

    #: For an ExternalName, the Service that it leads to. For a pod's own address, a copy that
    #: selects only that pod.
    service: Service
    #: Those that can answer, so any of them will do. Never empty, and never the caller. Where
    #: the Service has no endpoint, those that it was meant for.
    workloads: tuple[Workload, ...]
    #: The caller cannot work without it.
    required: bool
    #: The user said so, in an annotation or in the config.
    declared: bool
    #: The field that shows it.
    at: Field
    #: The index of the line that shows it, in that field's text.
    line: int = 0

    @property
    def location(self) -> Location:
        """That line, where the text is written out as a block; else the field's own."""
        field = self.at.location
        if "\n" not in self.at.text:
            return field
        inner = self.at[self.line].location
        return inner if inner.path == field.path and inner.line > field.line else field
