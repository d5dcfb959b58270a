"""Plays the scheduler and the controllers pod by pod and node by node, in every order.

It reads the generator's plans, not manifests, and shares no code with the simulator.
"""

import math
from itertools import permutations
from typing import NamedTuple

from conformance.generate.plans import EVERY_TAINT, REVISION_KEYS, pod_labels
from tests.simulate.support import ZONE


class Pod(NamedTuple):
    plan: int
    node: int
    revision: int = 0


def final_states(starts, following):
    """The states that nothing follows."""
    seen, waiting = set(starts), list(starts)
    while waiting:
        state = waiting.pop()
        states = set(following(state))
        if not states:
            yield state
        waiting += states - seen
        seen |= states


def plus(pods, pod):
    return tuple(sorted((*pods, pod)))


def minus(pods, pod):
    index = pods.index(pod)
    return pods[:index] + pods[index + 1 :]


def count(pods, plan):
    return sum(pod.plan == plan for pod in pods)


class Naive:
    def __init__(self, plans, machines, priorities=None):
        self.plans, self.machines = plans, machines
        self.priorities = priorities or [0] * len(plans)
        self.placements = list(final_states([()], self.starting))

    def starting(self, pods, but=None, cordoned=None):
        for index, plan in enumerate(self.plans):
            if index != but and count(pods, index) < plan.replicas:
                yield from self.placing(pods, index, cordoned=cordoned)

    def placing(self, pods, plan, revision=0, cordoned=None, zone_of=None):
        tries = [
            Pod(plan, node, revision)
            for node in range(len(self.machines))
            if zone_of is None or self.label(node, ZONE) == self.label(zone_of, ZONE)
        ]
        placed = [plus(pods, pod) for pod in tries if self.fits(pod, pods, cordoned)]
        return placed or [after for pod in tries for after in self.preempting(pod, pods, cordoned)]

    def preempting(self, pod, pods, cordoned):
        """Every lower pod of the node is taken off, and put back while the new one still fits."""
        priority = self.priorities
        lower = [
            other
            for other in pods
            if other.node == pod.node and priority[other.plan] < priority[pod.plan]
        ]
        rest = tuple(other for other in pods if other not in lower)
        for order in set(permutations(lower)) if lower and self.fits(pod, rest, cordoned) else ():
            kept = rest
            for other in sorted(order, key=lambda other: -priority[other.plan]):
                kept = plus(kept, other) if self.fits(pod, plus(kept, other), cordoned) else kept
            yield plus(kept, pod)

    def label(self, node, key):
        return self.machines[node].labels.get(key)

    def fits(self, pod, pods, cordoned):
        plan = self.plans[pod.plan]
        used = sum(self.plans[other.plan].millicores for other in pods if other.node == pod.node)
        siblings = [other for other in pods if other.plan == pod.plan]
        return (
            self.tolerates(plan, pod.node, cordoned)
            and self.selects(plan, pod.node)
            and used + plan.millicores <= self.machines[pod.node].millicores
            and not any(
                self.has_anti_affinity(pod, other) or self.has_anti_affinity(other, pod)
                for other in pods
            )
            and self.passes_affinity(pod, pods)
            and all(self.passes_spread(s, pod, pods, cordoned) for s in plan.spreads if s.hard)
            and (
                plan.claim != "block"
                or all(self.same_domain(pod, other, ZONE) for other in siblings)
            )
        )

    def tolerates(self, plan, node, cordoned):
        machine = self.machines[node]
        taints = {key for key, effect in machine.taints.items() if effect != "PreferNoSchedule"}
        closed = cordoned if isinstance(cordoned, frozenset) else {cordoned}
        is_open = not machine.cordoned and node not in closed and taints <= set(plan.tolerated)
        return is_open or EVERY_TAINT in plan.tolerated

    def selects(self, plan, node):
        if plan.selection is None:
            return True
        value, operator = self.label(node, plan.selection.key), plan.selection.operator
        if operator == "Exists":
            return value is not None
        return (value in plan.selection.values) != (operator == "NotIn")

    def labels(self, pod):
        plan = self.plans[pod.plan]
        return {**pod_labels(plan.name), REVISION_KEYS[plan.kind]: (plan.name, pod.revision)}

    def matches(self, owner, selector, pod):
        wanted = {**selector.labels, **{key: self.labels(owner)[key] for key in selector.keys}}
        return wanted.items() <= self.labels(pod).items()

    def same_domain(self, pod, other, key):
        return self.label(pod.node, key) == self.label(other.node, key) is not None

    def has_anti_affinity(self, owner, pod):
        return any(
            term.repels
            and self.matches(owner, term.pods, pod)
            and self.same_domain(owner, pod, term.key)
            for term in self.plans[owner.plan].terms
        )

    def passes_affinity(self, pod, pods):
        terms = [term for term in self.plans[pod.plan].terms if not term.repels]
        if any(self.label(pod.node, term.key) is None for term in terms):
            return False
        matching = [other for other in pods if all(self.matches(pod, t.pods, other) for t in terms)]
        if all(any(self.same_domain(pod, other, term.key) for other in matching) for term in terms):
            return True
        is_first = not any(self.label(other.node, term.key) for other in matching for term in terms)
        return is_first and all(self.matches(pod, term.pods, pod) for term in terms)

    def passes_spread(self, spread, pod, pods, cordoned):
        plan = self.plans[pod.plan]
        eligible = [
            node
            for node in range(len(self.machines))
            if all(self.label(node, s.key) for s in plan.spreads if s.hard)
            and (spread.affinity_policy == "Ignore" or self.selects(plan, node))
            and (spread.taints_policy != "Honor" or self.tolerates(plan, node, cordoned))
        ]
        if pod.node not in eligible:
            return False
        counts = {self.label(node, spread.key): 0 for node in eligible}
        for other in pods:
            if other.node in eligible and self.matches(pod, spread.pods, other):
                counts[self.label(other.node, spread.key)] += 1
        least = min(counts.values()) if len(counts) >= (spread.min_domains or 1) else 0
        own = counts[self.label(pod.node, spread.key)] + self.matches(pod, spread.pods, pod)
        return own - least <= spread.max_skew

    def ready(self, plan):
        """For each way in which things may end, the node of each ready pod."""
        for pods in self.placements:
            nodes = [pod.node for pod in pods if pod.plan == plan]
            if nodes and self.plans[plan].claim == "block":
                yield from ([node] * nodes.count(node) for node in set(nodes))
            else:
                yield nodes

    def rollouts(self, index):
        """The pods at each end of an update that begins with all of them ready."""
        plan = self.plans[index]
        surge, unavailable = limits(plan)

        def following(state):
            pods, volume_at = state
            old = [pod for pod in pods if pod.plan == index and not pod.revision]
            own = count(pods, index)
            waits = plan.update.get("strategy") == {"type": "Recreate"} and old
            if own < plan.replicas + surge and own - len(old) < plan.replicas and not waits:
                yield from ((p, None) for p in self.placing(pods, index, 1, zone_of=volume_at))
            if own > plan.replicas - unavailable:
                yield from (
                    (minus(pods, p), p.node if plan.claim == "per-pod" else None) for p in old
                )
            yield from ((after, volume_at) for after in self.starting(pods, but=index))

        starts = [(pods, None) for pods in self.placements if count(pods, index) == plan.replicas]
        return [pods for pods, _ in final_states(starts, following)]

    def losses(self, dead):
        """Each plan's living pods as these nodes die, and once replacements have preempted."""

        def living(pods):
            alive = [pod for pod in pods if pod.node not in dead]
            return tuple(count(alive, plan) for plan in range(len(self.plans)))

        def following(state):
            pods, at_the_loss = state
            evicted = [minus(pods, pod) for pod in pods if pod.node in dead]
            return (
                (after, at_the_loss) for after in (*evicted, *self.starting(pods, cordoned=dead))
            )

        starts = [(pods, living(pods)) for pods in self.placements]
        return {(before, living(pods)) for pods, before in final_states(starts, following)}

    def drains(self, index, budgets):
        """Whether each drain completes. A budget is a set of plans, and the pods that must stay."""
        for node in range(len(self.machines)):

            def following(state, node=node):
                pods, left, evicted = state
                for pod in left:
                    mine = [(plans, stay) for plans, stay in budgets if pod.plan in plans]
                    if len(mine) < 2 and all(sum(p.plan in c for p in pods) > n for c, n in mine):
                        yield minus(pods, pod), minus(left, pod), plus(evicted, pod.plan)
                for number, plan in enumerate(self.plans):
                    volume_at = node if plan.claim in ("per-pod", "block") else None
                    if number in evicted:
                        placed = self.placing(pods, number, cordoned=node, zone_of=volume_at)
                        yield from ((after, left, minus(evicted, number)) for after in placed)
                    if count(pods, number) + evicted.count(number) < plan.replicas:
                        yield from ((p, left, evicted) for p in self.placing(pods, number, 0, node))

            starts = [
                (pods, tuple(pod for pod in pods if pod.node == node), ())
                for pods in self.placements
                if Pod(index, node) in pods
            ]
            yield from (count(left, index) == 0 for _, left, _ in final_states(starts, following))


def limits(plan):
    """The surge, and the pods that may be unavailable."""
    strategy = plan.update.get("strategy", {})
    if plan.kind == "StatefulSet" or strategy.get("type") == "Recreate":
        return 0, plan.replicas if strategy else 1
    written = strategy.get("rollingUpdate", {"maxSurge": "25%", "maxUnavailable": "25%"})
    surge, unavailable = (
        rounded(value if isinstance(value, int) else int(value[:-1]) * plan.replicas / 100)
        for value, rounded in zip(written.values(), (math.ceil, math.floor), strict=True)
    )
    return surge, unavailable or (0 if surge else 1)
