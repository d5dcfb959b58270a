"""Records case folders, on one control plane or several."""

import contextlib
import multiprocessing
import sys
import time
from collections import Counter, deque
from collections.abc import Sequence
from pathlib import Path

from conformance.api import NETWORK_ERRORS
from conformance.case import Case, write_recording
from conformance.cluster import Cluster
from conformance.control_plane import control_plane
from conformance.errors import ConformanceError
from conformance.processes import sigterm_interrupts
from conformance.recorder import Effort, Recorder
from conformance.timers import Timers

ATTEMPTS = 2


def record(folders: Sequence[Path], timers: Timers, effort: Effort, jobs: int = 1) -> bool:
    """Write observed.json in each folder as soon as it is known; return whether all were."""
    cases = [(folder, Case.load(folder)) for folder in folders]
    with sigterm_interrupts(), contextlib.ExitStack() as stack:
        workers = []
        for job in range(min(jobs, len(cases))):
            args = (cases[job::jobs], timers, effort)
            worker = multiprocessing.get_context("spawn").Process(target=_work, args=args)
            worker.start()
            stack.callback(worker.join)
            stack.callback(worker.terminate)
            workers.append(worker)
        for worker in workers:
            worker.join()
    return all(worker.exitcode == 0 for worker in workers)


def _work(cases: list[tuple[Path, Case]], timers: Timers, effort: Effort) -> None:
    """A failure may leave anything behind, so the next attempt gets a new control plane."""
    queue = deque(cases)
    failures: Counter[Path] = Counter()
    while queue:
        try:
            _empty_queue(queue, timers, effort)
        except (ConformanceError, *NETWORK_ERRORS) as error:
            folder, case = queue.popleft()
            failures[folder] += 1
            _log(f"FAILED {folder.name} (attempt {failures[folder]} of {ATTEMPTS}): {error}")
            if failures[folder] < ATTEMPTS:
                queue.append((folder, case))
        except KeyboardInterrupt:
            sys.exit(130)
    sys.exit(1 if ATTEMPTS in failures.values() else 0)


def _empty_queue(queue: deque[tuple[Path, Case]], timers: Timers, effort: Effort) -> None:
    with control_plane(timers) as plane:
        cluster = Cluster(plane, timers)
        while queue:
            (folder, case), start = queue[0], time.monotonic()
            write_recording(folder, Recorder(cluster, case).record(effort))
            _log(f"recorded {folder.name} in {time.monotonic() - start:.0f} s")
            queue.popleft()


def _log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
