"""Something that bears on survival could not be judged.

It may be an unknown custom resource with a pod template or a replica count, a custom scheduler,
a PersistentVolumeClaim that is not in the release, or embedded configuration that cannot be read.
A release gets one finding for the workloads with too many placements to try. It is a warning if
only the end of an update is unknown.

Each finding says how to settle it. Where the manifests cannot, check the running pods with
`reslint verify`, and waive the finding: the verdict then stays `unknown`, and `check` passes.

Why: what is unknown is never reported as safe.

Bad:
    schedulerName: volcano
Good:
    schedulerName: default-scheduler
"""

from collections.abc import Iterator
from functools import partial

from reslint import api
from reslint.api import Context, Document, Field, Finding, Release, Scope, Workload, listed, rule
from reslint_rules.advice.capacity import on_the_nodes
from reslint_rules.advice.snippets import keys_of

_unjudged = partial(Finding, is_unjudged=True)


@rule(
    "not-understood",
    scope=Scope.RELEASE,
    bears_on_verdict=True,
    was_a_warning=True,
    ci_only="tells what CI could not judge",
)
def check(release: Release, context: Context) -> Iterator[Finding]:
    for workload in release.workloads:
        is_simulated = workload.type is api.WorkloadType.SCALABLE
        found = context.simulator.unsupported(workload) if is_simulated else workload.unsupported
        yield from (_finding(unsupported, workload) for unsupported in found)
    yield from _unsettled(release.scalable, context)
    for workload in release.skipped:
        yield from (_finding(unsupported, workload) for unsupported in workload.unsupported)
    for document in release.documents:
        if (pods := _unknown_pods(document, context)) is not None:
            sign = "" if pods.path == ("kind",) else f" ({pods})"
            message = f"it is not judged: the unknown kind {document.kind} seems to run pods{sign}"
            hint = "Describe the kind under `kinds` in .reslint.yaml, or waive this finding."
            if document.group == "template.openshift.io":
                hint = "Check the output of `oc process` instead."
            yield _unjudged(message, pods, hint)
    inventory, addresses = release.inventory, release.of_cluster(api.Addresses)
    for unread in (*addresses.unsupported, *api.unreadable_ceph_pools(inventory)):
        if not inventory.is_given(unread.at.document):
            yield _finding(unread, unread.at.document)


def _finding(unsupported: api.Unsupported, about: Workload | Document) -> Finding:
    at = unsupported.at
    return _unjudged(unsupported.message, at, unsupported.hint, about=about, part=keys_of(at))


def _unsettled(workloads: list[Workload], context: Context) -> Iterator[Finding]:
    """A crowded cluster leaves many workloads open for one reason, so it is told once."""
    simulator = context.simulator
    verdicts = {
        w: simulator.survival(w).verdict for w in workloads if simulator.is_start_in_doubt(w)
    }
    # One that is shown not to survive has a graver finding.
    starts = [w for w, verdict in verdicts.items() if verdict in ("unknown", "survives")]
    updates = [w for w in workloads if simulator.outcome(w).is_rollout_in_doubt]
    claims = [f"all pods of {_names(starts)} start"] if starts else []
    claims += [f"an update of {_names(updates)} finishes"] if updates else []
    if claims:
        first = (starts + updates)[0]
        yield _unjudged(
            f"it is not known whether {', or '.join(claims)}: there are too many placements to try",
            first.floor_at,
            "Add nodes, or loosen the constraints. Or check the running pods with reslint verify,"
            " then waive this finding.",
            about=first,
            part="placements",
            is_mild="unknown" not in verdicts.values(),
            shared_cause=on_the_nodes(
                "it is not known whether all pods of {targets} start and can be updated:"
                " there are too many placements to try",
                "placements",
                first,
                context,
            ),
        )


def _names(workloads: list[Workload]) -> str:
    return listed(dict.fromkeys(workload.name for workload in workloads))


def _unknown_pods(document: Document, context: Context) -> Field | None:
    sign = context.sign_of_pods(document)
    # A misspelt apiVersion is `invalid-manifest`'s to report.
    refusals = context.refusals(document) if sign is not None else ()
    return None if any(refusal.at.path == ("apiVersion",) for refusal in refusals) else sign
