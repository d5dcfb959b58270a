"""Decides which fixes to make, by trying them on the documents in memory."""

import gc
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping

from reslint.engine.registry import find_rule
from reslint.engine.result import ReportedFinding
from reslint.fix.files.data import UnsafeEditError, overlap
from reslint.fix.plan.draft import Applied, Draft, EditGuard
from reslint.fix.plan.regressions import Regression, regressions
from reslint.fix.plan.subsets import LeftOut, largest_passing
from reslint.fix.state import FixSubject, Linter, ReleaseState, subject_of
from reslint.read.document import Document, FieldPath
from reslint.rule import Edit

_MOST_ROUNDS = 8
_NO_EFFECT = "the change does not remove the finding"


def plan(
    state: ReleaseState,
    lint: Linter,
    closed: Mapping[str, str],
    guard: EditGuard = lambda _document, _path: None,
    elsewhere: Callable[[Draft], Iterable[Regression]] = lambda _: (),
    today: ReleaseState | None = None,
) -> Draft:
    """The fixes, and those that they uncover, that do no harm.

    `closed` are not to be tried. `elsewhere` tells of harm outside the release. `today` is what
    runs, where `state` has some fixes already.
    """
    groups: dict[FixSubject, list[str]] = {}
    for finding in sorted(state.to_fix, key=lambda finding: find_rule(finding.rule).fix_priority):
        if finding.fingerprint not in closed:
            groups.setdefault(subject_of(finding), []).append(finding.fingerprint)

    def trial(left_out: LeftOut) -> tuple[Draft, list[Regression]]:
        if left_out:
            gc.collect()  # the command runs without the collector, and each trial leaves releases
        draft = _in_rounds(state, lint, {**closed, **left_out}, guard)
        found = regressions(today or state, state, draft.state, lint.consent, draft.places)
        return draft, [*_without_effect(draft), *found] or list(elsewhere(draft))

    passed, left_out = largest_passing(groups, trial)
    return passed or Draft(state, {**closed, **left_out})


def _in_rounds(state: ReleaseState, lint: Linter, declined: LeftOut, guard: EditGuard) -> Draft:
    draft, times = Draft(state, declined), Counter[str]()
    for _ in range(_MOST_ROUNDS):
        # What a fix uncovers is fixed even if its rule was not selected, or the fix could not stay.
        findings = draft.state.findings
        uncovered = (f for key, f in findings.items() if f.fix and key not in state.findings)
        due = {finding.fingerprint: finding for finding in (*draft.state.to_fix, *uncovered)}
        fresh = [f for key, f in due.items() if key not in declined and times[key] < 2]
        applied = _one_round(draft, fresh, guard)
        if not applied:
            break
        times.update(applied)
        draft.state = lint(draft.source())
    return draft


def _one_round(draft: Draft, due: Iterable[ReportedFinding], guard: EditGuard) -> list[str]:
    """A fix that meets another's field waits for the next round, and fresh advice."""
    applied: list[str] = []
    touched: dict[Document, list[FieldPath]] = {}
    made: dict[Hashable, Applied] = {}
    for finding in due:
        edits = [step for step in finding.fix if isinstance(step, Edit)]
        identity = tuple((e.at.document, e.at.path, e.operation, repr(e.value)) for e in edits)
        if len(edits) == len(finding.fix) and identity in made:
            draft.applied.append(made[identity]._replace(finding=finding))
            continue
        if any(overlap(e.at.path, path) for e in edits for path in touched.get(e.at.document, ())):
            continue
        try:
            draft.apply(finding, guard)
        except UnsafeEditError as error:
            draft.declined[finding.fingerprint] = str(error)
            continue
        applied.append(finding.fingerprint)
        made[identity] = draft.applied[-1]
        for edit in edits:
            touched.setdefault(edit.at.document, []).append(edit.at.path)
    return applied


def _without_effect(draft: Draft) -> Iterator[Regression]:
    """A fix that does a part, such as the cpu where no memory is given, leaves no fix behind."""
    for finding, _ in draft.applied:
        left = draft.state.findings.get(finding.fingerprint)
        if left and (left.fix or left.message == finding.message):
            yield Regression(_NO_EFFECT, culprit=finding.fingerprint)
