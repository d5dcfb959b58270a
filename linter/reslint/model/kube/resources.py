"""What containers request and may use, once Kubernetes has filled in its defaults."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reslint.model.kube.quantity import parse_quantity
from reslint.read.document import Field
from reslint.record import Record

PROBES = ("readinessProbe", "livenessProbe", "startupProbe")


class Amount(NamedTuple):
    """One quantity under `requests` or `limits`."""

    #: Thousandths; None when what is written is no quantity.
    value: int | None
    #: Where it is written: for a defaulted amount, the limit or the LimitRange.
    at: Field

    def __str__(self) -> str:
        return self.at.as_written.strip()


Amounts = Mapping[str, Amount]


class Resources(NamedTuple):
    """The `resources` of a container or a pod."""

    requests: Amounts
    limits: Amounts


NO_RESOURCES = Resources({}, {})


class Container(Record):
    """A container or an init container, with its defaulted resources."""

    name: str
    image: str
    at: Field
    #: Its `resources` field, present or not.
    resources_at: Field
    requests: Amounts
    limits: Amounts
    is_init: bool = False
    #: An init container that keeps running.
    is_sidecar: bool = False

    @property
    def keeps_running(self) -> bool:
        """False for an init container that must end before the others start."""
        return self.is_sidecar or not self.is_init

    @property
    def image_name(self) -> str:
        """`etcd`, of `quay.io/coreos/etcd:v3.6.0`."""
        return self.image.partition("@")[0].rpartition("/")[2].partition(":")[0]


def read_amounts(field: Field) -> dict[str, Amount]:
    return {name: Amount(parse_quantity(at.value), at) for name, at in field.entries() if at}


def read_resources(field: Field, defaults: Resources = NO_RESOURCES) -> Resources:
    # The API server reads a null request as 0, and so copies no limit into it.
    requests = {
        name: Amount(parse_quantity(at.value) if at else 0, at)
        for name, at in field["requests"].entries()
    }
    return _defaulted(requests, read_amounts(field["limits"]), defaults)


def patched_resources(base: Field, patch: Field, defaults: Resources) -> Resources:
    """Two `resources` fields merged amount by amount, as operators do."""
    requests = read_amounts(base["requests"]) | read_amounts(patch["requests"])
    limits = read_amounts(base["limits"]) | read_amounts(patch["limits"])
    return _defaulted(requests, limits, defaults)


def _defaulted(requests: Amounts, limits: Amounts, defaults: Resources) -> Resources:
    """A missing request copies the written limit; only then does a LimitRange apply."""
    return Resources({**defaults.requests, **limits, **requests}, {**defaults.limits, **limits})


def read_container(field: Field, defaults: Resources, is_init: bool = False) -> Container:
    resources = field["resources"]
    return Container(
        field["name"].text,
        field["image"].text,
        field,
        resources,
        *read_resources(resources, defaults),
        is_init,
        is_init and field["restartPolicy"].text == "Always",
    )


def pod_total(containers: Sequence[Container], *, limits: bool = False) -> Counter[str]:
    """The most that the containers hold at once: while running, or while an init one runs."""
    running: Counter[str] = Counter()
    sidecars: Counter[str] = Counter()
    peak: Counter[str] = Counter()
    for container in containers:
        own = totals(container.limits if limits else container.requests)
        if not container.is_init:
            running.update(own)
        elif container.is_sidecar:
            sidecars.update(own)
        else:
            peak |= sidecars + Counter(own)
    running.update(sidecars)
    return running | peak if peak else running


def totals(amounts: Amounts) -> dict[str, int]:
    return {name: value for name, (value, _) in amounts.items() if value and value > 0}
