"""Checks of fields against each other, by the name of the definition that holds the fields."""

from reslint.validate.checks import (
    access,
    containers,
    network,
    pods,
    scaling,
    scheduling,
    storage,
    workloads,
)
from reslint.validate.faults import StructCheck

CHECKS: dict[str, StructCheck] = {
    **access.CHECKS,
    **containers.CHECKS,
    **network.CHECKS,
    **pods.CHECKS,
    **scaling.CHECKS,
    **scheduling.CHECKS,
    **storage.CHECKS,
    **workloads.CHECKS,
}
