"""A quantity is valid, but surely has the wrong unit.

It is an error where no pod of a workload can start for it. The workload's verdict is then `down`.

Why: `m` means thousandths, so `memory: 512m` is half a byte and the container cannot start.
`cpu: 100Mi` is a hundred million cores, and the pod stays Pending.

Bad:
    resources: {requests: {cpu: 100m, memory: 512m}}
Good:
    resources: {requests: {cpu: 100m, memory: 512Mi}}
"""

import re
from collections.abc import Iterator

from reslint import api
from reslint.api import Document, Field, Finding, Release, Scope, Severity, Workload, replace, rule


@rule(
    "implausible-quantity",
    severity=Severity.WARNING,
    scope=Scope.RELEASE,
    bears_on_verdict=True,
    ci_only="needs the YAML text",
)
def check(release: Release) -> Iterator[Finding]:
    for workload in (*release.workloads, *release.skipped):
        pod = workload.pod
        fatal = list(api.fatal_quantities(pod)) if workload.keeps_running else []
        owners = [(container.name, container.resources_at) for container in pod.containers]
        if pod.resources.requests:
            owners.append(("(the pod)", pod.fields.spec["resources"]))
        for owner, resources in owners:
            for finding in _wrong_units(resources, workload, owner):
                yield _stopping(finding) if _is_among(finding.at, fatal) else finding
        if default := next((at for at in fatal if at.document.kind == "LimitRange"), None):
            source = f"the {default.path[-1]} of LimitRange {default.document.name}"
            message, hint = f"{source} has the wrong unit", f"Correct {default.as_written}."
            yield _stopping(Finding(message, default, hint, about=workload, part="default"))
        for claim in workload.claims:
            if claim.per_pod:
                yield from _wrong_units(claim.spec["resources"], workload, claim.name)
    for document in release.documents:
        if document.kind == "PersistentVolumeClaim":
            yield from _wrong_units(document["spec"]["resources"], document)
        elif document.kind == "LimitRange":
            for item in document["spec"]["limits"]:
                yield from _wrong_units(item, document, item["type"].text)
        elif document.kind == "ResourceQuota":
            yield from _wrong_units(document["spec"], document)


def _is_among(found: Field, fatal: list[Field]) -> bool:
    """A request and its limit share one finding."""
    return any((at.path[:-2], at.path[-1]) == (found.path[:-2], found.path[-1]) for at in fatal)


def _stopping(finding: Finding) -> Finding:
    message = f"no pod can start: {finding.message}"
    return replace(finding, message=message, is_grave=True, stops_pods=True)


def _wrong_units(
    resources: Field, about: Workload | Document, owner: str = ""
) -> Iterator[Finding]:
    """One finding for each resource, however many of the sections repeat the mistake."""
    seen = set()
    for section, amounts in resources.entries():
        if section == "maxLimitRequestRatio":  # factors, not amounts
            continue
        for key, at in amounts.entries():
            name = key.rpartition(".")[2]
            misreading = api.misreading_of(name, at.value, is_total=section == "hard")
            if misreading and name not in seen:
                seen.add(name)
                meaning, unit = misreading
                number = re.sub(r"[A-Za-z]+$", "", at.as_written)
                message = f"{key}: {at.as_written} is {meaning}"
                hint = f"Write {number}{unit}, if that is what you meant."
                yield Finding(message, at, hint, about=about, part=f"{owner} {name}")
