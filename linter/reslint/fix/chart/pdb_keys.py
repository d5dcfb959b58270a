"""The keys that might give a workload its PodDisruptionBudget."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from reslint.fix.chart.keys import KeySpace, word_of
from reslint.fix.chart.settings import Candidate, KeySetting, setting
from reslint.read.document import FieldPath

_PDB_WORD = "pdb|disruption|budget"
_ENABLING = re.compile("enable|create", re.IGNORECASE)


class PdbKeys(NamedTuple):
    """The keys that describe one PodDisruptionBudget."""

    #: The key that holds the others, or the first of them.
    path: FieldPath
    #: What turns it on.
    switches: tuple[KeySetting, ...]
    maximum: FieldPath | None
    minimum: FieldPath | None

    def at_most(self, unavailable: int, space: KeySpace) -> list[Candidate]:
        return self._with_limit(self.maximum, unavailable, self.minimum, space)

    def at_least(self, available: int, space: KeySpace) -> list[Candidate]:
        return self._with_limit(self.minimum, available, self.maximum, space)

    @property
    def keys(self) -> list[FieldPath]:
        switches = (switch.key.path for switch in self.switches)
        return [key for key in (*switches, self.maximum, self.minimum) if key]

    @property
    def switched_on(self) -> Candidate:
        return Candidate(self.switches, self.path)

    def as_declared(self, space: KeySpace) -> PdbKeys:
        maximum, minimum = (k if k in space.keys else None for k in (self.maximum, self.minimum))
        return self._replace(maximum=maximum, minimum=minimum)

    def _with_limit(
        self, limit: FieldPath | None, value: int, other: FieldPath | None, space: KeySpace
    ) -> list[Candidate]:
        """Empty if the chart has no key for this limit."""
        if not limit:
            return []
        unset = [setting(other, None)] if other and space.value(other) not in (None, "") else []
        return [Candidate((*self.switches, setting(limit, value), *unset), self.path)]


def sections(space: KeySpace) -> Iterator[PdbKeys]:
    named = [key for key in space.named(_PDB_WORD) if space.allows(key)]
    nested = [key for key in named if space.type_of(key) in (dict, None)]
    for path in nested:
        limits = [(*path, "maxUnavailable"), (*path, "minAvailable")]
        known = [_limit(space, path, word) for word in ("maxunavailable", "minavailable")]
        # An empty mapping is most often printed as it is.
        maximum, minimum = known if any(known) else (k if space.allows(k) else None for k in limits)
        yield PdbKeys(path, _switches(space, path), maximum, minimum)
    flags = [key for key in named if space.type_of(key) is bool]
    loose = [key for key in space.named("minavailable$") if key[:-1] not in nested]
    for parent in dict.fromkeys(key[:-1] for key in (*flags, *loose)):
        own = [key for key in (*flags, *loose) if key[:-1] == parent]
        off = tuple(setting(k, True) for k in own if k in flags and not space.value(k))
        maximum, minimum = (_limit(space, parent, w) for w in ("maxunavailable", "minavailable"))
        if parent not in nested:
            yield PdbKeys(own[0], off, maximum, minimum)


def _switches(space: KeySpace, section: FieldPath) -> tuple[KeySetting, ...]:
    """A section's only flag is its switch under any name, such as `disabled`."""
    keys, value = space.switches_in(section), space.value(section)
    flags = [k for k, v in value.items() if type(v) is bool] if type(value) is dict else []
    if not keys and len(flags) == 1 and not _ENABLING.search(flags[0]):
        keys = [(*section, flags[0])]
    return tuple(setting(key, not space.value(key)) for key in keys)


def _limit(space: KeySpace, parent: FieldPath, word: str) -> FieldPath | None:
    return next((k for k in space.keys if k[:-1] == parent and word_of(k).endswith(word)), None)
