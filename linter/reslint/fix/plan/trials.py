"""Fixes a release that is rendered, by trying each way to grant a wish and rendering again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Generic, Protocol, TypeVar

from reslint.engine.identity import object_id
from reslint.engine.registry import find_rule
from reslint.errors import InputError
from reslint.fix.files.data import UnsafeEditError
from reslint.fix.plan.changes import DesiredChange, desired_changes
from reslint.fix.plan.planner import FixPlan, plan
from reslint.fix.plan.regressions import Regression, regressions
from reslint.fix.plan.result import Repair
from reslint.fix.plan.side_effects import SideEffect, by_identity, unwanted
from reslint.fix.plan.subsets import LeftOut, largest_passing
from reslint.fix.state import FixSubject, Linter, ReleaseState, subject_of
from reslint.fix.unsafe import hold_unsafe
from reslint.sources.source import LoadedTarget

_MOST_ROUNDS = 12
Candidate = TypeVar("Candidate")


class FixBackend(Protocol[Candidate]):
    """What a release is rendered from. A way prints as a few words for the user."""

    def candidates(
        self, changes: Sequence[DesiredChange], state: ReleaseState
    ) -> Mapping[DesiredChange, Sequence[Candidate]]:
        """For each wish, what might grant it, the best first."""

    def why_no_candidate(self, change: DesiredChange) -> str: ...

    def render(self, candidates: Sequence[Candidate]) -> LoadedTarget:
        """With these on top of what was kept. Raises InputError or UnsafeEditError."""

    def is_nondeterministic(self, effect: SideEffect) -> bool:
        """Whether it differs from one render to the next anyway."""

    def regressions(
        self, candidates: Mapping[DesiredChange, Candidate], after: ReleaseState
    ) -> Iterable[Regression]:
        """Harm that this release's own render does not show."""

    def keep(self, candidates: Mapping[DesiredChange, Candidate]) -> None: ...


class Trials(Generic[Candidate]):
    def __init__(
        self, backend: FixBackend[Candidate], lint: Linter, today: ReleaseState, state: ReleaseState
    ) -> None:
        """`state` differs from `today` where another release's fixes have reached this one."""
        self._backend = backend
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
            changes = desired_changes(draft)
            if not changes:
                break
            offers = self._backend.candidates(changes, repair.after)
            # Without one of them the plan may be another: a spread needs its toleration.
            if not self._close_hopeless(offers):
                self._try(offers)
                self._close_hopeless(offers)
        repair.declined |= self._closed
        hold_unsafe(repair, self._lint, self._closed, self._plan)
        return repair

    def _plan(self, lint: Linter) -> FixPlan:
        return plan(self._repair.after, lint, self._closed, today=self._repair.before)

    def _close_hopeless(self, offers: Mapping[DesiredChange, Sequence[Candidate]]) -> bool:
        hopeless = [
            change
            for change, candidates in offers.items()
            if self._failures[change.key] >= len(candidates)
        ]
        for change in hopeless:
            reason = self._reasons.get(change.key) or self._backend.why_no_candidate(change)
            reasons = {finding.fingerprint: reason for finding in change.findings}
            self._closed |= reasons
            self.rejected |= reasons if offers[change] else {}
        return bool(hopeless)

    def _try(self, offers: Mapping[DesiredChange, Sequence[Candidate]]) -> None:
        groups: dict[FixSubject, list[str]] = {}
        for change in sorted(offers, key=_rank):
            groups.setdefault(subject_of(change.findings[0]), []).append(change.key)

        def chosen(left_out: LeftOut) -> dict[DesiredChange, Candidate]:
            return {w: offers[w][self._failures[w.key]] for w in offers if w.key not in left_out}

        conditional: set[str | None] = set()

        def trial(left_out: LeftOut) -> tuple[ReleaseState, list[Regression]]:
            while True:
                after, found = self._trial(chosen(left_out))
                conditional.update(
                    regression.culprit for regression in found if regression.is_conditional
                )
                idle = {regression.culprit for regression in found if not regression.is_conditional}
                more = [w for w in offers if self._failures[w.key] + 1 < len(offers[w])]
                if not (retried := [change.key for change in more if change.key in idle]):
                    return after, found
                self._failures.update(retried)

        def hasty(left_out: LeftOut) -> tuple[ReleaseState, list[Regression]]:
            """Saves renders: what rests on a wish that is left out goes with it."""
            after, found = trial(left_out)
            return after, [regression._replace(is_conditional=False) for regression in found]

        after, left_out = largest_passing(groups, hasty)
        dependent = {key: reason for key, reason in left_out.items() if key in conditional}
        blamed = {reason for key, reason in left_out.items() if key not in dependent}
        # The harm may have gone with a dependent wish, and not with the one that is blamed.
        if (
            dependent
            and blamed
            and not blamed <= {regression.reason for regression in trial(dependent)[1]}
        ):
            after, left_out = largest_passing(groups, trial)
        if after is not None:
            self._backend.keep(chosen(left_out))
            self._repair.after = after
        # What may only have lacked a wish that failed gets another try, under a fresh plan.
        failed = (left_out.keys() - conditional) or left_out.keys()
        for change in (change for change in offers if change.key in failed):
            candidate = offers[change][self._failures[change.key]]
            self._reasons.setdefault(change.key, f"with {candidate}, {left_out[change.key]}")
            self._failures[change.key] += 1

    def _trial(
        self, candidates: Mapping[DesiredChange, Candidate]
    ) -> tuple[ReleaseState, list[Regression]]:
        before = self._repair.after
        if not candidates:
            return before, []
        try:
            after = self._lint(self._backend.render(list(candidates.values())))
            places = [
                (change.key, s.document, s.path) for change in candidates for s in change.fields
            ]
            found = [
                *_findings_left(candidates, after),
                *regressions(self._repair.before, before, after, self._lint.consent, places),
            ]
            found += [*self._side_effects(after, list(candidates)), *_keys_doubled(before, after)]
            return after, found or list(self._backend.regressions(candidates, after))
        except InputError as error:
            return before, [Regression(error.message.partition("; ")[0])]
        except UnsafeEditError as error:
            return before, [Regression(str(error))]

    def _side_effects(
        self, after: ReleaseState, changes: Sequence[DesiredChange]
    ) -> Iterator[Regression]:
        before, rendered = self._repair.after, by_identity(after.documents)
        for effect in unwanted(before, after, changes):
            if not self._backend.is_nondeterministic(effect):
                owner = FixSubject(object_id(effect.document, before.release), effect.document.path)
                copied = (change.key for change in changes if effect.is_copy_of(change, rendered))
                yield Regression(f"it would also {effect}", owner, next(copied, None))


def _keys_doubled(before: ReleaseState, after: ReleaseState) -> Iterator[Regression]:
    """Helm lets a key be written twice, but Kustomize and strict validation refuse it."""
    known = {(d.template, path[-1]) for d in before.documents for path, _ in d.duplicate_keys}
    for document in after.documents:
        for path, _ in document.duplicate_keys:
            if (document.template, path[-1]) not in known:
                reason = f"{path[-1]} would be written twice in {document.kind} {document.name}"
                yield Regression(
                    reason, FixSubject(object_id(document, after.release), document.path)
                )


def _findings_left(changes: Iterable[DesiredChange], after: ReleaseState) -> Iterator[Regression]:
    for change in changes:
        for finding in change.findings:
            left = after.findings.get(finding.fingerprint)
            if left and (finding.fingerprint not in change.lasting or left.fix):
                yield Regression(f"the finding stays ({left.message})", culprit=change.key)


def _rank(change: DesiredChange) -> int:
    """The plan did no harm in memory, so suspect first what templates derive other things from."""
    if any(type(field.wanted) is int for field in change.fields) and not change.is_for_a_pdb:
        return 0
    if any("resources" in field.path for field in change.fields):
        return 1
    return 3 if find_rule(change.findings[0].rule).fix_priority > 0 else 2
