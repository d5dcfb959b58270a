"""How a workload replaces its pods on an update."""

from typing import Literal

from reslint.model.kube.int_or_percent import IntOrPercent, read_int_or_percent
from reslint.read.document import Field
from reslint.record import Record

STATEFUL_MAX_UNAVAILABLE_SINCE = 37
_QUARTER = IntOrPercent(25, is_percent=True)


class Strategy(Record):
    """A Deployment's `strategy`, or a StatefulSet's `updateStrategy`."""

    #: `Managed`: an operator decides, in ways that we do not model.
    #: `Hook`: Helm or Argo CD deletes the object and creates it again, whatever it says itself.
    type: Literal["RollingUpdate", "Recreate", "OnDelete", "Managed", "Hook"]
    at: Field
    #: The mapping that holds, or would hold, `maxSurge` and `maxUnavailable`.
    limits_at: Field
    max_surge: IntOrPercent = IntOrPercent(0)
    max_unavailable: IntOrPercent = IntOrPercent(1)
    #: StatefulSets: pods below this ordinal are not updated.
    partition: int = 0
    #: StatefulSets: a pod is not created until those before it are ready.
    ordered: bool = False
    #: Blue-green: no old pod goes until all the new ones are ready.
    keeps_old_pods: bool = False

    @property
    def written_max_unavailable(self) -> IntOrPercent | None:
        """`maxUnavailable` as in the manifest, even where this Kubernetes version ignores it."""
        return read_int_or_percent(self.limits_at["maxUnavailable"])

    def surge(self, replicas: int) -> int:
        return self.max_surge.of(replicas, round_up=True)

    def unavailable(self, replicas: int) -> int:
        if self.type in ("Recreate", "Hook"):
            return replicas
        allowed = self.max_unavailable.of(replicas, round_up=False)
        return min(replicas, allowed if allowed or self.surge(replicas) else 1)


def deployment_strategy(field: Field, limits: Field) -> Strategy:
    if field["type"].text == "Recreate":
        return Strategy("Recreate", field, limits)
    surge = read_int_or_percent(limits["maxSurge"]) or _QUARTER
    unavailable = read_int_or_percent(limits["maxUnavailable"]) or _QUARTER
    return Strategy("RollingUpdate", field, limits, surge, unavailable)


def stateful_strategy(field: Field, policy: str, minor: int) -> Strategy:
    limits = field["rollingUpdate"]
    # 1.35.0 to 1.35.3 honour maxUnavailable too; taking it at its word errs on the safe side.
    honoured = minor >= STATEFUL_MAX_UNAVAILABLE_SINCE or minor == 35
    return Strategy(
        "OnDelete" if field["type"].text == "OnDelete" else "RollingUpdate",
        field,
        limits,
        max_unavailable=(read_int_or_percent(limits["maxUnavailable"]) if honoured else None)
        or IntOrPercent(1),
        partition=max(limits["partition"].integer or 0, 0),
        ordered=policy != "Parallel",
    )
