"""Pieces of a finding that several rules write alike."""

from collections.abc import Iterable

from reslint.api import Field, Harmful, Workload, listed


def short(field: Field) -> str:
    """A field's path from the pod's spec, where a reader needs no more to find it."""
    if field.path[1:2] in (("override",), ("statefulSet",)):
        return str(field)  # An operator's patch, which the resource may not have yet.
    return str(field).rpartition("template.spec.")[2]


def not_before(first: str) -> Harmful:
    """In place of a fix whose hint starts with what has to be done first."""
    return Harmful(f"{first[0].lower()}{first[1:].rstrip('. ')}")


def keys_of(field: Field) -> str:
    """A field's path as a finding's `part`. It has no list index, which any edit may shift."""
    return ".".join(step for step in field.path if isinstance(step, str))


def names_of_parts(parts: Iterable[Workload]) -> str:
    """The workloads that make up one quorum or one zone group."""
    return listed(part.component or part.name for part in parts)
