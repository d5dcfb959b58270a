"""NodeResourcesFit: a node passes if, for each resource that the pod requests,

    request <= allocatable - requests of the pods on the node

Limits and real use play no part. Each pod also takes one of the resource `pods`.
"""

from collections.abc import Iterable

from reslint.model.cluster.nodes import UNLIMITED


def pods_that_fit(free: Iterable[int], requests: Iterable[int]) -> int:
    """How many such pods a node takes. Both arguments list the same resources, in one order."""
    pairs = zip(free, requests, strict=True)
    return min((max(left, 0) // request for left, request in pairs if request), default=UNLIMITED)
