"""Taints, and the tolerations that match them."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import reslint_schemas
from reslint.read.document import Field
from reslint.record import Record
from reslint.selector import Requirement

EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
CONTROL_PLANE_LABELS = ("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master")


class Taint(NamedTuple):
    """One of a node's `taints`."""

    key: str
    value: str
    effect: str

    @classmethod
    def parse(cls, text: str) -> "Taint | None":
        """From kubectl's `key=value:Effect`; None if it does not read so."""
        pair, _, effect = text.rpartition(":")
        key, _, value = pair.partition("=")
        return cls(key, value, effect) if key and effect in EFFECTS else None

    @property
    def is_transient(self) -> bool:
        """Set by a controller for a node's present condition, rather than by its owner."""
        return _is_transient(self.key)

    @property
    def is_control_plane(self) -> bool:
        return self.key in CONTROL_PLANE_LABELS

    def __str__(self) -> str:
        return (
            f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"
        )


def read_taint(field: Field) -> Taint:
    return Taint(field["key"].text, field["value"].as_written, field["effect"].text)


@cache
def _is_transient(key: str) -> bool:
    return re.match("|".join(reslint_schemas.load("taints")["passing"]), key) is not None


#: What Kubernetes puts on a node with `spec.unschedulable`.
CORDON = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")
NOT_READY = Taint("node.kubernetes.io/not-ready", "", "NoSchedule")
#: What Kubernetes puts on a node that has stopped answering.
UNREACHABLE = Taint("node.kubernetes.io/unreachable", "", "NoExecute")


class Toleration(Record):
    """One of a pod's `tolerations`."""

    key: str
    operator: str
    value: str
    effect: str
    seconds: int | None = None

    def matches(self, taint: Taint) -> bool:
        if self.effect not in ("", taint.effect) or self.key not in ("", taint.key):
            return False
        if self.operator in ("Gt", "Lt"):
            return Requirement("", self.operator, (self.value,)).matches({"": taint.value})
        return self.operator == "Exists" or (self.operator == "Equal" and self.value == taint.value)


def read_toleration(field: Field) -> Toleration:
    return Toleration(
        field["key"].text,
        field["operator"].text or "Equal",
        field["value"].as_written,
        field["effect"].text,
        field["tolerationSeconds"].integer,
    )


def toleration_for(taint: Taint, tolerations: tuple[Toleration, ...]) -> Toleration | None:
    """The first that matches: it alone decides how long a pod stays."""
    return next((toleration for toleration in tolerations if toleration.matches(taint)), None)


def untolerated(taints: Iterable[Taint], tolerations: tuple[Toleration, ...]) -> list[Taint]:
    """The taints that keep a pod with these tolerations off a node."""
    return [
        taint
        for taint in taints
        if taint.effect != "PreferNoSchedule" and not any(t.matches(taint) for t in tolerations)
    ]
