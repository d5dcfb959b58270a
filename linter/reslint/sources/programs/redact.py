"""The values that a report must not repeat."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from reslint.read.document import Document, FieldPath
from reslint.read.paths import content_of
from reslint.read.secrets import SECRET_WORD, is_prose, is_public, scalars_in
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.values_file import read_values
from reslint.sources.kustomize.kustomization import Kustomization

_SOUND_KEY = re.compile(r"(?!\.\.)[-.\w]{1,253}", re.ASCII)
_MAKES_SECRET = re.compile(r"kind:\s*[\"']?\w*Secret\b")
_REFERENCE = re.compile(r'\.Values((?:\.\w+)*)((?:\s+"[^"]+")*)')
_CALL = re.compile(r'\b(?:include|template)\s+"([^"]+)"')
_DEFINITION = re.compile(r'\{\{-?\s*define\s+"([^"]+)"')


def chart_secrets(chart: Chart, given: Iterable[tuple[FieldPath, Any]]) -> set[str]:
    """What stands under a secret-looking key, or under one that a Secret's template reads.

    `given` is each value that is laid over the chart's own, with its key.
    """
    family = list(_family(chart, ()))
    used = set(_used_by_secrets(family))
    layers = [*((prefix, member.values.data) for prefix, member in family), *given]
    return {text for key, data in layers for text in _secrets_in(data, key, used)}


def values_to_mask(chart: Chart, given: Sequence[tuple[FieldPath, Any]]) -> set[str]:
    """For Helm's messages: the secrets, and the odd words of private values under any key."""
    layers = [((), chart.values.data), *given]
    scalars = (scalar for key, data in layers for scalar in scalars_in(data, key))
    words = (word for path, text in scalars if not is_public(path, text) for word in text.split())
    return chart_secrets(chart, given) | {word for word in words if not is_prose(word)}


def kustomization_secrets(kustomization: Kustomization) -> set[str]:
    """The lines of patches that are written in place, and the secrets of its charts."""
    found: set[str] = set()
    for member in kustomization.family():
        for key in ("patchesStrategicMerge", "transformers", "generators", "resources"):
            inline = (text for text in member.root[key].texts if ": " in text)
            found.update(line.strip() for text in inline for line in text.splitlines())
        for entry in member.root["helmCharts"]:
            paths = list(filter(None, map(member.path_of, member.chart_paths(entry))))
            given = [entry["valuesInline"].value, *map(values_in, paths)]
            for path in paths[:2]:
                found |= values_to_mask(Chart(path), [((), data) for data in given])
    return found


def hide_stray_lines(documents: Iterable[Document], folder: str) -> None:
    """Kustomize makes a key of each line of an env file, even of the rest of a wrapped value.

    One that would be reported gives way to its place, which is no valid key either.
    """
    for data in (one["data"].value for one in documents if one.kind == "Secret"):
        if type(data) is dict and (odd := [key for key in data if not _SOUND_KEY.fullmatch(key)]):
            places = dict(_env_keys(Kustomization(folder)))
            for key in filter(places.__contains__, odd):
                data[places[key]] = data.pop(key)


def _env_keys(kustomization: Kustomization) -> Iterator[tuple[str, str]]:
    for member in kustomization.family():
        for generator in member.root["secretGenerator"]:
            for name in (*generator["envs"].texts, generator["env"].text):
                text = content_of(member.path_of(name) or "").decode("utf-8-sig", "replace")
                for number, line in enumerate(text.split("\n"), 1):
                    key = line.removesuffix("\r").lstrip().partition("=")[0]
                    yield key, f"(line {number} of {name})"


def values_in(path: str) -> Any:
    return read_values(content_of(path), path).data


def _family(chart: Chart, prefix: FieldPath) -> Iterator[tuple[FieldPath, Chart]]:
    yield prefix, chart
    for sub in chart.subcharts:
        yield from _family(sub.chart, (*prefix, sub.key))


def _used_by_secrets(family: list[tuple[FieldPath, Chart]]) -> Iterator[FieldPath]:
    files = [
        (prefix, chart.read(name).decode(errors="replace"))
        for prefix, chart in family
        for name in chart.names("templates")
    ]
    named: dict[str, str] = {}
    for _, text in files:
        parts = _DEFINITION.split(text)
        named.update(zip(parts[1::2], parts[2::2], strict=True))
    for prefix, text in files:
        texts = [text] if _MAKES_SECRET.search(text) else []
        for part in texts:
            texts += {named.get(name, "") for name in _CALL.findall(part)}.difference(texts)
            for dotted, indexed in _REFERENCE.findall(part):
                if key := tuple(dotted.split(".")[1:] or indexed.split('"')[1::2]):
                    yield key if key[0] == "global" else prefix + key


def _secrets_in(data: Any, key: FieldPath, used: set[FieldPath]) -> Iterator[str]:
    if isinstance(data, dict):
        # An environment variable says in its `name` what its `value` is.
        label = (data["name"],) if isinstance(data.get("name"), str) else ()
        for name, inner in data.items():
            yield from _secrets_in(inner, (*key, name, *(label if name == "value" else ())), used)
    elif isinstance(data, list):
        for index, inner in enumerate(data):
            yield from _secrets_in(inner, (*key, index), used)
    elif data is not None and not isinstance(data, bool) and _is_secret(key, used):
        yield str(data)


def _is_secret(key: FieldPath, used: set[FieldPath]) -> bool:
    return any(
        key[: depth + 1] in used or SECRET_WORD.search(str(step)) for depth, step in enumerate(key)
    )
