"""What `--lose` asks of an outcome, beyond the failures that it holds."""

from __future__ import annotations

from collections.abc import Callable

from reslint.model.cluster import Cluster, NodeGroup
from reslint.simulate.forecast import Forecast
from reslint.simulate.outcome import Outcome, Range
from reslint.simulate.placements import Placements, hull


def without_share(outcome: Outcome, cluster: Cluster, share_of: Callable[[int], int]) -> Range:
    """`Outcome.share_loss`, for any share."""
    if cluster.nodes is None:
        return Range(0, outcome.ready.max - share_of(outcome.ready.max))
    return hull(one.without_fullest(share_of(cluster.nodes)) for one in _placements(outcome))


def groups_like(outcome: Outcome, group: NodeGroup) -> frozenset[NodeGroup]:
    """Those whose nodes could swap their pods with this one's in any placement."""
    like = [
        nodes.members
        for placements in _placements(outcome)
        for site in placements.scene.sites
        for nodes in site.classes
        if group in nodes.members
    ]
    return frozenset.intersection(*like) if like else frozenset([group])


def _placements(outcome: Outcome) -> list[Placements]:
    assert isinstance(outcome, Forecast)
    return [problem.finest for problem in outcome.problems]
