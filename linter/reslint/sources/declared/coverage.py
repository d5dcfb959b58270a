"""Whether targets judge what a declaration deploys."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, reduce
from os.path import realpath
from typing import Any

from reslint.config.settings import Target
from reslint.read.document import FieldPath
from reslint.read.paths import content_of
from reslint.read.render.chart import Chart
from reslint.read.render.kustomization import kustomization_file
from reslint.read.render.set_values import assignments
from reslint.read.render.values_file import overlaid, read_values
from reslint.sources.coverage import is_manifest
from reslint.sources.declared.declaration import (
    NO_TARGET,
    NOT_CHECKED,
    OTHER_VALUES,
    Declaration,
    Reason,
)
from reslint.sources.survey import Survey, survey
from reslint.sources.targets import PlainTarget, is_upstream

#: The keys of values that may bear on a verdict. A target need not repeat hosts or passwords.
_BEARING = re.compile(
    r"replica|instance|count|size|scal|hpa|keda|affinity|topology|spread|zone|tolerat|selector"
    r"|disruption|pdb|budget|available|resources|priority|strategy|enabled|persist|storage|probe"
    r"|scheduler|^(kind|mode|architecture|ha|members|nodes|min|max)$",
    re.IGNORECASE,
)


class Coverage:
    def __init__(self, targets: Sequence[Target], is_unlisted: Callable[[str], bool]) -> None:
        self._is_unlisted = is_unlisted
        self._charts = [(realpath(target.chart), target) for target in targets if target.chart]
        plain = (target for target in targets if isinstance(target, PlainTarget))
        paths = [path for target in plain for path in (*target.named, *target.found)]
        paths += [target.kustomize for target in targets if target.kustomize]
        self._checked = set(map(realpath, paths))
        self._is_checked = cache(self._is_path_checked)
        self._file = cache(lambda path: read_values(content_of(path), path).data)
        self._chart = cache(Chart)

    def gap(self, declaration: Declaration) -> Reason | None:
        """Why it is not judged; None if it is."""
        if declaration.obstacle:
            return declaration.obstacle
        if declaration.release is None:
            return None if self._is_checked(declaration.path or ".") else NOT_CHECKED
        if not (targets := list(self._targets_of(declaration))):
            return NO_TARGET
        is_judged = any(self._has_same_values(target, declaration) for target in targets)
        return None if is_judged else OTHER_VALUES

    def _is_path_checked(self, path: str) -> bool:
        is_whole = not os.path.isdir(path) or kustomization_file(path)
        found = Survey(kustomizations=[path]) if is_whole else survey(path)

        def is_left_out(part: str) -> bool:
            return realpath(part) not in self._checked and not self._is_unlisted(part)

        files = filter(is_manifest, filter(is_left_out, found.files))
        return not any(map(is_left_out, found.kustomizations)) and not any(files)

    def _targets_of(self, declaration: Declaration) -> Iterator[Target]:
        if declaration.path:
            real = realpath(declaration.path)
            yield from (target for chart, target in self._charts if chart == real)
            return
        for _, target in self._charts:
            if target.at is None:
                continue  # A chart that only has the same name may be another one.
            chart = target.chart or ""
            own = {os.path.basename(chart), "" if is_upstream(target) else self._chart(chart).name}
            names = {target.name, *([target.release] if target.release else own)}
            namespaces = {target.settings.namespace or "", declaration.namespace} - {""}
            if (
                not names.isdisjoint({declaration.release, declaration.name} - {""})
                and len(namespaces) < 2
                and declaration.chart in ("", *own)
            ):
                yield target

    def _has_same_values(self, target: Target, declaration: Declaration) -> bool:
        defaults = {} if is_upstream(target) else self._chart(target.chart or ".").values.data
        checked = _bearing([defaults, *map(self._file, target.values)], target.set)
        layers = [*map(self._file, declaration.values_files), dict(declaration.values)]
        if not declaration.has_unread_values:
            return checked == _bearing([defaults, *layers], declaration.set)
        # For the values that cannot be read, the config's word is taken.
        is_vouched = target.at is not None and bool(target.values or target.set)
        return is_vouched and _bearing(layers, declaration.set).items() <= checked.items()


def _bearing(layers: Iterable[dict[str, Any]], paths: Mapping[str, Any]) -> dict[FieldPath, str]:
    """Each value that may bear on a verdict, as text: Argo CD's parameters are all strings."""
    leaves = dict(_leaves((), reduce(overlaid, layers, {})))
    for assignment in assignments(paths):
        leaves.update(_leaves(assignment.key, assignment.value))
    return {
        key: value for key, value in leaves.items() if any(_BEARING.search(str(s)) for s in key)
    }


def _leaves(key: FieldPath, value: Any) -> Iterator[tuple[FieldPath, str]]:
    if type(value) in (dict, list):
        for step, item in value.items() if type(value) is dict else enumerate(value):
            yield from _leaves((*key, step), item)
    elif value is not None:
        yield key, str(value).lower()
