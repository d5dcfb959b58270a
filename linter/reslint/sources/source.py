"""One target, once it has been read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from reslint.config.settings import Target
from reslint.errors import Location
from reslint.read.document import Field, Reading

Trace = Callable[[Field], Location]
#: Told how many renders have ended, how many there are, and the name of the last.
Progress = Callable[[int, int, str], None]


@dataclass(eq=False)
class LoadedTarget:
    target: Target
    reading: Reading
    #: What the user should know about how it was rendered.
    notes: list[str] = field(default_factory=list)
    is_rendered: bool = False
    #: The way back from a field to the line that a user would edit.
    trace: Trace = lambda found: found.location
    #: How late a file is laid over the others that the release is made from.
    layer_of: Callable[[str], int] = lambda path: 0

    def trace_latest(self, fields: Iterable[Field]) -> Location:
        """For a fault between several fields: the one that was set last, else the first."""
        return max(map(self.trace, fields), key=lambda location: self.layer_of(location.path))
