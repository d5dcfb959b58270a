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

from reslint.api import Context, Document, Edit, Finding, NewObject, Scope, Workload, rule
from reslint.model.selector import read_selector
from reslint_rules.advice.selectors import mismatch, own_selector
from reslint_rules.advice.snippets import flow

_KIND = "PodDisruptionBudget"
_EFFECT = "a drain may evict every pod at once"


@rule("pdb-missing", scope=Scope.REPLICATED, group="Checklist")
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    if workload.budgets:
        return
    selector, document = own_selector(workload, context), workload.document
    name = "-".join(filter(None, (workload.name, workload.component)))
    namesake = context.release.inventory.find(_KIND, workload.namespace, name, document)
    if namesake is not None and _is_astray(namesake, workload, context):
        at = namesake["spec"]["selector"]
        message = (
            f"budget {name} misses the pods ({mismatch(read_selector(at), workload)}): {_EFFECT}"
        )
        yield Finding(
            message, at, f"Set its selector to {flow(selector)}", fix=[Edit("set", at, selector)]
        )
        return
    if namesake is not None and context.release.inventory.belong(document, namesake):
        name += f"-{workload.kind.lower()}"
    spec = {"maxUnavailable": 1, "selector": selector}
    metadata = {"name": name, **({"namespace": document.namespace} if document.namespace else {})}
    budget = {"apiVersion": "policy/v1", "kind": _KIND, "metadata": metadata, "spec": spec}
    yield Finding(
        f"no budget selects the pods: {_EFFECT}",
        document["metadata"]["name"],
        f"Add a {_KIND} in namespace {workload.namespace} with the spec {flow(spec)}",
        absent=True,
        fix=[NewObject(budget, document)],
    )


def _is_astray(budget: Document, workload: Workload, context: Context) -> bool:
    release = context.release
    selected = release.pods.select(workload.namespace, read_selector(budget["spec"]["selector"]))
    return not selected and release.inventory.belong(workload.document, budget)
