"""Counts the definite answers of `reslint simulate` on generated busy clusters."""

import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from conformance.api import Obj
from conformance.generate.busy import draw_busy_cluster
from conformance.repository import reslint

#: The share of verdicts that must not be `unknown`.
DEFINITE_VERDICTS = 0.98
_QUESTIONS = ("verdict", "after_node_loss", "after_zone_loss", "drain", "rollout")


def answers_on(seeds: Iterable[int]) -> dict[str, Counter[str]]:
    """By JSON key, how often each answer is given."""
    answers: dict[str, Counter[str]] = defaultdict(Counter)
    for seed in seeds:
        for workload in _simulated(seed):
            for question in _QUESTIONS:
                answer = workload[question]
                answers[question].update(answer.values() if isinstance(answer, dict) else [answer])
    return answers


def definite_share(answers: Counter[str]) -> float:
    return 1 - answers["unknown"] / answers.total()


def _simulated(seed: int) -> list[Obj]:
    cluster = draw_busy_cluster(seed)
    with tempfile.TemporaryDirectory() as folder:
        for name, items in (("nodes.json", cluster.nodes), ("app.json", cluster.objects)):
            listing = {"apiVersion": "v1", "kind": "List", "items": items}
            Path(folder, name).write_text(json.dumps(listing, indent=1))
        report = reslint(
            Path(folder), "simulate", "app.json", "--nodes=nodes.json", "--format=json"
        )
    workloads: list[Obj] = json.loads(report)["workloads"]
    return workloads
