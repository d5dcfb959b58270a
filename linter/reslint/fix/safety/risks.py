"""All that keeps the upgrade from today's spec from being proven safe."""

from collections import defaultdict
from collections.abc import Iterator

from reslint.fix.safety.placement import constraint_risks, count_risks, toleration_risks
from reslint.fix.safety.risk import Risk
from reslint.fix.safety.rollout import rollout_risks
from reslint.fix.safety.sizes import size_risks
from reslint.fix.safety.unjudged import unjudged_risks
from reslint.fix.safety.upgrade import Upgrade, upgrades, versions
from reslint.fix.state import ReleaseState
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.simulate.simulator import Simulator
from reslint.simulate.upgrade import unproven_upgrades
from reslint.wording import listed

_FINDERS = (count_risks, constraint_risks, toleration_risks, size_risks, rollout_risks)


def risks(today: ReleaseState, fixed: ReleaseState) -> list[Risk]:
    """A risk with no field comes of a workload's fixes together, so a part of them may be safe."""
    changed = list(upgrades(today, fixed))
    shown = [risk for upgrade in changed for find in _FINDERS for risk in find(upgrade)]
    scalable = (upgrade for upgrade in changed if upgrade.new.type is WorkloadType.SCALABLE)
    running = [upgrade for upgrade in scalable if upgrade.new.keeps_running]
    unseen = [*_beside_unread(today, fixed), *_beside_foreign_budgets(today, fixed)]
    return [*shown, *unjudged_risks(today, fixed), *_simulated(running), *unseen]


def _beside_unread(today: ReleaseState, fixed: ReleaseState) -> Iterator[Risk]:
    """Nothing proves that a fix spares the pods of a target that could not be loaded."""
    if not (unread := fixed.release_set.unread_neighbours):
        return
    names = f"{listed(unread)}, which could not be loaded"
    for upgrade in versions(today, fixed):
        old, new = upgrade.old, upgrade.new
        if _competes(upgrade):
            yield Risk(new, f"the nodes have room beside {names}", ())
        if len(new.budgets) > len(old.budgets):
            yield Risk(new, f"its PodDisruptionBudget overlaps nothing in {names}", ())


def _beside_foreign_budgets(today: ReleaseState, fixed: ReleaseState) -> Iterator[Risk]:
    """Only names tell that the other one is elsewhere, and a pod under two is never evicted."""
    for upgrade in versions(today, fixed):
        old, new = upgrade.old, upgrade.new
        if old.foreign_budgets and len(new.budgets) > len(old.budgets):
            names = listed(budget.name for budget in old.foreign_budgets)
            yield Risk(new, f"PodDisruptionBudget {names} is not deployed beside it", ())


def _competes(upgrade: Upgrade) -> bool:
    """Whether the new pods may take a place that the old ones leave to other pods."""
    old, new = upgrade.old, upgrade.new
    return bool(
        upgrade.added_pods
        or _demands(upgrade)
        or (new.ceiling or 0) > (old.ceiling or 0)
        or _surge(new) > _surge(old)
        or new.pod.priority_class != old.pod.priority_class
        or new.pod.tolerations != old.pod.tolerations
    )


def _surge(workload: Workload) -> int:
    return workload.strategy.surge(workload.floor) if workload.strategy else 0


def _simulated(changed: list[Upgrade]) -> Iterator[Risk]:
    to_prove: dict[Simulator, dict[Workload, Workload]] = defaultdict(dict)
    for upgrade in changed:
        new, simulator = upgrade.new, upgrade.state.simulator
        outcome, demands = simulator.outcome(new), _demands(upgrade)
        is_locked_out = upgrade.replaces_pods and outcome.rollout_obstacle == "webhook"
        if is_locked_out and outcome.rollout == "stuck":
            harm = f"the update would never finish: {outcome.rollout_reason}"
            yield Risk(new, harm, upgrade.template_at, is_harmful=True)
        elif (demands or upgrade.added_pods) and outcome.ready.min < new.floor:
            reason = outcome.pending_reason if outcome.is_understood else ""
            yield Risk(new, "all its pods start", (), reason)
        elif upgrade.replaces_pods and outcome.rollout in ("stuck", "depends"):
            yield Risk(new, "its update finishes", upgrade.template_at, outcome.rollout_reason)
        elif upgrade.nodes and upgrade.replaces_pods and (demands or upgrade.added_pods):
            to_prove[simulator][new] = upgrade.old
    for simulator, earlier in to_prove.items():
        unproven = unproven_upgrades(simulator, earlier)
        for new in (new for new in earlier if new in unproven):
            peak = "at its autoscaler's maximum too" if new.ceiling != new.floor else ""
            yield Risk(new, "the new pods find nodes while the old ones still run", (), peak)


def _demands(upgrade: Upgrade) -> bool:
    """Whether a new pod asks for anything that an old one does not."""
    old, new = upgrade.old.pod.requests, upgrade.new.pod.requests
    is_larger = any(amount > old.get(resource, 0) for resource, amount in new.items())
    is_stricter = upgrade.new_spreads or upgrade.new_terms or upgrade.selects_other_nodes
    return bool(is_larger or is_stricter or upgrade.new_revision_keys)
