"""Fixes a release that is rendered, by rendering it with the candidates for each change."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Generic, Protocol, TypeVar

from reslint.engine.registry import find_rule
from reslint.errors import InputError
from reslint.fix.files.data import UnsafeEditError
from reslint.fix.plan.changes import DesiredChange, desired_changes
from reslint.fix.plan.draft import Draft
from reslint.fix.plan.intent import premises_of
from reslint.fix.plan.nondeterminism import Nondeterminism
from reslint.fix.plan.planner import plan
from reslint.fix.plan.regressions import Regression, regressions, unknown_effect, unsafe_unless
from reslint.fix.plan.result import Repair, UnconfirmedRisk
from reslint.fix.plan.side_effects import ObjectIndex, SideEffect, unwanted
from reslint.fix.plan.subsets import LeftOut, first_causes, largest_passing_in_few_trials
from reslint.fix.plan.unsafe import list_unsafe
from reslint.fix.safety.risk import Risk
from reslint.fix.state import Consent, FixSubject, Linter, ReleaseState, subject_of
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

    def unjudged_reader(self, candidates: Sequence[_CandidateT]) -> str | None:
        """Return a clause on what reads a file that these change, and cannot be judged."""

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
        #: The reasons that lie with another reader of a file, and so hold for any change to it.
        self._unknown_effects: set[str] = set()
        #: By change, a candidate whose side effects the user may want, and their premise.
        self._intended: dict[str, tuple[DesiredChange, _CandidateT, Risk]] = {}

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
        if self.unprovable or repair.after.release_set.unread_neighbours:
            self._close_unprovable()
        repair.declined |= self._closed
        list_unsafe(repair, self._lint, self._closed, self._plan)
        self._list_intended()
        return repair

    @property
    def unprovable(self) -> LeftOut:
        """The fixes that would reach something that cannot be judged."""
        return {key: why for key, why in self._closed.items() if why in self._unknown_effects}

    def _close_unprovable(self) -> None:
        """A fix that waits for another, or for `--unsafe`, may only meet the same reader then."""
        repair, consenting = self._repair, self._lint.consenting(Consent(to_all=True))
        changes = desired_changes(plan(repair.after, consenting, {}, today=repair.before))
        for change, candidates in self._backend.candidates(changes, repair.after).items():
            reasons = list(map(self._why_unprovable, candidates))
            if reasons and all(reasons):
                self._closed |= {finding.fingerprint: reasons[0] for finding in change.findings}

    def _why_unprovable(self, *candidates: _CandidateT) -> str:
        with suppress(UnsafeEditError):  # The render will say so.
            if reader := self._backend.unjudged_reader(candidates):
                self._unknown_effects.add(reason := unknown_effect(reader))
                return reason
        return ""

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
            for change, candidate, risk in self._intended.values():
                if chosen(left_out).get(change) is candidate:
                    self._repair.vouched.append(risk)
        # What may only have lacked a change that failed gets another try, under a fresh plan.
        failed = (left_out.keys() - conditional) or left_out.keys()
        for change in (change for change in offers if change.key in failed):
            if (reason := left_out[change.key]) not in self._unknown_effects:
                reason = f"with {offers[change][self._failures[change.key]]}, {reason}"
            self._reasons.setdefault(change.key, reason)
            self._failures[change.key] += 1

    def _trial(
        self, chosen: Mapping[DesiredChange, _CandidateT]
    ) -> tuple[ReleaseState, list[Regression]]:
        before = self._repair.after
        if not chosen:
            return before, []
        if reason := self._why_unprovable(*chosen.values()):
            alone = (Regression(self._why_unprovable(chosen[c]), culprit=c.key) for c in chosen)
            return before, [own for own in alone if own.reason] or [Regression(reason)]
        try:
            after = self._lint(self._backend.render(list(chosen.values())))
            found = [
                *_findings_left(chosen, after),
                *self._with_their_causes(self._harm(chosen, after), chosen),
                *self._side_effects(after, chosen),
            ]
            return after, found or list(self._backend.regressions(chosen, after))
        except InputError as error:
            return before, [Regression(error.message.partition("; ")[0])]
        except UnsafeEditError as error:
            return before, [Regression(str(error))]

    def _harm(self, changes: Iterable[DesiredChange], after: ReleaseState) -> list[Regression]:
        today, before = self._repair.before, self._repair.after
        places = [(c.key, field.document, field.path) for c in changes for field in c.fields]
        found = regressions(today, before, after, self._lint.consent, places)
        return [*found, *_keys_doubled(before, after)]

    def _with_their_causes(
        self, found: list[Regression], chosen: Mapping[DesiredChange, _CandidateT]
    ) -> list[Regression]:
        """Through a shared key, one workload's fix may harm another, whose own fixes do not."""
        unclaimed = [r for r in found if r.owner and not r.culprit]
        harmed = {regression.owner for regression in unclaimed}
        others = [c for c in sorted(chosen, key=_rank) if subject_of(c.findings[0]) not in harmed]

        def shown_by(changes: Sequence[DesiredChange]) -> Collection[Regression]:
            source = self._render(changes, chosen)
            return self._harm(changes, self._lint(source)) if source else ()

        foreign = shown_by(others) if unclaimed and others else ()
        causes = first_causes([r for r in unclaimed if r in foreign], others, shown_by)
        return [r._replace(owner=None, culprit=causes[r].key) if r in causes else r for r in found]

    def _side_effects(
        self, after: ReleaseState, chosen: Mapping[DesiredChange, _CandidateT]
    ) -> Iterator[Regression]:
        """Each is laid to the change that brings it, as renders of fewer changes show."""
        before, changes = self._repair.after, sorted(chosen, key=_rank)
        found = unwanted(before, after, changes)
        effects = [e for e in found if not self._backend.nondeterminism.explains(e)]

        def shown_by(part: Sequence[DesiredChange]) -> Collection[int]:
            source = self._render(part, chosen)
            rendered = ObjectIndex(source.reading.documents if source else before.documents)
            return {index for index, effect in enumerate(effects) if effect.is_in(rendered)}

        by_cause: dict[DesiredChange, list[SideEffect]] = {}
        for index, change in sorted(first_causes(range(len(effects)), changes, shown_by).items()):
            by_cause.setdefault(change, []).append(effects[index])
        for change, own in by_cause.items():
            reason = f"it would also {own[0]}"
            if change.workload and (premises := premises_of(change, own)):
                risk = Risk(change.workload, ", and ".join(premises), (), f"it would {own[0]}")
                self._intended[change.key] = change, chosen[change], risk
                if risk.is_covered_by(self._lint.consent, before.release.target):
                    continue
            yield Regression(reason, culprit=change.key)

    def _render(
        self, changes: Sequence[DesiredChange], chosen: Mapping[DesiredChange, _CandidateT]
    ) -> LoadedTarget | None:
        with suppress(InputError, UnsafeEditError):
            return self._backend.render([chosen[change] for change in changes])
        return None

    def _list_intended(self) -> None:
        """The fixes that lack only the user's word for what comes with them."""
        repair = self._repair
        for key, (change, _, risk) in self._intended.items():
            is_covered = risk.is_covered_by(self._lint.consent, repair.after.release.target)
            if key in self._closed and not is_covered:
                rules = tuple(dict.fromkeys(finding.rule for finding in change.findings))
                repair.unconfirmed.append(UnconfirmedRisk(risk, rules))
                for finding in change.findings:
                    repair.premises[finding.fingerprint] = risk.premise
                    repair.declined[finding.fingerprint] = unsafe_unless(risk.premise)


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
    if change.is_for_a_count:
        return 0
    if change.is_for_a_size:
        return 1
    return 3 if find_rule(change.findings[0].rule).fix_priority > 0 else 2
