"""The public names: for writing a rule, and for linting from Python."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from reslint.errors import InputError, Location
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.resources import Container
from reslint.model.majority import failures_tolerated, majority_of
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload, WorkloadFact, WorkloadType
from reslint.read.document import Document, Field
from reslint.rule import (
    Admission,
    Context,
    Edit,
    Finding,
    NewObject,
    Option,
    Rule,
    Scope,
    Severity,
    Validation,
    rule,
)

if TYPE_CHECKING:
    from reslint.engine.result import Report

__all__ = [
    "Admission",
    "Cluster",
    "Container",
    "Context",
    "Document",
    "Edit",
    "Field",
    "Finding",
    "InputError",
    "Location",
    "NewObject",
    "Option",
    "Release",
    "Rule",
    "Scope",
    "Severity",
    "Validation",
    "Workload",
    "WorkloadFact",
    "WorkloadType",
    "failures_tolerated",
    "lint",
    "majority_of",
    "render",
    "rule",
]

StrPath = str | os.PathLike[str]
_Item = TypeVar("_Item")


def lint(
    *paths: StrPath,
    text: str | bytes | None = None,
    config: StrPath | None = None,
    profile: str | None = None,
    nodes: StrPath | None = None,
    namespace: str | None = None,
    kube_version: str | None = None,
    values: Iterable[StrPath] = (),
    release: str | None = None,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
) -> Report:
    """Check paths, or the manifests in `text`; with neither, the config's targets.

    A bad option or config raises `InputError`. Input that cannot be read is listed in the
    report's `errors`, and the rest is still checked.
    """
    from reslint.config.settings import Flags
    from reslint.project.project import Project

    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("give each path as an argument of its own, as in lint(*paths)")
    if not isinstance(kube_version, str | None):
        raise InputError('give kube_version as text, such as "1.30"')
    flags = Flags(
        profile=profile,
        nodes=None if nodes is None else os.fspath(nodes),
        namespace=namespace,
        kubernetes=kube_version,
        values=tuple(os.fspath(path) for path in _several(values)),
        release=release,
    )
    config_path = None if config is None else os.fspath(config)
    project = Project.load(
        ".", config_path, flags, select=_several(select), ignore=_several(ignore)
    )
    content = text.encode() if isinstance(text, str) else text
    found = project.find([os.fspath(path) for path in paths], content)
    return project.run_rules(project.read(found))


def _several(given: Iterable[_Item]) -> Iterable[_Item | str]:
    """One string is one item, not its letters."""
    return [given] if isinstance(given, str) else given


def render(report: Report, format: str = "text") -> str:
    """The report as `reslint check --format` writes it."""
    from reslint.report import render as render_report
    from reslint.report.formats import FORMATS

    if format not in FORMATS:
        raise InputError(f"unknown format {format}; use one of {', '.join(FORMATS)}")
    return render_report(report, format)
