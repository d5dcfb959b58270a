"""Fixes a release that is rendered, by trying each way to grant a wish and rendering again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Generic, Protocol, TypeVar

from reslint.engine.identity import object_id
from reslint.engine.registry import find_rule
from reslint.errors import InputError
from reslint.fix.files.data import UnsafeEditError
from reslint.fix.plan.changes import DesiredChange, wishes_of
from reslint.fix.plan.planner import Plan, plan
from reslint.fix.plan.regressions import Regression, objections
from reslint.fix.plan.result import Repair
from reslint.fix.plan.side_effects import SideEffect, by_identity, unwanted
from reslint.fix.plan.state import Linter, Owner, State, owner_of
from reslint.fix.plan.subsets import LeftOut, largest_passing
from reslint.fix.unsafe import hold_unsafe
from reslint.sources.source import LoadedTarget

_MOST_ROUNDS = 12
Way = TypeVar("Way")


class FixBackend(Protocol[Way]):
    """What a release is rendered from. A way prints as a few words for the user."""

    def ways(
        self, wishes: Sequence[DesiredChange], state: State
    ) -> Mapping[DesiredChange, Sequence[Way]]:
        """For each wish, what might grant it, the best first."""

    def why_no_way(self, wish: DesiredChange) -> str: ...

    def render(self, ways: Sequence[Way]) -> LoadedTarget:
        """With these on top of what was kept. Raises InputError or UnsafeEditError."""

    def is_noise(self, drift: SideEffect) -> bool:
        """Whether it differs from one render to the next anyway."""

    def objections(self, ways: Mapping[DesiredChange, Way], after: State) -> Iterable[Regression]:
        """Harm that this release's own render does not show."""

    def keep(self, ways: Mapping[DesiredChange, Way]) -> None: ...


class Trials(Generic[Way]):
    def __init__(self, medium: FixBackend[Way], lint: Linter, today: State, state: State) -> None:
        """`state` differs from `today` where another release's fixes have reached this one."""
        self._medium = medium
        self._lint = lint
        self._repair = Repair(today, state)
        #: By fingerprint, why there is no way left to try.
        self._closed: LeftOut = {}
        #: Those of them for which a way was found, and did harm or nothing.
        self.rejected: LeftOut = {}
        #: By wish, how many of its ways have failed, and why the best one did.
        self._failures = Counter[str]()
        self._reasons: LeftOut = {}

    def run(self) -> Repair:
        repair = self._repair
        for _ in range(_MOST_ROUNDS):
            draft, repair.declined = self._plan(self._lint)
            wishes = wishes_of(draft)
            if not wishes:
                break
            offers = self._medium.ways(wishes, repair.after)
            # Without one of them the plan may be another: a spread needs its toleration.
            if not self._close_hopeless(offers):
                self._try(offers)
                self._close_hopeless(offers)
        repair.declined |= self._closed
        hold_unsafe(repair, self._lint, self._closed, self._plan)
        return repair

    def _plan(self, lint: Linter) -> Plan:
        return plan(self._repair.after, lint, self._closed, today=self._repair.before)

    def _close_hopeless(self, offers: Mapping[DesiredChange, Sequence[Way]]) -> bool:
        hopeless = [wish for wish, ways in offers.items() if self._failures[wish.key] >= len(ways)]
        for wish in hopeless:
            reason = self._reasons.get(wish.key) or self._medium.why_no_way(wish)
            reasons = {finding.fingerprint: reason for finding in wish.findings}
            self._closed |= reasons
            self.rejected |= reasons if offers[wish] else {}
        return bool(hopeless)

    def _try(self, offers: Mapping[DesiredChange, Sequence[Way]]) -> None:
        groups: dict[Owner, list[str]] = {}
        for wish in sorted(offers, key=_rank):
            groups.setdefault(owner_of(wish.findings[0]), []).append(wish.key)

        def chosen(left_out: LeftOut) -> dict[DesiredChange, Way]:
            return {w: offers[w][self._failures[w.key]] for w in offers if w.key not in left_out}

        conditional: set[str | None] = set()

        def trial(left_out: LeftOut) -> tuple[State, list[Regression]]:
            while True:
                after, found = self._trial(chosen(left_out))
                conditional.update(harm.culprit for harm in found if harm.is_conditional)
                idle = {harm.culprit for harm in found if not harm.is_conditional}
                more = [w for w in offers if self._failures[w.key] + 1 < len(offers[w])]
                if not (retried := [wish.key for wish in more if wish.key in idle]):
                    return after, found
                self._failures.update(retried)

        def hasty(left_out: LeftOut) -> tuple[State, list[Regression]]:
            """Saves renders: what rests on a wish that is left out goes with it."""
            after, found = trial(left_out)
            return after, [harm._replace(is_conditional=False) for harm in found]

        after, left_out = largest_passing(groups, hasty)
        dependent = {key: reason for key, reason in left_out.items() if key in conditional}
        blamed = {reason for key, reason in left_out.items() if key not in dependent}
        # The harm may have gone with a dependent wish, and not with the one that is blamed.
        if dependent and blamed and not blamed <= {harm.reason for harm in trial(dependent)[1]}:
            after, left_out = largest_passing(groups, trial)
        if after is not None:
            self._medium.keep(chosen(left_out))
            self._repair.after = after
        # What may only have lacked a wish that failed gets another try, under a fresh plan.
        failed = (left_out.keys() - conditional) or left_out.keys()
        for wish in (wish for wish in offers if wish.key in failed):
            way = offers[wish][self._failures[wish.key]]
            self._reasons.setdefault(wish.key, f"with {way}, {left_out[wish.key]}")
            self._failures[wish.key] += 1

    def _trial(self, ways: Mapping[DesiredChange, Way]) -> tuple[State, list[Regression]]:
        before = self._repair.after
        if not ways:
            return before, []
        try:
            after = self._lint(self._medium.render(list(ways.values())))
            places = [(wish.key, s.document, s.path) for wish in ways for s in wish.slots]
            found = [
                *_not_granted(ways, after),
                *objections(self._repair.before, before, after, self._lint.consent, places),
            ]
            found += [*self._side_effects(after, list(ways)), *_keys_doubled(before, after)]
            return after, found or list(self._medium.objections(ways, after))
        except InputError as error:
            return before, [Regression(error.message.partition("; ")[0])]
        except UnsafeEditError as error:
            return before, [Regression(str(error))]

    def _side_effects(self, after: State, wishes: Sequence[DesiredChange]) -> Iterator[Regression]:
        before, rendered = self._repair.after, by_identity(after.documents)
        for drift in unwanted(before, after, wishes):
            if not self._medium.is_noise(drift):
                owner = Owner(object_id(drift.document, before.release), drift.document.path)
                spilt = (wish.key for wish in wishes if drift.is_copy_of(wish, rendered))
                yield Regression(f"it would also {drift}", owner, next(spilt, None))


def _keys_doubled(before: State, after: State) -> Iterator[Regression]:
    """Helm lets a key be written twice, but Kustomize and strict validation refuse it."""
    known = {(d.template, path[-1]) for d in before.documents for path, _ in d.duplicate_keys}
    for document in after.documents:
        for path, _ in document.duplicate_keys:
            if (document.template, path[-1]) not in known:
                reason = f"{path[-1]} would be written twice in {document.kind} {document.name}"
                yield Regression(reason, Owner(object_id(document, after.release), document.path))


def _not_granted(wishes: Iterable[DesiredChange], after: State) -> Iterator[Regression]:
    for wish in wishes:
        for finding in wish.findings:
            left = after.findings.get(finding.fingerprint)
            if left and (finding.fingerprint not in wish.lasting or left.fix):
                yield Regression(f"the finding stays ({left.message})", culprit=wish.key)


def _rank(wish: DesiredChange) -> int:
    """The plan did no harm in memory, so suspect first what templates derive other things from."""
    if any(type(slot.wanted) is int for slot in wish.slots) and not wish.is_for_a_budget:
        return 0
    if any("resources" in slot.path for slot in wish.slots):
        return 1
    return 3 if find_rule(wish.findings[0].rule).fix_priority > 0 else 2
