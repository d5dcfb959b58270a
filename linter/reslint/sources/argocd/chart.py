"""A source that Helm renders."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial

from reslint.errors import InputError
from reslint.printable import without_credentials
from reslint.read.document import Field
from reslint.read.encoding import as_text
from reslint.read.mapping import read_mapping
from reslint.record import replace
from reslint.sources.argocd.application import INVALID, Source
from reslint.sources.argocd.deployment import LaterSource, SourceTarget
from reslint.sources.argocd.repository import Elsewhere, NotJudged, Repository
from reslint.sources.declaration import UNKNOWN, Declaration
from reslint.sources.helm.command import Installation
from reslint.sources.helm.set_values import parse_set_string, parse_set_value, split_key
from reslint.sources.helm.target import ChartTarget
from reslint.sources.helm.values_file import Layer, read_values
from reslint.sources.release.description import ChartReference, HelmRelease, PackagedValues
from reslint.sources.release.layers import (
    computed_layer,
    file_layer,
    set_layer,
    subtree_layer,
    unread_layer,
)
from reslint.sources.release.target import ReleaseTarget, deploying
from reslint.sources.source import LoadedTarget, Target


class ChartSourceTarget(SourceTarget, ReleaseTarget, frozen=True, kw_only=True):
    """A chart with the `helm` options of its source."""

    source: Source
    later: Sequence[LaterSource] = ()

    def is_rendered_like(self, listed: Target) -> bool:
        """A chart may render other objects for the `kubeVersion` or `apiVersions` of its source."""
        helm = self.source.options["helm"]
        if helm["kubeVersion"].as_written or helm["apiVersions"].texts:
            assert isinstance(listed, ChartTarget)
            try:
                own, other = self.installation(), listed.installation()
            except InputError:
                return True  # The run reports that the chart cannot be had.
            if (own.kubernetes, {*own.api_versions}) != (other.kubernetes, {*other.api_versions}):
                return False
        return super().is_rendered_like(listed)

    def own_inputs(self) -> list[str]:
        return [*super().own_inputs(), *self.parameter_files]

    def installation(self) -> Installation:
        installation, helm = super().installation(), self.source.options["helm"]
        version = re.match(r"v?(\d+\.\d+(?:\.\d+)?)", helm["kubeVersion"].as_written)
        return replace(
            installation,
            kubernetes=version[1] if version else installation.kubernetes,
            skips_schema=helm["skipSchemaValidation"].value is True,
        )

    def load(self) -> LoadedTarget:
        return self.deployed(super().load)


def with_chart(bare: Declaration, source: Source) -> Declaration:
    """Return the declaration with the release that the source installs."""
    helm, files = source.options["helm"], _values_files(source)
    layers = [Layer((), {}) if isinstance(file, str) else file for file in files]
    layers += [*_inline_values(source, layers), *_parameters(source)]
    may_be_missing = helm["ignoreMissingValueFiles"].value is True
    packaged = (
        PackagedValues(position, (file,), may_be_missing)
        for position, file in enumerate(files)
        if isinstance(file, str)
    )
    release = HelmRelease(
        helm["releaseName"].as_written or bare.name,
        helm["namespace"].as_written or bare.namespace,
        _chart(source),
        tuple(layers),
        api_versions=helm["apiVersions"].texts,
        packaged=tuple(packaged),
    )
    read = filter(None, (_file_parameter(source, entry) for entry in helm["fileParameters"]))
    found = deploying(replace(bare, referenced_files=(*bare.referenced_files, *read)), release)
    if source.is_elsewhere or not found.make_target:
        return replace(found, make_target=None)
    return replace(found, make_target=partial(ChartSourceTarget, source=source, release=release))


def _chart(source: Source) -> ChartReference:
    if not source.is_remote_chart:
        return ChartReference(source.folder)
    written = source.written
    url, version = written["repoURL"].text, written["targetRevision"].as_written
    if source.is_elsewhere:
        return ChartReference("", url or None, None)
    version = "" if version == "HEAD" else version
    if not url:
        raise NotJudged(INVALID, written, "it has no repoURL")
    if not (name := written["chart"].text):
        return ChartReference(url, None, version or None)
    return ChartReference(name, url if "://" in url else f"oci://{url}", version or None)


def _values_files(source: Source) -> list[Layer | str]:
    """As in getResolvedValueFiles. A text is the name of a file in a remote chart."""
    root, helm = source.root, source.options["helm"]
    may_be_missing = helm["ignoreMissingValueFiles"].value is True
    written = [(entry, _in_work_tree(source, entry)) for entry in helm["valueFiles"]]
    named = {found[1] for _, found in written if found}
    files: dict[str, Layer | str] = {}
    for entry, found in written:
        if not found:
            name = os.path.normpath(source.substituted(entry.text)).lstrip("/")
            is_unread = "://" in entry.text or entry.text.startswith("$") or _is_pattern(name)
            is_unread = is_unread or source.is_elsewhere
            gap = f"{without_credentials(entry.text)} is not in this work tree"
            files.setdefault(entry.text, unread_layer(gap) if is_unread else name)
            continue
        repository, path = found
        paths = [path] if root.exists(path) or not may_be_missing else []
        if _is_pattern(entry.text):
            pattern = os.path.relpath(root.abspath(path), repository.top)
            matches = glob.glob(pattern, root_dir=repository.top, recursive=True)
            if not (matches or may_be_missing):
                raise NotJudged(INVALID, entry, f"no values file matches {entry.text}")
            matches.sort(key=lambda match: (match.split(os.sep)[:-1], match))
            paths = [p for match in matches if (p := repository.path(match, entry)) not in named]
        for own in (own for own in paths if own not in files):
            files[own] = file_layer(root, own)
    return list(files.values())


def _in_work_tree(source: Source, entry: Field) -> tuple[Repository, str] | None:
    try:
        return source.referenced_file(entry)
    except Elsewhere:
        return None  # A target of the config may still state those values.


def _is_pattern(path: str) -> bool:
    return any(sign in path for sign in "*?[")


def _inline_values(source: Source, files: list[Layer]) -> Iterator[Layer]:
    """Without any, the last values file is the release's own layer, unless it is the chart's."""
    helm, written = source.options["helm"], source.written["helm"]
    key = "values" if helm["values"].text.strip() and not helm["valuesObject"] else "valuesObject"
    # `fix` can edit the Application's own field, and no blend of it.
    values = written[key] if written[key].value == helm[key].value else helm[key]
    last = files[-1].file if files else None
    is_default = last and not source.is_remote_chart and source.relative(last) == "values.yaml"
    if not values and last and not is_default:
        return
    content = values.text.encode(errors="replace")
    data = read_values(content, "").data
    try:
        data = data or read_mapping(content, "").data
    except InputError as error:
        raise NotJudged(INVALID, values, f"in helm.{key}, {error.message}") from None
    if values.text and source.application.is_generated:
        yield computed_layer(data, lambda path: values.follow(path).location)
    else:
        yield subtree_layer(source.root, values)


def _parameters(source: Source) -> Iterator[Layer]:
    """In Helm's order: --set, then --set-string, then --set-file."""
    helm = source.options["helm"]
    for entry in (*helm["parameters"], *helm["fileParameters"]):
        if not split_key(entry["name"].text):
            raise NotJudged(INVALID, entry, "a parameter has no name")
    for entry in sorted(helm["parameters"], key=lambda own: own["forceString"].value is True):
        parse = parse_set_string if entry["forceString"].value is True else parse_set_value
        value = parse(source.substituted(entry["value"].as_written))
        yield set_layer(entry["name"].text, value, entry["value"])
    for entry in helm["fileParameters"]:
        path = _file_parameter(source, entry)
        if path and not source.root.isfile(path):
            raise NotJudged(INVALID, entry["path"], f"there is no file {entry['path'].text}")
        content = as_text(source.root.content_of(path)) if path else UNKNOWN
        yield set_layer(entry["name"].text, content, entry["path"])


def _file_parameter(source: Source, entry: Field) -> str | None:
    found = source.referenced_file(entry["path"])
    return found[1] if found else None
