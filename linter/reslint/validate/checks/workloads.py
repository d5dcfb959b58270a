"""Controllers: their selectors, their update strategies and what they ask of their pods."""

from collections.abc import Collection

from reslint.model.kube.strategy import STATEFUL_MAX_UNAVAILABLE_SINCE
from reslint.selector import Requirement
from reslint.validate.checks.pods import pod_faults
from reslint.validate.checks.registry import checks
from reslint.validate.faults import Fault, Faults, Stage, Struct, forbidden, missing, under
from reslint.validate.syntax import count_or_percent_to_100
from reslint.wording import shortened

_DEFAULT_DEADLINE = 600
_LONGEST_LABEL = 63
# Controllers add 11 characters to these names, and use the result as a label.
_LONGEST_STEM = 52

_ADDED_LABELS = {
    "DaemonSet": ("controller-revision-hash", "pod-template-generation"),
    "Deployment": ("pod-template-hash",),
    "StatefulSet": ("controller-revision-hash", "statefulset.kubernetes.io/pod-name"),
}


@checks("DaemonSet", "Deployment", "ReplicaSet", "ReplicationController")
def _controller(workload: Struct, minor: int, claims: Collection[str] = ()) -> Faults:
    """A workload whose pods run until they are replaced."""
    spec, kind = workload["spec"], workload["kind"]
    labels = (spec["template"].get("metadata") or {}).get("labels") or {}
    if kind == "ReplicationController":
        selector = {"matchLabels": spec.get("selector") or labels}
    else:
        selector = spec["selector"]
    yield from under(_selector_faults(selector, labels), "spec", "selector")
    pod, place = spec["template"]["spec"], ("spec", "template", "spec")
    keys = {*labels, *_ADDED_LABELS.get(kind, ())}
    yield from under(pod_faults(pod, keys, minor, claims), *place)
    if pod.get("restartPolicy") in ("Never", "OnFailure"):
        yield Fault((*place, "restartPolicy"), f"must be Always in a {kind}", "Remove it.")
    if pod.get("activeDeadlineSeconds"):
        yield forbidden(*place, "activeDeadlineSeconds", when=f"in a {kind}")
    if pod.get("ephemeralContainers"):
        yield forbidden(*place, "ephemeralContainers", when="in a template")


def _selector_faults(selector: Struct, labels: Struct) -> Faults:
    wanted, expressions = selector.get("matchLabels") or {}, selector.get("matchExpressions") or ()
    if not wanted and not expressions:
        yield Fault((), "is empty", "Select the labels of the pod template.")
    if not expressions and wanted.items() <= labels.items():
        return
    requirements = [Requirement(key, "In", (value or "",)) for key, value in wanted.items()]
    requirements += [
        Requirement(item["key"], item["operator"], tuple(v or "" for v in item.get("values") or ()))
        for item in expressions
        if _is_complete(item)
    ]
    present = {key: value or "" for key, value in labels.items()}
    if unmet := next((r for r in requirements if not r.matches(present)), None):
        has = f"{unmet.key}={present[unmet.key]}" if unmet.key in present else "no such label"
        text = f"asks for {shortened(str(unmet))}, but the pod template has {shortened(has)}"
        yield Fault((), text, "Make spec.template.metadata.labels agree with the selector.")


def _is_complete(requirement: Struct) -> bool:
    """One that is not has a refusal of its own."""
    operators = ("In", "NotIn") if requirement.get("values") else ("Exists", "DoesNotExist")
    return requirement["operator"] in operators


@checks("StatefulSet")
def _stateful_set(workload: Struct, minor: int) -> Faults:
    claims = []
    for index, claim in enumerate(workload["spec"].get("volumeClaimTemplates") or ()):
        name = (claim.get("metadata") or {}).get("name")
        if not name:
            place = ("spec", "volumeClaimTemplates", index, "metadata", "name")
            yield missing(*place, stage=Stage.POD)
            return
        claims.append(name)
    yield from _controller(workload, minor, claims)
    yield from _name_length(workload, _LONGEST_STEM, Stage.POD)


def _name_length(workload: Struct, longest: int, stage: Stage = Stage.VALUE) -> Faults:
    length = len((workload.get("metadata") or {}).get("name") or "")
    if length > longest:
        text = f"has {length} characters, and a {workload['kind']}'s name may have {longest}"
        yield Fault(("metadata", "name"), text, "Shorten it.", stage)


@checks("DeploymentSpec")
def _deployment_spec(spec: Struct, _minor: int) -> Faults:
    deadline, ready = spec.get("progressDeadlineSeconds"), spec.get("minReadySeconds") or 0
    if (_DEFAULT_DEADLINE if deadline is None else deadline) <= ready:
        text = "must be greater than minReadySeconds"
        yield Fault(("progressDeadlineSeconds",), text, f"Set it above {ready}.")


def _is_zero(value: object) -> bool:
    return value == 0 or (type(value) is str and value.endswith("%") and not value.strip("0%"))


@checks("DeploymentStrategy")
def _deployment_strategy(strategy: Struct, _minor: int) -> Faults:
    rolling = strategy.get("rollingUpdate")
    if rolling is None:
        return
    if strategy.get("type") == "Recreate":
        yield forbidden("rollingUpdate", when="with type Recreate")
    elif _is_zero(rolling.get("maxSurge")) and _is_zero(rolling.get("maxUnavailable")):
        yield _both_zero()


def _both_zero() -> Fault:
    text = "cannot be 0 when maxSurge is 0"
    return Fault(("rollingUpdate", "maxUnavailable"), text, "Set one of the two to 1.")


@checks("DaemonSetUpdateStrategy")
def _daemon_strategy(strategy: Struct, _minor: int) -> Faults:
    rolling = strategy.get("rollingUpdate")
    if not rolling or strategy.get("type") == "OnDelete":
        return
    surges = rolling.get("maxSurge") is not None and not _is_zero(rolling["maxSurge"])
    if _is_zero(rolling.get("maxUnavailable")):
        if not surges:
            yield _both_zero()
    elif surges and not count_or_percent_to_100(rolling["maxSurge"]):
        text = "needs maxUnavailable to be 0 in a DaemonSet"
        yield Fault(("rollingUpdate", "maxSurge"), text, "Set maxUnavailable: 0.")


@checks("StatefulSetUpdateStrategy")
def _stateful_strategy(strategy: Struct, minor: int) -> Faults:
    rolling = strategy.get("rollingUpdate")
    if rolling is None:
        return
    unavailable, place = rolling.get("maxUnavailable"), ("rollingUpdate", "maxUnavailable")
    if strategy.get("type") == "OnDelete":
        yield forbidden("rollingUpdate", when="with type OnDelete")
    elif unavailable is not None and minor >= STATEFUL_MAX_UNAVAILABLE_SINCE:
        yield from under(count_or_percent_to_100(unavailable), *place)
        if _is_zero(unavailable):
            yield Fault(place, "cannot be 0", "Use 1 or more.")


@checks("JobSpec")
def _job_spec(spec: Struct, minor: int) -> Faults:
    pod, place = spec["template"]["spec"], ("template", "spec")
    labels = (spec["template"].get("metadata") or {}).get("labels") or {}
    yield from under(pod_faults(pod, labels, minor), *place)
    if (pod.get("restartPolicy") or "Always") == "Always":
        text = "must be Never or OnFailure in a Job"
        yield Fault((*place, "restartPolicy"), text, "Set restartPolicy: Never.")
    elif spec.get("podFailurePolicy") is not None and pod["restartPolicy"] == "OnFailure":
        text = "must be Never with a podFailurePolicy"
        yield Fault((*place, "restartPolicy"), text, "Set restartPolicy: Never.")
    is_open_ended = spec.get("completions") is None and spec.get("parallelism") is not None
    if spec.get("completionMode") == "Indexed" and is_open_ended:
        yield missing("completions", when="with completionMode Indexed")


@checks("Job")
def _job(job: Struct, _minor: int) -> Faults:
    if not job["spec"].get("manualSelector"):
        yield from _name_length(job, _LONGEST_LABEL)


@checks("CronJob")
def _cron_job(job: Struct, minor: int) -> Faults:
    from reslint.validate.checks.schedule import schedule_faults

    yield from _name_length(job, _LONGEST_STEM)
    yield from under(schedule_faults(job["spec"]["schedule"], minor), "spec", "schedule")
