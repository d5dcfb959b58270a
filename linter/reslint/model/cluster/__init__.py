"""The nodes that releases run on, and those of them that a pod is eligible for."""
