"""Keeps `--output` and `--write-baseline` from replacing a file that the run or a release reads."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations

import click

from reslint.config.file import find_config
from reslint.config.settings import Flags
from reslint.errors import InputError, WouldReplaceInput
from reslint.project.history.baseline import read_baseline
from reslint.project.project import TargetSet, every_target
from reslint.read.files import SUFFIXES, read_file
from reslint.read.mapping import mapping_or_empty
from reslint.read.paths import is_part_of_a_chart, is_same_file, is_within
from reslint.read.root import RootFolder
from reslint.record import replace
from reslint.sources.config import Config, other_configs
from reslint.sources.discover.scan import FolderScans
from reslint.sources.registry import kind_for_file
from reslint.sources.source import Target
from reslint.write import is_stream

_BASELINE_OPTION = "--write-baseline"
#: How each format begins, and the line that closes `text` and `github`.
_REPORT = re.compile(
    rb'\A(?:\{\s*"version": \d+,\s*"findings": \[(?s:.*)\n  "summary": '
    rb'|\{"\$schema": "[^"]*sarif'
    rb'|\[\s*(?:\]|\{"description": )'
    rb"|<\?xml [^>]*>\s*<testsuites "
    rb"|<!DOCTYPE html>(?s:.*)<title>What stays up"
    rb"|### reslint)"
    rb"|^(?:\w[^\n#]*\. )?(?:No (?:new )?findings\.|Not all was checked: "
    rb"|\d+ (?:new )?(?:error|warning)s?[.,])",
    re.MULTILINE,
)


class Destinations:
    """The files that one run writes. Each step of the run tells more of what it reads."""

    def __init__(self, outputs: Sequence[tuple[str, str]], context: click.Context) -> None:
        """Refuses what the command line and the files themselves tell against."""
        self._paths = context.params.get("paths", ())
        #: By path, the option and the content of each that may yet turn out to be an input.
        self._doubtful: dict[str, tuple[str, bytes]] = {}
        self._are_inputs_known = False
        #: Those that no other config has a use for. The hook asks once for each config.
        self._cleared: set[str] = set()
        written = [(f"--output {name}", path) for name, path in outputs]
        written.append((_BASELINE_OPTION, context.params.get("write_baseline") or ""))
        written = [(option, path) for option, path in written if path and not is_stream(path)]
        for (first, path), (second, other) in combinations(written, 2):
            if first != second and is_same_file(path, other):
                raise InputError(f"{first} and {second} would both write {path}; name two files")
        for option, path in written:
            self._check_file(option, path, context)

    def _check_file(self, option: str, path: str, context: click.Context) -> None:
        is_baseline, root = option == _BASELINE_OPTION, RootFolder(".")
        if _is_among(path, _named_by_options(context, is_baseline)):
            raise _refusal(option, path, "this run reads")
        if is_part_of_a_chart(path):
            raise _refusal(option, path, "Helm reads as part of a chart")
        content = root.content_of(path)
        if content and is_baseline:
            return  # It is about to be read as a baseline, and refused if it is none.
        if content and _holds_objects_or_entries(root, path):
            raise _refusal(option, path, "is no report")
        if _REPORT.search(content):
            return
        if content and any(map(_is_named_as_a_source, (path, os.path.realpath(path)))):
            raise _refusal(option, path, "is no report")
        self._doubtful[path] = option, content

    def check_config(self, config: Config) -> None:
        for path, (option, content) in self._doubtful.items():
            if _is_among(path, _named_by_config(config, option == _BASELINE_OPTION)):
                raise _refusal(option, path, "the config names")
            is_given = os.path.exists(path) and _is_among(path, self._paths)
            if is_given or _is_searched(path, content, config, self._paths):
                raise _refusal(option, path, "this run reads")

    def check_targets(self, config: Config, found: TargetSet | None) -> None:
        """The releases that the run leaves unchecked count too. `found` is None if it has none."""
        self.check_config(config)
        targets = [*found.targets, *found.whole] if found else []
        scans = found.area.scans if found else FolderScans(config.root)
        for path in filter(os.path.exists, self._doubtful):
            option, content = self._doubtful[path]
            if _is_input(path, content, config, targets):
                raise _refusal(option, path, "this run reads")
            # An empty file elsewhere is a temporary one, and worth no search.
            if content or is_within(os.path.realpath(path), config.root.realpath(config.folder)):
                self._check_other_releases(path, config, scans)
                self._check_other_configs(path, config, scans)
        self._are_inputs_known = True

    def _check_other_releases(self, path: str, config: Config, scans: FolderScans) -> None:
        """`scans` has what the run rendered to find its own targets, so none is rendered twice."""
        option, content = self._doubtful[path]
        try:
            is_input = _is_input(path, content, config, every_target(config, scans))
        except InputError:  # Nothing tells what they read.
            if content:
                raise _refusal(option, path, "is no report") from None
            return
        if is_input:
            raise _refusal(option, path, "a release reads")

    def _check_other_configs(self, path: str, config: Config, scans: FolderScans) -> None:
        """Those nearest to the file, and those that git tracks: their targets may read any file."""
        if path in self._cleared:
            return
        from reslint.sources.programs.git_changes import Changes

        root, (option, content) = config.root, self._doubtful[path]
        folders = {os.path.dirname(own) for own in (path, os.path.realpath(path))}
        nearest = {find_config(root, folder) for folder in folders} - {config.path}
        paths = [*filter(None, nearest), *(Changes(root, []).tracked or ())]
        # The run's options are meant for its own config.
        flags = Flags(
            allow_commands=False, offline=config.flags.offline, no_cache=config.flags.no_cache
        )
        others = list(other_configs(replace(config, flags=flags), paths))
        if content and nearest - {None, *(other.path for other in others)}:  # It is broken.
            raise _refusal(option, path, "is no report")
        for other in others:
            if _is_among(path, _named_by_config(other, option == _BASELINE_OPTION)):
                raise _refusal(option, path, f"{other.path} names")
            self._check_other_releases(path, other, scans)
        self._cleared.add(path)

    def refusals_after_a_failure(self) -> dict[str, InputError]:
        """By path. If the run failed before it found its targets, nothing tells what it reads."""
        return {
            path: _refusal(option, path, "is no report")
            for path, (option, content) in self._doubtful.items()
            if content and not self._are_inputs_known
        }


def _refusal(option: str, path: str, reason: str) -> WouldReplaceInput:
    return WouldReplaceInput(f"{option} would replace {path}, which {reason}; name another file")


def _is_among(path: str, others: Iterable[str]) -> bool:
    return any(is_same_file(path, other) for other in others)


def _is_input(path: str, content: bytes, config: Config, targets: Iterable[Target]) -> bool:
    """Helm reads every file of a chart's folder."""
    real = os.path.realpath(path)
    for target in dict.fromkeys(targets):
        inputs = [*target.inputs(), *target.settings.cluster.files]
        is_inside = (is_within(real, config.root.realpath(read)) for read in inputs)
        if _is_among(path, map(config.root.join, inputs)) or (content and any(is_inside)):
            return True
    return False


def _is_named_as_a_source(path: str) -> bool:
    is_yaml = path.lower().endswith((".yaml", ".yml"))
    return is_yaml or bool(kind_for_file(path))


def _named_by_options(context: click.Context, is_baseline: bool) -> Iterator[str]:
    """Standard input too, which may be a file."""
    yield "/dev/stdin"
    own = ("baseline", "write_baseline") if is_baseline else ()
    for parameter in context.command.params:
        is_option = isinstance(parameter, click.Option) and parameter.name not in own
        if is_option and isinstance(parameter.type, click.Path):
            given = context.params.get(parameter.name or "") or ()
            yield from [given] if isinstance(given, str) else given


def _holds_objects_or_entries(root: RootFolder, path: str) -> bool:
    with suppress(InputError):
        documents = read_file(root, root.join(path), lenient=True).documents
        return bool(documents or read_baseline(root, path).entries)
    return False


def _named_by_config(config: Config, is_baseline: bool) -> Iterator[str]:
    yield from filter(None, [config.path, None if is_baseline else config.baseline])
    yield from config.settings.cluster.files
    for target in config.targets:
        yield from (*target.extra_inputs, *target.paths, *target.settings.cluster.files)


def _is_searched(path: str, content: bytes, config: Config, paths: Sequence[str]) -> bool:
    """The search of a folder opens every JSON file, but makes nothing of plain text."""
    real = os.path.realpath(path)
    is_inside = any(is_within(real, os.path.realpath(top)) for top in (*paths, config.folder))
    if not (content and is_inside and real.lower().endswith(SUFFIXES)):
        return False
    data = mapping_or_empty(content, path).data
    return bool(data or read_file(config.root, config.root.join(path), lenient=True).errors)
