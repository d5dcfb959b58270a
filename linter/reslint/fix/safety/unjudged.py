"""The risk of a fix to a part of the pod that no other check looks at, such as its command."""

from collections import defaultdict
from collections.abc import Iterator

from reslint.fix.safety.risk import Risk, object_key
from reslint.fix.state import ReleaseState
from reslint.model.kube.resources import PROBES
from reslint.model.workloads.workload import Workload
from reslint.read.document import FieldPath
from reslint.rule import Edit

_JUDGED_IN_A_POD = (
    *("affinity", "nodeSelector", "priorityClassName", "resources"),
    *("terminationGracePeriodSeconds", "tolerations", "topologySpreadConstraints"),
)
_JUDGED_IN_A_CONTAINER = ("resources", *PROBES)


def unjudged_risks(today: ReleaseState, fixed: ReleaseState) -> Iterator[Risk]:
    """No built-in rule makes such a fix, but a rule of another package may edit anything."""
    edits = defaultdict(list)
    for step in (step for finding in today.report.findings for step in finding.fix):
        if isinstance(step, Edit):
            edits[object_key(step.at.document)].append(step.at)
    for loaded in fixed.releases:
        for workload in (*loaded.release.workloads, *loaded.release.skipped):
            document = workload.pod.fields.spec.document
            for old in edits.get(object_key(document), ()):
                new = document.root.follow(old.path)
                if new.value != old.value and (key := _unjudged_key(workload, old.path)):
                    premise = f"its pods may be replaced, and still work once `{key}` is changed"
                    yield Risk(workload, premise, (new,))


def _unjudged_key(workload: Workload, path: FieldPath) -> str | int | None:
    spec = workload.pod.fields.spec.path
    # An operator's resource has no pod template, and its own settings stand beside the pod's.
    if spec[-2:] != ("template", "spec") or path[: len(spec)] != spec:
        return None
    match path[len(spec) :]:
        case ("containers" | "initContainers", _, key, *_):
            return None if key in _JUDGED_IN_A_CONTAINER else key
        case (key, *_):
            return None if key in _JUDGED_IN_A_POD else key
    return "spec"
