"""A PodDisruptionBudget, an autoscaler or a Service matches no workload.

A Service is reported if a webhook that fails closed, an Ingress or a route leads to it, or if it
nearly matches a workload. It is not if its pods may get the label as they run, or be an operator's.
A near match is an error if an entry point leads to the Service.

Why: it looks like protection and gives none, or leaves healthy pods without a request. Most often
a name or a label changed on one side.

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

from reslint import api
from reslint.api import (
    Context,
    Finding,
    Release,
    Scope,
    Selector,
    Service,
    Severity,
    Workload,
    listed,
    rule,
)
from reslint_rules.advice.entry_points import entered_services
from reslint_rules.advice.operators import namespaces_of_unknown_operators
from reslint_rules.advice.selectors import mismatch

#: Labels that a pod has from its template or not at all.
_WRITTEN_LABELS = (
    "app",
    "name",
    "component",
    "instance",
    "tier",
    "run",
    "k8s-app",
    "release",
    "version",
)
_MOST_COMPARED = 50


@rule(
    "selects-nothing", severity=Severity.WARNING, scope=Scope.RELEASE, needs_all_environments=True
)
def check(release: Release, context: Context) -> Iterator[Finding]:
    services = chain(_behind_webhooks(release), _services(release, context))
    for finding in chain(_budgets(release), _autoscalers(release), services):
        if not release.inventory.is_given(finding.at.document):
            yield finding


def _budgets(release: Release) -> Iterator[Finding]:
    for budget in release.budgets:
        document, namespace = budget.document, release.namespace_of(budget.document)
        if budget.is_from_operator or api.select_pods(release.pods, namespace, budget.selector):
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
            hint = "Name the workload to scale" + (f", such as {names}." if names else ".")
        yield Finding(f"it scales nothing: {cause}", at, hint)


def _behind_webhooks(release: Release) -> Iterator[Finding]:
    for service, webhook in release.services_without_pods.items():
        at = service["spec"]["selector"]
        yield Finding(
            f"the API server refuses every request that webhook {webhook.name} covers: no pod in"
            f" {release.namespace_of(service)} has {Selector.of(at.labels)}",
            at,
            "Select the labels of the pods that serve the webhook.",
        )


def _services(release: Release, context: Context) -> Iterator[Finding]:
    unmatched = [
        service
        for service in release.services.written_in(release.documents)
        if service.selector and not (service.selected.workloads or service.selected.role_labels)
        if service.document not in release.services_without_pods
    ]
    if not unmatched:
        return
    operated = namespaces_of_unknown_operators(release, context)
    # An operator may also run pods that the description of its kind leaves out.
    operated |= {w.namespace for w in release.workloads if api.is_built_by_operator(w)}
    routed = {b.service for e in release.entry_points if e.kind != "Service" for b in e.backends}
    entered = release.of_cluster(entered_services)
    for service in unmatched:
        near = _nearest(service, release)
        selector, at = Selector.of(service.selector), service.document["spec"]["selector"]
        if near is None:
            has_pods = release.pods.select(service.namespace, Selector())
            if has_pods and service in routed and service.namespace not in operated:
                cause = f"no pod in {service.namespace} has {selector}"
                yield Finding(f"it has no endpoint: {cause}", at, "Select a pod template's labels.")
        elif near.namespace != service.namespace:
            yield Finding(
                f"it has no endpoint: it is in {service.namespace}, and {near} in {near.namespace}",
                service.document["metadata"]["namespace"],
                f"Put it in namespace {near.namespace}.",
                is_grave=service in entered,
            )
        elif service.namespace not in operated or (
            near.name == service.name and not api.is_built_by_operator(near)
        ):
            unmet = selector.unmet(near.pod.labels)
            if any(_is_written(wanted.key, near) for wanted in unmet):
                message = f"it has no endpoint: for {near}, {mismatch('selector', selector, near)}"
                hint = "Select a pod template's labels."
                yield Finding(message, at[unmet[0].key], hint, is_grave=service in entered)


def _nearest(service: Service, release: Release) -> Workload | None:
    """The workload that a Service was probably meant for."""
    namespace, labels, pods = service.namespace, service.selector, release.pods
    selector = Selector.of(labels)
    sharing = [
        workload
        for key, value in labels.items()
        for workload in pods.select(namespace, Selector.of({key: value}))[:_MOST_COMPARED]
    ]
    namesakes = [
        workload
        for workload in pods.select(namespace, Selector())[:_MOST_COMPARED]
        if workload.name == service.name
        or any(_is_typo(value, workload.pod.labels.get(key, "")) for key, value in labels.items())
    ]
    elsewhere = pods.select(release.inventory.default_namespace, selector)[:1]
    near = (*elsewhere, *namesakes, *sharing)
    return min(
        (w for w in near if release.inventory.may_serve(w.document, service.document)),
        key=lambda w: (len(selector.unmet(w.pod.labels)), w.name != service.name),
        default=None,
    )


def _is_typo(written: str, meant: str) -> bool:
    is_alike = sorted(written.lower()) == sorted(meant.lower())
    return is_alike or (
        abs(len(written) - len(meant)) < 2 and bool(api.suggestion(written, [meant]))
    )


def _is_written(key: str, workload: Workload) -> bool:
    """False for a label that something may add to the pods as they run."""
    is_usual = key.removeprefix("app.kubernetes.io/") in _WRITTEN_LABELS
    return is_usual or key in workload.pod.labels or bool(api.suggestion(key, workload.pod.labels))
