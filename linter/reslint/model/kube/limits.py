"""Counts past which we refuse to work. Kubernetes is tested to 5,000 nodes and 150,000 pods."""

from reslint.errors import InputError

MOST_NODES = 50_000
MOST_REPLICAS = 200_000


def require_few_nodes(nodes: int, path: str) -> None:
    if nodes > MOST_NODES:
        raise InputError(f"{path} holds {nodes:,} nodes; the limit is {MOST_NODES:,}")
