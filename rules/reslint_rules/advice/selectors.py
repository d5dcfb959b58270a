"""The selector to write for a workload's pods, and what is wrong with one that misses them."""

from typing import Any

from reslint.api import Context, Workload
from reslint.model.selector import Selector

# These change with every release of the chart or of the application.
_PASSING_LABELS = frozenset({"helm.sh/chart", "chart", "app.kubernetes.io/version", "version"})


def own_labels(workload: Workload, context: Context) -> dict[str, str]:
    """The workload's own selector, with more of its pods' labels if that takes in a neighbour."""
    written = workload.pod.written_labels
    lasting = {key: value for key, value in written.items() if key not in _PASSING_LABELS}
    keys = {one.key for one in workload.selector.requirements} if workload.selector else ()
    labels = {key: value for key, value in lasting.items() if key in keys} or lasting or written
    pods = context.release.pods
    for key, value in lasting.items():
        selected = pods.select(workload.namespace, Selector.of(labels))
        neighbour = next(pods.neighbours(workload, selected), None)
        if neighbour is None:
            break
        if neighbour.pod.labels.get(key) != value:
            labels[key] = value
    return labels


def own_selector(workload: Workload, context: Context) -> dict[str, Any]:
    return {"matchLabels": own_labels(workload, context)}


def mismatch(selector: Selector | None, workload: Workload) -> str:
    """`the selector asks for name=mon-app, but the pods have name=web`"""
    if selector is None:
        return "it has no selector"
    labels = workload.pod.labels
    for unmet in selector.unmet(labels):
        has = f"{unmet.key}={labels[unmet.key]}" if unmet.key in labels else f"no {unmet.key} label"
        if unmet.key in labels and unmet.key not in workload.pod.written_labels:
            has = f"a {unmet.key} that their controller chooses"
        return f"the selector asks for {unmet}, but the pods have {has}"
    return "its selector is empty" if not selector.requirements else "it leaves out these pods"
