"""The resources of a replacement, which gets the LimitRange defaults of today, not of its pod."""

import re
from functools import cache

from reslint.live.snapshot import LivePod, Snapshot
from reslint.model.kube.limit_range import read_limit_ranges
from reslint.model.kube.pod import Pod
from reslint.model.kube.resources import Amount, Amounts, Container, Resources
from reslint.record import replace

#: LimitRanger lists there what it gave a pod: "cpu, memory request for container app; ...".
_DEFAULTED = "kubernetes.io/limit-ranger"
_ENTRY = r"[:;] ([^:;]+) (request|limit) for (init )?container ([^;\s]+)"


class ReplacementSizes:
    """The specs of replacements. Each starts from its pod's, which has the injected sidecars."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._largest_defaults = cache(self._read_largest_defaults)

    def largest(self, pod: LivePod) -> Pod:
        """The most that a replacement may ask for.

        That is no less than its pod has, since a webhook may have raised what a LimitRange gave.
        """
        spec = self._snapshot.spec_of(pod)
        if not self._snapshot.inventory.limit_ranges(pod.namespace):
            return spec
        today = self.with_defaults(pod, self._largest_defaults(pod.namespace))
        containers = (
            replace(
                new,
                requests=_larger(old.requests, new.requests),
                limits=_larger(old.limits, new.limits),
            )
            for old, new in zip(spec.containers, today.containers, strict=True)
        )
        return replace(spec, containers=tuple(containers))

    def with_defaults(self, pod: LivePod, defaults: Resources) -> Pod:
        """A pod's spec with these defaults in place of those that it got."""
        note = pod.document["metadata"]["annotations"][_DEFAULTED].text
        given = {
            (container, bool(init), section, name)
            for names, section, init, container in re.findall(_ENTRY, note)
            for name in names.split(", ")
        }

        def written(container: Container, section: str, amounts: Amounts) -> Amounts:
            where = container.name, container.is_init, section
            return {name: amounts[name] for name in amounts if (*where, name) not in given}

        spec = self._snapshot.spec_of(pod)
        containers = (
            replace(
                container,
                requests={**defaults.requests, **written(container, "request", container.requests)},
                limits={**defaults.limits, **written(container, "limit", container.limits)},
            )
            for container in spec.containers
        )
        return replace(spec, containers=tuple(containers))

    def _read_largest_defaults(self, namespace: str) -> Resources:
        """Of several LimitRanges, any may be the first to fill in an amount."""
        documents = self._snapshot.inventory.in_namespace("LimitRange", namespace)
        each = [read_limit_ranges([document]).defaults for document in documents]
        return Resources(
            _larger(*(own.requests for own in each)), _larger(*(own.limits for own in each))
        )


def _larger(*choices: Amounts) -> Amounts:
    largest: dict[str, Amount] = {}
    for amounts in choices:
        for name, amount in amounts.items():
            if name not in largest or (amount.value or 0) > (largest[name].value or 0):
                largest[name] = amount
    return largest
