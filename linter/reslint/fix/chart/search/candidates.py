"""For each desired change, the values that may make it, the best first."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from reslint.fix.chart.keys import KeySpace, word_of
from reslint.fix.chart.search.blocks import setting_for
from reslint.fix.chart.search.key_finder import KeyFinder
from reslint.fix.chart.search.pdb_keys import PdbKeys, sections, traced_sections
from reslint.fix.chart.search.presets import presets
from reslint.fix.chart.search.sentinels import KeyEffect, SentinelRenders
from reslint.fix.chart.selectors import PortableSelectors
from reslint.fix.chart.settings import Candidate, KeySetting, ValuesKey
from reslint.fix.files.data import starts_with
from reslint.fix.plan.changes import DesiredChange, FieldChange, field_name
from reslint.model.release import Release
from reslint.read.document import Document, FieldPath

NO_KEY = "found no value of the chart"
_MOST_CANDIDATES = 4
_KeyFor = tuple[ValuesKey, FieldChange]


class CandidateSearch:
    """Finds a chart's keys for the desired changes, by their names and by sentinels."""

    def __init__(
        self,
        space: KeySpace,
        render: Callable[[Iterable[KeySetting]], Sequence[Document]],
        selectors: Callable[[], PortableSelectors],
    ) -> None:
        self._space = space
        self._finder = KeyFinder(space)
        self._sentinels = SentinelRenders(space, render)
        self._selectors = selectors
        #: By workload, keys that are known to be its own, though others may share them.
        self._own_keys: dict[str, set[FieldPath]] = defaultdict(set)
        #: By leaf, the workloads that a key reaches.
        self._set_by_key: dict[FieldPath, dict[str, None]] = defaultdict(dict)

    def candidates(
        self, changes: Sequence[DesiredChange], release: Release
    ) -> dict[DesiredChange, list[Candidate]]:
        open_fields = [(c, field) for c in changes if not c.is_for_a_pdb for field in c.fields]
        pdb_keys = self._sections if any(change.is_for_a_pdb for change in changes) else []
        finder = self._finder
        for wave in (finder.likely, finder.unlikely, finder.traced):
            self._try_keys(wave, open_fields, pdb_keys)
            open_fields = [pair for pair in open_fields if not self._note_effects(*pair)]
        # Other pods, such as a test's, may share the pod template, so both are tried.
        for wave in (finder.merged_into_the_pod, finder.merged_into_the_object):
            self._try_keys(wave, open_fields, ())
        for change, field in open_fields:
            self._note_effects(change, field)
        unbudgeted = (change.workload for change in changes if change.is_for_a_pdb)
        if not all(self._sentinels.pdb_sections(own)[0] for own in unbudgeted if own):
            self._sentinels.run((), self._traced_sections)
        return {c: list(self._candidates(c, release))[:_MOST_CANDIDATES] for c in changes}

    def why_no_candidate(self, change: DesiredChange) -> str:
        if change.is_for_a_pdb:
            name = "a PodDisruptionBudget"
            keys = [key for section in self._sections for key in section.keys]
            keys = [key for key in keys if self._nearness(key[:-1], change)]
        else:
            unreached = (field for field in change.fields if not self._sentinels.effects(field))
            field = next(unreached, change.fields[0])
            name = field_name(field.path)
            found = (*self._finder.likely(field), *self._finder.traced(field))
            keys = [key.leaf for key in found if self._nearness(key.path, change)]
        reasons = filter(None, map(self._space.why_overridden, keys))
        return next(reasons, f"{NO_KEY} for {name}")

    def _try_keys(
        self,
        wave: Callable[[FieldChange], Iterable[ValuesKey]],
        fields: Iterable[tuple[DesiredChange, FieldChange]],
        pdb_keys: Iterable[PdbKeys],
    ) -> None:
        keys = [
            (key, field)
            for change, field in fields
            for key in wave(field)
            if wave != self._finder.unlikely or self._may_be_its_own(key.path, change)
        ]
        self._sentinels.run(keys, pdb_keys)
        self._sentinels.run(list(self._as_text(keys)), ())

    def _as_text(self, keys: Iterable[_KeyFor]) -> Iterator[_KeyFor]:
        """`tpl` takes only a string, though the default may be an empty mapping or list."""
        for key, field in keys:
            is_a_block = key.rest or type(field.wanted) is list
            if is_a_block and key in self._sentinels.refused and not self._space.value(key.path):
                yield key._replace(is_text=True), field

    def _note_effects(self, change: DesiredChange, field: FieldChange) -> bool:
        effects = self._sentinels.effects(field)
        for key in (effect.key for effect in effects):
            self._own_keys[change.subject_name].add(key.path)
            self._set_by_key[key.leaf][change.subject_name] = None
        return bool(effects)

    def _may_be_its_own(self, key: FieldPath, change: DesiredChange) -> bool:
        """Loose guesses in other workloads' sections would only make renders fail."""
        sections = {own[:-1] for own in self._own_keys[change.subject_name] if "global" not in own}
        is_inside = any(starts_with(key, section) for section in sections)
        return not sections or is_inside or self._nearness(key, change) > 0

    @cached_property
    def _sections(self) -> list[PdbKeys]:
        return list(sections(self._space))

    @cached_property
    def _traced_sections(self) -> list[PdbKeys]:
        return list(traced_sections(self._space))

    def _candidates(self, change: DesiredChange, release: Release) -> Iterator[Candidate]:
        if change.is_for_a_pdb:
            yield from self._pdb_candidates(change)
            return
        effects = [self._effects(field, change) for field in change.fields]
        first = change.fields[0]
        found = self._near(presets(first, self._space), change)
        # A preset is shorter than the block that would replace it, but knows of no revisions.
        if effects[0] and effects[0][0].replaces and "matchLabelKeys" not in repr(first.wanted):
            parent = effects[0][0].key.path[:-1]
            yield from (candidate for candidate in found if candidate.heading[:-1] == parent)
            found = [candidate for candidate in found if candidate.heading[:-1] != parent]
        for rank in range(max(map(len, effects)) if all(effects) else 0):
            chosen = (options[min(rank, len(options) - 1)] for options in effects)
            pairs = list(zip(chosen, change.fields, strict=True))
            written = [self._space.value(effect.key.path) for effect, _ in pairs]
            # Where an edit to a string of templates fails, what it rendered may be repeated.
            anew = [
                None if type(value) is str and "{{" in value and not effect.key.in_place else value
                for value, (effect, _) in zip(written, pairs, strict=True)
            ]
            for values in (written, anew) if anew != written else (written,):
                own = zip(pairs, values, strict=True)
                yield Candidate(tuple(self._setting(*pair, v, change, release) for pair, v in own))
        yield from found

    def _effects(self, field: FieldChange, change: DesiredChange) -> list[KeyEffect]:
        """The narrowest key first. A chart that refused the sentinel may take the real value."""
        shown = self._sentinels.effects(field)
        refused = [key for key in self._finder.likely(field) if key in self._sentinels.refused]
        near = [key for key in refused if self._nearness(key.path, change)]
        near.sort(key=lambda key: self._rank(key.path, change), reverse=True)
        unproven = [KeyEffect(key, False) for key in near]
        return sorted(shown, key=lambda effect: self._breadth(effect.key)) or unproven

    def _breadth(self, key: ValuesKey) -> tuple[int, int, bool, int]:
        """A key that is made for the field comes before any mapping that is merged over it."""
        depth = len(key.rest) if key.is_merged else 0
        return depth, len(self._set_by_key[key.leaf]), "global" in key.path, len(key.switches)

    def _setting(
        self,
        effect: KeyEffect,
        field: FieldChange,
        written: Any,
        change: DesiredChange,
        release: Release,
    ) -> KeySetting:
        own = change.workload_in(release)
        if own is None or type(field.wanted) is not list:
            return setting_for(effect, field, change, written, lambda value: value)
        workloads = [w for w in release.workloads if str(w) in self._set_by_key[effect.key.leaf]]
        wanted = [_without(effect.supplied, item, field) for item in field.wanted]
        present = field.document.root.follow(field.path)

        def portable(item: Any) -> Any:
            """Only a selector that the fix brings is rewritten."""
            if type(item) is not dict or "labelSelector" not in item:
                return item
            if item["labelSelector"] == present[wanted.index(item)]["labelSelector"].value:
                return item
            return self._selectors().portable(item, workloads or [own], release)

        def clean(value: Any) -> Any:
            return self._selectors().without_changing_labels(value, own, release)

        field = field._replace(wanted=list(map(portable, wanted)))
        return setting_for(effect, field, change, written, clean)

    def _pdb_candidates(self, change: DesiredChange) -> Iterator[Candidate]:
        workload, space = change.workload, self._space
        if workload is None:
            return
        shown, appeared = self._sentinels.pdb_sections(workload)
        unprobed = [s for s in self._sections if appeared or s in self._sentinels.refused]
        near = self._near((section.switched_on for section in unprobed), change)[:1]
        guessed = [
            # If the sentinel rendered and did not show, an undeclared key is not read.
            section if section in self._sentinels.refused else section.as_declared(space)
            for section in unprobed
            if near and section.path == near[0].heading
        ]
        # A limit may have shown thanks to the switch of another sentinel.
        bare = {key for section in shown if not section.switches for key in section.keys}
        traced = self._traced_sections if bare and change.additions else []
        shown += [s for s in traced if s.switches and s not in shown and bare.intersection(s.keys)]
        for section in shown or guessed:
            if change.additions and not section.switches and _has_a_limit(section, space):
                yield Candidate(())  # it only waits for a second replica
            yield from section.at_most(1, space)
            if change.replicas > 1:
                yield from section.at_least(change.replicas - 1, space)
            if not section.maximum and section.minimum:  # the section may be printed whole
                undeclared = section._replace(maximum=(*section.minimum[:-1], "maxUnavailable"))
                yield from undeclared.at_most(1, space)
            if section.switches:
                yield section.switched_on
        if appeared and change.additions and not shown:
            yield Candidate(())

    def _near(self, candidates: Iterable[Candidate], change: DesiredChange) -> list[Candidate]:
        near = (candidate for candidate in candidates if self._nearness(candidate.heading, change))
        return sorted(near, key=lambda found: self._rank(found.heading, change), reverse=True)

    def _rank(self, key: FieldPath, change: DesiredChange) -> tuple[int, int]:
        """Of keys that are as near, the one whose sections are named as the workload is."""
        name = word_of((change.findings[0].object.name,))
        return self._nearness(key, change), sum(word_of((step,)) in name for step in key[:-1])

    def _nearness(self, key: FieldPath, change: DesiredChange) -> int:
        """0 unless it stands in or above a section that is known to be this workload's."""
        workload = change.workload
        scope = self._space.scope_of(workload.document) if workload else ()
        own_keys = self._own_keys[change.subject_name] | {scope}
        parent = key[:-1]
        if starts_with(parent, scope) and any(starts_with(own, parent) for own in own_keys):
            return len(parent) + 2
        is_beside = starts_with(key, scope) and any(
            own[:-1] == parent[: len(own) - 1] == key[:-2] for own in own_keys if own
        )
        return int(is_beside or own_keys == {scope})


def _without(supplied: frozenset[str | int], item: Any, field: FieldChange) -> Any:
    """A new entry, less the keys that would be written twice."""
    if type(item) is not dict or field.wanted.index(item) < len(field.present or ()):
        return item
    return {key: value for key, value in item.items() if key not in supplied}


def _has_a_limit(section: PdbKeys, space: KeySpace) -> bool:
    return any(key and space.value(key) for key in (section.maximum, section.minimum))
