"""What a change does to the gate itself, so that a reviewer sees why it passes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from fnmatch import fnmatchcase

from reslint.config.settings import Settings, Waiver
from reslint.engine.identity import object_id
from reslint.engine.releases import ReleaseSet
from reslint.engine.result import Loosening
from reslint.engine.waivers import waived_on
from reslint.errors import Location
from reslint.model.workloads.annotations import IGNORE, QUORUM, SINGLETON, applies_to
from reslint.model.workloads.workload import Workload
from reslint.project.history.baseline import BaselineEntry
from reslint.project.history.looser_settings import SettingChange, rule_changes, setting_changes
from reslint.project.history.renames import IndexedObject, RevisionObjects
from reslint.read.document import Field
from reslint.record import Record
from reslint.simulate.verdict import VERDICTS
from reslint.sources.config import Config
from reslint.sources.source import Target
from reslint.wording import count, listed


class Revision(Record):
    """One side of a change."""

    config: Config
    release_set: ReleaseSet
    objects: RevisionObjects
    #: The entries of its baseline.
    accepted: Sequence[BaselineEntry]


class GateChange:
    """The settings, waivers and declarations of two revisions. A rename alone loosens nothing."""

    def __init__(
        self,
        then: Revision,
        now: Revision,
        successors: Mapping[IndexedObject, IndexedObject],
        has_changed: Callable[[str], bool],
    ) -> None:
        """`has_changed` tells whether a file or a folder differs between the two."""
        self._then, self._now, self._has_changed = then, now, has_changed
        self._earlier = {new: old for old, new in successors.items()}
        self._renamed = [
            (old.identity.object, new.identity.object)
            for old, new in successors.items()
            if old.identity.object != new.identity.object
        ]
        self._new_names = {old.name: new.name for old, new in self._renamed}
        self._old_targets, self._new_targets = _targets(then), _targets(now)
        #: By today's name of a target, its name then.
        self._former = {
            new.identity.target: old.identity.target
            for old, new in successors.items()
            if old.identity.target not in self._new_targets
        }
        gone = [t for name, t in self._old_targets.items() if name not in self._new_targets]
        recipes = {repr(target.recipe(str)): target.name for target in gone}
        for name, target in self._new_targets.items() if gone else ():
            if name not in self._old_targets and (former := recipes.get(repr(target.recipe(str)))):
                self._former[name] = former

    def loosenings(self) -> list[Loosening]:
        found = [*self._of_settings(), *self._of_targets(), *self._of_waivers()]
        return list(dict.fromkeys([*found, *self._of_objects(), *self._of_baseline()]))

    def _of_settings(self) -> Iterator[Loosening]:
        """What holds for the top level is not repeated for each target."""
        then, now = self._then.config, self._now.config
        shared = list(setting_changes(then.settings, now.settings, self._has_changed))
        yield from (Loosening(kind, text, _place(now.written, keys)) for kind, text, keys in shared)
        alike: dict[SettingChange, list[Target]] = defaultdict(list)
        for name, target in self._new_targets.items():
            old = self._old_targets.get(name) or self._old_targets.get(self._former.get(name, name))
            if old:
                found = setting_changes(old.settings, target.settings, self._has_changed)
            else:  # A new target may well be on a cluster of its own.
                found = rule_changes(then.settings, target.settings)
            for difference in (difference for difference in found if difference not in shared):
                alike[difference].append(target)
        for (kind, text, keys), targets in alike.items():
            names = listed(target.name or "the plain manifests" for target in targets)
            at = _place(targets[0].at, keys) or _place(now.written, keys)
            yield Loosening(kind, f"{text} for {names}", at)

    def _of_targets(self) -> Iterator[Loosening]:
        then, now = self._then.config, self._now.config
        kept = {*self._new_targets, *self._former.values()}
        for target in then.targets:
            if target.name not in kept:
                at = _place(now.written, ("targets",))
                yield Loosening("target", f"drops the target {target.name}", at)
        for entry in now.written["unlisted"]:
            if entry.text not in then.unlisted:
                yield Loosening("target", f"leaves {entry.text} unlisted", entry.location)

    def _of_waivers(self) -> Iterator[Loosening]:
        today, earlier = date.today(), self._then.config.settings.waivers
        same = {(r, w.object, w.target, w.until) for w in earlier for r in w.rules}
        for waiver in self._now.config.settings.waivers:
            rules = [
                rule
                for rule in waiver.rules
                if (rule, waiver.object, waiver.target, waiver.until) not in same
                and not any(rule in old.rules and self._covers(old, waiver) for old in earlier)
            ]
            if rules and not waiver.has_expired(today):
                about = str(waiver.object).replace("*/*/*", "every object").replace("/*/", "/")
                where = f" in {waiver.target}" if waiver.target else ""
                until = f" until {waiver.until}" if waiver.until else ""
                text = f"waives {', '.join(rules)} for {about}{where}{until}: {waiver.reason}"
                yield Loosening("waiver", text, waiver.at.location)

    def _covers(self, old: Waiver, new: Waiver) -> bool:
        targets = (new.target or "*", self._former.get(new.target) or "*")
        names = [then for then, now in self._renamed if now.name == new.object.name]
        patterns = [new.object, *((o.kind, o.namespace or new.object[1], o.name) for o in names)]
        return (
            (new.until or date.max) <= (old.until or date.max)
            and any(fnmatchcase(target, old.target or "*") for target in targets)
            and any(old.object.matches(*pattern) for pattern in patterns)
        )

    def _of_objects(self) -> Iterator[Loosening]:
        """Waivers in annotations, and what is declared of a workload, there or in the config."""
        unread = {s.target.name for s in self._then.release_set.sources if s.reading.errors}
        for new in self._now.objects.by_identity.values():
            if new.document and new.target not in unread and (rules := waived_on(new.document)):
                old = self._earlier.get(new)
                before = waived_on(old.document) if old and old.document else []
                if added := [rule for rule in rules if rule not in before]:
                    text = f"waives {', '.join(added)} for {new.identity.object}, in an annotation"
                    at = new.document["metadata"]["annotations"][IGNORE]
                    yield Loosening("waiver", text, at.location)
        earlier = dict(_workloads(self._then))
        for (new, component), workload in _workloads(self._now):
            if new.target not in unread:
                old = self._earlier.get(new)
                then = earlier.get((old, component)) if old else None
                for text in self._declarations(then, workload, old, new):
                    at = workload.document["metadata"]["name"]
                    yield Loosening("workload", text, at.location)

    def _declarations(
        self, then: Workload | None, now: Workload, old: IndexedObject | None, new: IndexedObject
    ) -> Iterator[str]:
        about = new.identity.object
        settings, target = self._then.config.settings, (old or new).identity.target
        if now.singleton and not _declared(then, SINGLETON):
            entries = (e for e in settings.workloads if applies_to(e, then or now, target))
            if not any(entry.singleton for entry in entries):
                yield f"marks {about} as a singleton"
        if then is None:
            return
        if (then.pods_needed or 0) > (now.pods_needed or 0):
            lower = now.pods_needed or "none"
            yield f"lowers the pods needed by {about} from {then.pods_needed} to {lower}"
        if then.quorum and not now.quorum:
            said = _votes(now, self._now.config.settings, new.target)
            if said is False or _votes(then, settings, target):
                yield f"no longer has {about} judged as a quorum"
        before, after = self._declared_calls(then), self._declared_calls(now)
        dropped = {name for name, is_required in before - after if is_required}
        optional = {name for name, is_required in after - before if not is_required}
        if names := sorted(dropped | optional):
            yield f"lets {about} do without {listed(names)}"

    def _declared_calls(self, workload: Workload) -> set[tuple[str, bool]]:
        """Return each Service's name, and whether it is needed."""
        return {(self._todays_name(call.name), call.required) for call in workload.declared_calls}

    def _todays_name(self, written: str | None) -> str:
        """`written` may begin with a kind and a namespace."""
        name = (written or "").rpartition("/")[2]
        return self._new_names.get(name, name)

    def _of_baseline(self) -> Iterator[Loosening]:
        """Entries are paired by rule and name, as a move gives them other fingerprints."""
        earlier: dict[tuple[str, str], list[BaselineEntry]] = defaultdict(list)
        for entry in self._then.accepted:
            earlier[entry["rule"], self._todays_name(entry.get("object"))].append(entry)
        added: Counter[str] = Counter()
        kept = {entry["fingerprint"] for entry in self._then.accepted}
        for entry in sorted(self._now.accepted, key=lambda entry: entry["fingerprint"] not in kept):
            alike = earlier[entry["rule"], self._todays_name(entry.get("object"))]
            alike.sort(key=lambda old: old["fingerprint"] != entry["fingerprint"])
            if not alike or _is_graver(entry, alike.pop(0)):
                added[entry["rule"]] += 1
        if added:
            findings = count(sum(added.values()), "more finding")
            yield Loosening(
                "baseline", f"accepts {findings} in the baseline: {listed(sorted(added))}"
            )


def _targets(revision: Revision) -> dict[str | None, Target]:
    checked = (source.target for source in revision.release_set.sources)
    return {target.name: target for target in (*revision.config.targets, *checked)}


def _workloads(revision: Revision) -> Iterator[tuple[tuple[IndexedObject, str | None], Workload]]:
    for workload, (_, release, _, _) in revision.release_set.workloads.items():
        about = object_id(workload, release)
        if indexed := revision.objects.at(release.target, about, workload.document.path):
            yield (indexed, workload.component), workload


def _declared(workload: Workload | None, annotation: str) -> bool | None:
    """Return whether an annotation says yes or no; None without it."""
    text = workload and workload.document["metadata"]["annotations"][annotation].as_written.strip()
    return text.lower() != "false" if text else None


def _votes(workload: Workload, settings: Settings, target: str | None) -> bool | None:
    entries = (
        entry for entry in reversed(settings.workloads) if applies_to(entry, workload, target)
    )
    said = (_declared(workload, QUORUM), *(entry.quorum for entry in entries))
    return next((votes for votes in said if votes is not None), None)


def _is_graver(entry: BaselineEntry, old: BaselineEntry) -> bool:
    if (old.get("severity"), entry.get("severity")) == ("warning", "error"):
        return True
    if old.get("verdict") is None:  # It accepted any.
        return False
    return VERDICTS.index(entry.get("verdict") or "down") < VERDICTS.index(old["verdict"])


def _place(layer: Field | None, keys: tuple[str, ...]) -> Location | None:
    return at.location if layer is not None and (at := layer.follow(keys)) else None
