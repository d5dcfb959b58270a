"""Which charts `fix` is for, and which file may take their values."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

import reslint_schemas
from reslint.errors import InputError
from reslint.fix.chart.ownership import Ownership
from reslint.fix.chart.values_file import HEADING
from reslint.fix.files.file import TextFile
from reslint.fix.other_configs import unverifiable_inputs
from reslint.read.files import SUFFIXES
from reslint.read.mapping import mapping_or_empty
from reslint.read.paths import is_part_of_a_chart, is_within
from reslint.sources.config import Config
from reslint.sources.discover.scan import FolderScans
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.target import ChartTarget
from reslint.sources.registry import release_folder
from reslint.sources.source import Target
from reslint.wording import listed
from reslint.write import is_stream

#: One or two keys that the chart ignores may be left over from an older version of it.
_MOST_STRANGE_KEYS = 2
_NAMED_AS_VALUES = re.compile("values|overlay|override|resilien|reslint")
_ANOTHER = "give --write-values another file"
_REMEDY = " (if it is values, give it with -f too)"


def as_named(
    targets: Sequence[Target], paths: Sequence[str], config: Config, write_values: str | None
) -> list[Target]:
    """Without the environments of a chart among the paths, if it gets one set of values."""
    ownership = Ownership(config)

    def is_named(chart: ChartTarget) -> bool:
        if write_values is None and not ownership.why_not_own(chart):
            return False
        named = (chart.root.realpath(release_folder(chart.root, path)) for path in paths)
        return chart.root.realpath(chart.chart) in named

    return [t for t in targets if not (isinstance(t, ChartTarget) and t.is_guessed and is_named(t))]


def check_values_destination(
    targets: Sequence[Target], config: Config, write: bool, write_values: str | None
) -> None:
    """Raise InputError unless `--write` and `--write-values` suit the charts among the targets."""
    charts = [target for target in targets if isinstance(target, ChartTarget)]
    if write_values is not None:
        check_values_file(write_values, charts, config)
    elif write and charts and len(charts) == len(targets):
        reasons = list(map(Ownership(config).why_not_own, charts))
        if all(reasons):
            cause = f"{charts[0].name} {reasons[0]}"
            raise InputError(f"{cause}, and so is never edited; use --write-values FILE")


def check_values_file(path: str, charts: Sequence[ChartTarget], config: Config) -> None:
    """The file of `--write-values` serves one chart, and values are not merged into other YAML."""
    root = config.root
    if not charts:
        raise InputError("--write-values is for a chart; manifests are edited with --write")
    if len(charts) > 1:
        raise InputError(
            f"one values file cannot serve {listed(chart.name for chart in charts)}; "
            "--write gives each target of the config its own, "
            "or run it for each with --target NAME --write-values FILE"
        )
    if path in ("", "-") or is_stream(root.join(path)):
        raise InputError("--write-values takes a file; leave it out to have the values printed")
    (chart,) = charts
    defaults = os.path.join(chart.chart, "values.yaml")
    if is_part_of_a_chart(root.join(path)) or root.is_same_file(path, defaults):
        raise InputError(
            f"Helm would read {path} as part of a chart; "
            "give --write-values a file beside your other values, or edit the chart with --write"
        )
    if content := _other_content(path, chart, config):
        raise InputError(f"{path} is {content}; {_ANOTHER}")
    for read_path, reader in unverifiable_inputs(config, FolderScans(root), path):
        if is_within(root.realpath(path), read_path) or root.is_same_file(path, read_path):
            raise InputError(f"the effect of writing {path} is not known: {reader}; {_ANOTHER}")


def _other_content(path: str, target: ChartTarget, config: Config) -> str | None:
    """What the file is, unless it is values."""
    root = config.root
    own = filter(None, (config.path, config.baseline, *target.settings.cluster.files))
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
