"""Sets the objects of a run beside their earlier selves, in a base revision or a baseline."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property

from reslint.engine.identity import object_id
from reslint.engine.releases import ReleaseSet
from reslint.engine.result import ObjectDifference, Report
from reslint.errors import Location
from reslint.model.kube.references import Unresolved, is_misspelt
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.project.history.claims import ANY_ORDINAL, claims_without_data
from reslint.project.history.facts import (
    Facts,
    FactsByObject,
    Instance,
    counterpart,
    instances,
    lack_of,
)
from reslint.project.history.fates import closed, unmanaged
from reslint.project.history.references import find_referenced, unresolved
from reslint.project.history.removed_calls import (
    ServiceKey,
    calls_led_nowhere,
    calls_to_removed,
    ports_called,
    words_in,
)
from reslint.project.history.renames import IndexedObject, RevisionObjects, names_alike, successors
from reslint.read.document import Document
from reslint.record import replace
from reslint.rule import Change, Fate
from reslint.simulate.compare import Guarantees, compare
from reslint.sources.declared_target import DeclaredTarget

_Pair = tuple[Instance, Facts]
#: What kustomize appends to the name of an object that it generates.
_CONTENT_HASH = r"-[bcdfghkmt2456789]{10}$"


class Comparison:
    """An earlier revision's objects, each paired with what it is today."""

    def __init__(
        self,
        then: FactsByObject,
        today: ReleaseSet,
        objects: RevisionObjects,
        *,
        is_baseline: bool = False,
        unseen: Collection[str] = (),
    ) -> None:
        """`unseen` names the objects that this run may lack merely as it reads only a part."""
        self._then, self._today, self._objects = then, today, objects
        self._is_baseline, self._unseen = is_baseline, unseen
        #: What is absent from input that could not be read may still be there.
        self._is_read = not (today.unread_neighbours or today.errors)
        # A baseline lends accepted findings for good, so it must be sure whose they are.
        self.successors = successors(then, objects.by_identity.values(), may_guess=not is_baseline)
        self._earlier = {new: old for old, new in self.successors.items()}
        self._new_names: dict[tuple[str | None, str], set[str]] = defaultdict(set)
        for old, new in self.successors.items():
            if old.name != new.name:
                self._new_names[old.kind, old.name].add(new.name)
        self._switched_off: Collection[IndexedObject] = ()
        #: Those of the `removed` that now stand in a file that no target covers.
        self.moved_out: Mapping[IndexedObject, Document] = {}

    @cached_property
    def removed(self) -> list[IndexedObject]:
        """The workloads that ran, and that no checked target has any more."""
        return [
            old
            for old, facts in self._then.items()
            if self._is_read and old.is_workload and old not in self.successors
            if any(each.guarantees.ceiling != 0 for each in facts)
        ]

    def find_switched_off(self, has_template: Callable[[IndexedObject], bool]) -> None:
        """Tell which of the `removed` are not retired, as their target and template remain."""
        targets = {source.target.name for source in self._today.sources}
        others = (old for old in self.removed if old not in self.moved_out)
        self._switched_off = [old for old in others if old.target in targets and has_template(old)]

    def renamed_parts(self, old: IndexedObject) -> dict[str, str]:
        """Return the containers, claims and needs that were renamed along with an object."""
        needs = {name for facts in self._then[old] for name in facts.guarantees.needs or ()}
        renamed = {need: new for need in needs for new in self._need_names(need) if new != need}
        new = self.successors[old]
        if old.document and new.document and old.document.data == new.document.data:
            return renamed
        earlier, today = old.traits(), new.traits()
        # Under the same name, a container with another image has replaced the old one.
        if new.name != old.name or earlier.content == today.content:
            before, now = earlier.parts, today.parts
            pairs = zip(before, now, strict=True) if len(before) == len(now) else ()
            renamed |= {was: name for was, name in pairs if was not in now}
        return renamed

    def changes(self, report: Report) -> dict[Release, list[Change]]:
        """Return what the rules are to judge, and tell the report what differs."""
        pairs: list[_Pair] = []
        added = []
        for now in instances(self._today, report, self._objects):
            old = self._earlier.get(now.indexed)
            if old and (then := counterpart(self._then[old], now.facts)):
                pairs.append((now, then))
            else:
                added.append(now)
        calls = self._calls_left_behind(pairs)
        excused = _handed_over(pairs)
        found: dict[Release, list[Change]] = defaultdict(list)
        for now, then in pairs:
            if now.subject not in excused:
                found[now.loaded.release].append(
                    self._change(now, then, calls.get(now.subject, []))
                )
        for release, change in (*self._updates(), *self._removals(pairs)):
            found[release].append(change)
        report.differences = self._differences(pairs, added, excused)
        return found

    def _change(self, now: Instance, then: Facts, calls: list[Unresolved]) -> Change:
        behind, known = now.facts.behind, self._as_named_today(then.uses, now)
        missing, others = [], []
        for each in (*self._newly_unresolved(now, then, known), *calls) if self._is_read else ():
            if each.reference.name in self._unseen:
                continue
            if each.part:
                others.append(each)
            elif each in calls or str(each.reference) in known:
                missing.append(each.reference)
            else:
                others.append(self._with_former(each, now, then))
        if self._is_read and isinstance(now.subject, Workload) and not missing:
            others += self._misdirected_calls(now.subject, now, then)
        left = [name for name in then.behind if self._names(None, name).isdisjoint(behind)]
        is_known = self._is_read and not any(name in self._unseen for name in left)
        change = Change(
            now.subject,
            self._with_todays_names(then, now.facts),
            now.facts.guarantees,
            is_since_baseline=self._is_baseline,
            missing=missing,
            no_longer_behind=left if is_known else (),
            unresolved=others,
            undeclared_ports=[
                port
                for port in then.declared_ports
                if port in now.facts.ports and port not in now.facts.declared_ports
            ],
        )
        if then.claims and isinstance(now.subject, Workload):
            change = self._with_claims(change, now.subject, now, then)
        first = next(now.answer.chain()) if now.answer else None
        if not (now.answer and first and is_known):
            return change
        earlier = {new for name in then.behind for new in self._names(None, name)}
        is_new = first.name not in earlier if first.workload else not now.answer.cause.service
        return replace(change, new_backend=first) if is_new else change

    def _as_named_today(self, references: Sequence[str], user: Instance) -> set[str]:
        """Return what these objects, each `Kind/name`, may be called by their user today."""
        return {
            f"{kind}/{name}"
            for kind, _, was in (each.partition("/") for each in references)
            for stem in {was, re.sub(_CONTENT_HASH, "", was)}
            for name in self._alike(stem, user)
        }

    def _newly_unresolved(self, now: Instance, then: Facts, known: set[str]) -> list[Unresolved]:
        if not now.facts.lacks:
            return []
        lacked = {*then.lacks, *(self._as_named_today(then.lacks, now) - known)}
        found = unresolved(now.references, now.loaded.release)
        return [each for each in found if lack_of(each) not in lacked]

    def _with_former(self, each: Unresolved, now: Instance, then: Facts) -> Unresolved:
        """A Secret or a class that has left the manifests too is taken to be made elsewhere."""
        named = set(map(str, now.references))
        for use in then.uses:
            kind, _, name = use.partition("/")
            if kind == each.reference.kind and named.isdisjoint(self._as_named_today([use], now)):
                former = each.reference._replace(name=name)
                if kind == "Service" or find_referenced(former, now.loaded.release):
                    return each._replace(former=name)
        return each

    def _misdirected_calls(self, caller: Workload, now: Instance, then: Facts) -> list[Unresolved]:
        """Return the calls that lead nowhere, and stand in the place of one that led to a need."""
        release = now.loaded.release
        needs = (*(self._with_todays_names(then, now.facts).needs or ()), *then.outside_needs)
        kept = {*(now.facts.guarantees.needs or ()), *now.facts.outside_needs}
        dropped = [_service_key(need, caller) for need in needs if need not in kept]
        if not (dropped and caller.keeps_running):
            return []
        # A Secret is left out, since the finding would quote it.
        used = (find_referenced(r, release) for r in now.references if r.kind == "ConfigMap")
        words = words_in([caller.document, *filter(None, used)])
        if earlier := self._earlier[now.indexed].document:
            maps = (d for use in then.uses for d in self._earlier_config_maps.get(use, ()))
            words -= words_in([earlier, *maps])
        else:  # A baseline does not tell which words are new.
            spelt = {part for key in dropped for part in key}
            words = {word for word in words if any(is_misspelt(word, part) for part in spelt)}
        found = calls_led_nowhere(caller, dropped, words, release.whole)
        return [each for each in found if each.reference.name not in self._unseen]

    @cached_property
    def _earlier_config_maps(self) -> dict[str, list[Document]]:
        found = defaultdict(list)
        for old in self._then:
            if old.kind == "ConfigMap" and old.document:
                found[f"ConfigMap/{old.name}"].append(old.document)
        return found

    def _with_claims(
        self, change: Change, workload: Workload, now: Instance, then: Facts
    ) -> Change:
        old, new = self._earlier[now.indexed].identity.object, now.indexed.identity.object
        has_moved = bool(old.namespace and new.namespace and old.namespace != new.namespace)
        left = [name for name in then.claims if has_moved or name not in now.facts.claims]
        if old == new and not self._is_baseline:  # Its templates are immutable, and that is told.
            left = [name for name in left if not name.endswith(ANY_ORDINAL)]
        if not left:
            return change
        existing = () if has_moved else {*then.claims, *self._earlier_claims}
        empty = (n for n in claims_without_data(workload, now.loaded.release) if n not in existing)
        return replace(change, left_claims=left, empty_claims=list(empty))

    @cached_property
    def _earlier_claims(self) -> set[str]:
        return {old.name for old in self._then if old.kind == "PersistentVolumeClaim"}

    def _alike(self, name: str, user: Instance) -> set[str]:
        """Return what an object would be called, had it been renamed along with its user."""
        return names_alike(name, self._earlier[user.indexed].name, user.indexed.name)

    def _names(self, kind: str | None, name: str) -> set[str]:
        """Return what an object that had this name may be called today."""
        return {name, *self._new_names.get((kind, name), ())}

    def _need_names(self, need: str) -> set[str]:
        namespace, slash, name = need.rpartition("/")
        return {namespace + slash + new for new in self._names("Service", name)}

    def _with_todays_names(self, then: Facts, now: Facts) -> Guarantees:
        if not then.guarantees.needs:
            return then.guarantees
        today = now.guarantees.needs or ()
        needs = (
            min(self._need_names(n).intersection(today), default=n) for n in then.guarantees.needs
        )
        return then.guarantees._replace(needs=tuple(sorted(needs)))

    def _calls_left_behind(self, pairs: Sequence[_Pair]) -> dict[object, list[Unresolved]]:
        needs: dict[Release, dict[Workload, list[ServiceKey]]] = defaultdict(dict)
        lost_ports = _lost_ports(pairs)
        for now, then in pairs:
            caller, whole = now.subject, now.loaded.release.whole
            if not (isinstance(caller, Workload) and caller.keeps_running):
                continue
            for need in (*(then.guarantees.needs or ()), *then.outside_needs):
                namespace, name = _service_key(need, caller)
                keys = [(namespace, own) for own in self._alike(name, now)]
                for key in sorted(keys):
                    if (whole, *key) in lost_ports or not whole.services.find(*key):
                        needs[whole].setdefault(caller, []).append(key)
        found: dict[object, list[Unresolved]] = defaultdict(list)
        for whole, by_caller in needs.items():
            for caller, call in calls_to_removed(by_caller, whole):
                if ports := lost_ports.get((whole, call.namespace, call.name)):
                    lost = sorted(ports & ports_called(call))
                    found[caller] += (Unresolved(call, f"port {port}") for port in lost)
                else:
                    found[caller].append(Unresolved(call))
        return found

    def _updates(self) -> Iterator[tuple[Release, Change]]:
        """Yield the objects that are edited in place, whether or not they have facts."""
        applied = {
            new.document: old.document
            for old, new in self.successors.items()
            if old.document and new.document and old.document.data != new.document.data
            if old.identity.object == new.identity.object
        }
        for loaded in self._today.releases if applied else ():
            target = loaded.source.target
            is_forced = isinstance(target, DeclaredTarget) and target.forces_updates
            for document in filter(applied.__contains__, loaded.release.documents):
                change = Change(document, Guarantees(), Guarantees(), applied[document])
                yield loaded.release, replace(change, is_forced=is_forced)

    def _removals(self, pairs: Sequence[_Pair]) -> Iterator[tuple[Release, Change]]:
        by_target = {loaded.release.target: loaded for loaded in self._today.releases}
        # A Service that is left behind tells of them.
        told = {(now.indexed.target, name) for now, then in pairs for name in then.behind}
        for old, (fate, document) in self._fates.items():
            loaded = by_target.get(old.target) or next(iter(by_target.values()), None)
            if loaded and (fate != "switched-off" or (old.target, old.name) not in told):
                about = document or _stand_in(old, loaded.source.target.home)
                change = Change(about, self._then[old][0].guarantees, Guarantees(), fate=fate)
                yield loaded.release, replace(change, is_since_baseline=self._is_baseline)

    @cached_property
    def _fates(self) -> dict[IndexedObject, tuple[Fate, Document | None]]:
        """What became of each object that is worse than retired, and where it stands now."""
        fates: dict[IndexedObject, tuple[Fate, Document | None]] = {}
        fates |= dict.fromkeys(self._switched_off, ("switched-off", None))
        fates |= {old: ("moved-out", copy) for old, copy in self.moved_out.items()}
        revisions = self._then, self.successors, self._today
        if self._is_read:
            fates |= {old: ("unmanaged", now) for old, now in unmanaged(*revisions, self._objects)}
            fates |= {old: ("closed", now) for old, now in closed(*revisions)}
        return fates

    def _differences(
        self, pairs: Sequence[_Pair], added: Sequence[Instance], excused: Collection[object]
    ) -> list[ObjectDifference]:
        found = [
            _difference(now, self._with_todays_names(then, now.facts), now.subject in excused)
            for now, then in pairs
            if now.indexed.is_workload or now.title
        ]
        found += (_difference(now, None) for now in added if now.indexed.is_workload or now.title)
        for old, facts in self._then.items() if self._is_read else ():
            if (
                (old not in self.successors or old in self._fates)
                and facts
                and (old.is_workload or facts[0].guarantees.verdict)
            ):
                found.append(self._removal(old, facts[0].guarantees))
        differing = (each for each in found if each.before != each.after)
        # Of an object's environments, one that is worse off speaks for it.
        ordered = sorted(differing, key=lambda each: each.is_worse)
        worst = {(each.object, each.target, each.component): each for each in ordered}
        return sorted(worst.values(), key=lambda each: (not each.is_worse, not each.title))

    def _removal(self, old: IndexedObject, before: Guarantees) -> ObjectDifference:
        title = "" if old.is_workload else old.name
        is_worse = old in self._fates
        return ObjectDifference(
            old.identity.object, old.target, None, title, before, None, is_worse
        )


def _service_key(need: str, caller: Workload) -> ServiceKey:
    namespace, _, name = need.rpartition("/")
    return namespace or caller.namespace, name


def _lost_ports(pairs: Sequence[_Pair]) -> dict[tuple[Release, str, str], set[str]]:
    """Return the ports that Services no longer have, by cluster, namespace and name."""
    found = {}
    for now, then in pairs:
        release, lost = now.loaded.release, set(then.ports) - set(now.facts.ports)
        if lost and now.facts.ports and isinstance(now.subject, Document):
            found[release.whole, release.namespace_of(now.subject), now.subject.name] = lost
    return found


def _handed_over(pairs: Sequence[_Pair]) -> set[object]:
    """Return the workloads that go to 0 while their Services keep as many pods from others."""
    keeps_its_pods: dict[tuple[Release, str], bool] = {}
    for now, then in pairs:
        before, after = then.guarantees.replicas, now.facts.guarantees.replicas
        for key in ((now.loaded.release.whole, name) for name in then.behind if before):
            keeps_its_pods[key] = keeps_its_pods.get(key, True) and (after or 0) >= (before or 0)
    stopped = (now for now, _ in pairs if now.facts.guarantees.ceiling == 0)
    return {
        now.subject
        for now in stopped
        if keeps_its_pods.get((now.loaded.release.whole, now.indexed.name))
    }


def _difference(
    now: Instance, before: Guarantees | None, is_excused: bool = False
) -> ObjectDifference:
    after = now.facts.guarantees
    if now.title:  # Its pods are its workloads' to tell of.
        before, after = before and Guarantees(before.verdict), Guarantees(after.verdict)
    is_worse = bool(before and compare(before, after)) and not is_excused
    about = object_id(now.subject, now.loaded.release)
    component = now.facts.component or None
    return ObjectDifference(
        about, now.indexed.target, component, now.title, before, after, is_worse
    )


def _stand_in(old: IndexedObject, location: Location) -> Document:
    """Return an object for a finding to be about, in the place of one that is gone."""
    kind, namespace, name = old.identity.object
    data = {"kind": kind, "metadata": {"namespace": namespace, "name": name}}
    return Document(data, location.path, lambda _: location)
