"""A readiness or liveness probe times out outside 5–10 s, or gives up before 3 attempts.

Why: after a zone loss the survivors carry all the load and answer slowly. With the default
timeout of one second they fail their probes, and are taken out of service in turn.

Bad:
    readinessProbe: {httpGet: {path: /ready, port: 8080}}
Good:
    readinessProbe: {httpGet: {path: /ready, port: 8080}, timeoutSeconds: 5}
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Context, Edit, Field, Finding, Severity, Workload, listed, rule

_SHORTEST, _LONGEST, _ATTEMPTS = 5, 10, 3


@rule("probe-timing", severity=Severity.OFF, per_container=True)
def check(workload: Workload) -> Iterator[Finding]:
    for container in workload.pod.containers:
        probes = [container.at[name] for name in ("readinessProbe", "livenessProbe")]
        faults = [fault for probe in probes if probe for fault in _faults(probe)]
        if faults:
            edits = [edit for _, edit in faults]
            settings = (f"{edit.at.path[-2]}.{edit.at.path[-1]} to {edit.value}" for edit in edits)
            effects = listed(dict.fromkeys(effect for effect, _ in faults))
            yield Finding(
                f"a probe of container {container.name} {effects}",
                edits[0].at,
                f"Set {listed(settings)}.",
                part=container.name,
                fix=edits,
            )


def _faults(probe: Field) -> Iterator[tuple[str, Edit]]:
    timeout_at, attempts_at = probe["timeoutSeconds"], probe["failureThreshold"]
    timeout, attempts = timeout_at.integer or 1, attempts_at.integer or _ATTEMPTS
    nearest = min(max(timeout, _SHORTEST), _LONGEST)
    if timeout != nearest:
        effect = "fails a busy pod" if timeout < nearest else "is slow to notice a hung pod"
        yield f"{effect} (timeoutSeconds: {timeout})", Edit("set", timeout_at, nearest)
    if attempts < _ATTEMPTS:
        effect = f"gives up too early (failureThreshold: {attempts})"
        yield effect, Edit("set", attempts_at, _ATTEMPTS)


@check.at_admission
def _in_cel(context: Context) -> api.Admission:
    from reslint.policy import cel

    # The API server has filled in both fields by now.
    is_off = f"""p.timeoutSeconds < {_SHORTEST} || p.timeoutSeconds > {_LONGEST}
        || p.failureThreshold < {_ATTEMPTS}"""
    faults = cel.containers(f"[?c.?readinessProbe, ?c.?livenessProbe].exists(p, {is_off})")
    # Its only faults are in probes that it lacked.
    hidden = cel.containers(
        f"""new.containers.exists(n, n.name == c.name
            && !(has(c.readinessProbe) && [?n.?readinessProbe].exists(p, {is_off}))
            && !(has(c.livenessProbe) && [?n.?livenessProbe].exists(p, {is_off})))"""
    )
    message = (
        "a probe fails busy pods, or misses hung ones. Set timeoutSeconds to"
        f" {_SHORTEST}-{_LONGEST} and failureThreshold to {_ATTEMPTS} or more."
    )
    return api.Admission([api.Validation(faults, message, hidden=hidden)])
