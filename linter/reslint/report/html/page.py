"""Fills in the page's templates."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from reslint import __version__
from reslint.engine.result import Report
from reslint.printable import printable
from reslint.project.simulation.run import Simulation
from reslint.report import Style
from reslint.report.html.content import Content
from reslint.report.simulation.drawing import MOST_MARKS
from reslint.wording import count


def render(found: Report | Simulation, style: Style) -> str:
    simulation = Simulation.of_check(found) if isinstance(found, Report) else found
    css, script = _assets("page.css", "map.css"), _assets("page.js", "map.js")
    policy = (
        f"default-src 'none'; style-src {_digest(css)}; script-src {_digest(script)};"
        " base-uri 'none'; form-action 'none'"
    )
    template = _environment().get_template("page.html")
    return template.render(page=Content(simulation), css=css, script=script, policy=policy)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__.rpartition(".")[0]),
        autoescape=True,
        finalize=_as_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(version=__version__, count=count, MOST_MARKS=MOST_MARKS)
    return environment


def _as_printable(value: object) -> object:
    """Escaping leaves alone the marks that reorder text, and what UTF-8 cannot hold."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _assets(*names: str) -> Markup:
    folder = files(__package__) / "templates"
    return Markup("\n".join((folder / name).read_text(encoding="utf-8") for name in names))


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
