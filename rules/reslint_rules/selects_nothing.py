"""A budget or an autoscaler matches no workload of its release.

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

from reslint.api import Finding, Release, Scope, Severity, rule
from reslint.wording import listed


@rule("selects-nothing", severity=Severity.WARNING, scope=Scope.RELEASE, group="Manifest")
def check(release: Release) -> Iterator[Finding]:
    given = set(release.inventory.given)
    for budget in release.budgets:
        document, namespace = budget.document, release.namespace_of(budget.document)
        if (
            budget.is_trusted
            or document in given
            or release.pods.select(namespace, budget.selector)
        ):
            continue
        cause = f"no pod in {namespace} has {budget.selector}"
        yield Finding(
            f"{'it has no selector' if budget.selector is None else cause}, so it protects nothing",
            document["spec"]["selector"],
            "Select the labels of the pod template, in the workload's namespace.",
        )
    for autoscaler in release.idle_autoscalers:
        if autoscaler.document not in given:
            kind, namespace = autoscaler.target_kind, release.namespace_of(autoscaler.document)
            names = listed((d.name for d in release.inventory.of_kind(kind)[:3]), "or")
            yield Finding(
                f"{namespace} has no {kind} called {autoscaler.target_name}, so it scales nothing",
                autoscaler.target_at,
                f"Name the workload to scale{names and f', such as {names}'}.",
            )
