"""One module for each format. Each has `render(report, style) -> str`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from reslint.report.formats import FORMATS

if TYPE_CHECKING:
    from reslint.engine.result import Report


class Style(NamedTuple):
    """How the reader sees it. Formats for machines pay no heed."""

    color: bool = False
    #: Wrap lines to this many columns; None leaves them whole.
    width: int | None = None
    verbose: bool = False


def render(report: Report, format_name: str, style: Style | None = None) -> str:
    module = import_module(f"{__name__}.{FORMATS[format_name]}")
    text: str = module.render(report, style or Style())
    return text
