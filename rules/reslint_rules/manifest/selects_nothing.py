"""A PodDisruptionBudget or an autoscaler matches no workload of its release.

It also fires on the Service of a webhook that fails closed.

Why: it looks like protection and gives none. Most often a name or a label changed on one side.

Bad:
    kind: HorizontalPodAutoscaler
    spec:
      maxReplicas: 8
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: wbe}
Good:
    kind: HorizontalPodAutoscaler
    spec:
      maxReplicas: 8
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
"""

from collections.abc import Iterator
from itertools import chain

from reslint.api import Finding, Release, Scope, Selector, Severity, listed, rule


@rule(
    "selects-nothing", severity=Severity.WARNING, scope=Scope.RELEASE, needs_all_environments=True
)
def check(release: Release) -> Iterator[Finding]:
    for finding in chain(_budgets(release), _autoscalers(release), _services(release)):
        if not release.inventory.is_given(finding.at.document):
            yield finding


def _budgets(release: Release) -> Iterator[Finding]:
    for budget in release.budgets:
        document, namespace = budget.document, release.namespace_of(budget.document)
        if budget.is_from_operator or release.pods.select(namespace, budget.selector):
            continue
        cause = f"no pod in {namespace} has {budget.selector}"
        yield Finding(
            f"it protects nothing: {'it has no selector' if budget.selector is None else cause}",
            document["spec"]["selector"],
            "Select the labels of the pod template, in the workload's namespace.",
        )


def _autoscalers(release: Release) -> Iterator[Finding]:
    for autoscaler in release.autoscalers_without_target:
        kind, name, at = autoscaler.target_kind, autoscaler.target_name, autoscaler.target_at
        namespace = release.namespace_of(autoscaler.document)
        if target := release.inventory.find(kind, namespace, name):
            cause = f"scaleTargetRef looks for {kind} {name} in {autoscaler.target_api}"
            at = at["apiVersion"]
            hint = f"Set {at} to {target.api_version}."
        else:
            names = listed((d.name for d in release.inventory.of_kind(kind)[:3]), "or")
            cause = f"{namespace} has no {kind} called {name}"
            hint = f"Name the workload to scale{names and f', such as {names}'}."
        yield Finding(f"it scales nothing: {cause}", at, hint)


def _services(release: Release) -> Iterator[Finding]:
    for service, webhook in release.services_without_pods.items():
        at = service["spec"]["selector"]
        yield Finding(
            f"the API server refuses every request that webhook {webhook.name} covers: no pod in"
            f" {release.namespace_of(service)} has {Selector.of(at.labels)}",
            at,
            "Select the labels of the pods that serve the webhook.",
        )
