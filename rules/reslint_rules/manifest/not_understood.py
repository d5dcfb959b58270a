"""Something that bears on survival could not be judged.

It may be an unknown custom resource with a pod template or a replica count, a custom scheduler,
a claim that is not in the release, or embedded configuration that cannot be read. A release gets
one finding for the workloads whose placements are too many to try, and one for those whose
surviving pods may be preempted. It is a warning where only the end of an update is in doubt.

Each finding says how to settle it. Where the manifests cannot, check the running pods with
`reslint verify`, and waive the finding: the verdict then stays `unknown`, and `check` passes.

Why: what is unknown is never reported as safe.

Bad:
    schedulerName: volcano
Good:
    schedulerName: default-scheduler
"""

from collections.abc import Iterator
from dataclasses import replace

from reslint.api import (
    Context,
    Document,
    Field,
    Finding,
    Platform,
    Release,
    Scope,
    Unsupported,
    Workload,
    WorkloadType,
    listed,
    rule,
)


@rule(
    "not-understood",
    scope=Scope.RELEASE,
    bears_on_verdict=True,
    was_a_warning=True,
    ci_only="tells what CI could not judge",
)
def check(release: Release, context: Context) -> Iterator[Finding]:
    return (replace(finding, is_unjudged=True) for finding in _findings(release, context))


def _findings(release: Release, context: Context) -> Iterator[Finding]:
    for workload in release.workloads:
        is_simulated = workload.type is WorkloadType.SCALABLE
        for doubt in (
            context.simulator.unsupported(workload) if is_simulated else workload.unsupported
        ):
            yield _finding(doubt, workload)
    yield from _unsettled(release.scalable, context)
    for workload in release.skipped:
        yield from (_finding(doubt, workload) for doubt in workload.unsupported)
    for document in release.documents:
        if (pods := _unknown_pods(document, context)) is not None:
            sign = "" if pods.path == ("kind",) else f" ({pods})"
            message = f"{document.kind} seems to run pods{sign}, which are not judged"
            hint = "Describe the kind under `kinds` in .reslint.yaml, or waive this finding."
            if document.group == "template.openshift.io":
                hint = "Check the output of `oc process` instead."
            yield Finding(message, pods, hint)
    for doubt in Platform(release).unsupported():
        yield _finding(doubt, doubt.at.document)


def _finding(doubt: Unsupported, about: Workload | Document) -> Finding:
    keys = ".".join(step for step in doubt.at.path if isinstance(step, str))
    return Finding(doubt.message, doubt.at, doubt.hint, about=about, part=keys)


def _unsettled(services: list[Workload], context: Context) -> Iterator[Finding]:
    """A crowded cluster leaves many workloads open for one reason, so it is told once."""
    simulator = context.simulator
    starts = list(filter(simulator.is_start_in_doubt, services))
    updates = [service for service in services if simulator.outcome(service).is_rollout_in_doubt]
    claims = [f"all pods of {_names(starts)} start"] if starts else []
    claims += [f"an update of {_names(updates)} finishes"] if updates else []
    if claims:
        first = (starts + updates)[0]
        yield Finding(
            f"too many placements to try: it is not shown that {', or that '.join(claims)}",
            first.floor_at,
            "Add nodes, or loosen the constraints. Or check the running pods with reslint verify,"
            " then waive this finding.",
            about=first,
            part="placements",
            is_mild=not starts,
        )
    if victims := list(filter(simulator.may_be_preempted, services)):
        loss = "zone" if context.cluster.has_zones else "node"
        left = f"what is left of {_names(victims)}"
        message = f"after a {loss} loss, pods of higher priority may preempt {left}"
        at, hint = victims[0].pod.fields.priority_class, "Add nodes, or raise the priority."
        yield Finding(message, at, hint, about=victims[0], part="preemption")


def _names(workloads: list[Workload]) -> str:
    return listed(dict.fromkeys(workload.name for workload in workloads))


def _unknown_pods(document: Document, context: Context) -> Field | None:
    sign = context.sign_of_pods(document)
    # A misspelt apiVersion is `invalid-manifest`'s to report.
    refusals = context.refusals(document) if sign is not None else ()
    return None if any(refusal.at.path == ("apiVersion",) for refusal in refusals) else sign
