"""Selectors that hold under any release name, in any namespace and at any version."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from reslint.fix.chart.keys import KeySpace, word_of
from reslint.fix.chart.renderer import Naming
from reslint.fix.files.data import map_mappings
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.selector import Selector

_VERSION_LABELS = ("helm.sh/chart", "chart", "app.kubernetes.io/version", "version")
#: Every chart's pods have these, so they single out nothing.
_COMMON_LABELS = ("app.kubernetes.io/managed-by", "heritage")


class PortableSelectors:
    """Writes label selectors for values, which must hold for each install of the chart."""

    def __init__(self, renamed: Release | None, naming: Naming, space: KeySpace) -> None:
        """`renamed` is the chart under another naming; None if it does not render so."""
        self._renamed = renamed.all_workloads if renamed else ()
        self._names = [name for name in naming if name]
        charts = [scope.chart.metadata for scope in space.key_map.scope.family()]
        tags = (space.value(key) for key in space.keys if word_of(key).endswith("tag"))
        self._versions = {
            *(chart[key].as_written for chart in charts for key in ("version", "appVersion")),
            *(str(tag) for tag in tags if type(tag) in (str, int, float)),
        }

    def stable_labels(self, workload: Workload, release: Release) -> dict[str, str]:
        """The pods' labels that depend on no release name, namespace, version or image tag."""
        images = (c.image.partition("@")[0].rpartition("/")[2] for c in workload.pod.containers)
        versions = {*self._versions, *(image.partition(":")[2] for image in images)}
        lasting = {
            name: value
            for name, value in workload.pod.written_labels.items()
            if name not in (*_VERSION_LABELS, *_COMMON_LABELS)
            and not any(_spells(value, version) for version in versions)
        }
        siblings = _of_its_template(workload, release.own_and_given)
        counterparts = _of_its_template(workload, self._renamed)
        if len(counterparts) != len(siblings):
            return {k: v for k, v in lasting.items() if not any(name in v for name in self._names)}
        renamed = counterparts[siblings.index(workload)].pod.labels
        return {name: value for name, value in lasting.items() if renamed.get(name) == value}

    def portable(self, item: Any, workloads: Sequence[Workload], release: Release) -> Any:
        """A spread or an affinity term that selects each workload's own pods, and no others.

        Where no lasting label can, `matchLabelKeys` has the scheduler fill in the value.
        """
        labels = [self.stable_labels(workload, release) for workload in workloads]
        common = {k: v for k, v in labels[0].items() if all(own.get(k) == v for own in labels)}
        own_keys = list(dict.fromkeys(key for w in workloads for key in _selecting_keys(w)))
        chosen = {key: value for key, value in common.items() if key in own_keys}
        filled_in = [] if chosen else [key for key in own_keys if key not in common]
        for workload in workloads:
            written = workload.pod.written_labels
            for key in (*common, *own_keys, *self.stable_labels(workload, release)):
                known = chosen | {name: written[name] for name in filled_in if name in written}
                selected = release.pods.select(workload.namespace, Selector.of(known))
                others = release.pods.neighbours(workload, selected)
                if key in written and any(o.pod.labels.get(key) != written[key] for o in others):
                    if key in common:
                        chosen[key] = common[key]
                    else:
                        filled_in.append(key)
        keys = list(dict.fromkeys([*item.get("matchLabelKeys", ()), *filled_in]))
        selector = {"matchLabels": chosen} if chosen else {}
        return {**item, "labelSelector": selector, **({"matchLabelKeys": keys} if keys else {})}

    def without_changing_labels(self, value: Any, workload: Workload, release: Release) -> Any:
        """For what the chart wrote itself, and the values must now repeat."""
        stable_labels, own = self.stable_labels(workload, release), workload.pod.written_labels

        def cleaned(data: dict[str, Any]) -> dict[str, Any]:
            if type(labels := data.get("matchLabels")) is not dict:
                return data
            kept = {k: v for k, v in labels.items() if k in stable_labels or own.get(k) != v}
            return data | {"matchLabels": kept or labels}

        return map_mappings(value, cleaned)


def _spells(value: str, version: str) -> bool:
    """As whole words, with or without a `v`, and whatever stands in for its dots."""
    words = re.findall("[a-z0-9]+", re.sub(r"^v(?=\d)", "", version.lower()))
    start = "" if len(words) > 1 else "(?<![a-z0-9])v?"
    return bool(words and re.search(f"{start}{'[-_.]'.join(words)}(?![a-z0-9])", value.lower()))


def _selecting_keys(workload: Workload) -> list[str]:
    written = workload.pod.written_labels
    keys = [r.key for r in workload.selector.requirements] if workload.selector else written
    return [key for key in keys if key in written and key not in _VERSION_LABELS]


def _of_its_template(workload: Workload, others: Iterable[Workload]) -> list[Workload]:
    own = workload.document.template, workload.kind
    return [other for other in others if (other.document.template, other.kind) == own]
