"""One self-contained page, where the reader picks a failure and sees what stays up."""

from reslint.engine.result import Report
from reslint.project.simulate import Simulation
from reslint.report import Style
from reslint.report.html import page


def render(report: Report, style: Style) -> str:
    """The page of `check`: it has every finding, but knows no node by name."""
    return page.render(Simulation(report), style, is_a_check=True)
