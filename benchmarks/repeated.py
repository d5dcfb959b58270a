"""Times a repository of 30 charts: its first run, a second one, and `--base` with one changed.

    python -m benchmarks.repeated FOLDER [--rounds N]

FOLDER holds 30 public charts with their dependencies, one in each subfolder. Each gets a values
file, a release name and a namespace of its own. What `--base` costs depends on the chart that has
changed, so each is changed in turn.
"""

import argparse
import json
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.run import Row

CHARTS = 30
#: The values files that charts ship as examples.
SAMPLES = ["charts/*/*values?*.yaml", "charts/*/*?values.yaml", "charts/*/stub"]
TARGETS = {"run again": 0.07, "--base": 0.15, "--base, empty cache": 1.2}


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    helm_runs: int
    report: bytes


def make_repository(charts: Path, folder: Path) -> None:
    """Commits the charts, and a config with a target for each."""
    sources = sorted(path.parent for path in charts.glob("*/Chart.yaml"))[:CHARTS]
    if len(sources) < CHARTS:
        sys.exit(f"{charts} holds {len(sources)} charts, and {CHARTS} are needed")
    (folder / "values").mkdir(parents=True)
    targets = []
    for number, source in enumerate(sources):
        name = source.name
        shutil.copytree(source, folder / "charts" / name)
        (folder / "values" / f"{name}.yaml").write_text(f"global: {{team: team-{number}}}\n")
        files = {"chart": f"charts/{name}", "values": f"values/{name}.yaml"}
        targets.append({"name": name, "release": f"r{number}", "namespace": name, **files})
    config = {"targets": targets, "unlisted": SAMPLES}
    (folder / ".reslint.yaml").write_text(json.dumps(config, indent=1))
    git = ["git", "-C", str(folder), "-c", "user.name=b", "-c", "user.email=b@example.org"]
    for step in (["init", "-q"], ["add", "--force", "."], ["commit", "-q", "-m", "Add the charts"]):
        subprocess.run([*git, *step], check=True)


def counting_helm(scratch: Path) -> Path:
    """Returns a script that adds a line to `helm.log` beside it, and runs Helm."""
    script, log = scratch / "helm", shlex.quote(str(scratch / "helm.log"))
    script.write_text(f'#!/bin/sh\necho >>{log}\nexec {shutil.which("helm")} "$@"\n')
    script.chmod(0o755)
    return script


def check(folder: Path, cache: Path, helm: Path, *options: str) -> Run:
    def cpu_seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    (log := helm.with_suffix(".log")).write_text("")
    own = {"XDG_CACHE_HOME": str(cache), "HELM_BIN": str(helm), "RESLINT_NO_CACHE": ""}
    command = ["reslint", "check", "--targets", "--format=json", *options]
    start, used = time.perf_counter(), cpu_seconds()
    done = subprocess.run(
        command, cwd=folder, env=os.environ | own, capture_output=True, check=False
    )
    seconds, used = time.perf_counter() - start, cpu_seconds() - used
    if done.returncode not in (0, 1):
        sys.exit(f"{shlex.join(command)} exited {done.returncode}: {done.stderr.decode()}")
    return Run(seconds, used, len(log.read_text()), done.stdout)


@contextmanager
def changed(values: Path) -> Iterator[None]:
    committed = values.read_text()
    values.write_text(committed.replace("team-", "squad-"))
    yield
    values.write_text(committed)


def measure(charts: Path, scratch: Path, rounds: int) -> dict[str, list[Run]]:
    make_repository(charts, folder := scratch / "repository")
    helm, files, runs = counting_helm(scratch), sorted(folder.glob("values/*")), defaultdict(list)
    for number in range(rounds):
        cache, empty = scratch / f"cache-{number}", scratch / f"empty-{number}"
        runs["first"].append(first := check(folder, cache, helm))
        for values in files[number::rounds]:
            runs["run again"].append(again := check(folder, cache, helm))
            if again.report != first.report:
                sys.exit("the cached run gives another report")
            with changed(values):
                runs["--base"].append(check(folder, cache, helm, "--base=HEAD"))
        with changed(files[number]):
            runs["--base, empty cache"].append(check(folder, empty, helm, "--base=HEAD"))
    return runs


def repeated_rows(runs: dict[str, list[Run]]) -> Iterator[Row]:
    def row(name: str, label: str, ours: float, field: str, target: float | None) -> Row:
        first = statistics.median(getattr(run, field) for run in runs["first"])
        detail = f"{ours:.2f} s / {first:.2f} s"
        return Row(f"{CHARTS} charts, {name}", label, detail, ours / first, target)

    for name, target in TARGETS.items():
        for label, field in (("time", "seconds"), ("CPU time", "cpu_seconds")):
            ours = statistics.median(getattr(run, field) for run in runs[name])
            yield row(name, f"× the first run's {label}", ours, field, target)
        most = max(run.helm_runs for run in runs[name])
        allowed = 0 if name == "run again" else None
        yield Row(f"{CHARTS} charts, {name}", "runs of Helm", "", most, allowed)
    slowest = max(run.seconds for run in runs["--base"])
    yield row("--base, the slowest", "× the first run's time", slowest, "seconds", None)


def main() -> int:
    parser = argparse.ArgumentParser(description="Time the cache on a repository of charts.")
    parser.add_argument("charts", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = list(repeated_rows(measure(args.charts, Path(scratch), args.rounds)))
    print(*rows, sep="\n")
    return int(any(row.is_missed for row in rows))


if __name__ == "__main__":
    sys.exit(main())
