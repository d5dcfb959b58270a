"""What `fix` refuses to start with. Each check raises InputError."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from reslint.config.settings import FixSettings, Target
from reslint.errors import InputError
from reslint.model.quantity import UNIT, parse_quantity
from reslint.wording import listed

_CLASS_NAME = re.compile(r"[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?")
#: Outside these the unit is surely wrong: `256m` of memory is a quarter of a byte.
_CORES = range(1, 100 * UNIT)
_BYTES = range(2**20 * UNIT, 2**46 * UNIT)
#: A chart's own files, from a chart's root.
_PART_OF_A_CHART = re.compile(
    r"(templates|crds)/.*|charts/[^/]*|(Chart|requirements)\.(yaml|lock)"
    r"|values\.(yaml|schema\.json)"
)


def check_settings(settings: FixSettings) -> None:
    name, cpu, memory = settings
    if cpu is not None and (parse_quantity(cpu) or 0) not in _CORES:
        raise _bad("cpu", "above zero and below 100 cores, such as 100m or 2")
    if memory is not None and (parse_quantity(memory) or 0) not in _BYTES:
        raise _bad("memory", "1Mi or more and fit a node, such as 256Mi or 2Gi")
    if name is not None and not _CLASS_NAME.fullmatch(name):
        raise _bad("priority_class", "a name of lower-case letters, digits, - and .")


def check_destinations(targets: Sequence[Target], write: bool, write_values: str | None) -> None:
    charts = [target.name for target in targets if target.chart]
    if write_values is not None:
        _check_values_file(write_values, charts)
    elif write and charts and len(charts) == len(targets):
        raise InputError("a chart's own files are never edited; use --write-values FILE")
    for path in (path for target in targets for path in target.paths):
        if write and _is_a_stream(path):
            name = "standard input" if path == "-" else path
            raise InputError(f"{name} cannot be written; leave out --write to see the diff")


def _bad(key: str, expected: str) -> InputError:
    return InputError(f"--{key.replace('_', '-')} (fix.{key} in the config) must be {expected}")


def _check_values_file(path: str, charts: Sequence[str | None]) -> None:
    if not charts:
        raise InputError("--write-values is for a chart; manifests are edited with --write")
    if len(charts) > 1:
        raise InputError(
            f"one values file cannot serve {listed(charts)}; "
            "run it for each, with --target NAME --write-values FILE"
        )
    if not path or _is_a_stream(path):
        raise InputError("--write-values takes a file; leave it out to have the values printed")
    if any(_is_part_of_a_chart(Path(form(path))) for form in (os.path.abspath, os.path.realpath)):
        raise InputError(
            f"Helm would read {path} as part of a chart, whose files are never edited; "
            "give --write-values a file beside your other values"
        )


def _is_part_of_a_chart(path: Path) -> bool:
    roots = (folder for folder in path.parents if os.path.isfile(folder / "Chart.yaml"))
    return any(_PART_OF_A_CHART.fullmatch(path.relative_to(root).as_posix()) for root in roots)


def _is_a_stream(path: str) -> bool:
    is_stored = os.path.isfile(path) or os.path.isdir(path)
    return path == "-" or (os.path.exists(path) and not is_stored)
