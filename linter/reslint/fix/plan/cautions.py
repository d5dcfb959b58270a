"""What was fixed, and yet needs a look from someone who knows the application."""

from collections.abc import Iterator, Sequence

from reslint.fix.plan.result import Repair
from reslint.fix.safety.risks import risks
from reslint.fix.safety.rollout import is_an_outage
from reslint.fix.safety.upgrade import upgrades
from reslint.wording import listed


def cautions(repairs: Sequence[Repair]) -> Iterator[str]:
    """Each is said once, however many workloads it is about."""
    changes = [("", repair.before, repair.after) for repair in repairs]
    others = (other for repair in repairs for other in repair.also_changed)
    changes += [(f" in {other.name}", other.before, other.after) for other in others]
    stopped: dict[str, None] = {}
    assumed: dict[str, dict[str, None]] = {}
    for where, before, after in changes:
        stopped |= {f"{up.new}{where}": None for up in upgrades(before, after) if is_an_outage(up)}
        for risk in risks(before, after):
            assumed.setdefault(risk.text, {})[f"{risk.workload}{where}"] = None
    if stopped:
        yield (
            f"Applying this is an outage of {listed(stopped, most=len(stopped))}: as in every"
            " update, all the old pods stop before a new one starts."
        )
    for premise, workloads in assumed.items():
        yield f"For {listed(workloads)}, this rests on your word that {premise}."
