"""A values file sets a key about resilience that the chart never reads.

The keys are those for replica counts, budgets, autoscaling, placement, priority, resources and
probes. One counts as read if the chart has a default for it, or if any template may reach it: by
name, through a parent that it prints or hands on, as a global, or through `tpl`.

Why: Helm ignores such a key without a word, so the release runs with the chart's default while
its values say otherwise.

Bad:
    replicaCount: 8    # for a chart that reads .Values.replicas
Good:
    replicas: 8
"""

from collections.abc import Iterator

from reslint.api import Context, Finding, Release, Scope, Severity, listed, rule


@rule("value-unread", severity=Severity.WARNING, scope=Scope.RELEASE, ci_only="needs the chart")
def check(release: Release, context: Context) -> Iterator[Finding]:
    documents = [workload.document for workload in release.workloads] or release.documents
    for unread in context.unread_values() if documents else ():
        hint = "Remove it, or look in the chart's values.yaml for the key that does this."
        if unread.instead:
            hint = f"The chart has {listed(unread.instead, 'and', most=3)}."
        message = f"setting {unread.key} has no effect: the chart never reads it"
        yield Finding(message, unread.at, hint, about=documents[0], part=unread.key)
