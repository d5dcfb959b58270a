"""Real nodes of one type differ by a few KiB, which seldom changes how many pods they take."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.problem import ResourceVector, least, rounded_down

#: Amounts with the same leading bits, this many, are within 2% of each other.
_BITS = 7


class NodeSizes:
    """What is free on the nodes of a cluster, in bands of nearly equal sizes."""

    def __init__(self, sizes: Iterable[ResourceVector]) -> None:
        bands = defaultdict(list)
        for size in dict.fromkeys(sizes):
            bands[rounded_down(size, _BITS)].append(size)
        self._bands = [(least(band), _most(band), band) for band in bands.values()]

    def fit_key(self, requests: ResourceVector, enough: int) -> Hashable:
        """Equal for requests of which each node takes equally many pods, counted up to `enough`."""

        def pods(free: ResourceVector) -> int:
            return min(pods_that_fit(free, requests), enough)

        return tuple(
            fewest if (fewest := pods(smallest)) == pods(largest) else tuple(map(pods, band))
            for smallest, largest, band in self._bands
        )


def _most(sizes: Iterable[ResourceVector]) -> ResourceVector:
    return tuple(map(max, zip(*sizes, strict=True)))
