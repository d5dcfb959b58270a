"""The failures that the page offers, and the controls that choose among them."""

from typing import NamedTuple

from reslint.project.simulation.failure import WORST_NODE, WORST_SHARE, Failure, worst_failure
from reslint.project.simulation.run import Simulation

#: The page holds an answer for each workload and each node, up to this many.
_MOST_ANSWERS = 5_000
#: With more nodes, a zone's are folded away.
_MOST_NODES_SHOWN = 12


class Choice(NamedTuple):
    """A radio button."""

    #: What the page's address calls it.
    key: str
    label: str
    kind: str
    #: The position of its failure in `Picker.failures`.
    number: int
    is_asked: bool


class Area(NamedTuple):
    """A zone with its nodes, or the nodes that are in no zone."""

    zone: Choice | None
    nodes: list[Choice]

    @property
    def is_folded(self) -> bool:
        return len(self.nodes) > _MOST_NODES_SHOWN


class Picker:
    """One choice for each failure that the page can answer."""

    def __init__(self, simulation: Simulation) -> None:
        results, asked = simulation.report.results, simulation.failure
        zones = [zone for view in simulation.clusters for zone in view.cluster.zones]
        zones += (zone for result in results for zone in result.outcome.zone_loss)
        nodes = {name: g.zone for view in simulation.clusters for name, g in view.nodes.items()}
        self.has_too_many_nodes = len(nodes) * len(results) > _MOST_ANSWERS
        if self.has_too_many_nodes:
            nodes = {name: zone for name, zone in nodes.items() if Failure("node", name) == asked}
        kinds = sorted({worst_failure(result).kind for result in results}, reverse=True) or ["zone"]
        self._asked = WORST_NODE if asked is None and kinds == ["node"] else asked
        #: None stands for the failure that each workload's verdict is about.
        self.failures: list[Failure | None] = []
        self.general = [] if kinds == ["node"] else [self._add(None, f"Worst {' or '.join(kinds)}")]
        self.general += (self._add(usual, _title(usual)) for usual in (WORST_NODE, WORST_SHARE))
        if asked and asked.kind in ("share", "several") and asked != WORST_SHARE:
            self.general.append(self._add(asked, _title(asked)))
        areas = {
            zone: Area(self._add(Failure("zone", zone), f"Zone {zone}") if zone else None, [])
            for zone in dict.fromkeys([*zones, *nodes.values()])
        }
        for name, zone in nodes.items():
            areas[zone].nodes.append(self._add(Failure("node", name), name))
        self.areas = list(areas.values())

    @property
    def asked(self) -> int:
        """The number of the choice that the page opens with."""
        return self.failures.index(self._asked) if self._asked in self.failures else 0

    def _add(self, failure: Failure | None, label: str) -> Choice:
        self.failures.append(failure)
        kind = failure.kind if failure and failure.name else "general"
        return Choice(_key(failure), label, kind, len(self.failures) - 1, failure == self._asked)


def _key(failure: Failure | None) -> str:
    if failure is None:
        return "worst"
    which = str(failure) if failure.parts else failure.name or failure.percent
    return f"{failure.kind}={which}" if which else failure.kind


def _title(failure: Failure) -> str:
    """The names of nodes and labels keep their case."""
    return (
        f"Together: {failure}" if failure.parts else str(failure).removeprefix("the ").capitalize()
    )
