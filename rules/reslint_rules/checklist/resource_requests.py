"""A container ends up without a cpu or memory request.

Init containers and sidecars count. A limit, a LimitRange or pod-level resources may supply it.

Why: the scheduler takes such a pod to need nothing, and packs it onto nodes that are full. When
a zone is lost and the other nodes fill up, it is the first that the kubelet evicts.

Bad:
    resources: {}
Good:
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 256Mi}}
"""

from collections.abc import Iterator, Mapping

from reslint import api
from reslint.api import Context, Edit, Finding, Option, Scope, Workload, listed, rule
from reslint_rules.advice.snippets import short

OPTIONS = {"require_cpu_limit": Option(False, "ask for a cpu limit too")}


@rule(
    "resource-requests",
    scope=Scope.WORKLOAD,
    options=OPTIONS,
    fix_needs="Give sizes with --cpu and --memory, or under fix in the config.",
)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    pod, wants_limit = workload.pod, context.options["resource-requests"]["require_cpu_limit"]
    for container in pod.containers:
        missing = [
            ("requests", name)
            for name in ("cpu", "memory")
            if not _is_set(name, container.requests, pod.resources.requests)
        ]
        if wants_limit and not _is_set("cpu", container.limits, pod.resources.limits):
            missing.append(("limits", "cpu"))
        if missing:
            yield _finding(container, missing, context)


def _is_set(name: str, own: Mapping[str, api.Amount], of_the_pod: Mapping[str, api.Amount]) -> bool:
    """Zero counts as unset. What is no quantity is `invalid-manifest`'s to report."""
    return any(name in amounts and amounts[name].value != 0 for amounts in (own, of_the_pod))


def _finding(container: api.Container, missing: list[tuple[str, str]], context: Context) -> Finding:
    at = container.resources_at
    effect = "the pod may be put on a full node, and evicted first"
    if missing == [("limits", "cpu")]:
        effect = "the pod may use all of its node's cpu"
    keys = [f"{section}.{name}" for section, name in missing]
    who = f"{'init ' if container.is_init else ''}container {container.name}"
    message = f"{effect}: {who} has no {listed(keys, 'or')}"
    sizes = {"cpu": context.settings.fix.cpu, "memory": context.settings.fix.memory}
    if ("requests", "memory") in missing and "memory" not in container.limits:
        missing = [*missing, ("limits", "memory")]
        keys.append("an equal limits.memory")
    # A size is never guessed: it comes from the container's own limit, or from the user.
    sizes |= {name: str(limit) for name, limit in container.limits.items() if limit.value}
    fix = [Edit("set", at[section][name], sizes[name]) for section, name in missing if sizes[name]]
    hint = f"In {short(at)} set {listed(keys)}."
    return Finding(message, at["requests"] or at, hint, part=container.name, absent=True, fix=fix)


@check.at_admission
def _in_cel(context: Context) -> api.Admission:
    from reslint.policy import cel

    wanted = [(cel.request, "cpu"), (cel.request, "memory")]
    hint = "requests.cpu and requests.memory"
    if context.options["resource-requests"]["require_cpu_limit"]:
        wanted, hint = [*wanted, (cel.limit, "cpu")], "requests.cpu, requests.memory and limits.cpu"
    lacks_one = "\n|| ".join(
        f"""!{cel.is_positive(amount("c.resources", name))}
            && !{cel.is_positive(amount("w.resources", name))}"""
        for amount, name in wanted
    )
    message = f"the pods may be put on a full node. In each container's resources set {hint}."
    reason = "since admission cannot see a LimitRange"
    return api.Admission([api.Validation(cel.containers(lacks_one), message, only_warns=reason)])
