"""The objects that a chart renders only on a cluster with an API that we did not offer."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from reslint.errors import InputError
from reslint.read.document import Document
from reslint.read.stream import read_bytes
from reslint.record import replace
from reslint.sources.helm.capabilities import served_apis
from reslint.sources.helm.chart import Chart, is_partial
from reslint.sources.helm.command import template
from reslint.sources.helm.render import ChartRender
from reslint.sources.source import LoadedTarget
from reslint.wording import listed

#: Charts also ask through helpers, such as `common.capabilities.apiVersions.has`.
_QUESTION = rb"(?i)apiversions[^\n]*"
_API = rb"[\"`]([a-z0-9-]+(?:\.[a-z0-9-]+)+/v\d\w*(?:/\w+)?)[\"`]"


def withheld_api_notes(render: ChartRender, loaded: LoadedTarget) -> list[str]:
    target, work_out = loaded.target, partial(_withheld, render, loaded.reading.documents)
    apis, objects = render.cached.facts("withheld APIs").answer("all", work_out)
    if not objects:
        return []
    note = (
        f"{target.name} also renders {listed(objects, most=3)} on a cluster that serves"
        f" {listed(apis)}, and is judged without."
    )
    remedy = f" If yours does, give its target api_versions: [{', '.join(apis)}]."
    return [note if target.is_declared else note + remedy]


def _withheld(render: ChartRender, documents: Sequence[Document]) -> tuple[list[str], list[str]]:
    """Return the APIs, and the objects that they bring."""
    own = render.installation
    # Kubernetes' own groups are offered as this version has them.
    built_in = set(map(_group, served_apis(own.kubernetes)))
    asked = {api for api in _asked(render.chart) if _group(api) not in built_in}
    asked.difference_update(own.api_versions)
    if not asked:
        return [], []
    try:
        output = template(replace(own, api_versions=(*own.api_versions, *sorted(asked))))
    except InputError:
        return [], []  # Then it does not run there with these values.
    more = read_bytes(output, "-").documents
    # A name may be random, so an object counts only where its kind has grown in number.
    grown = Counter(d.kind for d in more) - Counter(d.kind for d in documents)
    rendered = {(document.kind, document.name) for document in documents}
    added = [d for d in more if d.kind in grown and (d.kind, d.name) not in rendered]
    groups = {document.group for document in added}
    # An object of another group does not tell which API brought it.
    is_told = groups <= set(map(_group, asked))
    apis = sorted(api for api in asked if _group(api) in groups or not is_told)
    return apis, [f"{document.kind} {document.name}" for document in added]


def _asked(chart: Chart) -> Iterator[str]:
    """Yield the APIs that its templates ask for.

    One that only a helper asks for, and no template writes, adds no object. It is left out, or most
    charts would be rendered twice for the sake of a security context.
    """
    for name in chart.names("templates"):
        for api in re.findall(_API, b"\n".join(re.findall(_QUESTION, chart.read(name)))):
            written = rb"apiVersion: *\W?" + re.escape(api.partition(b"/")[0])
            if not is_partial(name) or re.search(written, chart.template_text):
                yield api.decode()
    for subchart in chart.subcharts:
        yield from _asked(subchart.chart)


def _group(api: str) -> str:
    return api.partition("/")[0]
