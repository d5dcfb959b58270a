"""A container has no readiness probe, or no liveness probe.

Why: without a readiness probe, a replacement gets traffic before it can serve, and a rollout or
a drain moves on too early. Without a liveness probe, a hung container is never restarted.

Bad:
    readinessProbe: null
Good:
    readinessProbe: {httpGet: {path: /ready, port: 8080}, timeoutSeconds: 5}
    livenessProbe: {httpGet: {path: /live, port: 8080}, timeoutSeconds: 5}
"""

from collections.abc import Iterator

from reslint.api import Admission, Context, Finding, Severity, Validation, Workload, listed, rule

_EFFECTS = {
    "readinessProbe": "gets traffic before it can serve",
    "livenessProbe": "is not restarted if it hangs",
}


@rule("probe-missing", severity=Severity.OFF)
def check(workload: Workload) -> Iterator[Finding]:
    for container in workload.pod.containers:
        # An operator sets the probes of the containers that it makes itself.
        if container.is_init or not container.at["image"]:
            continue
        if missing := [probe for probe in _EFFECTS if not container.at[probe]]:
            effects = listed(_EFFECTS[probe] for probe in missing)
            yield Finding(
                f"container {container.name} {effects}: it has no {listed(missing, 'or')}",
                container.at[missing[0]],
                f"Add a {listed(missing, 'and a')}, with timeoutSeconds: 5.",
                part=container.name,
                absent=True,
            )


@check.at_admission
def _in_cel(context: Context) -> Admission:
    faults = """w.pod.containers.filter(c, !has(c.readinessProbe) || !has(c.livenessProbe))
        .map(c, 'container ' + c.name)"""
    message = (
        "a container may get traffic too early, or hang unnoticed. Give it a readinessProbe and a"
        " livenessProbe, with timeoutSeconds: 5."
    )
    return Admission([Validation(faults, message)])
