"""The scheduler's filters, a file for each plugin. The simulator and `verify` share them.

NodeAffinity and TaintToleration look at no other pod, so the model holds them:
see `NodeSelection.matches` and `untolerated`.
"""

from collections.abc import Callable, Hashable
from typing import TypeVar

#: A real node in `verify`; in the simulator, any of some identical nodes.
NodeT = TypeVar("NodeT", bound=Hashable)
#: Whether a node may take the pod.
Filter = Callable[[NodeT], bool]
#: A node's topology domain: its value of one `topologyKey`, or None if it lacks that label.
DomainOf = Callable[[NodeT], Hashable | None]
