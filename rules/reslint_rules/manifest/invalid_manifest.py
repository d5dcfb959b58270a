"""The API server would refuse the object, or its pods.

It may have an unknown field, a wrong type, a bad quantity, a removed API or contradictory
fields, or break a LimitRange or its Namespace's Pod Security level. The other rules still judge
what they can of it.

A `policy/v1beta1` PodDisruptionBudget in the output of `helm template` is a warning, since many
charts fall back to it when Helm has no cluster to ask. Pass the chart itself to settle that.

Why: `helm template` passes all of these, and the release fails halfway through. Where only the
pods are refused, the release succeeds and nothing runs.

Bad:
    resources: {requests: {cpu: 100m, memory: 1GB}}
Good:
    resources: {requests: {cpu: 100m, memory: 1Gi}}
"""

from collections.abc import Iterator

from reslint.api import Context, Document, Finding, Scope, rule
from reslint_rules.advice.snippets import keys_of


@rule(
    "invalid-manifest",
    scope=Scope.OBJECT,
    bears_on_verdict=True,
    ci_only="the API server checks this itself",
)
def check(document: Document, context: Context) -> Iterator[Finding]:
    is_old_pdb = (document.api_version, document.kind) == ("policy/v1beta1", "PodDisruptionBudget")
    for found in context.refusals(document):
        at, message, hint = found.at, found.message, found.hint
        keys = keys_of(at)
        if keys == "apiVersion" and is_old_pdb and document.may_fall_back:
            message = f"unless the chart only fell back to this version, {message}"
            yield Finding(message, at, hint, part=keys, is_mild=True)
        else:
            yield Finding(message, at, hint, part=keys, stops_pods=True)
    if (workload := context.release.refused.get(document)) and workload.refusal:
        refusal = workload.refusal
        yield Finding(refusal.message, refusal.at, refusal.hint, about=workload, stops_pods=True)
