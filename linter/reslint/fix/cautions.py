"""What was fixed, and yet needs a look from someone who knows the application."""

from collections.abc import Iterator, Sequence

from reslint.fix.result import Repair
from reslint.fix.safety.risks import risks
from reslint.fix.safety.rollout import is_an_outage
from reslint.fix.safety.upgrade import upgrades
from reslint.wording import listed


def cautions(repairs: Sequence[Repair]) -> Iterator[str]:
    """Each is said once, however many workloads it is about."""
    stopped = (up.new for r in repairs for up in upgrades(r.before, r.after) if is_an_outage(up))
    if names := list(dict.fromkeys(map(str, stopped))):
        yield (
            f"Applying this is an outage of {listed(names, most=len(names))}: as in every update,"
            " all the old pods stop before a new one starts."
        )
    assumed: dict[str, dict[str, None]] = {}
    for risk in (risk for repair in repairs for risk in risks(repair.before, repair.after)):
        assumed.setdefault(risk.text, {})[str(risk.workload)] = None
    for premise, workloads in assumed.items():
        yield f"For {listed(workloads)}, this rests on your word that {premise}."
