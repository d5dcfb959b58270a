"""A workload can run with fewer pods than the minimum.

The count is its floor: the autoscaler's minimum if it has one, else `replicas`.

Why: one pod stands on one node in one zone. Whatever stops that node stops the service.

Bad:
    spec: {replicas: 1}
Good:
    spec: {replicas: 2}
"""

from collections.abc import Iterator

from reslint.api import Context, Finding, Option, Scope, Workload, rule
from reslint_rules.advice.counts import count_advice, floor_in_words

OPTIONS = {"min": Option(2, "the fewest pods to run")}


@rule("replicas-min", scope=Scope.REPLICATED, group="Checklist", options=OPTIONS)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    minimum, floor = context.options["replicas-min"]["min"], workload.floor
    is_quorum_size = workload.quorum is not None and floor > 0 and floor % 2 == 0
    if floor >= minimum or is_quorum_size:
        return
    if floor == 0:
        problem = f"{workload.autoscaler} may stop every pod"
    elif floor == 1:
        problem = f"with {floor_in_words(workload)}, losing one node stops it"
    else:
        problem = f"{floor_in_words(workload)} is fewer than the {minimum} required here"
    ending, hint, fix = count_advice(workload, context)
    yield Finding(problem + ending, workload.floor_at, hint, fix=fix)
