"""Fixes a release that is rendered, by rendering it with the candidates for each change."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Generic, Protocol, TypeVar

from reslint.engine.registry import find_rule
from reslint.errors import InputError
from reslint.fix.files.data import UnsafeEditError
from reslint.fix.plan.changes import DesiredChange, desired_changes
from reslint.fix.plan.draft import Draft
from reslint.fix.plan.nondeterminism import Nondeterminism
from reslint.fix.plan.planner import plan
from reslint.fix.plan.regressions import Regression, regressions
from reslint.fix.plan.result import Repair
from reslint.fix.plan.side_effects import ObjectIndex, unwanted
from reslint.fix.plan.subsets import LeftOut, largest_passing_in_few_trials
from reslint.fix.plan.unsafe import list_unsafe
from reslint.fix.state import FixSubject, Linter, ReleaseState, subject_of
from reslint.sources.source import LoadedTarget

_MOST_ROUNDS = 12
_CandidateT = TypeVar("_CandidateT")


class FixBackend(Protocol[_CandidateT]):
    """What a release is rendered from. A candidate prints as a few words for the user."""

    def candidates(
        self, changes: Sequence[DesiredChange], state: ReleaseState
    ) -> Mapping[DesiredChange, Sequence[_CandidateT]]:
        """For each change, what might make it, the best first."""

    def why_no_candidate(self, change: DesiredChange) -> str: ...

    def render(self, candidates: Sequence[_CandidateT]) -> LoadedTarget:
        """With these on top of what was kept. Raises InputError or UnsafeEditError."""

    @property
    def nondeterminism(self) -> Nondeterminism: ...

    def regressions(
        self, chosen: Mapping[DesiredChange, _CandidateT], after: ReleaseState
    ) -> Iterable[Regression]:
        """The regressions that this release's own render does not show."""

    def keep(self, chosen: Mapping[DesiredChange, _CandidateT]) -> None: ...


class Trials(Generic[_CandidateT]):
    """The search for the candidates of one backend that render as planned, and do no harm."""

    def __init__(self, backend: FixBackend[_CandidateT], lint: Linter, repair: Repair) -> None:
        """The sides of `repair` differ where another release's fixes have reached this one."""
        self._backend = backend
        self._lint = lint
        self._repair = repair
        #: By fingerprint, why there is no candidate left to try.
        self._closed: LeftOut = {}
        #: Those of them for which a candidate was found, and did harm or nothing.
        self.rejected: LeftOut = {}
        #: By change, how many of its candidates have failed, and why the best one did.
        self._failures = Counter[str]()
        self._reasons: LeftOut = {}

    def run(self) -> Repair:
        repair = self._repair
        for _ in range(_MOST_ROUNDS):
            draft = self._plan(self._lint)
            repair.declined = draft.declined
            if not (changes := desired_changes(draft)):
                break
            offers = self._backend.candidates(changes, repair.after)
            # Without one of them the plan may be another: a spread needs its toleration.
            if not self._close_hopeless(offers):
                self._try(offers)
                self._close_hopeless(offers)
        repair.declined |= self._closed
        list_unsafe(repair, self._lint, self._closed, self._plan)
        return repair

    def _plan(self, lint: Linter) -> Draft:
        return plan(self._repair.after, lint, self._closed, today=self._repair.before)

    def _close_hopeless(self, offers: Mapping[DesiredChange, Sequence[_CandidateT]]) -> bool:
        hopeless = [c for c in offers if self._failures[c.key] >= len(offers[c])]
        for change in hopeless:
            reason = self._reasons.get(change.key) or self._backend.why_no_candidate(change)
            reasons = {finding.fingerprint: reason for finding in change.findings}
            self._closed |= reasons
            self.rejected |= reasons if offers[change] else {}
        return bool(hopeless)

    def _try(self, offers: Mapping[DesiredChange, Sequence[_CandidateT]]) -> None:
        groups: dict[FixSubject, list[str]] = {}
        for change in sorted(offers, key=_rank):
            groups.setdefault(subject_of(change.findings[0]), []).append(change.key)

        def chosen(left_out: LeftOut) -> dict[DesiredChange, _CandidateT]:
            return {c: offers[c][self._failures[c.key]] for c in offers if c.key not in left_out}

        conditional: set[str | None] = set()

        def trial(left_out: LeftOut) -> tuple[ReleaseState, list[Regression]]:
            while True:
                after, found = self._trial(chosen(left_out))
                conditional.update(r.culprit for r in found if r.is_conditional)
                failed = {r.culprit for r in found if not r.is_conditional}
                more = [c for c in offers if self._failures[c.key] + 1 < len(offers[c])]
                if not (retried := [change.key for change in more if change.key in failed]):
                    return after, found
                self._failures.update(retried)

        after, left_out = largest_passing_in_few_trials(groups, trial, conditional)
        if after is not None:
            self._backend.keep(chosen(left_out))
            self._repair.after = after
        # What may only have lacked a change that failed gets another try, under a fresh plan.
        failed = (left_out.keys() - conditional) or left_out.keys()
        for change in (change for change in offers if change.key in failed):
            candidate = offers[change][self._failures[change.key]]
            self._reasons.setdefault(change.key, f"with {candidate}, {left_out[change.key]}")
            self._failures[change.key] += 1

    def _trial(
        self, chosen: Mapping[DesiredChange, _CandidateT]
    ) -> tuple[ReleaseState, list[Regression]]:
        before = self._repair.after
        if not chosen:
            return before, []
        try:
            after = self._lint(self._backend.render(list(chosen.values())))
            places = [(c.key, field.document, field.path) for c in chosen for field in c.fields]
            found = [
                *_findings_left(chosen, after),
                *regressions(self._repair.before, before, after, self._lint.consent, places),
                *self._side_effects(after, list(chosen)),
                *_keys_doubled(before, after),
            ]
            return after, found or list(self._backend.regressions(chosen, after))
        except InputError as error:
            return before, [Regression(error.message.partition("; ")[0])]
        except UnsafeEditError as error:
            return before, [Regression(str(error))]

    def _side_effects(
        self, after: ReleaseState, changes: Sequence[DesiredChange]
    ) -> Iterator[Regression]:
        before, rendered = self._repair.after, ObjectIndex(after.documents)
        for effect in unwanted(before, after, changes):
            if not self._backend.nondeterminism.explains(effect):
                owner = before.subject(effect.document)
                copied = (change.key for change in changes if effect.is_copy_of(change, rendered))
                yield Regression(f"it would also {effect}", owner, next(copied, None))


def _keys_doubled(before: ReleaseState, after: ReleaseState) -> Iterator[Regression]:
    """Helm lets a key be written twice, but Kustomize and strict validation refuse it."""
    known = {(d.template, path[-1]) for d in before.documents for path, _ in d.duplicate_keys}
    for document in after.documents:
        for path, _ in document.duplicate_keys:
            if (document.template, path[-1]) not in known:
                reason = f"{path[-1]} would be written twice in {document.kind} {document.name}"
                yield Regression(reason, after.subject(document))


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
