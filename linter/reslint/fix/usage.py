"""What `fix` refuses to start with. Each check raises InputError."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

import reslint_schemas
from reslint.config.settings import FixSettings
from reslint.errors import InputError
from reslint.fix.backends import unverifiable_inputs
from reslint.fix.chart.values_file import HEADING
from reslint.fix.files.file import TextFile
from reslint.model.kube.quantity import UNIT, parse_quantity
from reslint.read.files import SUFFIXES
from reslint.read.paths import is_part_of_a_chart, is_within, mapping_or_empty
from reslint.sources.config import Config
from reslint.sources.discover.targets import cluster_files
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.target import ChartTarget
from reslint.sources.source import Target
from reslint.wording import listed
from reslint.write import is_stream

_CLASS_NAME = re.compile(r"[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?")
#: Outside these the unit is surely wrong: `256m` of memory is a quarter of a byte.
_CORES = range(1, 100 * UNIT)
_BYTES = range(2**20 * UNIT, 2**46 * UNIT)
#: One or two keys that the chart ignores may be left over from an older version of it.
_MOST_STRANGE_KEYS = 2
_NAMED_AS_VALUES = re.compile("values|overlay|override|resilien|reslint")
_REMEDY = " (if it is values, give it with -f too)"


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
        if write and (path == "-" or is_stream(config.root.join(path))):
            name = "standard input" if path == "-" else path
            raise InputError(f"{name} cannot be written; leave out --write to see the diff")


def _bad(key: str, expected: str) -> InputError:
    return InputError(f"--{key.replace('_', '-')} (fix.{key} in the config) must be {expected}")


def _check_values_file(path: str, charts: Sequence[ChartTarget], config: Config) -> None:
    """The file of `--write-values` serves one chart, and values are not merged into other YAML."""
    root = config.root
    if not charts:
        raise InputError("--write-values is for a chart; manifests are edited with --write")
    if len(charts) > 1:
        raise InputError(
            f"one values file cannot serve {listed(chart.name for chart in charts)}; "
            "run it for each, with --target NAME --write-values FILE"
        )
    if path in ("", "-") or is_stream(root.join(path)):
        raise InputError("--write-values takes a file; leave it out to have the values printed")
    (chart,) = charts
    defaults = os.path.join(chart.chart, "values.yaml")
    if is_part_of_a_chart(root.join(path)) or root.is_same_file(path, defaults):
        raise InputError(
            f"Helm would read {path} as part of a chart, whose files are never edited; "
            "give --write-values a file beside your other values"
        )
    if content := _other_content(path, chart, config):
        raise InputError(f"{path} is {content}; give --write-values another file")
    for read_path, reader in unverifiable_inputs(config):
        if is_within(root.realpath(path), read_path) or root.is_same_file(path, read_path):
            raise InputError(
                f"the effect of writing {path} is not known: {reader}; "
                "give --write-values another file"
            )


def _other_content(path: str, target: ChartTarget, config: Config) -> str | None:
    """What the file is, unless it is values."""
    root = config.root
    own = filter(None, (config.path, config.baseline, *cluster_files(target.settings)))
    if any(root.is_same_file(path, other) for other in own):
        return "the config, or a file that it names for another purpose"
    facts, content = reslint_schemas.load("other_tools"), root.content_of(path)
    spellings = (form(path).replace(os.sep, "/") for form in (root.abspath, root.realpath))
    for spelling in spellings:
        for name, pattern in facts["paths"].items():
            if re.search(rf"/(?:{pattern})\Z", spelling):
                return str(name)
    file, document = TextFile(content), mapping_or_empty(content, path)
    if file.is_signed:
        return "signed by SOPS, which would no longer decrypt it"
    if document.api_version and document.kind and document.name:
        return f"a {document.kind}, not values"
    charts = (other for other in (target, *config.targets) if other.takes_values)
    given = (values for chart in charts for values in chart.extra_inputs)
    is_given = any(root.is_same_file(path, other) for other in given)
    if is_given or HEADING in file.text or not file.text.strip():
        return None
    if not root.realpath(path).lower().endswith(SUFFIXES):
        return f"not named as YAML{_REMEDY}"
    keys = set(document.data)
    strange = keys - _keys_read_by(target, keys)
    for name, signatures in facts["keys"].items():
        if any(keys.issuperset(signs) and strange.intersection(signs) for signs in signatures):
            return f"{name}{_REMEDY}"
    has_sections = any(type(document.data[key]) in (dict, list) for key in strange)
    is_foreign = has_sections and not _NAMED_AS_VALUES.search(os.path.basename(path))
    if keys - {"global"} <= strange and (is_foreign or len(strange) > _MOST_STRANGE_KEYS):
        return f"made of keys that the chart does not know{_REMEDY}"
    return None


def _keys_read_by(target: ChartTarget, keys: set[str]) -> set[str]:
    """All of them if the chart cannot be had: the run will say so, and write nothing."""
    with suppress(InputError):
        return {"global", *Chart(target.root, target.installation().chart).value_keys}
    return keys
