"""Quantities that are valid, and surely not what was meant."""

from collections.abc import Iterator

from reslint.model.kube.pod import Pod
from reslint.model.kube.quantity import UNIT, parse_quantity
from reslint.read.document import Field

_LEAST_BYTES = 2**20 * UNIT * 9 // 10
_MOST_MEMORY = 2**46 * UNIT
_SUSPECT_CORES = 100 * UNIT
#: A mistake of up to this many cores may still fit one of the largest nodes.
_MOST_CORES = 192 * UNIT


def misreading_of(
    resource: str, written: object, *, is_total: bool = False
) -> tuple[str, str] | None:
    """What the quantity really means, and the unit that was probably meant."""
    amount = parse_quantity(written)
    if not amount or amount < 0 or amount.bit_length() > 100:
        return None
    if resource == "cpu":
        has_byte_unit = str(written).endswith(("i", "k", "M", "G", "T"))
        is_bare_millicores = not is_total and amount >= _SUSPECT_CORES and amount % (50 * UNIT) == 0
        if has_byte_unit or is_bare_millicores:
            return f"{amount // UNIT:,} cores, which no node has", "m"
    elif resource in ("memory", "storage", "ephemeral-storage"):
        if amount < _LEAST_BYTES:
            is_small = str(written).isdigit() and amount <= 32 * UNIT
            return f"{amount / UNIT:g} bytes", "Gi" if is_small or resource == "storage" else "Mi"
        if resource == "memory" and amount > _MOST_MEMORY and not is_total:
            return "more than any node has", "Mi"
    return None


def fatal_quantities(pod: Pod) -> Iterator[Field]:
    """The memory limits that no container starts under, and the requests that no node can meet."""
    for requests, limits in (*((c.requests, c.limits) for c in pod.containers), pod.resources):
        limit = limits.get("memory")
        if limit and limit.value and 0 < limit.value < _LEAST_BYTES:
            yield limit.at
        for resource, most in (("cpu", _MOST_CORES), ("memory", _MOST_MEMORY)):
            if resource in requests:
                amount, at = requests[resource]
                if (amount or 0) > most and misreading_of(resource, at.value):
                    yield at
