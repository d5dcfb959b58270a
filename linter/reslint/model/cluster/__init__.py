"""The nodes that releases run on, and those of them that a pod is eligible for.

Start at `nodes.py`. `load.py` builds a `Cluster`, and `eligible.py` matches a pod against it.
"""
