"""Finds the path of a git repository that a controller's object names in this work tree."""

import os
import re
from functools import cache
from pathlib import Path

from reslint.read.document import Document
from reslint.read.paths import beside, is_within, repository_root
from reslint.read.root import RootFolder
from reslint.sources.programs.git import remotes

#: A version or a commit. A branch will get the work tree's changes; these never do.
PINNED = re.compile(r"(refs/tags/.*|[v^~>=<\s]*\d+\.[\d*x].*|[0-9a-f]{7,64})")


class WorkTree:
    """The checkout that holds a controller's objects, and perhaps what they deploy."""

    def __init__(self, root: RootFolder) -> None:
        self._root = root
        self._remotes = cache(lambda repository: set(map(_repository_name, remotes(repository))))

    def path_of(self, document: Document, url: str | None, path: str) -> str | None:
        """Where a repository's path is in this work tree. No `url` stands for this repository.

        Where the address cannot be compared, a path that exists is taken as proof.
        """
        folder = self._root.realpath(os.path.dirname(document.path) or ".")
        repository, path = repository_root(folder), os.path.normpath(path.strip("/"))
        if url and repository and self._remotes(repository):
            if _repository_name(url) not in self._remotes(repository):
                return None
        elif path == "." and not (repository and url is None):
            return None
        tops = [repository] if repository else [folder, *map(str, Path(folder).parents)]
        places = (place for top in tops if is_within(place := beside(top, path), top))
        return next((self._root.relpath(place) for place in places if os.path.exists(place)), None)


def _repository_name(url: str) -> str:
    """`team/repository`, whether it is reached through https, ssh or a mirror."""
    path = re.sub(r"^(?:[\w+]+://[^/]*|[^/:]*:)", "", url.strip())
    return path.strip("/").removesuffix(".git").lower()
