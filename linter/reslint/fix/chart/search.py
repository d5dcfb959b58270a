"""For each wish, the values that may grant it, the best first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from reslint.fix.chart.blocks import setting_for
from reslint.fix.chart.budgets import Section, sections
from reslint.fix.chart.candidates import Candidates, Key
from reslint.fix.chart.keys import KeySpace, word_of
from reslint.fix.chart.presets import presets
from reslint.fix.chart.probe import KeyEffect, Probes
from reslint.fix.chart.selectors import Selectors
from reslint.fix.chart.settings import Setting, Way
from reslint.fix.files.data import starts_with
from reslint.fix.plan.changes import DesiredChange, FieldChange
from reslint.fix.plan.state import State
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document, FieldPath, format_path

_MOST_WAYS = 4


class Search:
    def __init__(
        self,
        space: KeySpace,
        render: Callable[[Iterable[Setting]], Sequence[Document]],
        selectors: Callable[[], Selectors],
    ) -> None:
        self._space = space
        self._candidates = Candidates(space)
        self._probes = Probes(space, render)
        self._selectors = selectors
        #: By workload, keys that are known to be its own, or those of its neighbours too.
        self._homes: dict[str, set[FieldPath]] = defaultdict(set)
        #: By leaf, the workloads that a key reaches.
        self._reach: dict[FieldPath, dict[str, None]] = defaultdict(dict)

    def ways(self, wishes: Sequence[DesiredChange], state: State) -> dict[DesiredChange, list[Way]]:
        open_slots = [(w, slot) for w in wishes if not w.is_for_a_budget for slot in w.slots]
        budgets = self._sections if any(wish.is_for_a_budget for wish in wishes) else []
        candidates = self._candidates
        for wave in (candidates.likely, candidates.unlikely, candidates.traced):
            keys = [
                (key, slot)
                for wish, slot in open_slots
                for key in wave(slot)
                if wave != candidates.unlikely or self._may_be_its_own(key.path, wish)
            ]
            self._probes.run(keys, budgets)
            open_slots = [pair for pair in open_slots if not self._note_landings(*pair)]
        return {wish: list(self._ways(wish, state))[:_MOST_WAYS] for wish in wishes}

    def why_no_way(self, wish: DesiredChange) -> str:
        if wish.is_for_a_budget:
            field = "a PodDisruptionBudget"
            keys = [key for section in self._sections for key in section.keys]
            keys = [key for key in keys if self._nearness(key[:-1], wish)]
        else:
            slot = next((s for s in wish.slots if not self._probes.landings(s)), wish.slots[0])
            field = format_path(slot.path).rpartition("template.spec.")[2]
            found = (*self._candidates.likely(slot), *self._candidates.traced(slot))
            keys = [key.leaf for key in found if self._nearness(key.path, wish)]
        reasons = filter(None, map(self._space.why_overridden, keys))
        return next(reasons, f"found no value of the chart for {field}")

    def _note_landings(self, wish: DesiredChange, slot: FieldChange) -> bool:
        landings = self._probes.landings(slot)
        for key in (landing.key for landing in landings):
            self._homes[_name_of(wish)].add(key.path)
            self._reach[key.leaf][_name_of(wish)] = None
        return bool(landings)

    def _may_be_its_own(self, key: FieldPath, wish: DesiredChange) -> bool:
        """Loose guesses in other workloads' sections would only make renders fail."""
        sections = {home[:-1] for home in self._homes[_name_of(wish)] if "global" not in home}
        is_inside = any(starts_with(key, section) for section in sections)
        return not sections or is_inside or self._nearness(key, wish) > 0

    @cached_property
    def _sections(self) -> list[Section]:
        return list(sections(self._space, self._candidates))

    def _ways(self, wish: DesiredChange, state: State) -> Iterator[Way]:
        if wish.is_for_a_budget:
            yield from self._budget_ways(wish)
            return
        landings = [self._landings(slot, wish) for slot in wish.slots]
        first = wish.slots[0]
        found = self._near(presets(first, self._space, self._candidates), wish)
        # A preset is shorter than the block that would replace it, but knows of no revisions.
        if landings[0] and landings[0][0].replaces and "matchLabelKeys" not in repr(first.wanted):
            home = landings[0][0].key.path[:-1]
            yield from (way for way in found if way.heading[:-1] == home)
            found = [way for way in found if way.heading[:-1] != home]
        for rank in range(max(map(len, landings)) if all(landings) else 0):
            chosen = (options[min(rank, len(options) - 1)] for options in landings)
            pairs = zip(chosen, wish.slots, strict=True)
            yield Way(tuple(self._setting(landing, slot, wish, state) for landing, slot in pairs))
        yield from found

    def _landings(self, slot: FieldChange, wish: DesiredChange) -> list[KeyEffect]:
        """The narrowest key first. A chart that refused the mark may take the real value."""
        landed = self._probes.landings(slot)
        refused = [key for key in self._candidates.likely(slot) if key in self._probes.refused]
        near = [key for key in refused if self._nearness(key.path, wish)]
        near.sort(key=lambda key: self._kinship(key.path, wish), reverse=True)
        unproven = [KeyEffect(key, False) for key in near]
        return sorted(landed, key=lambda one: self._breadth(one.key)) or unproven

    def _breadth(self, key: Key) -> tuple[int, bool, int]:
        return len(self._reach[key.leaf]), "global" in key.path, len(key.switches)

    def _setting(
        self, landing: KeyEffect, slot: FieldChange, wish: DesiredChange, state: State
    ) -> Setting:
        workload, release = wish.findings[0].workload, state.release
        own = next((w for w in release.workloads if str(w) == str(workload)), None)
        written = self._space.value(landing.key.path)
        if own is None or type(slot.wanted) is not list:
            return setting_for(landing, slot, wish, written, lambda value: value)
        sharers = [w for w in release.workloads if str(w) in self._reach[landing.key.leaf]]
        wanted = [_without(landing.supplied, item, slot) for item in slot.wanted]
        slot = slot._replace(wanted=wanted)
        wanted = [self._portable(item, slot, sharers or [own], state) for item in wanted]

        def clean(value: Any) -> Any:
            return self._selectors().without_changing_labels(value, own, release)

        return setting_for(landing, slot._replace(wanted=wanted), wish, written, clean)

    def _portable(self, item: Any, slot: FieldChange, sharers: list[Workload], state: State) -> Any:
        """Only a selector that the fix brings is rewritten."""
        if type(item) is not dict or "labelSelector" not in item:
            return item
        index = slot.wanted.index(item)
        present = slot.document.root.follow(slot.path)[index]["labelSelector"].value
        if item["labelSelector"] == present:
            return item
        return self._selectors().portable(item, sharers, state.release)

    def _budget_ways(self, wish: DesiredChange) -> Iterator[Way]:
        workload, space = wish.findings[0].workload, self._space
        if workload is None:
            return
        landed, appeared = self._probes.budget_sections(workload)
        unmarked = [s for s in self._sections if appeared or s in self._probes.refused]
        near = self._near((section.switched_on for section in unmarked), wish)[:1]
        guessed = [
            # Where the mark was taken and did not show, a key that nothing declares is not read.
            section if section in self._probes.refused else section.as_declared(space)
            for section in unmarked
            if near and section.path == near[0].heading
        ]
        for section in landed or guessed:
            if wish.additions and not section.switches and _has_a_limit(section, space):
                yield Way(())  # it only waits for a second replica
            yield from filter(None, [section.at_most(1, space)])
            if wish.floor > 1:
                yield from filter(None, [section.at_least(wish.floor - 1, space)])
            if not section.maximum and section.minimum:  # the section may be printed whole
                undeclared = section._replace(maximum=(*section.minimum[:-1], "maxUnavailable"))
                yield from filter(None, [undeclared.at_most(1, space)])
            if section.switches:
                yield section.switched_on
        if appeared and wish.additions and not landed:
            yield Way(())

    def _near(self, ways: Iterable[Way], wish: DesiredChange) -> list[Way]:
        near = (way for way in ways if self._nearness(way.heading, wish))
        return sorted(near, key=lambda way: self._kinship(way.heading, wish), reverse=True)

    def _kinship(self, key: FieldPath, wish: DesiredChange) -> tuple[int, int]:
        """Of keys that are as near, the one whose sections are named as the workload is."""
        name = word_of((wish.findings[0].object.name,))
        return self._nearness(key, wish), sum(word_of((step,)) in name for step in key[:-1])

    def _nearness(self, key: FieldPath, wish: DesiredChange) -> int:
        """0 unless it stands in or above a section that is known to be this workload's."""
        workload = wish.findings[0].workload
        scope = self._space.scope_of(workload.document) if workload else ()
        homes = self._homes[_name_of(wish)] | {scope}
        parent = key[:-1]
        if starts_with(parent, scope) and any(starts_with(home, parent) for home in homes):
            return len(parent) + 2
        is_beside = starts_with(key, scope) and any(
            home[:-1] == parent[: len(home) - 1] == key[:-2] for home in homes if home
        )
        return int(is_beside or homes == {scope})


def _without(supplied: frozenset[str | int], item: Any, slot: FieldChange) -> Any:
    """A new entry, less the keys that would be written twice."""
    if type(item) is not dict or slot.wanted.index(item) < len(slot.present or ()):
        return item
    return {key: value for key, value in item.items() if key not in supplied}


def _has_a_limit(section: Section, space: KeySpace) -> bool:
    return any(key and space.value(key) for key in (section.maximum, section.minimum))


def _name_of(wish: DesiredChange) -> str:
    finding = wish.findings[0]
    return str(finding.workload or finding.object)
