"""No PodDisruptionBudget selects a workload's pods.

Why: without one, draining nodes for an upgrade or a scale-down may evict every pod at once.

Bad:
    kind: PodDisruptionBudget
    spec: {maxUnavailable: 1, selector: {matchLabels: {app: another}}}
Good:
    kind: PodDisruptionBudget
    spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
"""

from collections.abc import Iterator
from typing import Any

from reslint import api
from reslint.api import Context, Edit, Finding, Scope, Workload, flow, replace, rule
from reslint_rules.advice.budgets import no_job
from reslint_rules.advice.selectors import lookalike, mismatch, once_told_apart, own_selector

_KIND = "PodDisruptionBudget"
_EFFECT = "a node drain may evict every pod at once"


@rule(
    "pdb-missing",
    scope=Scope.REPLICATED,
    exempt={api.WorkloadFact.PDB_BY_ROLE},
    ci_only="needs the PodDisruptionBudgets",
    fix_priority=-4,
)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    if workload.budgets:
        return
    finding, neighbour = _finding(workload, context), lookalike(workload, context)
    # A pod under two budgets can never be evicted.
    if neighbour is not None and neighbour.budgets:
        harm = api.Harmful(f"{neighbour} could never be evicted: two {_KIND}s would select it")
        finding = replace(finding, hint=once_told_apart(neighbour) + finding.hint, fix=harm)
    yield finding


def _finding(workload: Workload, context: Context) -> Finding:
    selector, document = _selector(workload, context), workload.document
    name = "-".join(filter(None, (workload.name, workload.component)))
    namesake = context.release.inventory.find(_KIND, workload.namespace, name)
    if namesake is not None and not context.release.inventory.may_protect(namesake, document):
        namesake = None
    if namesake is not None and api.is_transient_hook(namesake):
        message = f"{_EFFECT}: {_KIND} {name} is a hook, and is gone once the release runs"
        return Finding(message, namesake["metadata"]["annotations"], "Remove its hook annotations.")
    if namesake is not None:
        at = namesake["spec"]["selector"]
        written = api.read_selector(at)
        if not context.release.pods.select(workload.namespace, written):
            message = f"{_EFFECT}: in {_KIND} {name}, {mismatch('selector', written, workload)}"
            hint = f"Set its selector to {flow(selector)}"
            return Finding(message, at, hint, fix=[Edit("set", at, selector)])
        name += f"-{workload.kind.lower()}"
    spec = {"maxUnavailable": 1, "selector": selector}
    metadata = {"name": name, **({"namespace": document.namespace} if document.namespace else {})}
    budget = {"apiVersion": "policy/v1", "kind": _KIND, "metadata": metadata, "spec": spec}
    cause = f"no {_KIND} selects them"
    if workload.foreign_budgets:
        cause = f"{_KIND} {workload.foreign_budgets[0].name} is for another environment"
    return Finding(
        f"{_EFFECT}: {cause}",
        document["metadata"]["name"],
        f"Add a {_KIND} in namespace {workload.namespace} with the spec {flow(spec)}",
        absent=True,
        fix=[api.NewObject(budget, document)],
    )


def _selector(workload: Workload, context: Context) -> dict[str, Any]:
    """While a budget selects a Job's pod, even a finished one, it allows no eviction."""
    selector = own_selector(workload, context)
    labels = api.Selector.of(selector["matchLabels"])
    selected = context.release.pods.select(workload.namespace, labels)
    if any(other.controller == "Job" for other in selected):
        return {**selector, "matchExpressions": [no_job(context)]}
    return selector
