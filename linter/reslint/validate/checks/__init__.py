"""What the API server asks of a definition beyond its schema. Importing a file registers it."""

from reslint.validate.checks import (  # noqa: F401
    access,
    containers,
    network,
    pods,
    scaling,
    scheduling,
    storage,
    workloads,
)
