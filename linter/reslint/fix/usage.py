"""What `fix` refuses to start with. Each check raises InputError."""

import os
import re
from collections.abc import Sequence

from reslint.config.settings import FixSettings
from reslint.errors import InputError
from reslint.model.kube.quantity import UNIT, parse_quantity
from reslint.read.paths import is_part_of_a_chart, is_same_file
from reslint.sources.config import Config
from reslint.sources.discover.targets import cluster_files
from reslint.sources.helm.target import ChartTarget
from reslint.sources.source import Target
from reslint.wording import listed
from reslint.write import is_stream

_CLASS_NAME = re.compile(r"[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?")
#: Outside these the unit is surely wrong: `256m` of memory is a quarter of a byte.
_CORES = range(1, 100 * UNIT)
_BYTES = range(2**20 * UNIT, 2**46 * UNIT)


def check_settings(settings: FixSettings) -> None:
    name, cpu, memory = settings
    if cpu is not None and (parse_quantity(cpu) or 0) not in _CORES:
        raise _bad("cpu", "above zero and below 100 cores, such as 100m or 2")
    if memory is not None and (parse_quantity(memory) or 0) not in _BYTES:
        raise _bad("memory", "1Mi or more and fit a node, such as 256Mi or 2Gi")
    if name is not None and not _CLASS_NAME.fullmatch(name):
        raise _bad("priority_class", "a name of lower-case letters, digits, - and .")


def check_destinations(
    targets: Sequence[Target], config: Config, write: bool, write_values: str | None
) -> None:
    charts = [target for target in targets if isinstance(target, ChartTarget)]
    if write_values is not None:
        _check_values_file(write_values, charts, config)
    elif write and charts and len(charts) == len(targets):
        raise InputError("a chart's own files are never edited; use --write-values FILE")
    for path in (path for target in targets for path in target.paths):
        if write and (path == "-" or is_stream(path)):
            name = "standard input" if path == "-" else path
            raise InputError(f"{name} cannot be written; leave out --write to see the diff")


def _bad(key: str, expected: str) -> InputError:
    return InputError(f"--{key.replace('_', '-')} (fix.{key} in the config) must be {expected}")


def _check_values_file(path: str, charts: Sequence[ChartTarget], config: Config) -> None:
    if not charts:
        raise InputError("--write-values is for a chart; manifests are edited with --write")
    if len(charts) > 1:
        raise InputError(
            f"one values file cannot serve {listed(chart.name for chart in charts)}; "
            "run it for each, with --target NAME --write-values FILE"
        )
    if path in ("", "-") or is_stream(path):
        raise InputError("--write-values takes a file; leave it out to have the values printed")
    (chart,) = charts
    if is_part_of_a_chart(path) or is_same_file(path, os.path.join(chart.chart, "values.yaml")):
        raise InputError(
            f"Helm would read {path} as part of a chart, whose files are never edited; "
            "give --write-values a file beside your other values"
        )
    from reslint.fix.chart.destination import other_content

    own = [config.path, config.baseline, *cluster_files(chart.settings)]
    is_listed = any(is_same_file(path, p) for t in (chart, *config.targets) for p in t.extra_inputs)
    if any(is_same_file(path, other) for other in filter(None, own)):
        content: str | None = "the config, or a file that it names for another purpose"
    else:
        content = other_content(path, chart, is_listed=is_listed)
    if content:
        raise InputError(f"{path} is {content}; give --write-values another file")
