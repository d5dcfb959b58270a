"""All that kustomize reads for a build: the cache's key, and what `--offline` must refuse."""

import os
from collections.abc import Iterator

from reslint.read.data import scalars_in
from reslint.read.document import Document, Field
from reslint.read.folders import files_of, walk
from reslint.read.mapping import read_each
from reslint.read.paths import beside
from reslint.sources.cache.render import digest_of
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.schema_references import has_remote_schema, outside_schemas
from reslint.sources.kustomize.kustomization import (
    Kustomization,
    KustomizationEdit,
    kustomization_file,
)
from reslint.sources.registry import KUSTOMIZATION_FILES

# In lower case, as kustomize takes a key in any case.
_PLUGIN_KEYS = ("generators", "transformers", "validators")
_ENV_KEYS = ("env", "envs")
_PATH_KEYS = (
    *("resources", "bases", "components", "crds", "configurations", *_PLUGIN_KEYS, *_ENV_KEYS),
    *("patches", "patchesstrategicmerge", "path", "paths", "files", "targetfilepath"),
    *("valuesfile", "additionalvaluesfiles"),
)
#: Below these, the keys are the user's own.
_FREE_FORM = {"valuesinline", "commonlabels", "commonannotations", "labels", "annotations"}
_CHART_GENERATOR = "helmchartinflationgenerator"


class BuildInputs:
    """Follows a kustomization as kustomize does: through links, and into its plugins' configs."""

    def __init__(self, top: Kustomization) -> None:
        self._root = top.root
        self._top = self._root.realpath(top.folder)
        self._seen: set[tuple[str, str | None]] = set()
        #: What the output depends on, as JSON. Paths lead from the top folder.
        self.content: list[object] = []
        self.files: list[str] = []
        #: The fields that make kustomize, or the Helm that it runs, use the network.
        self.remote: list[Field] = []
        #: The output depends on nothing but `content`.
        self.is_self_contained = True
        self.runs_helm = False
        member = self._member(top.folder, top.edit)
        self.content.append(member.content.value if top.edit else None)
        self._add(member)

    def _member(self, folder: str, edit: KustomizationEdit | None = None) -> Kustomization:
        """`..` leads from where a linked folder really is."""
        real = self._root.realpath(folder)
        folder = folder if real == self._root.abspath(folder) else self._root.relpath(real)
        return Kustomization(self._root, folder, edit)

    def _add(self, member: Kustomization, user: Kustomization | None = None) -> None:
        """With a `user`, what it builds are the configs of that one's plugins."""
        visit = self._root.realpath(member.folder), user.folder if user else None
        if visit in self._seen:
            return
        self._seen.add(visit)
        for name in KUSTOMIZATION_FILES:
            self._add_file(beside(member.folder, name))
        self._add_paths(member.content, member, user)
        for part in member.remote_parts:
            self._add_remote(part)
        for entry in member.content["helmCharts"]:
            self.runs_helm = True
            for path in filter(None, map(member.path_of, list(member.chart_paths(entry))[:2])):
                self._add_chart(path, entry)

    def _add_paths(self, content: Field, member: Kustomization, user: Kustomization | None) -> None:
        for steps, text in scalars_in(content.value):
            keys = [step.lower() for step in steps if isinstance(step, str)]
            if _CHART_GENERATOR in (*keys, text.lower()):  # It may name any repository.
                self._add_remote(content.follow(steps))
            if not keys or keys[-1] not in _PATH_KEYS or not _FREE_FORM.isdisjoint(keys):
                continue
            key, at = keys[-1], content.follow(steps)
            written = text.split("=", 1)[-1] if key == "files" else text
            if member.is_remote(written):
                self._add_remote(at)
            elif written.lower().startswith(("file://", "git::")):
                self.is_self_contained = False
            elif (path := member.path_of(written)) and kustomization_file(self._root, path):
                self.content.append(self._name(path))
                self._add(self._member(path), member if key in _PLUGIN_KEYS else user)
            else:
                own = self._add_file(path) if path else b""
                self.content += _variables_in(own) if key in _ENV_KEYS else ()
                if reader := member if key in _PLUGIN_KEYS else user:
                    self._add_plugins(own or text.encode(errors="replace"), at, reader)

    def _add_plugins(self, configs: bytes, at: Field, user: Kustomization) -> None:
        if (visit := (digest_of(configs), user.folder)) not in self._seen:
            self._seen.add(visit)
            for parsed in read_each(configs, at.document.path):
                config = Document({"plugin": parsed.value}, parsed.path, lambda _: at.location)
                self._add_paths(config.root, user, None)

    def _add_chart(self, folder: str, entry: Field) -> None:
        for listing in walk(self._root.join(folder), follow_links=True):
            for path in files_of(self._root, listing):
                self._add_file(path)
        if any(outside_schemas(chart := Chart(self._root, folder))):
            self.is_self_contained = False
            self.remote += [entry] if has_remote_schema(chart) else []

    def _add_remote(self, at: Field) -> None:
        self.remote.append(at)
        self.is_self_contained = False

    def _add_file(self, path: str) -> bytes:
        content = self._root.content_of(path)
        if content or self._root.isfile(path):
            self.files.append(self._root.abspath(path))
            written = os.path.relpath(self.files[-1], self._top)
            # Where a link leads decides whether kustomize may read it.
            self.content.append((written, self._name(path), digest_of(content)))
        return content

    def _name(self, path: str) -> str:
        return os.path.relpath(self._root.realpath(path), self._top)


def indirect_inputs(top: Kustomization) -> list[str]:
    """The files that a build reads beside those that are listed, such as a plugin's patch."""
    root, listed = top.root, top.root.realpaths(top.inputs())
    folders = tuple(os.path.join(path, "") for path in listed if root.isdir(path))
    read = {path: root.realpath(path) for path in BuildInputs(top).files}
    return [root.relpath(p) for p, r in read.items() if not (r in listed or r.startswith(folders))]


def _variables_in(env_file: bytes) -> Iterator[str | None]:
    """Some versions take the value of a line without `=` from the environment."""
    lines = env_file.decode("utf-8-sig", "replace").splitlines()
    return (os.environ.get(line.strip()) for line in lines if "=" not in line)
