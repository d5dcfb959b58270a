"""A workload needs another that does not survive, and no other error says so.

It is an error for a need that `reslint/needs` declares, and a warning for one that is inferred from
the manifests. It tells of a loss that nothing else would: that of a singleton, of a workload whose
own finding is waived or in the baseline, or of one that is not checked in this run. Callers that
share a cause get one finding. `reslint/optional` names the Services that a workload can do without.

An entry point needs its backends. It gets the finding where they are a bare Pod, a DaemonSet in one
zone, or one zone's workload of several. It is a warning where they are Jobs.

Why: pods that are left answer no request while their database is gone.

Bad:
    # The Service store selects one pod.
    metadata: {annotations: {reslint/needs: store}}
Good:
    metadata: {annotations: {reslint/optional: store}}
"""

from collections.abc import Iterator

from reslint.api import Context, EntryPoint, Finding, Release, Scope, Workload, WorkloadType, rule
from reslint_rules.advice.entry_points import entered_workloads

_STATES = {"down": "is down", "at-risk": "may be down"}


@rule("dependency-down", scope=Scope.RELEASE, ci_only="needs a simulation")
def check(release: Release, context: Context) -> Iterator[Finding]:
    entered = release.of_cluster(entered_workloads)
    for workload in (*release.workloads, *release.skipped):
        is_replicated = workload.is_replicated and workload.keeps_running
        is_served = workload in entered and workload.singleton is None
        if workload in release.calls and (is_served or is_replicated):
            yield from _needs(workload, context)
    for entry_point in release.entry_points:
        yield from _backends(entry_point, context)


def _backends(entry_point: EntryPoint, context: Context) -> Iterator[Finding]:
    application = context.simulator.application
    failing = application.failing_backends(entry_point) if application else ()
    for service, (at, answer) in {b.service: (b.at, answer) for b, answer in failing}.items():
        workload, state = answer.cause.step.workload, _STATES[answer.verdict]
        if service is None or service.selected.pod_name:
            continue
        selected = (service.alias_of or service).selected.workloads
        if workload is None and all(each.type is WorkloadType.TASK for each in selected):
            message = f"{entry_point.title} {state} even now: {service} leads only to pods that end"
            hint = "Run a workload behind the Service, or remove the route to it."
            yield Finding(message, at, hint, part=service.name, is_mild=True)
        elif workload and (remedy := _remedy(workload, context)):
            yield Finding(
                f"{entry_point.title} {state} if {answer.zone or 'a node'} fails:"
                f" {service} leads only to {workload}",
                at,
                remedy,
                part=service.name,
                follows_from=workload,
            )


def _remedy(backend: Workload, context: Context) -> str:
    """Empty where the loss is the workload's own, which is told or accepted there."""
    if backend.singleton is not None:
        return ""
    if backend.type is WorkloadType.BARE_POD:
        return "Run the pod as a Deployment of several replicas."
    if backend.type is WorkloadType.DAEMON_SET:
        return f"Let {backend} run on more nodes, and in each zone."
    group, entered = backend.zone_group, context.release.of_cluster(entered_workloads)
    # With a way in to each zone, it is for their clients to choose.
    if group and not entered.issuperset(group.members):
        return "Lead the requests to the workloads of every zone."
    return ""


def _needs(workload: Workload, context: Context) -> Iterator[Finding]:
    application = context.simulator.application
    for need in application.failing_needs(workload) if application else ():
        service, cause = need.call.service, need.answer.cause.step.name_from(workload.namespace)
        is_beside = service.namespace == workload.namespace
        name = service.name if is_beside else f"{service.namespace}/{service.name}"
        if need.verdict == "unknown":
            effect, change = "it cannot be judged", f"Settle what was not judged of {cause}."
        elif need.answer.cause.needs_no_failure:
            effect, change = f"it {_STATES[need.verdict]} even now", f"Give {cause} a ready pod."
        else:
            effect = f"it {_STATES[need.verdict]} if {need.answer.zone or 'a node'} fails"
            change = f"Make {cause} survive."
        inferred = "" if need.call.declared else "; the call is inferred from this field"
        yield Finding(
            f"{effect}: {need.in_words}{inferred}",
            need.call.at,
            f"{change} If {workload.name} works without {name}, list that under reslint/optional.",
            about=workload,
            part=name,
            is_mild=not (need.call.declared and need.answer.fall.is_declared),
            follows_from=need.callee,
            is_indirect=need.answer.fall.through is not None,
        )
