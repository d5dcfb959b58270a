"""Decides which findings are waived, and keeps track of the waivers that did nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from fnmatch import fnmatchcase

from reslint.config.settings import Waiver
from reslint.engine.checks import Checker, RawFinding
from reslint.engine.fingerprint import ObjectId
from reslint.engine.registry import rule_named
from reslint.model.cluster.nodes import Cluster
from reslint.model.workloads.annotations import IGNORE, REASON, applies_to
from reslint.model.workloads.pdbs import read_budget
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document
from reslint.rule import Scope, UnusedWaiver

# A waiver of such a rule is not unused merely because this run had no use for it.
_OCCASIONAL = (Scope.LIVE, Scope.WAIVER)


class Waivers:
    """The waivers of the config and of annotations, and which of them a run has used."""

    def __init__(self, waivers: Sequence[Waiver], today: date) -> None:
        self._waivers = waivers
        self._today = today
        self._by_rule: dict[str, list[tuple[int, Waiver]]] = defaultdict(list)
        for index, waiver in enumerate(waivers):
            for rule_id in waiver.rules if not waiver.has_expired(today) else ():
                self._by_rule[rule_id].append((index, waiver))
        self._used: set[tuple[int | Document, str]] = set()

    def waive(
        self, rule_id: str, about: ObjectId, target: str | None, documents: Iterable[Document]
    ) -> bool:
        """`documents` are those whose annotations count: the object's, and the field's."""
        matching: list[int | Document] = [
            index
            for index, waiver in self._by_rule.get(rule_id, ())
            if _covers_target(waiver, target)
            and waiver.object.matches(about.kind, about.namespace or "", about.name)
        ]
        matching += [d for d in documents if rule_id in waived_on(d)]
        self._used.update((waiver, rule_id) for waiver in matching)
        return bool(matching)

    def unused(
        self, checkers: Sequence[Checker], compared: Collection[str | None], is_partial: bool
    ) -> Iterator[RawFinding]:
        """The findings about waivers and `workloads` entries that did nothing in this run.

        `compared` has the targets with a workload that the base revision has too.
        """
        ran: dict[str | None, Collection[str]] = {}
        for checker in checkers:
            release = checker.loaded.release
            unrun = _OCCASIONAL if release.target in compared else (*_OCCASIONAL, Scope.CHANGE)
            ran[release.target] = {r.id for r in checker.rules.active if r.scope not in unrun}
            for member in (workload for workload in release.workloads if workload.zone_group):
                self._keep_for_member(member, checker)
            unused = [w for d in release.documents for w in self._unused_on(d, ran[release.target])]
            yield from checker.check(Scope.WAIVER, unused)
        for checker in checkers[:1]:
            unused = list(self._unused_in_config(ran, checker.loaded.cluster, is_partial))
            if not is_partial:
                unused += _unused_settings(checkers)
            yield from checker.check(Scope.WAIVER, unused)

    def _unused_in_config(
        self, ran: dict[str | None, Collection[str]], cluster: Cluster, is_partial: bool
    ) -> Iterator[UnusedWaiver]:
        """`ran` has the rules that ran, by target. A partial run cannot call a waiver unused."""
        for index, waiver in enumerate(self._waivers):
            names = str(waiver.object)
            if waiver.has_expired(self._today):
                yield UnusedWaiver(
                    ", ".join(waiver.rules), waiver.at["until"], names, "expired", cluster
                )
                continue
            for rule_id in waiver.rules:
                had_a_chance = any(
                    rule_id in rules and _covers_target(waiver, target)
                    for target, rules in ran.items()
                )
                if had_a_chance and not is_partial and (index, rule_id) not in self._used:
                    yield UnusedWaiver(rule_id, waiver.at, names, "unused", cluster)

    def _unused_on(self, document: Document, ran: Collection[str]) -> Iterator[UnusedWaiver]:
        """Call it on every document before `_unused_in_config`."""
        rule_ids = _ignored(document)
        if document.kind == "PodDisruptionBudget":
            for rule_id in {*rule_ids, *self._by_rule}:
                self._keep_for_admission(document, rule_id)
        if not rule_ids:
            return
        at, names = document["metadata"]["annotations"][IGNORE], f"{document.kind} {document.name}"
        if not _has_reason(document):
            yield UnusedWaiver(", ".join(rule_ids), at, names, "no-reason", document)
            return
        for rule_id in rule_ids:
            if not rule_named(rule_id):
                yield UnusedWaiver(rule_id, at, names, "unknown-rule", document)
            elif rule_id in ran and (document, rule_id) not in self._used:
                yield UnusedWaiver(rule_id, at, names, "unused", document)

    def _keep_for_member(self, member: Workload, checker: Checker) -> None:
        """Admission sees a member of a zone group without the others, and heeds waivers."""
        about = ObjectId(member.kind, member.namespace, member.name)
        for rule in checker.rules.active:
            if rule.admission and rule.exempts(member):
                self.waive(rule.id, about, checker.loaded.release.target, [member.document])

    def _keep_for_admission(self, document: Document, rule_id: str) -> None:
        """Admission may refuse a PodDisruptionBudget whatever it selects, and heeds waivers."""
        rule = rule_named(rule_id)
        if not (rule and rule.refuses_budget and rule.refuses_budget(read_budget(document))):
            return
        self._used.add((document, rule_id))
        for index, waiver in self._by_rule.get(rule_id, ()):
            # There, a waiver covers the budget that has its object's namespace and name.
            kind, namespace, _ = pattern = waiver.object
            is_named = pattern.matches(kind, document.namespace or namespace, document.name)
            if is_named and _covers_target(waiver, None):
                self._used.add((index, rule_id))


def _unused_settings(checkers: Sequence[Checker]) -> Iterator[UnusedWaiver]:
    """A misspelt name under `workloads` would drop a `pods_needed` in silence."""
    releases = [checker.loaded.release for checker in checkers]
    for entry in releases[0].settings.workloads:
        if not any(applies_to(entry, w, r.target) for r in releases for w in r.own_and_given):
            cluster = checkers[0].loaded.cluster
            yield UnusedWaiver("", entry.at["object"], str(entry.object), "no-workload", cluster)


def _covers_target(waiver: Waiver, target: str | None) -> bool:
    return waiver.target is None or fnmatchcase(target or "", waiver.target)


def _ignored(document: Document) -> list[str]:
    metadata = document.data.get("metadata")
    if not isinstance(metadata, dict) or not metadata.get("annotations"):
        return []
    return document["metadata"]["annotations"][IGNORE].text.replace(",", " ").split()


def waived_on(document: Document) -> list[str]:
    """Return the rules that an object's annotations waive."""
    rule_ids = _ignored(document)
    return rule_ids if rule_ids and _has_reason(document) else []


def _has_reason(document: Document) -> bool:
    return bool(document["metadata"]["annotations"][REASON].as_written.strip())
