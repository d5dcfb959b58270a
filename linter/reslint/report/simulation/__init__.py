"""The reports of `simulate`. Each module has `render(simulation, style) -> str`."""

from importlib import import_module

from reslint.project.simulation.run import Simulation
from reslint.report import Style

FORMATS = {
    "text": "simulation.text",
    "json": "simulation.json_report",
    "markdown": "simulation.markdown",
    "html": "html.page",
}
_ASCII = {"●": "o", "✕": "x", "×": "*", "–": "-"}


def render(simulation: Simulation, format_name: str, style: Style) -> str:
    text: str = import_module(f"reslint.report.{FORMATS[format_name]}").render(simulation, style)
    return text


def for_encoding(text: str, encoding: str) -> str:
    """With ASCII in place of our marks, unless the encoding has them all."""
    try:
        "".join(_ASCII).encode(encoding)
    except UnicodeEncodeError:
        return text.translate(str.maketrans(_ASCII))
    return text
