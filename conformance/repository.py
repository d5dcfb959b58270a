"""A case as its users would keep it, with a file for each release, and reslint as they run it."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from conformance.case import MANIFESTS, NODES, Case
from conformance.errors import ConformanceError

_SECONDS = 300


@contextlib.contextmanager
def as_repository(folder: Path) -> Iterator[Path]:
    """Yield the root of a scratch repository, in which all targets share the case's nodes."""
    releases = Case.load(folder).releases
    with tempfile.TemporaryDirectory(prefix="conformance-") as scratch:
        root = Path(scratch)
        shutil.copyfile(folder / NODES, root / NODES)
        targets = []
        for number, (name, objects) in enumerate(releases.items()):
            path = root / f"release-{number}.yaml"
            if len(releases) == 1:  # as it was written
                shutil.copyfile(folder / MANIFESTS, path)
            else:
                path.write_text(yaml.safe_dump_all(objects, sort_keys=False))
            targets.append({"name": name or "unnamed", "path": path.name})
        config = {"cluster": {"nodes": NODES}, "targets": targets}
        (root / ".reslint.yaml").write_text(yaml.safe_dump(config))
        yield root


def reslint(folder: Path, *arguments: str) -> str:
    """Return what it prints, whether or not it has findings."""
    try:
        done = subprocess.run(
            [sys.executable, "-m", "reslint", *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise ConformanceError(f"reslint {arguments[0]} took over {_SECONDS} s") from error
    if done.returncode not in (0, 1):
        raise ConformanceError(f"reslint {arguments[0]} exited {done.returncode}: {done.stderr}")
    return done.stdout
