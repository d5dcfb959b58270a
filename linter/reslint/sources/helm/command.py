"""`helm template`, for Helm 3 and 4."""

import json
import os
import re
import shlex
import shutil
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import field

from reslint.config.settings import Settings
from reslint.errors import FetchError, InputError, Location
from reslint.read.data import value_at
from reslint.read.document import Field
from reslint.read.files import require_fit, why_unreadable
from reslint.read.paths import beside
from reslint.read.root import RootFolder
from reslint.record import Record, replace
from reslint.sources.helm import capabilities
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.schema_references import has_remote_schema
from reslint.sources.helm.secrets import values_to_mask
from reslint.sources.helm.set_values import as_option, assignments, flag_assignments
from reslint.sources.helm.values_file import Layer, merged, read_values
from reslint.sources.programs.process import ProgramError, run
from reslint.sources.programs.stderr import cause_in

_REFUSED = "specifications of the schema"
_TEMPLATE_LINE = re.compile(r"[^\s/(\"]+/((?:charts/[^\s/]+/)*templates/[^\s:\"]+)(?::(\d+))?")


class Installation(Record):
    """A chart and all that goes into rendering it. Vary it with `replace`."""

    root: RootFolder
    #: A local folder or package.
    chart: str
    release: str
    #: With or without a patch version.
    kubernetes: str
    namespace: str | None = None
    values: tuple[str, ...] = ()
    #: The layers of a declared release, in the place of `values`.
    declared: tuple[Layer, ...] = ()
    #: Laid over `values`, as one more file would be.
    extra_values: Mapping[str, Any] = field(default_factory=dict)
    #: Laid over those; a key may be a dotted path.
    set: Mapping[str, Any] = field(default_factory=dict)
    #: Where `set` is written, for an error about one of its values.
    set_at: Field | None = None
    #: In the syntax of `--set`, and laid over everything.
    set_flags: tuple[str, ...] = ()
    api_versions: tuple[str, ...] = ()
    skips_schema: bool = False
    #: They tell whether the cache and the network may be used.
    settings: Settings | None = None

    @property
    def is_offline(self) -> bool:
        return bool(self.settings and self.settings.is_offline)

    def layers(self, set_at: Field | None = None) -> Iterator[Layer]:
        """What is laid over the chart's values, the weakest first. `set_at` is where `set` is."""
        for path in self.values:
            document = read_values(self.root.content_of(path), path)
            yield Layer((), document.data, document.root, path)
        yield from self.declared
        yield Layer((), dict(self.extra_values))
        yield from assignments(self.set, set_at)
        for flag in self.set_flags:
            yield from flag_assignments(flag)


def template(installation: Installation) -> bytes:
    """What Helm prints; InputError if it fails. Safe to call from several threads."""
    require_values(installation)
    chart = Chart(installation.root, installation.chart)
    if installation.is_offline and has_remote_schema(chart):
        installation = replace(installation, skips_schema=True)
    try:
        with _prepared(chart, installation) as prepared, _with_saved_values(installation) as saved:
            options, stdin = options_and_input(saved)
            return run_helm([*options, "--", installation.release, prepared], stdin)
    except ProgramError as error:
        secrets = values_to_mask(chart, list(installation.layers()))
        # What follows a comma in a value is taken for a key.
        secrets.update(installation.set_flags if "failed parsing --set" in error.message else ())
        cause = cause_in(error.message, secrets)
        message = f"helm could not render the chart: {cause}; {_remedy(error.message, chart.path)}"
        raise InputError(message, _location_in(error.message, installation)) from None


def require_values(installation: Installation) -> None:
    """Raise InputError unless each values file can be had."""
    for path in (*installation.values, *(own.file for own in installation.declared if own.file)):
        if "://" in path and installation.is_offline:
            raise FetchError(f"the values file {path} must be fetched; run without --offline")
        if "://" not in path and (fault := _values_fault(installation.root, path)):
            raise InputError(f"the values file {path} {fault}")


def options_and_input(installation: Installation) -> tuple[list[str], bytes]:
    """What Helm is given, beside the release's name and the chart."""
    given = _piped_values(installation)
    return _options(installation, given), json.dumps(given, ensure_ascii=False).encode()


def run_helm(arguments: Sequence[str], stdin: bytes = b"") -> bytes:
    # Collecting less garbage saves Helm a sixth of its time, for a quarter more memory.
    return run([helm_program(), *arguments], stdin, environment={"GOGC": "400", **os.environ})


def helm_program() -> str:
    program = os.environ.get("HELM_BIN") or "helm"  # Helm sets it for its plugins
    if not shutil.which(program):
        remedy = "install Helm 3 or 4 (https://helm.sh/docs/intro/install/), or set HELM_BIN"
        raise InputError(f"{program} is not on PATH, and is needed to render a chart; {remedy}")
    return program


def _values_fault(root: RootFolder, path: str) -> str | None:
    if root.is_unsaved(path):
        return None
    try:
        found = root.stat(path)
        require_fit(found.st_size)
    except (OSError, ValueError) as error:
        if isinstance(error, FileNotFoundError) and not root.islink(path):
            return "does not exist"
        return f"cannot be read: {why_unreadable(root.join(path), error)}"
    return None if stat.S_ISREG(found.st_mode) else "is not a regular file"


@contextmanager
def _prepared(chart: Chart, installation: Installation) -> Iterator[str]:
    """The chart; or a copy: for unsaved files, to pack dependencies, or to cut its APIs down."""
    files = {}
    if chart.supplied or chart.local_parts:
        from reslint.sources.helm.packing import built_dependencies

        files = built_dependencies(chart)
    if capabilities.asks_for_apis(chart, installation.values, _piped_values(installation)):
        narrowing = capabilities.narrowing_template(len(_api_versions(installation)))
        files[capabilities.FIRST_TEMPLATE] = narrowing
    if not (files or chart.has_unsaved_files):
        yield chart.root.abspath(chart.path)
        return
    from reslint.sources.programs.scratch import scratch_folder

    with scratch_folder("copy the chart") as scratch:
        yield _copy(chart, files, scratch)


@contextmanager
def _with_saved_values(installation: Installation) -> Iterator[Installation]:
    """The same, with a copy in the place of each unsaved values file."""
    root = installation.root
    if not (unsaved := list(filter(root.is_unsaved, installation.values))):
        yield installation
        return
    from reslint.sources.programs.scratch import scratch_folder

    try:
        with scratch_folder("copy the values") as scratch:
            copies = {path: os.path.join(scratch, f"{n}.yaml") for n, path in enumerate(unsaved)}
            for path, copy in copies.items():
                root.copy_file(path, copy)
            yield replace(installation, values=tuple(copies.get(p, p) for p in installation.values))
    except ProgramError as error:
        message = error.message
        for path, copy in copies.items():
            message = message.replace(copy, root.abspath(path))
        raise ProgramError(message) from None


def _copy(chart: Chart, files: Mapping[str, bytes], scratch: str) -> str:
    """A copy of the chart with these files added or replaced."""
    from reslint.sources.programs.scratch import write_files

    if chart.is_packaged:
        package = Path(scratch, "chart.tgz")
        package.write_bytes(chart.package(files))
        return str(package)
    copy = Path(scratch, "chart")
    # Not copytree: a read-only chart must give a copy that can be added to.
    for name in chart.loaded_names():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        chart.root.copy_file(beside(chart.path, name), copy / name)
    write_files(str(copy), files)
    return str(copy)


def _api_versions(installation: Installation) -> list[str]:
    return [*capabilities.served_apis(installation.kubernetes), *installation.api_versions]


def _piped_values(installation: Installation) -> Any:
    return merged([*installation.declared, Layer((), dict(installation.extra_values))])


def _options(installation: Installation, piped: Any) -> list[str]:
    root = installation.root
    # Only `--set` gives a template a true integer.
    integers = (own for own in installation.declared if own.prefix and type(own.data) is int)
    files = [path if "://" in path else root.abspath(path) for path in installation.values]
    patch = "" if installation.kubernetes.count(".") > 1 else ".0"
    return [
        "template",
        "--include-crds",
        f"--kube-version={installation.kubernetes}{patch}",
        # Without it, Helm would take the namespace of whichever cluster was last used.
        f"--namespace={installation.namespace or 'default'}",
        f"--api-versions={_csv(_api_versions(installation))}",
        *([f"--values={_csv(files)}"] if files else []),
        *(["--values=-"] if piped else []),
        *(["--skip-schema-validation"] if installation.skips_schema else []),
        *(as_option(own) for own in integers if value_at(piped, own.prefix) is own.data),
        *map(as_option, assignments(installation.set)),
        *(f"--set={flag}" for flag in installation.set_flags),
    ]


def _csv(items: Sequence[str]) -> str:
    quoted = ('"{}"'.format(i.replace('"', '""')) if "," in i or '"' in i else i for i in items)
    return ",".join(quoted)


def _remedy(stderr: str, chart: str) -> str:
    chart = shlex.quote(f"./{chart}" if chart.startswith("-") else chart)
    if "missing in charts/ directory" in stderr:
        return f"correct its `repository` until `helm dependency build {chart}` passes"
    if "requires kubeVersion" in stderr:
        return "give the cluster's full version with --kube-version, or `kubernetes` in the config"
    if "release name" in stderr:
        return "choose another with --release, or `release` in the target"
    if "library charts" in stderr:
        return "check a chart that uses it"
    if _REFUSED in stderr and not re.search("missing propert| is required", stderr):
        return "correct that value"
    if "execution error" in stderr or _REFUSED in stderr:
        return "give the values it needs with -f or --set, or in a target of .reslint.yaml"
    return f"`helm template --debug {chart}` with the same values shows more"


def _location_in(stderr: str, installation: Installation) -> Location | None:
    """The local file that Helm's message names; of a chain of templates, the innermost."""
    if _REFUSED in stderr:
        from reslint.sources.helm.refused_values import refused_value_at

        chart = Chart(installation.root, installation.chart)
        return refused_value_at(stderr, chart, list(installation.layers(installation.set_at)))
    in_yaml = re.search(r"yaml: (?:unmarshal errors:\s+)?line (\d+)", stderr)
    line = int(in_yaml[1]) if in_yaml else 1
    for path in installation.values:
        if installation.root.abspath(path) in stderr:
            return Location(path, line)
    named = _TEMPLATE_LINE.findall(stderr)[::-1]
    named.sort(key=lambda found: not found[1])
    own = [(name, "") for name in ("values.yaml", "Chart.yaml") if f"cannot load {name}" in stderr]
    for name, number in (*named, *own):
        if installation.root.isfile(path := beside(installation.chart, name)):
            # A YAML error counts the lines of the output, which may outnumber the template's.
            last = len(installation.root.content_of(path).splitlines()) or 1
            return Location(path, min(int(number or line), last))
    return None
