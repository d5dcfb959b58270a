"""Finds the objects that a Flux object refers to, on the cluster that it is applied to."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from reslint.read.document import Document, Field
from reslint.read.paths import beside, is_within
from reslint.sources.declared_target import DeclaredTarget
from reslint.sources.flux.artifact import Artifact, GeneratedArtifact
from reslint.sources.flux.clusters import cluster_folder, cluster_name, is_plainly_a_cluster
from reslint.sources.flux.target import KustomizationTarget
from reslint.sources.kustomize.kustomization import Kustomization
from reslint.sources.references import PINNED, References, repository_name
from reslint.sources.source import Target

#: `flux bootstrap` gives this name to the repository that it is run for.
_OWN_REPOSITORY = "flux-system"
#: Objects for which a controller makes a Secret.
_SECRET_MAKERS = ("SealedSecret", "ExternalSecret", "OnePasswordItem", "VaultStaticSecret")


class Wanted(NamedTuple):
    """A reference to an object."""

    kind: str
    name: str
    namespace: str

    @classmethod
    def of(cls, reference: Field) -> Wanted:
        namespace = reference["namespace"].text or reference.document.namespace
        return cls(reference["kind"].text, reference["name"].text, namespace)

    def is_met_by(self, found: Document) -> bool:
        return not self.namespace or found.namespace in ("", self.namespace)


class Lookup:
    """The surroundings of one Kustomization or HelmRelease, which is called the deployer."""

    def __init__(self, deployer: Document, references: References) -> None:
        self.deployer, self.references, self.root = deployer, references, references.root
        holder = references.holder_of(deployer)
        self._holder = holder if isinstance(holder, Target) else None
        above = [holder, *holder.ancestors] if isinstance(holder, DeclaredTarget) else []
        self._appliers = [own for own in above if isinstance(own, KustomizationTarget)]
        self.is_applied = bool(self._appliers)
        self._is_root = not above and deployer.path != "-"
        #: The real paths of further files in which objects are sought.
        self.own_files: set[str] = set()
        #: The objects that were used.
        self.used: list[Document] = []

    @cached_property
    def cluster_folder(self) -> str | None:
        if not self._is_root:
            return self._appliers[0].cluster_folder if self._appliers else None
        spec, deployed = self.deployer["spec"], None
        path = spec["path"].text.strip("/")
        if spec["sourceRef"]["kind"].text == "GitRepository":
            top = self.references.top_with(self.deployer, None, path)
            deployed = top and self.root.relpath(beside(top, path))
        folder = cluster_folder(self.references, self.deployer.path, deployed)
        is_sure = self.deployer.kind == "Kustomization" or is_plainly_a_cluster(self.root, folder)
        return folder if is_sure else None

    @cached_property
    def cluster(self) -> str | None:
        """The cluster that it deploys to; None for that of the target that holds it."""
        remote = self.deployer["spec"]["kubeConfig"]
        if name := remote["secretRef"]["name"].text or remote["configMapRef"]["name"].text:
            return name.removesuffix("-kubeconfig")
        return self._root_cluster

    @property
    def referenced_files(self) -> tuple[str, ...]:
        holders = ((found, self._on_cluster.holder_of(found)) for found in self.used)
        files = (
            self._on_cluster.files_of(found) for found, by in holders if by is not self._holder
        )
        return tuple(dict.fromkeys([*(d.path for d in self.used), *(p for f in files for p in f)]))

    def applier_of(self, found: Document) -> KustomizationTarget | None:
        holder = self._on_cluster.holder_of(found)
        return holder if isinstance(holder, KustomizationTarget) else None

    def copies(self, wanted: Wanted) -> list[Document]:
        """Several if no Kustomization applies the deployer, and environments repeat the object."""
        if not self.cluster_folder:
            return self.references.candidates(
                wanted.kind, wanted.name, self.deployer, wanted.namespace
            )
        found = next(filter(wanted.is_met_by, self._on_its_cluster(wanted.kind, wanted.name)), None)
        if found is None and wanted.kind.endswith("Repository"):
            # It may have been applied by hand. Another cluster's would not do.
            written = list(filter(wanted.is_met_by, self._written(wanted.kind, wanted.name)))
            found = written[0] if len({repr(own["spec"].value) for own in written}) == 1 else None
        return [found] if found else []

    def find(self, wanted: Wanted, near: Document | None = None) -> Document | None:
        found = self.references.nearest(self.copies(wanted), near or self.deployer)[:1]
        self.used += found
        return found[0] if found else None

    def secret_maker(self, wanted: Wanted) -> Document | None:
        """Return the object from which a controller makes the wanted Secret."""
        if wanted.kind != "Secret":
            return None
        makers = (found for kind in _SECRET_MAKERS for found in self._on_its_cluster(kind))
        for maker in filter(wanted.is_met_by, makers):
            made = maker["spec"]["target"]["name"].text or maker["spec"]["destination"]["name"].text
            if wanted.name == (made or maker.name):
                return maker
        return None

    def may_still_come(self, wanted: Wanted) -> bool:
        """Whether no Kustomization has applied the object yet, though one may."""
        if not self.cluster_folder or not wanted.name:
            return False
        if wanted.kind == "ExternalArtifact":
            return self._generator_entry(wanted) is None
        is_there = any(map(wanted.is_met_by, self._on_its_cluster(wanted.kind, wanted.name)))
        if is_there or self.secret_maker(wanted):
            return False
        makers = _SECRET_MAKERS if wanted.kind == "Secret" else ()
        if any(self._written(kind, wanted.name) for kind in (wanted.kind, *makers)):
            return True
        return wanted.kind in ("ConfigMap", "Secret") and self._is_generated(wanted.name)

    def artifact(self, wanted: Wanted, path: str) -> Artifact | None:
        """Return the files of a source, if it is this work tree and has that path."""
        if wanted.kind == "ExternalArtifact":
            generated = self._generated(wanted)
            return generated if generated and generated.isdir(generated.path_of(path)) else None
        if wanted.kind != "GitRepository":
            return None
        source, path = self.find(wanted), os.path.normpath(path.strip("/"))
        if source is None:
            url, ignore = None if wanted.name == _OWN_REPOSITORY else "", ""
        elif _is_pinned(source["spec"]["ref"]) or self._is_another_repository(source, path):
            return None
        else:
            url, ignore = source["spec"]["url"].text, source["spec"]["ignore"].text
        top = self.references.top_with(self.deployer, url, path)
        if not top and path == "." and wanted.name == _OWN_REPOSITORY:
            top = self._top_without_remotes(url)
        return Artifact(self.root, self.root.relpath(top), ignore) if top else None

    def _top_without_remotes(self, url: str | None) -> str | None:
        """That the top exists proves nothing, but the deployer's own folder does."""
        own = self.root.relpath(self.deployer.path, self._top)
        return self._top if self.references.top_with(self.deployer, url, own) else None

    def _is_another_repository(self, source: Document, path: str) -> bool:
        """Without a git remote, the repository that Flux was bootstrapped from still tells."""
        own = self.copies(Wanted("GitRepository", _OWN_REPOSITORY, ""))
        url = own[0]["spec"]["url"].text if own else ""
        is_other = url and repository_name(url) != repository_name(source["spec"]["url"].text)
        return bool(is_other and self.references.top_with(self.deployer, url, path))

    def _generated(self, wanted: Wanted) -> Artifact | None:
        if (entry := self._generator_entry(wanted)) is None:
            return None
        self.used.append(entry.document)
        sources = {own["alias"].text: Wanted.of(own) for own in entry.document["spec"]["sources"]}
        artifact = GeneratedArtifact(self.root)
        for operation in entry["copy"]:
            origin = sources.get(operation["from"].text.partition("/")[0].removeprefix("@"))
            source = origin and origin.kind == "GitRepository" and self.artifact(origin, ".")
            if not source or operation["strategy"].text == "Extract":
                return None
            artifact.add(source, operation)
        return artifact

    def _generator_entry(self, wanted: Wanted) -> Field | None:
        generators = filter(wanted.is_met_by, self._on_its_cluster("ArtifactGenerator"))
        entries = (entry for generator in generators for entry in generator["spec"]["artifacts"])
        return next((entry for entry in entries if entry["name"].text == wanted.name), None)

    def _on_its_cluster(self, kind: str, name: str | None = None) -> Iterator[Document]:
        """What is rendered with the deployer or for its cluster, then what its folder holds."""
        for references in dict.fromkeys([self.references, self._on_cluster]):
            found = references.read.get((kind, name), ())
            held = [(references.holder_of(document), document) for document in found]
            if self._holder and self._holder.is_rendered:
                yield from (document for holder, document in held if holder is self._holder)
            if references is self._on_cluster:
                yield from (own for holder, own in held if isinstance(holder, DeclaredTarget))
        home = self.root.realpath(self.cluster_folder or os.path.dirname(self.deployer.path))
        is_built = any(self.root.realpath(own.plan.folder) == home for own in self._appliers)
        for document in self._written(kind, name):
            real = self.root.realpath(document.path)
            if (is_within(real, home) and not is_built) or real in self.own_files:
                yield document

    def _written(self, kind: str, name: str | None) -> list[Document]:
        return self.references.written(self._top, kind, name)

    def _is_generated(self, name: str) -> bool:
        """Whether a kustomization other than the deployer's own may generate the object."""
        files = _generators(self.references, self._top).get(name, ())
        return bool(files) and self.own_files.isdisjoint(self.root.realpaths(files))

    @cached_property
    def _top(self) -> str:
        return self.references.top_around(self.deployer)

    @cached_property
    def _root_cluster(self) -> str | None:
        folder = self.cluster_folder if self._is_root else None
        return cluster_name(self.references, folder) if folder else None

    @cached_property
    def _on_cluster(self) -> References:
        """A root is read before its cluster is known."""
        entry = self._holder and self._holder.at
        if not self._root_cluster or (entry and entry["cluster"].text):
            return self.references
        return self.references.on_cluster(self._root_cluster)


@lru_cache(maxsize=2)
def _generators(references: References, top: str) -> dict[str, list[str]]:
    """By the name of a ConfigMap or a Secret, the kustomization files that generate one."""
    found = defaultdict(list)
    for folder in references.search(top).marked.get("kustomize", ()):
        own = Kustomization(references.root, folder)
        for generator in (*own.content["configMapGenerator"], *own.content["secretGenerator"]):
            found[generator["name"].text].append(own.file)
    return found


def _is_pinned(ref: Field) -> bool:
    return bool(ref["tag"] or ref["semver"] or ref["commit"] or PINNED.match(ref["name"].text))
