"""One source of an Application, as Argo CD's repository server reads it."""

import os
import re
from collections.abc import Sequence
from functools import cached_property, reduce

from msgspec import Struct

from reslint.errors import InputError
from reslint.read.document import Document, Field
from reslint.read.mapping import read_mapping
from reslint.read.paths import beside
from reslint.read.root import RootFolder
from reslint.sources.argocd.patching import patched
from reslint.sources.argocd.repository import NotJudged, Repository, is_default
from reslint.sources.declaration import UNKNOWN, Reason
from reslint.sources.kustomize.kustomization import kustomization_file
from reslint.sources.references import References

INVALID = Reason("Argo CD would refuse it", "correct that, or")
_MISSING = Reason("the path is no folder of this repository", "correct the path, or")
_TOOLS = ("helm", "kustomize", "directory")


class ArgoApplication(Struct, frozen=True, eq=False):
    """An Application that is written, rendered or generated."""

    content: Field
    #: The object that stands in a file or a render: itself, or its ApplicationSet.
    deployer: Document
    references: References
    #: The files of the generators that gave its parameters.
    files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        metadata = self.content["metadata"]
        return metadata["name"].as_written or metadata["generateName"].text

    @property
    def spec(self) -> Field:
        return self.content["spec"]

    @property
    def namespace(self) -> str:
        return self.spec["destination"]["namespace"].as_written

    @property
    def is_generated(self) -> bool:
        return self.deployer.kind != "Application"

    @property
    def sources(self) -> Sequence[Field]:
        spec = self.spec
        if dry := spec["sourceHydrator"]["drySource"]:  # Its render is committed, and then applied.
            return [dry]
        return list(spec["sources"]) or [spec["source"]]

    def repository_of(self, source: Field, path: str) -> Repository:
        """Return the repository of one of its sources, in which that path is wanted."""
        url = source["repoURL"]
        paths = [other["path"].text for other in self.sources if other["repoURL"].text == url.text]
        paths += [path, path.lstrip("/").partition("/")[0]]
        revision = source["targetRevision"]
        return Repository.named(self.references, self.deployer, url, revision, *paths)


class Source(Struct, frozen=True, eq=False, dict=True):
    """A source that yields manifests. Its properties may raise NotJudged."""

    application: ArgoApplication
    written: Field
    #: Its chart is in another repository or revision, and cannot be fetched.
    is_elsewhere: bool = False

    @property
    def root(self) -> RootFolder:
        return self.application.references.root

    @property
    def is_remote_chart(self) -> bool:
        written = self.written
        is_artifact = written["repoURL"].text.startswith("oci://")
        return self.is_elsewhere or bool(written["chart"].text or (is_artifact and written["helm"]))

    @cached_property
    def repository(self) -> Repository:
        return self.application.repository_of(self.written, self.written["path"].text)

    @cached_property
    def folder(self) -> str:
        path = self.written["path"]
        if not self.root.isdir(folder := self.repository.path(path.text, path)):
            raise NotJudged(_MISSING, path, path.text)
        return folder

    @property
    def override_files(self) -> list[str]:
        """Where the folder may hold options of its own. The weakest first."""
        if self.is_remote_chart:
            return []
        names = ".argocd-source.yaml", f".argocd-source-{self.application.name}.yaml"
        return [self.repository.path(name, self.written, self.folder) for name in names]

    @cached_property
    def options(self) -> Field:
        """The source, with the overrides of its folder."""
        files = filter(self.root.isfile, self.override_files)
        try:
            patches = [read_mapping(self.root.content_of(path), path).root for path in files]
        except InputError as error:
            raise NotJudged(INVALID, self.written, f"{error.location}: {error.message}") from None
        return reduce(patched, patches, self.written)

    @cached_property
    def tool(self) -> str:
        """As in GetAppSourceType. Options that are all empty choose no tool."""
        if self.options["plugin"]:
            return "plugin"
        chosen = [tool for tool in _TOOLS if _says_anything(self.options[tool])]
        if chosen[1:]:
            raise NotJudged(INVALID, self.written, f"it has both {chosen[0]} and {chosen[1]}")
        if self.is_remote_chart or chosen:
            return "helm" if self.is_remote_chart else chosen[0]
        if kustomization_file(self.root, self.folder):
            return "kustomize"
        return "helm" if self.root.isfile(beside(self.folder, "Chart.yaml")) else "directory"

    @property
    def notes(self) -> list[str]:
        branch = "" if self.is_remote_chart else self.written["targetRevision"].as_written
        note = (
            f"The work tree is judged in the place of the branch {branch}, which Argo CD follows."
        )
        return [*self.application.notes, *([] if is_default(branch) else [note])]

    def substituted(self, text: str) -> str:
        """Return the text with Argo CD's build environment. Any other variable is empty."""
        application, written = self.application, self.written
        known = {
            "$": "$",
            "ARGOCD_APP_NAME": application.name,
            "ARGOCD_APP_NAMESPACE": application.namespace,
            "ARGOCD_APP_PROJECT_NAME": application.spec["project"].as_written,
            "ARGOCD_APP_SOURCE_PATH": written["path"].text,
            "ARGOCD_APP_SOURCE_REPO_URL": written["repoURL"].text,
            "ARGOCD_APP_SOURCE_TARGET_REVISION": written["targetRevision"].as_written,
            **{f"ARGOCD_APP_REVISION{end}": UNKNOWN for end in ("", "_SHORT", "_SHORT_8")},
        }
        variable = r"\$(?:\{([^}]*)\}|([*#$@!?\d-]|\w+))"  # As in Go's os.Expand.
        return re.sub(variable, lambda found: known.get(found[1] or found[2], ""), text)

    def referenced_file(self, at: Field) -> tuple[Repository, str] | None:
        """Return a values file, which may start with a source's `$ref`.

        None if it is at an address, or in a chart that has yet to be fetched.
        """
        ref, _, rest = at.text.partition("/")
        for other in self.application.sources:
            if other["ref"].text and ref == f"${other['ref'].text}":
                repository = self.application.repository_of(other, rest := self.substituted(rest))
                return repository, repository.path(rest, at)
        if ref.startswith("$") and not ref.lstrip("${").startswith("ARGOCD_"):
            raise NotJudged(INVALID, at, f"no source has `ref: {ref[1:]}`")
        if "://" in at.text or self.is_remote_chart:
            return None
        return self.repository, self.repository.path(self.substituted(at.text), at, self.folder)

    def relative(self, path: str) -> str:
        """Return a path of its folder as Argo CD's patterns see it."""
        return self.root.relpath(path, self.folder).replace(os.sep, "/")


def _says_anything(options: Field) -> bool:
    return any(
        _says_anything(option) if key == "jsonnet" else option.value
        for key, option in options.entries()
    )
