"""All that keeps the upgrade from today's spec from being proven safe."""

from collections import defaultdict
from collections.abc import Iterator

from reslint.fix.safety.placement import constraint_risks, count_risks, toleration_risks
from reslint.fix.safety.risk import Risk
from reslint.fix.safety.rollout import rollout_risks
from reslint.fix.safety.sizes import size_risks
from reslint.fix.safety.unjudged import unjudged_risks
from reslint.fix.safety.upgrade import Upgrade, upgrades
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
    unseen = _beside_unread(running, list(fixed.release_set.unread_neighbours))
    return [*shown, *unjudged_risks(today, fixed), *_simulated(running), *unseen]


def _beside_unread(changed: list[Upgrade], unread: list[str]) -> Iterator[Risk]:
    """Known nodes prove no room while some of the pods on them are not known."""
    for upgrade in changed if unread else ():
        if upgrade.nodes and (upgrade.added_pods or _demands(upgrade)):
            premise = f"the nodes have room beside {listed(unread)}, which could not be loaded"
            yield Risk(upgrade.new, premise, ())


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
