"""Counts past which we refuse to work. Kubernetes is tested to 5,000 nodes and 150,000 pods."""

MOST_NODES = 50_000
MOST_REPLICAS = 200_000
