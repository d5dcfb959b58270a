"""Asks, on a terminal, which premises of the unsafe fixes hold."""

import sys
from collections.abc import Hashable

import click

from reslint.fix.plan.result import FixResult
from reslint.fix.safety.placement import SECOND_POD
from reslint.printable import printable


def can_ask() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def vouched_for(result: FixResult) -> frozenset[Hashable]:
    """The keys of the risks that the user accepts."""
    answers: dict[Hashable, bool] = {}
    for repair in result.repairs:
        target, stay_single = repair.after.release.target, set()
        for risk, rules in repair.unconfirmed:
            workload, key = risk.workload, risk.key(target)
            # Spreading a pod that stays alone would be declined anyway.
            if key in answers or (workload in stay_single and risk.is_about_placement):
                continue
            details = (h.risk.detail for h in repair.unconfirmed if h.risk.key(target) == key)
            premise = risk._replace(detail=", ".join(dict.fromkeys(filter(None, details)))).premise
            name = f"{workload}{f' [{target}]' if target else ''}"
            question = f"{name}: fixing {', '.join(rules)} is safe if {premise}. Is that so?"
            answers[key] = click.confirm(printable(question), default=False, err=True)
            if risk.text == SECOND_POD and not answers[key]:
                stay_single.add(workload)
    return frozenset(key for key, is_so in answers.items() if is_so)
