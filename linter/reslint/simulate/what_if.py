"""What `--lose` asks of an outcome, beyond the failures that it holds."""

from __future__ import annotations

from collections.abc import Callable

from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.simulate.lazy_outcome import Forecast
from reslint.simulate.outcome import Outcome
from reslint.simulate.scheduling.results import Range


def without_share(outcome: Outcome, cluster: Cluster, share_of: Callable[[int], int]) -> Range:
    """`Outcome.share_loss`, for any share."""
    return _forecast(outcome).without_share(cluster.nodes, share_of)


def groups_like(outcome: Outcome, group: NodeGroup) -> frozenset[NodeGroup]:
    """Those whose nodes could swap their pods with this one's in any placement."""
    like = [
        nodes.members
        for problem in _forecast(outcome).problems
        for site in problem.node_placements.problem.node_sets
        for nodes in site.classes
        if group in nodes.members
    ]
    return frozenset.intersection(*like) if like else frozenset([group])


def _forecast(outcome: Outcome) -> Forecast:
    assert isinstance(outcome, Forecast)
    return outcome
