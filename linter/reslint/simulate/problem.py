"""One workload under one guess, solved by the cheapest means that is exact."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from reslint.simulate.bounds import bounds
from reslint.simulate.placements import Placements
from reslint.simulate.scene import Pressure, Scene
from reslint.simulate.search import Search, search


class Problem:
    def __init__(
        self, alone: Scene, pressure: Pressure, together: Callable[[], Scene | None]
    ) -> None:
        """`together` gives the scene with the neighbours in it, unless they are too many."""
        self.alone, self.pressure, self._together = alone, pressure, together
        self.bounds = bounds(alone, pressure)

    @classmethod
    def solitary(cls, scene: Scene) -> Problem:
        return cls(scene, Pressure.none(scene), lambda: scene)

    @property
    def is_solitary(self) -> bool:
        return self.pressure == Pressure.none(self.alone)

    @cached_property
    def together(self) -> Scene | None:
        return self._together()

    @cached_property
    def searched(self) -> Search | None:
        return self.together and search(self.together)

    @property
    def placements(self) -> Placements:
        """The closed form is exact for zones and the fullest node; elsewhere, see `finest`."""
        return self.bounds if self.bounds.is_exact else self.finest

    @property
    def finest(self) -> Placements:
        # The closed form is exact only where the neighbours make no difference.
        return (search(self.alone) if self.bounds.is_exact else self.searched) or self.bounds

    @property
    def most_on_any_node(self) -> int:
        placements = self.placements
        return max(map(placements.most_on_node, range(len(placements.scene.sites))), default=0)

    def apart_per_revision(self) -> Problem:
        together = self.together and self.together.apart_per_revision()
        return Problem(self.alone.apart_per_revision(), self.pressure, lambda: together)

    def changed(self, alone: Scene, pressure: Pressure, together: Scene | None = None) -> Problem:
        """The same workload on other nodes."""
        return Problem(alone, pressure, lambda: together or (alone if self.is_solitary else None))
