"""With `--base` or a baseline: a change leaves a workload or an entry point worse off than it was.

Fewer pods start or survive, a drain or a rollout stops finishing, or a quorum tolerates fewer
failures. A Service loses its pods, or an entry point is led to something weaker. Something is
removed that a workload still calls or mounts, or its name is misspelt. Pods get new, empty claims,
as a renamed StatefulSet's do. A workload moves out of every target.

It is a warning where a value switches a workload off, or a preference to spread is dropped. It is
a warning too where at least half remains of a Service's pods, of an autoscaler's maximum, or of
the pods during a drain. Dropping an even quorum's spare voter, as `quorum-size` advises, is no
regression.

Why: going from 4 replicas to 2, or from 5 voters to 3, breaks no other rule, and halves what is
left after a failure. It should be a decision, not a side effect.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from reslint.api import (
    BUILT_IN_PRIORITIES,
    Change,
    Context,
    Document,
    Field,
    Finding,
    Record,
    Scope,
    Workload,
    count,
    listed,
    rule,
)
from reslint_rules.advice.operators import namespaces_of_unknown_operators
from reslint_rules.advice.priority import class_may_exist

_TO_WAIVE = (
    "waive this rule for the object with `until` a few days ahead:"
    " a lasting waiver hides later regressions too."
)
_TO_ACCEPT = "write the baseline again with --write-baseline."
_POD_COUNTS = ("ready", "most_ready", "survivors", "node_survivors")
#: By measure, its figure before and after.
_Lost = dict[str, tuple[Any, Any]]


class _Loss(Record):
    text: str
    at: Field
    is_mild: bool = False


@rule("resilience-regression", scope=Scope.CHANGE)
def check(change: Change, context: Context) -> Iterator[Finding]:
    about = change.about
    lost: _Lost = {measure: (old, new) for measure, old, new in change.lost_guarantees()}
    hint = f"Undo it or, if it is meant, {_TO_ACCEPT if change.is_since_baseline else _TO_WAIVE}"
    for kind, _, name, at in {str(each): each for each in change.missing}.values():
        effect, verb = _effect_of_missing(kind), "calls" if kind == "Service" else "names"
        cause = f"it still {verb} {kind} {name}, which is gone"
        yield Finding(f"{effect}: {cause}", at, hint, about=about, part=f"{kind}/{name}")
    unresolved = list(_unresolved(change, lost, context, hint))
    yield from unresolved
    if isinstance(about, Workload):
        losses = list(_of_a_workload(change, about, lost, context))
    else:
        losses = [*_removed(change, about), *_fewer_endpoints(change, about, context)]
        losses += _undeclared_ports(change, about, context)
    if losses:
        losses.sort(key=lambda loss: loss.is_mild)
        message = "; ".join(loss.text for loss in losses)
        yield Finding(message, losses[0].at, hint, about=about, is_mild=losses[0].is_mild)
    elif isinstance(about, Document) and "verdict" in lost and not (change.missing or unresolved):
        yield from _rerouted(change, about, hint)


def _unresolved(change: Change, lost: _Lost, context: Context, hint: str) -> Iterator[Finding]:
    each_once = {(str(each.reference), each.part): each for each in change.unresolved}
    for each in each_once.values():
        (kind, _, name, at), part, former = each
        is_routed = kind == "Service" and isinstance(change.about, Document)
        is_class, is_mild = kind == "PriorityClass", False
        is_listed = is_class and context.settings.cluster.priority_classes is not None
        if part:
            cause = f"{kind} {name} has no {part}"
        elif is_class and not class_may_exist(name, context):
            if "starts" in lost:  # Its own rule has told, as it is neither waived nor off.
                continue
            cause = f"the cluster has no {kind} {name}"
        elif former and not (is_listed or (is_class and name in BUILT_IN_PRIORITIES)):
            cause = f"the manifests have no {kind} {name}, which it names instead of {former}"
            is_mild = not (is_routed or each.is_misspelt)
        else:
            continue
        message = f"{_effect_of_missing(kind, is_mild)}: {cause}"
        key = f"{kind}/{name} {part}".strip()
        yield Finding(message, at, hint, about=change.about, part=key, is_mild=is_mild)


def _effect_of_missing(kind: str, is_in_doubt: bool = False) -> str:
    if kind == "Service":
        return f"its requests {'may go' if is_in_doubt else 'go'} unanswered"
    return "new pods may not start" if is_in_doubt else "no new pod can start"


def _of_a_workload(
    change: Change, workload: Workload, lost: _Lost, context: Context
) -> Iterator[_Loss]:
    if workload.is_switched_off:
        if change.before.ceiling != 0:
            was = f" from {change.before.replicas}" if change.before.replicas else ""
            yield _Loss(f"no pod runs any more: it is scaled{was} to 0", workload.floor_at)
        return
    if "starts" in lost:
        yield _Loss("no new pod starts any more", workload.pod.fields.spec)
    yield from _lost_data(change, workload)
    yield from _fewer_votes(change, workload, lost)
    if not _only_drops_an_even_voter(change, workload, lost):
        yield from _fewer_pods(change, workload, lost, context)
    yield from _unfinished(workload, lost)
    # Without any PodDisruptionBudget, it is for that rule to say so.
    if "evictable" in lost and (workload.budgets or not context.is_on("pdb-missing")):
        old, new = lost["evictable"]
        text = f"a drain may evict {new} of {count(workload.floor, 'pod')} at once instead of {old}"
        is_mild = workload.floor - new >= max(new, workload.pods_needed or 0)
        yield _Loss(text, _drain_field(workload), is_mild)


def _lost_data(change: Change, workload: Workload) -> Iterator[_Loss]:
    at, left = workload.document["metadata"]["name"], listed(change.left_claims)
    if change.empty_claims:
        new = listed(change.empty_claims)
        cause = "in another namespace" if new == left else f"{new} instead of {left}"
        yield _Loss(f"its pods start without their data: they get new, empty claims, {cause}", at)
    elif change.left_claims and not workload.claims and left.endswith("*"):
        yield _Loss(f"its pods start without their data: they no longer mount {left}", at, True)


def _fewer_votes(change: Change, workload: Workload, lost: _Lost) -> Iterator[_Loss]:
    before, after = change.before, workload.quorum
    if before.voters is None or "tolerated_failures" not in lost:
        return
    tolerated, tolerates = lost["tolerated_failures"]
    voters = after.running if after else workload.floor
    cause = f"it shrinks from {before.voters} to {count(voters, 'voter')}"
    if after and voters >= before.voters:
        cause = f"it needs {count(after.majority, 'vote')} instead of {before.majority}"
    effect = f"the quorum tolerates {count(tolerates, 'failure')} instead of {tolerated}"
    yield _Loss(f"{effect}: {cause}", after.at if after else workload.floor_at)


def _only_drops_an_even_voter(change: Change, workload: Workload, lost: _Lost) -> bool:
    """As `quorum-size` advises: 3 voters tolerate what 4 did."""
    voters, after = change.before.voters, workload.quorum
    if not voters or not after or voters % 2 or after.voters != voters - 1:
        return False
    counts = (lost[measure] for measure in _POD_COUNTS if measure in lost)
    return after.tolerates > 0 and all(new == old - 1 for old, new in counts)


def _fewer_pods(
    change: Change, workload: Workload, lost: _Lost, context: Context
) -> Iterator[_Loss]:
    is_resized = change.before.replicas != workload.floor
    at = workload.floor_at if is_resized else workload.pod.fields.spec
    if survivors := lost.get("survivors") or lost.get("node_survivors"):
        is_zone = "survivors" in lost and context.simulator.outcome(workload).worst_zone
        failure = "zone" if is_zone else "node"
        yield _Loss(f"survivors of a {failure} loss go from {survivors[0]} to {survivors[1]}", at)
    elif "spread_over" in lost:
        old, new = lost["spread_over"]
        keys = listed(key for key in old if key not in new)
        text = f"the pods may gather in one place: nothing spreads them over {keys} any more"
        yield _Loss(text, workload.pod.fields.spec, is_mild=True)
    if ready := lost.get("ready") or lost.get("most_ready"):
        yield _Loss(f"pods that start go from {ready[0]} to {ready[1]}", at)
    if "ceiling" in lost and lost["ceiling"][0] != change.before.replicas:
        old, new = lost["ceiling"]
        at = workload.autoscaler.maximum_at if workload.autoscaler else workload.replicas_at
        yield _Loss(f"it can grow to {count(new, 'pod')} instead of {old}", at, 2 * new >= old)


def _drain_field(workload: Workload) -> Field:
    return workload.budgets[-1].at if workload.budgets else workload.pod.fields.spec


def _unfinished(workload: Workload, lost: _Lost) -> Iterator[_Loss]:
    fields = {
        "drain": _drain_field(workload),
        "rollout": workload.strategy.at if workload.strategy else workload.pod.fields.spec,
    }
    for event, at in fields.items():
        # A result that is not known shows no regression.
        if event in lost and "unknown" not in lost[event]:
            is_possible = lost[event][1] == "depends"
            effect = "may no longer finish" if is_possible else "no longer finishes"
            yield _Loss(f"a {event} {effect}", at)


def _removed(change: Change, workload: Document) -> Iterator[_Loss]:
    at = workload["metadata"]["name"]
    if change.fate == "moved-out":
        yield _Loss("it is no longer checked: it has moved to a file that no target covers", at)
    elif change.fate == "switched-off":
        text = "no pod runs any more: it is switched off, though its template is still there"
        yield _Loss(text, at, is_mild=True)
    elif change.fate == "unmanaged":
        now = {"Pod": "bare Pod", "Job": "Job", "CronJob": "CronJob"}.get(workload.kind, "hook")
        text = f"nothing keeps its pods running any more: it has become a {now}"
        yield _Loss(text, at, is_mild=workload.kind != "Pod")
    elif change.fate == "closed":
        text = "requests from outside no longer reach its workloads: it is no entry point any more"
        yield _Loss(text, at, is_mild=True)


def _undeclared_ports(change: Change, document: Document, context: Context) -> Iterator[_Loss]:
    """A number needs no declaration, so it counts only where the pods declare another instead."""
    if not change.undeclared_ports:
        return
    service = context.release.services.written_in([document])[0]
    for port in service.ports:
        if str(port.number) in change.undeclared_ports and isinstance(port.target, int):
            containers = (c for workload in port.workloads for c in workload.pod.containers)
            targets = {each.target for each in service.ports}
            unused = {
                at["containerPort"].as_written
                for container in containers
                for at in container.at["ports"]
                if targets.isdisjoint((at["containerPort"].integer, at["name"].text))
            }
            if unused:
                cause = f"it leads to {port.target}, and the pods declare {listed(sorted(unused))}"
                yield _Loss(f"requests to port {port.number} may fail: {cause}", port.at)


def _fewer_endpoints(change: Change, service: Document, context: Context) -> Iterator[_Loss]:
    """A workload that shrinks, or is scaled to 0, tells of that itself."""
    before, after, release = change.before.replicas, change.after.replicas, context.release
    if before and after is None and _has_no_endpoints(change, service, context):
        yield _Loss("nothing keeps its endpoints any more: it has no selector", service["spec"])
    if not (change.no_longer_behind and before and after is not None and after < before):
        return
    selected = release.services.written_in([service])[0].selected.workloads
    if {workload.name for workload in selected}.issuperset(change.no_longer_behind):
        return
    effect = f"its pods go from {before} to {after}" if after else "it is left with no pod"
    cause = f"it no longer selects {listed(change.no_longer_behind)}"
    is_mild = 2 * after > before or release.namespace_of(service) in _operated_namespaces(context)
    yield _Loss(f"{effect}: {cause}", service["spec"]["selector"], is_mild)


def _has_no_endpoints(change: Change, service: Document, context: Context) -> bool:
    """Whether a Service without a selector leads neither to a name nor to written addresses."""
    if change.fate or service["spec"]["type"].text == "ExternalName":
        return False
    inventory, namespace = context.release.inventory, context.release.namespace_of(service)
    slices = inventory.in_namespace("EndpointSlice", namespace)
    served = (each["metadata"]["labels"]["kubernetes.io/service-name"].text for each in slices)
    return service.name not in served and not inventory.find("Endpoints", namespace, service.name)


@lru_cache(maxsize=1)
def _operated_namespaces(context: Context) -> set[str]:
    """Where an operator that reslint does not know may run the pods now."""
    return namespaces_of_unknown_operators(context.release, context)


def _rerouted(change: Change, entry_point: Document, hint: str) -> Iterator[Finding]:
    """What falls may be known and accepted, and only now be on the way of these requests."""
    backend, was, now = change.new_backend, change.before.verdict, change.after.verdict
    if backend and (backend.workload or change.no_longer_behind):
        name = backend.name_from(backend.namespace)
        unknown = "" if backend.workload else ", which the manifests do not have"
        yield Finding(
            f"its verdict goes from {was} to {now}: it now leads to {name}{unknown}",
            entry_point["spec"],
            hint,
            about=entry_point,
            # A route that is only added takes nothing from those who use the others.
            is_mild=not change.no_longer_behind,
            follows_from=backend.workload,
        )
