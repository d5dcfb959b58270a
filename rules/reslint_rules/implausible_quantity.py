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
from reslint.model.quantity import UNIT, parse_quantity

_LEAST_BYTES = 2**20 * UNIT * 9 // 10
_MOST_MEMORY = 2**46 * UNIT
_SLIPPED_CORES = 100 * UNIT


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
            if name not in seen and (slip := _slip(name, written, is_total=section == "hard")):
                seen.add(name)
                at = resources[section][key]
                meaning, unit = slip
                number = re.sub(r"[A-Za-z]+$", "", at.as_written)
                message = f"{key}: {at.as_written} is {meaning}"
                hint = f"Did you mean {number}{unit}?"
                yield Finding(message, at, hint, about=about, part=f"{owner} {name}")


def _slip(resource: str, written: object, *, is_total: bool) -> tuple[str, str] | None:
    """What the quantity really means, and the unit that was probably meant."""
    amount = parse_quantity(written)
    if not amount or amount < 0 or amount.bit_length() > 100:
        return None
    if resource == "cpu":
        has_byte_unit = str(written).endswith(("i", "k", "M", "G", "T"))
        is_bare_millicores = not is_total and amount >= _SLIPPED_CORES and amount % (50 * UNIT) == 0
        if has_byte_unit or is_bare_millicores:
            return f"{amount // UNIT:,} cores, which no node has", "m"
    elif resource in ("memory", "storage", "ephemeral-storage"):
        if amount < _LEAST_BYTES:
            is_small = str(written).isdigit() and amount <= 32 * UNIT
            return f"{amount / UNIT:g} bytes", "Gi" if is_small or resource == "storage" else "Mi"
        if resource == "memory" and amount > _MOST_MEMORY and not is_total:
            return "more than any node has", "Mi"
    return None
