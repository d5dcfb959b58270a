"""What the object of a controller such as Flux refers to: other objects, and paths in git."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import ClassVar, Protocol

from reslint.read.document import Document, Field
from reslint.read.files import documents_in
from reslint.read.folders import FolderSearch
from reslint.read.mapping import mapping_or_empty
from reslint.read.paths import beside, is_within, repository_root
from reslint.read.root import RootFolder
from reslint.sources.programs.git import remotes

#: A version or a commit. A branch will get the work tree's changes; these never do.
PINNED = re.compile(r"(refs/tags/.*|[v^~>=<\s]*\d+\.[\d*x].*|[0-9a-f]{7,64})")
#: By kind and name. The name None stands for any.
_Objects = dict[tuple[str, str | None], list[Document]]


class Holder(Hashable, Protocol):
    """The `Target` that an object comes from."""

    is_rendered: ClassVar[bool]

    @property
    def name(self) -> str | None: ...

    def inputs(self) -> Iterable[str]: ...


class References:
    """Finds the objects and the paths that a controller's object names, in this work tree."""

    def __init__(
        self,
        root: RootFolder,
        read: Iterable[Document],
        search: FolderSearch,
        on_cluster: Callable[[str], "References"] | None = None,
        config: Field | None = None,
    ) -> None:
        #: The top level of the config, as it is written.
        self.config = config or mapping_or_empty(b"", "").root
        self.root, self.search = root, search
        #: Gives those of another cluster.
        self.on_cluster = on_cluster or (lambda name: self)
        #: The objects that the run has read for this cluster.
        self.read = _by_name(read)
        self._holders: dict[Document, Holder] = {}
        self._added: set[tuple[str | None, str]] = set()
        self._inputs = cache(lambda holder: list(holder.inputs()))
        self._in_repository = cache(self._of_kind)
        self._remotes = cache(lambda repository: set(map(repository_name, remotes(repository))))

    def add(self, documents: Sequence[Document], holder: Holder) -> None:
        """Take in the objects of one more target on the same cluster."""
        new = [found for found in documents if (holder.name, found.path) not in self._added]
        self._added.update((holder.name, document.path) for document in new)
        self._holders |= dict.fromkeys(documents, holder)
        for key, namesakes in _by_name(new).items():
            self.read[key] += namesakes

    def holder_of(self, document: Document) -> Holder | None:
        """The target that has read or rendered an object; None for one as its file has it."""
        return self._holders.get(document)

    def files_of(self, document: Document) -> list[str]:
        """The files that went into an object, for a declaration's `referenced_files`."""
        holder = self.holder_of(document)
        return self._inputs(holder) if holder and holder.is_rendered else [document.path]

    def candidates(self, kind: str, name: str, user: Document, namespace: str) -> list[Document]:
        """Several if environments repeat it. Files that the run has not read count too."""

        def fitting(objects: _Objects) -> list[Document]:
            found = objects.get((kind, name), [])
            return [other for other in found if not namespace or other.namespace in ("", namespace)]

        found = fitting(self.read)
        if not found and user.path != "-":
            found = fitting(self._in_repository(self.top_around(user), kind))
        return self.nearest(found, user)

    def top_around(self, user: Document) -> str:
        """The top of the work tree that holds an object."""
        return self.root.relpath(self.root.work_tree_top(os.path.dirname(user.path)))

    def written(self, top: str, kind: str, name: str | None) -> list[Document]:
        """As the files below a folder have them, whether or not the run reads those."""
        return self._in_repository(top, kind).get((kind, name), [])

    def nearest(self, documents: list[Document], to: Document) -> list[Document]:
        """The objects of one file or one render are nearest, then those of one folder."""
        own = self.root.abspath(to.path)
        shared = [len(os.path.commonpath([own, self.root.abspath(d.path)])) for d in documents]
        most = max(shared, default=0)
        return [found for found, length in zip(documents, shared, strict=True) if length == most]

    def top_with(self, user: Document, url: str | None, path: str) -> str | None:
        """The real top of this work tree, if it is the repository at `url` and has that path.

        No `url` stands for this repository. If it cannot be compared, the path is proof enough.
        """
        folder = self.root.realpath(os.path.dirname(user.path) or ".")
        repository, path = repository_root(folder), os.path.normpath(path.strip("/"))
        if url and repository and self._remotes(repository):
            if repository_name(url) not in self._remotes(repository):
                return None
        elif path == "." and not (repository and url is None):
            return None
        tops = [repository] if repository else [folder, *map(str, Path(folder).parents)]
        for top in tops:
            if is_within(place := beside(top, path), top) and os.path.exists(place):
                return top
        return None

    def _of_kind(self, folder: str, kind: str) -> _Objects:
        sign = kind.encode(errors="replace")
        files = (path for path in self.search(folder).files if sign in self.root.content_of(path))
        return _by_name(documents_in(self.root, files))


def _by_name(documents: Iterable[Document]) -> _Objects:
    found: _Objects = defaultdict(list)
    for document in documents:
        for name in (document.name, None):
            found[document.kind, name].append(document)
    return found


def repository_name(url: str) -> str:
    """`team/repository`, whether it is reached through https, ssh or a mirror."""
    path = re.sub(r"^(?:[\w+]+://[^/]*|[^/:]*:)", "", url.strip())
    return path.strip("/").removesuffix(".git").lower()
