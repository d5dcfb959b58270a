"""What a baseline's entries mean for one run: which findings they accept, and which are unused."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from hashlib import sha256

from reslint.engine.fingerprint import ObjectIdentity, moved, with_part
from reslint.engine.releases import ReleaseSet
from reslint.engine.result import Accepted, Report
from reslint.model.release import Release
from reslint.project.history.baseline import (
    Baseline,
    BaselineEntry,
    entry_of,
)
from reslint.project.history.comparison import Comparison
from reslint.project.history.facts import Facts, snapshot
from reslint.project.history.recorded import RecordedObject, object_of, read_record, record_of
from reslint.project.history.removals import template_of, unlisted_copies
from reslint.project.history.renames import IndexedObject, RevisionObjects
from reslint.project.project import Project
from reslint.rule import Change, Severity
from reslint.sources.declared_target import DeclaredTarget
from reslint.sources.plain.source import plain_targets
from reslint.sources.source import Target

_FINGERPRINT = re.compile("[0-9a-f]{32}")


class BaselineMatcher:
    """A baseline's entries, matched to the objects and targets of one run."""

    def __init__(self, baseline: Baseline, release_set: ReleaseSet, project: Project) -> None:
        config = project.config
        self._baseline, self._release_set, self._config = baseline, release_set, config
        self._selection = project.selection
        self._is_partial = release_set.is_partial
        self._variants = {loaded.release.variant for loaded in release_set.releases}
        self._is_whole_config = bool(config.targets) and not release_set.is_partial
        self._objects = RevisionObjects(release_set, config)
        self._portable = self._objects.fingerprints.portable
        self._targets = {source.target.name: source.target for source in release_set.sources}
        self._present = {target.name: target for target in config.targets} | self._targets
        self._all = list(self._present.values())
        self._config_path = config.path
        self._of_other_runs = self._targets_of_other_runs()
        self._renamed = self._renamed_targets()
        targets = plain_targets(target.as_listed() for target in self._targets.values())
        self._files = {(t.name, self._portable(path)) for t in targets for path in t.files}
        #: By target, file, kind and name. What is piped in has no file to be known by.
        self._same_name: dict[tuple[str | None, ...], list[ObjectIdentity]] = {}
        for identity, indexed in self._objects.by_identity.items():
            if identity.target or indexed.file:
                key = identity.target, indexed.file, identity.object.kind, identity.object.name
                self._same_name.setdefault(key, []).append(identity)
        self._owners = {file: target for target, file in self._files}
        self._listed = set(map(_object_key, baseline.entries))
        #: The objects whose facts the baseline records, as far as this run can tell their fate.
        self._recorded = {
            _object_key(record): (*read_record(record, self._target_now(record)), record)
            for record in baseline.objects
            if self._is_followed(record)
        }

    @cached_property
    def _comparison(self) -> Comparison:
        # The other targets of a config are read as neighbours.
        are_read = {target.name for target in self._config.targets} - self._targets.keys()
        unread = (r for r in self._baseline.objects if _object_key(r) not in self._recorded)
        unseen = {object_of(r).name for r in unread if r.get("target") not in are_read}
        then = {old: facts for old, facts, _ in self._recorded.values()}
        return Comparison(then, self._release_set, self._objects, is_baseline=True, unseen=unseen)

    def changes(self, report: Report) -> Mapping[Release, Sequence[Change]]:
        """Return what has changed since the baseline was written."""
        if not self._recorded:
            return {}
        copies = {old: record.get("copies", ()) for old, _, record in self._recorded.values()}
        self._comparison.moved_out = {
            old: copy
            for old, copy in unlisted_copies(self._comparison.removed, self._config, self._all)
            if self._portable(copy.path) not in copies[old]
        }
        paths = {old: record.get("template") for old, _, record in self._recorded.values()}
        kept = {old for old in self._comparison.removed if (at := paths[old]) and self._exists(at)}
        self._comparison.find_switched_off(kept.__contains__)
        changes = self._comparison.changes(report)
        report.differences = [each for each in report.differences if each.is_worse]
        return changes

    def accepted(self, counts: Callable[[BaselineEntry], bool] = bool) -> dict[str, Accepted]:
        """By today's fingerprint, how grave each finding was when it was accepted."""
        return {
            fingerprint: Accepted(
                Severity.WARNING if entry.get("severity") == "warning" else Severity.ERROR,
                entry.get("verdict"),
                self._environments(entry),
                entry.get("stops_pods"),
            )
            for entry in filter(counts, self._baseline.entries)
            for fingerprint in self._fingerprints(entry)
        }

    def count_unused(self, report: Report) -> int:
        """How many entries were checked, and match no finding."""
        found = {finding.fingerprint for finding in report.all_findings}
        checked = filter(self._was_checked, self._baseline.entries)
        return sum(found.isdisjoint(self._fingerprints(entry)) for entry in checked)

    def renewed(self, report: Report) -> Baseline:
        """Accepts the report's findings, and keeps the entries for what was not checked."""
        kept = [entry for entry in self._baseline.entries if not self._was_checked(entry)]
        fresh = (entry_of(finding, self._objects) for finding in report.findings)
        entries = {(e["fingerprint"], e.get("file")): e for e in (*kept, *fresh)}
        recipes = {
            name: recipe
            for name, recipe in self._baseline.targets.items()
            if not self._is_whole_config or name in self._of_other_runs
        }
        origins = {name: path for name, path in self._baseline.origins.items() if name in recipes}
        for name, target in self._targets.items():
            if name:
                recipes[name], origins[name] = self._recipe(target), self._origin(target)
        others = (r for r in self._baseline.objects if not self._was_read(r))
        records = {_object_key(record): record for record in (*others, *self._records(report))}
        return Baseline(list(entries.values()), recipes, origins, list(records.values()))

    def _records(self, report: Report) -> Iterator[RecordedObject]:
        """What is piped in may be any environment, so its facts say nothing of the next run."""
        facts_of = snapshot(self._release_set, report, self._objects)
        with_findings = set(map(self._objects.of, report.findings))
        used = {name for facts in facts_of.values() for each in facts for name in each.uses}
        workloads, copies = [each for each in facts_of if each.is_workload], defaultdict(set)
        for indexed, copy in unlisted_copies(workloads, self._config, self._all):
            copies[indexed].add(self._portable(copy.path))
        for indexed, facts in facts_of.items():
            is_used = f"{indexed.kind}/{indexed.name}" in used
            if (facts or is_used or indexed in with_findings) and (indexed.target or indexed.file):
                template = template_of(indexed) if indexed.is_workload else None
                record = record_of(indexed, facts, template and self._portable(template))
                yield record | ({"copies": sorted(copies[indexed])} if indexed in copies else {})

    def _environments(self, entry: BaselineEntry) -> frozenset[str]:
        """A run of some releases may lack those environments, or name them otherwise."""
        names = frozenset(entry.get("environments", ()))
        return frozenset() if self._is_partial and names.isdisjoint(self._variants) else names

    def _origin(self, target: Target) -> str:
        folder = target.folder if target.at is None else None
        return self._portable(folder or self._config_path or ".")

    def _targets_of_other_runs(self) -> set[str]:
        """Those of another config that still exists, and the charts that this one leaves out."""
        folders = (target.folder for target in self._present.values())
        own = set(map(self._portable, filter(None, (self._config_path, *folders))))
        return {
            name
            for name, origin in self._baseline.origins.items()
            if name not in self._present and origin not in own and self._exists(origin)
        }

    def _exists(self, portable_path: str) -> bool:
        return os.path.lexists(os.path.join(self._objects.fingerprints.top, portable_path))

    def _renamed_targets(self) -> dict[str | None, str]:
        """A name that is gone, and the one new name that is made from the very same things."""
        before = self._baseline.targets
        alive = self._present.keys() | self._of_other_runs
        gone = {name: recipe for name, recipe in before.items() if name not in alive}
        if not gone:
            return {}
        new = {n: self._recipe(t) for n, t in self._present.items() if n and n not in before}
        counts = Counter(gone.values())
        names = {recipe: name for name, recipe in new.items()}
        unique = {recipe for recipe, n in Counter(new.values()).items() if n == counts[recipe] == 1}
        return {old: names[recipe] for old, recipe in gone.items() if recipe in unique}

    def _recipe(self, target: Target) -> str:
        words = target.recipe(self._portable)
        return sha256(json.dumps(words, sort_keys=True).encode()).hexdigest()[:16]

    def _target_now(self, entry: BaselineEntry) -> str | None:
        target: str | None = entry.get("target")
        if target is None:  # Its file may have got a target since.
            return self._owners.get(entry.get("file") or "")
        return self._renamed.get(target, target)

    def _fingerprints(self, entry: BaselineEntry) -> Iterator[str]:
        """The fingerprints that its finding may have today."""
        yield (fingerprint := entry["fingerprint"])
        if not _FINGERPRINT.fullmatch(fingerprint):
            return
        if recorded := self._recorded.get(_object_key(entry)):
            yield from self._followed(entry, *recorded[:2])
        successors = [None if recorded else self._successor(entry), *self._deployed_copies(entry)]
        for now in filter(None, successors):
            # The entry does not say whether the object had copies, which put its file in the hash.
            for file in {None, entry.get("file")}:
                then = ObjectIdentity(object_of(entry), entry.get("target"), file)
                yield moved(fingerprint, entry["rule"], then, now)

    def _deployed_copies(self, entry: BaselineEntry) -> Iterator[ObjectIdentity]:
        """The same object in each declared release that has taken over its file or its folder."""
        name, about = entry.get("target"), object_of(entry)
        folder = None if name in self._present else self._baseline.origins.get(name or "")
        targets = self._deploying.get(entry.get("file") or folder or "", set())
        if not isinstance(self._present.get(name), DeclaredTarget):  # It may have stood for them.
            targets = targets | self._new_folders.get(self._baseline.targets.get(name or ""), set())
        for target in targets:
            keys = ((target, file, about.kind, about.name) for file in {None, entry.get("file")})
            found = [now for key in keys for now in self._same_name.get(key, ())]
            yield from (now for now in found if about.namespace in (None, now.object.namespace))

    @cached_property
    def _deploying(self) -> dict[str, set[str | None]]:
        """By the file, or the folder below the top, the declared targets that are made of it."""
        found = defaultdict(set)
        for target in (own for own in self._targets.values() if isinstance(own, DeclaredTarget)):
            for path in target.own_inputs():
                for place in {self._portable(path), self._portable(os.path.dirname(path))} - {"."}:
                    found[place].add(target.name)
        return found

    @cached_property
    def _new_folders(self) -> dict[str | None, set[str | None]]:
        """By recipe, the declared targets that the baseline does not know, charts aside."""
        found: dict[str | None, set[str | None]] = defaultdict(set)
        for name, target in self._targets.items():
            is_new = target.is_declared and name not in self._baseline.targets
            if is_new and not target.template_folder:
                found[self._recipe(target)].add(name)
        return found

    def _followed(
        self, entry: BaselineEntry, old: IndexedObject, facts: Sequence[Facts]
    ) -> Iterator[str]:
        if new := self._comparison.successors.get(old):
            yield (now := moved(entry["fingerprint"], entry["rule"], old.identity, new.identity))
            # The entry does not say which part it is about.
            for names in self._comparison.renamed_parts(old).items():
                yield from {with_part(now, each.component, *names) for each in facts}

    def _successor(self, entry: BaselineEntry) -> ObjectIdentity | None:
        """Without facts, in the same file: itself, else the only namesake that has no entries."""
        about, file = object_of(entry), entry.get("file")
        found = self._same_name.get((self._target_now(entry), file, about.kind, about.name), [])
        if len(found) > 1:
            alike = (ObjectIdentity(about, found[0].target, path) for path in (file, None))
            return next(filter(self._objects.by_identity.__contains__, alike), None)
        for now in found:
            if now.object == about or (entry.get("target"), file, now.object) not in self._listed:
                return now
        return None

    def _was_checked(self, entry: BaselineEntry) -> bool:
        return self._selection.includes(entry["rule"]) and self._was_read(entry)

    def _is_followed(self, record: RecordedObject) -> bool:
        """Also where the object has come from another file, or its chart from another folder."""
        if self._was_read(record):
            return True
        target = record.get("target")
        is_here = ObjectIdentity(object_of(record), target) in self._objects.by_identity
        is_alone = is_here and not record.get("repeated") and bool(target)
        return is_alone or not self._exists(self._baseline.origins.get(target or "", "."))

    def _was_read(self, entry: BaselineEntry) -> bool:
        name, file, about = self._target_now(entry), entry.get("file"), object_of(entry)
        if self._is_whole_config:  # which also answers for the targets that it no longer has
            if name is None and about.kind != "Cluster":
                return bool(file and not self._exists(file))
            return name not in self._of_other_runs
        if not (target := self._targets.get(name)):
            return False
        if target.at is not None or target.is_rendered:
            return True
        if file:
            return not self._exists(file) or (name, file) in self._files
        if about.kind == "Cluster":
            return not self._is_partial
        return ObjectIdentity(about, name) in self._objects.by_identity  # It was piped in.


def _object_key(entry: BaselineEntry) -> tuple[object, ...]:
    return entry.get("target"), entry.get("file"), object_of(entry)
