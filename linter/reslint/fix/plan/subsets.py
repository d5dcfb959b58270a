"""Finds, for every workload at once, the most fixes that do no harm."""

from bisect import bisect_left
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import TypeVar

from reslint.fix.plan.regressions import Regression
from reslint.fix.state import FixSubject

#: The fixes that are left out, each with its reason.
LeftOut = dict[str, str]
_Choices = Generator[LeftOut, str | None, str]
_Result = TypeVar("_Result")

#: Each costs several trials, so past this the workloads that follow are left alone.
_MOST_BISECTIONS = 40


def largest_passing(
    groups: Mapping[FixSubject, Sequence[str]],
    trial: Callable[[LeftOut], tuple[_Result, list[Regression]]],
) -> tuple[_Result | None, LeftOut]:
    """Each group lists its fixes, the first to be given up first.

    The result is that of the trial that passed; None if even no change at all does not.
    """
    searches = {owner: _choices(keys) for owner, keys in groups.items()}
    chosen = {owner: next(search) for owner, search in searches.items()}
    ruled_out: LeftOut = {}
    bisections = 0
    while True:
        left_out = {k: why for choice in chosen.values() for k, why in choice.items()} | ruled_out
        result, regressions = trial(left_out)
        # A harm that only comes of leaving another fix out speaks against that choice.
        settled = (
            h for h in regressions if not (h.is_conditional and h.owner and chosen.get(h.owner))
        )
        if culprits := {h.culprit: h.reason for h in settled if h.culprit not in (None, *left_out)}:
            ruled_out |= {key: reason for key, reason in culprits.items() if key}
            continue
        active = {o: keys for o, keys in groups.items() if not all(k in left_out for k in keys)}
        blamed = {h.owner: h.reason for h in reversed(regressions) if h.owner and h.owner in active}
        if regressions and not active:
            return None, left_out
        if regressions and not blamed:
            owners, reason = list(active), regressions[0].reason
            first = _first_to_cause(reason, list(active.values()), left_out, trial)
            blamed = {owners[first]: reason}
            if (bisections := bisections + 1) > _MOST_BISECTIONS:
                ruled_out |= {key: reason for owner in owners[first:] for key in groups[owner]}
        # A trial with harm that is nobody's yet proves nothing about the others.
        is_clear = all(regression.owner in active for regression in regressions)
        told = {o: searches[o].send(blamed.get(o)) for o in (searches if is_clear else blamed)}
        if not regressions and all(choice.keys() == chosen[o].keys() for o, choice in told.items()):
            return result, left_out
        chosen |= told


def _choices(keys: Sequence[str]) -> _Choices:
    """Is sent the harm that each choice did. All; all but one; then one more at a time."""
    regression = yield from _until_regression({})
    for key in keys:
        yield from _until_regression({key: regression})
    left_out = dict.fromkeys(keys, regression)
    for key in reversed(keys):
        fewer = {other: reason for other, reason in left_out.items() if other != key}
        own_reason = yield fewer
        left_out = left_out | {key: own_reason} if own_reason else fewer
    regression = yield from _until_regression(left_out)
    while True:
        yield dict.fromkeys(keys, regression) | left_out


def _until_regression(left_out: LeftOut) -> _Choices:
    while not (regression := (yield left_out)):
        pass
    return regression


def _first_to_cause(
    reason: str,
    groups: Sequence[Sequence[str]],
    left_out: LeftOut,
    trial: Callable[[LeftOut], tuple[object, list[Regression]]],
) -> int:
    def is_caused_up_to(last: int) -> bool:
        later = {key: reason for keys in groups[last + 1 :] for key in keys}
        return any(regression.reason == reason for regression in trial(left_out | later)[1])

    return bisect_left(range(len(groups) - 1), True, key=is_caused_up_to)
