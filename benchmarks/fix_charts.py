"""Runs `reslint fix` on charts, checks the result afresh, and prints a table.

    python benchmarks/fix_charts.py [--rounds N] CHART...

Each CHART is a folder with its dependencies in place. docs/guides/fix.md explains the columns.
Exits 1 if a chart gets worse or a target is missed.
"""

import argparse
import json
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from reslint.engine.registry import all_rules

SHARE_TARGET, RATIO_TARGET = 0.85, 20
CONFIG = "fix: {priority_class: app-high, cpu: 100m, memory: 128Mi}\nunlisted: ['*']\n"
RANKS = {"completes": 0, "depends": 1, "unknown": 1, "blocked": 2, "stuck": 2}
#: What a template must mention, at the least, for values to have any say about a rule.
WORDS = {
    "replicas": r"(?:[rR]eplicas|ReplicaCount|instances):[^\n]*\{\{",
    "toleration": r"[tT]olerations|\baffinity:",
    "spread": "topologySpreadConstraints",
    "affinity": r"\baffinity:",
    "priority": "priorityClassName",
    "request": r"\bresources:",
}


class Row(NamedTuple):
    chart: str
    findings: int
    advised: int
    exposed: int
    fixed: int
    fixed_of_all: int
    worse: int
    renders: int
    ratio: float


def run(*command: object) -> tuple[str, float]:
    """Its output, and the CPU seconds of it and all that it started."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode > 1 or not done.stdout:
        sys.exit(f"{' '.join(map(str, command))} failed: {done.stderr}")
    return done.stdout, sum(after[:2]) - sum(before[:2])


def is_exposed(finding: dict[str, Any], chart: Path) -> bool:
    """By a search of the templates' text, which shares nothing with `fix` and errs towards yes."""
    template = chart / (finding["template"] or "").partition("/")[2]
    if not template.is_file():  # packaged, or under an alias
        return True
    own = next(folder for folder in template.parents if folder.name == "templates")
    if finding["rule"].startswith("pdb-"):
        return any("kind: PodDisruptionBudget" in text for text in texts_in(own))
    helpers = [text for folder in chart.rglob("templates") for text in texts_in(folder)]
    text = with_includes(template.read_text(), helpers)
    return any(re.search(w, text) for part, w in WORDS.items() if part in finding["rule"])


def texts_in(folder: Path) -> Iterator[str]:
    return (path.read_text(errors="replace") for path in folder.rglob("*") if path.is_file())


def with_includes(text: str, helpers: Sequence[str]) -> str:
    pieces = (p for helper in helpers for p in re.split(r'\bdefine\s+"', helper)[1:])
    definitions = {piece.partition('"')[0]: piece for piece in pieces}
    while names := definitions.keys() & set(re.findall(r'(?:include|template)\s+"([^"]+)"', text)):
        text += "".join(definitions.pop(name) for name in names)
    return text


def losses(old: dict[str, Any], new: dict[str, Any]) -> int:
    def guaranteed(one: dict[str, Any]) -> tuple[int, ...]:
        zone = min((left["min"] for left in one["zone_loss"].values()), default=0)
        verdicts = -RANKS[one["drain"]], -RANKS[one["rollout"]]
        return one["ready"]["min"], zone, one["node_loss"]["min"], *verdicts

    return sum(now < was for was, now in zip(guaranteed(old), guaranteed(new), strict=True))


def measure(chart: Path, scratch: Path, rounds: int) -> Row:
    config, overlay = scratch / "config.yaml", scratch / "overlay.yaml"
    config.write_text(CONFIG)

    def reslint(command: str, *options: object) -> tuple[Any, float]:
        output, cost = run("reslint", command, chart, "--config", config, "--format=json", *options)
        return json.loads(output), cost

    ratios = []
    for _ in range(rounds):
        overlay.unlink(missing_ok=True)
        _, floor = run("helm", "template", "x", chart, "--kube-version=1.34.0")
        fixing, cost = reslint("fix", "--unsafe", "--write-values", overlay)
        ratios.append(cost / floor)
    before, after = (reslint("check", *o)[0]["findings"] for o in ((), ("-f", overlay)))
    old, new = (reslint("simulate", *o)[0]["workloads"] for o in ((), ("-f", overlay)))
    known, left = ({finding["fingerprint"] for finding in found} for found in (before, after))
    worse = sum(f["severity"] == "error" and f["fingerprint"] not in known for f in after)
    worse += sum(losses(*pair) for pair in zip(old, new, strict=True))
    checklist = [f for f in before if all_rules()[f["rule"]].group == "Checklist"]
    advised = [finding for finding in checklist if finding["fixable"]]
    exposed = [finding for finding in advised if is_exposed(finding, chart)]
    fixed = (sum(f["fingerprint"] not in left for f in found) for found in (exposed, checklist))
    counts = len(checklist), len(advised), len(exposed), *fixed, worse
    renders = fixing["charts"][0]["renders"]
    return Row._make((chart.name, *counts, renders, statistics.median(ratios)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("charts", nargs="+", type=Path, metavar="CHART")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| Chart | Findings | With a fix | Exposed | Fixed of those | Fixed in all ", end="")
    print("| Worse | Renders | CPU ÷ `helm template` |\n|---|" + "--:|" * 8)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for chart in options.charts:
            rows.append(measure(chart.resolve(), Path(scratch), options.rounds))
            print(f"| {' | '.join(map(str, rows[-1][:-1]))} | {rows[-1].ratio:.1f} |", flush=True)
    _, *counts, renders, ratios = zip(*rows, strict=True)
    total = Row._make(("All", *map(sum, counts), *map(statistics.median, (renders, ratios))))
    medians = f"median {total.renders:g} | median {total.ratio:.1f}"
    print(f"| {' | '.join(map(str, total[:-2]))} | {medians} |")
    share = total.fixed / max(total.exposed, 1)
    print(f"\n{share:.1%} of the exposed findings are fixed.")
    return int(bool(total.worse) or share < SHARE_TARGET or total.ratio >= RATIO_TARGET)


if __name__ == "__main__":
    sys.exit(main())
