"""A case as its users would keep it: a file for each release, and a config that lists them."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from conformance.case import MANIFESTS, NODES, Case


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
