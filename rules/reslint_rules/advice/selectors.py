"""The selector to write for a workload's pods, and what is wrong with one that misses them."""

from typing import Any

from reslint.api import Context, Selector, Workload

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


def lookalike(workload: Workload, context: Context) -> Workload | None:
    """A neighbour whose pods have every label that these have, so that no selector parts them."""
    pods = context.release.pods
    selected = pods.select(workload.namespace, Selector.of(own_labels(workload, context)))
    return next(pods.neighbours(workload, selected), None)


def once_told_apart(neighbour: Workload) -> str:
    """A hint's start."""
    return f"First give the pods a label that {neighbour}'s lack, and put it in the selector. "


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
    if not selector.requirements:
        return "its selector is empty"
    return "its namespaces or its label keys are not shown to take in these pods"
