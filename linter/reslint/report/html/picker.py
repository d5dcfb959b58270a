"""The failures that the page offers, and the controls that choose among them."""

from reslint.project.failure import WORST_NODE, WORST_SHARE, Failure
from reslint.project.simulate import Simulation
from reslint.report.html.markup import Html, tag

#: The page holds an answer for each workload and each node, up to this many.
_MOST_ANSWERS = 5_000
#: With more nodes, a zone's are folded away.
_MOST_NODES_SHOWN = 12


class Picker:
    """The radio buttons of the page, one for each failure that it can answer."""

    def __init__(self, simulation: Simulation) -> None:
        results, asked = simulation.report.results, simulation.failure
        zones = [zone for view in simulation.clusters for zone in view.cluster.zones]
        zones += (zone for result in results for zone in result.outcome.zone_loss)
        nodes = {name: g.zone for view in simulation.clusters for name, g in view.nodes.items()}
        self._has_too_many_nodes = len(nodes) * len(results) > _MOST_ANSWERS
        if self._has_too_many_nodes:
            nodes = {name: zone for name, zone in nodes.items() if Failure("node", name) == asked}
        self._nodes_by_zone: dict[str | None, list[Failure]] = {zone: [] for zone in zones}
        for name, zone in nodes.items():
            self._nodes_by_zone.setdefault(zone, []).append(Failure("node", name))
        self._asked = asked
        self._general = [WORST_NODE, WORST_SHARE]
        if asked and asked.kind in ("share", "several") and asked != WORST_SHARE:
            self._general.append(asked)
        #: None stands for each workload's own worst case.
        self.failures: list[Failure | None] = [
            None,
            *self._general,
            *(Failure("zone", zone) for zone in self._nodes_by_zone if zone),
            *(Failure("node", name) for name in nodes),
        ]
        self._numbers = {failure: number for number, failure in enumerate(self.failures)}

    def draw(self) -> Html:
        """Hidden until the script shows it: without one, it could do nothing."""
        general = [
            self._choice(None, "Worst case"),
            *(self._choice(failure, _title(failure)) for failure in self._general),
        ]
        zones = [self._zone(zone, nodes) for zone, nodes in self._nodes_by_zone.items()]
        note = "There are too many nodes to offer each. Name one with --lose node=NAME."
        return tag(
            "fieldset",
            tag("legend", "Pick what fails"),
            tag("div", general, class_="choices"),
            tag("div", zones, class_="map") if zones else None,
            tag("p", note, class_="quiet") if self._has_too_many_nodes else None,
            id="picker",
            hidden=True,
        )

    def _zone(self, zone: str | None, nodes: list[Failure]) -> Html:
        heading = tag("span", "Nodes in no zone", class_="quiet")
        if zone:
            heading = self._choice(Failure("zone", zone), f"Zone {zone}")
        choices = tag("div", (self._choice(node, str(node)) for node in nodes), class_="choices")
        if len(nodes) > _MOST_NODES_SHOWN:
            summary = tag("summary", f"{len(nodes)} nodes")
            choices = tag("details", summary, choices, open=self._asked in nodes)
        return tag("div", heading, choices if nodes else None, class_="area" if nodes else None)

    def _choice(self, failure: Failure | None, label: str) -> Html:
        key = "worst" if failure is None else "=".join(str(part) for part in failure[:3] if part)
        button = tag(
            "input",
            type="radio",
            name="failure",
            value=key,
            data_number=self._numbers[failure],
            checked=failure == self._asked,
            autocomplete="off",
        )
        kind = failure.kind if failure and failure.name else "general"
        return tag("label", button, tag("span", label), class_=f"choice of-{kind}")


def _title(failure: Failure) -> str:
    """The names of nodes and labels keep their case."""
    return (
        f"Together: {failure}" if failure.parts else str(failure).removeprefix("the ").capitalize()
    )
