"""Finds the waivers and `workloads` entries that did nothing in a run."""

from collections.abc import Collection, Iterator, Sequence

from reslint.engine.checks import Checker, RawFinding
from reslint.engine.waivers import Waivers
from reslint.model.workloads.annotations import applies_to
from reslint.rule import Scope, UnusedWaiver

# A waiver of such a rule is not unused merely because this run had no use for it.
_OCCASIONAL = (Scope.LIVE, Scope.WAIVER)


def unused_waivers(
    checkers: Sequence[Checker],
    waivers: Waivers,
    compared: Collection[str | None],
    is_partial: bool,
) -> Iterator[RawFinding]:
    """`compared` has the targets with a workload that the base revision has too."""
    ran: dict[str | None, Collection[str]] = {}
    for checker in checkers:
        release = checker.loaded.release
        unrun = _OCCASIONAL if release.target in compared else (*_OCCASIONAL, Scope.CHANGE)
        rules = ran[release.target] = {r.id for r in checker.rules.active if r.scope not in unrun}
        unused = [w for document in release.documents for w in waivers.unused_on(document, rules)]
        yield from checker.check(Scope.WAIVER, unused)
    for checker in checkers[:1]:
        unused = list(waivers.unused_in_config(ran, checker.loaded.cluster, is_partial))
        if not is_partial:
            unused += _unused_settings(checkers)
        yield from checker.check(Scope.WAIVER, unused)


def _unused_settings(checkers: Sequence[Checker]) -> Iterator[UnusedWaiver]:
    """A misspelt name under `workloads` would drop a `pods_needed` in silence."""
    releases = [checker.loaded.release for checker in checkers]
    for entry in releases[0].settings.workloads:
        if not any(applies_to(entry, w, r.target) for r in releases for w in r.all_workloads):
            cluster = checkers[0].loaded.cluster
            yield UnusedWaiver("", entry.at["object"], str(entry.object), "no-workload", cluster)
