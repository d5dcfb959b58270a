"""At a workload's floor its budget allows no eviction, or two budgets select its pods.

A `maxUnavailable` or a percentage allows none while the budget also selects the pods of a DaemonSet
or a Job, finished ones too. An operator's own budgets are trusted.

Why: a node that cannot be drained cannot be upgraded or replaced, until someone deletes the
pods by hand. Percentages round up, so `minAvailable: 90%` of 4 pods is all of them.

Bad:
    kind: PodDisruptionBudget
    spec: {maxUnavailable: 0, selector: {matchLabels: {app: web}}}
Good:
    kind: PodDisruptionBudget
    spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
"""

from collections.abc import Iterator

from reslint.api import Budget, Context, Finding, Scope, Workload, count, flow, listed, rule
from reslint.policy import Admission, Validation, cel
from reslint_rules.advice.budgets import no_job, one_at_a_time, one_at_a_time_hint, without_jobs

_ANY_COUNT = 2**32


@rule(
    "pdb-blocks-drain",
    scope=Scope.REPLICATED,
    refuses_budget=lambda budget: not budget.allowed(_ANY_COUNT),
)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    own = [budget for budget in workload.budgets if not budget.is_trusted]
    if not own:
        return
    budget = own[-1]
    if len(workload.budgets) > 1:
        names = listed(
            dict.fromkeys(b.name if b in own else "the operator's" for b in workload.budgets)
        )
        yield Finding(
            f"the pods are under more than one budget ({names}), so every eviction fails",
            budget.document["spec"]["selector"],
            f"Remove budget {budget.name}, or narrow its selector.",
        )
    elif budget.needs_scale and budget.unscaled is not None:
        yield Finding(
            f"budget {budget.name} also selects {budget.unscaled}, which has no count to apply"
            f" {budget.limit} to, so it allows no eviction",
            budget.document["spec"]["selector"],
            "Narrow its selector to this workload's pods."
            if budget.daemon
            else f"Add to its selector's matchExpressions: {flow(no_job(context))}",
            fix=[] if budget.daemon else without_jobs(budget, context),
        )
    elif not budget.allowed(pods := budget.pods_with(workload)):
        # With a pod on every node, a DaemonSet may make up the number.
        is_unsure = budget.daemon is not None and context.cluster.nodes is None
        cause = _cause(budget, pods + budget.daemon_pods + budget.bare_pods)
        message = f"{cause}, so no node with one of its pods can be drained"
        yield Finding(
            f"{message}, unless {budget.daemon} runs on more nodes" if is_unsure else message,
            budget.at,
            one_at_a_time_hint(budget),
            is_mild=is_unsure,
            fix=one_at_a_time(budget),
        )


def _cause(budget: Budget, pods: int) -> str:
    if budget.min_available is None and budget.max_unavailable is None:
        return f"budget {budget.name} sets neither limit, which allows no eviction"
    return f"{budget.limit} allows no eviction at {count(pods, 'pod')}"


@check.at_admission
def _in_cel(context: Context) -> Admission:
    # Operators such as Rook close a budget on purpose, while it is unsafe to move a pod.
    is_closed = """has(budget.spec.selector)
        && !budget.metadata.?ownerReferences.orValue([]).exists(o, o.apiVersion.contains('.'))
        && (has(budget.spec.minAvailable) ? string(budget.spec.minAvailable).matches('^0*100%$')
            : string(budget.spec.?maxUnavailable.orValue(0)).matches('^0+%?$'))"""
    message = "the budget allows no eviction, so it blocks drains. Use maxUnavailable: 1."
    gap = "a budget that is zero only at today's count, or a second one, which needs the workload"
    return Admission([Validation(cel.whole(is_closed), message)], gap, on_budgets=True)
