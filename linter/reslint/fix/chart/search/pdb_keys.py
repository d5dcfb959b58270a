"""The keys that might give a workload its PodDisruptionBudget."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reslint.fix.chart.keys import KeySpace, word_of
from reslint.fix.chart.settings import Candidate, KeySetting, setting
from reslint.fix.files.data import overlap
from reslint.fix.plan.changes import PDB_KIND
from reslint.read.document import FieldPath
from reslint.sources.helm.chart import is_partial
from reslint.sources.helm.template.outline import SPLICE, OutlineNode
from reslint.sources.helm.template.scope import ChartScope

_PDB_WORD = "pdb|disruption|budget"
_LIMITS = ("maxUnavailable", "minAvailable")
_ENABLING = re.compile("enable|create", re.IGNORECASE)


class PdbKeys(NamedTuple):
    """The keys that describe one PodDisruptionBudget."""

    #: The key that holds the others, or the first of them.
    path: FieldPath
    #: What turns it on.
    switches: tuple[KeySetting, ...]
    maximum: FieldPath | None
    minimum: FieldPath | None
    #: The file that they were read from, as a `# Source:` line ends.
    template: str | None = None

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
        limits = [(*path, name) for name in _LIMITS]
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


def traced_sections(space: KeySpace) -> Iterator[PdbKeys]:
    """Those that the templates seem to read for a budget, whatever they are called."""
    for scope, name in _templates_of_budgets(space):
        template = "".join(f"charts/{step}/" for step in scope.prefix) + name
        for root in scope.documents(name):
            kind = next((node for node in root.named("kind") if node.scalar == PDB_KIND), None)
            if kind and (section := _of_an_outline(root, kind.blockers, space)):
                yield section._replace(template=template)


def _templates_of_budgets(space: KeySpace) -> Iterator[tuple[ChartScope, str]]:
    in_use = {key[:-1] for key in space.keys}
    for scope in (scope for scope in space.key_map.scope.family() if scope.prefix in in_use):
        for name in scope.templates:
            if not is_partial(name) and re.search(_PDB_WORD, (name + scope.text_of(name)).lower()):
                yield scope, name


def _of_an_outline(
    root: OutlineNode, blockers: Iterable[FieldPath], space: KeySpace
) -> PdbKeys | None:
    specs = root.named("spec")
    maximum, minimum = (_printed_key(specs, name, space) for name in _LIMITS)
    # A key that has no value is a switch unless it is a limit, or holds one.
    limits = list(filter(None, (maximum, minimum)))
    flags = [
        key
        for key in dict.fromkeys(blockers)
        if space.type_of(key) in (bool, None) and not any(overlap(key, own) for own in limits)
    ]
    if not (flags or limits) or any(_starts_a_workload(key, space) for key in flags):
        return None
    switches = tuple(setting(key, not space.value(key)) for key in flags)
    return PdbKeys([*flags, *limits][0], switches, maximum, minimum)


def _printed_key(specs: Sequence[OutlineNode], limit: str, space: KeySpace) -> FieldPath | None:
    """The key that is printed as this limit, or inside a mapping that is printed whole."""
    own = (value.key for spec in specs for node in spec.named(limit) for value in node.values)
    blocks = (node for spec in specs for node in (spec, *spec.named(SPLICE)))
    inner = ((*value.key, limit) for node in blocks for value in node.values if value.key)
    return next((key for key in (*own, *inner) if key and space.allows(key)), None)


def _starts_a_workload(switch: FieldPath, space: KeySpace) -> bool:
    """The budget of a component that is off is of no use to another."""
    section = switch[:-1]
    return switch in space.switches_in(section) and (*section, "image") in space.keys


def _switches(space: KeySpace, section: FieldPath) -> tuple[KeySetting, ...]:
    """A section's only flag is its switch under any name, such as `disabled`."""
    keys, value = space.switches_in(section), space.value(section)
    flags = [k for k, v in value.items() if type(v) is bool] if type(value) is dict else []
    if not keys and len(flags) == 1 and not _ENABLING.search(flags[0]):
        keys = [(*section, flags[0])]
    return tuple(setting(key, not space.value(key)) for key in keys)


def _limit(space: KeySpace, parent: FieldPath, word: str) -> FieldPath | None:
    return next((k for k in space.keys if k[:-1] == parent and word_of(k).endswith(word)), None)
