"""A quantity is valid, but surely a slip.

Why: `m` means thousandths, so `memory: 512m` is half a byte and the container cannot start.
`cpu: 100Mi` is a hundred million cores, and the pod stays Pending.

Bad:
    resources: {requests: {cpu: 100m, memory: 512m}}
Good:
    resources: {requests: {cpu: 100m, memory: 512Mi}}
"""

import re
from collections.abc import Iterator

from reslint.api import Document, Field, Finding, Release, Scope, Severity, Workload, rule
from reslint_rules.advice.slips import slip_in


@rule("implausible-quantity", severity=Severity.WARNING, scope=Scope.RELEASE, group="Manifest")
def check(release: Release) -> Iterator[Finding]:
    for workload in (*release.workloads, *release.skipped):
        for container in workload.pod.containers:
            yield from _slips(container.resources_at, workload, container.name)
        for claim in workload.claims:
            if claim.per_pod:
                yield from _slips(claim.spec["resources"], workload, claim.name)
    for document in release.documents:
        if document.kind == "PersistentVolumeClaim":
            yield from _slips(document["spec"]["resources"], document)
        elif document.kind == "LimitRange":
            for item in document["spec"]["limits"]:
                yield from _slips(item, document, item["type"].text)
        elif document.kind == "ResourceQuota":
            yield from _slips(document["spec"], document)


def _slips(resources: Field, about: Workload | Document, owner: str = "") -> Iterator[Finding]:
    """One finding for each resource, however many of the sections repeat the slip."""
    seen = set()
    for section, amounts in resources.value.items() if isinstance(resources.value, dict) else ():
        if section == "maxLimitRequestRatio":  # factors, not amounts
            continue
        for key, written in amounts.items() if isinstance(amounts, dict) else ():
            name = key.rpartition(".")[2]
            if name not in seen and (slip := slip_in(name, written, is_total=section == "hard")):
                seen.add(name)
                at = resources[section][key]
                meaning, unit = slip
                number = re.sub(r"[A-Za-z]+$", "", at.as_written)
                message = f"{key}: {at.as_written} is {meaning}"
                hint = f"Did you mean {number}{unit}?"
                yield Finding(message, at, hint, about=about, part=f"{owner} {name}")
