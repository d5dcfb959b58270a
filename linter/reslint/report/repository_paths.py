"""Locations as GitLab and GitHub want them: from the root of the repository."""

import os
from functools import cache, cached_property
from pathlib import Path

from reslint.errors import Location
from reslint.read.paths import repository_root
from reslint.read.root import RootFolder


class RepositoryPaths:
    """Rewrites the paths of one report to start at the root of the repository."""

    def __init__(self, root: RootFolder) -> None:
        self._root = root
        self._top = Path(repository_root(root.folder) or _workspace(root) or root.folder)
        self._path = cache(self._from_root)

    def of(self, location: Location | None, template: str | None = None) -> Location | None:
        """None for what no file holds. A file in no repository has an absolute path."""
        if location is not None and location.path != "-":
            return location._replace(path=self._path(location.path))
        if not template:
            return None
        # The line is one of the piped stream, so it means nothing in the template.
        guesses = (template, template.partition("/")[2], f"charts/{template}")
        found = next(filter(self._root.isfile, guesses), None)
        return Location(self._path(found) if found else template)

    @cached_property
    def stand_in(self) -> Location:
        """For formats that demand a file: the pipeline that ran reslint, if it can be found."""
        workflow = os.environ.get("GITHUB_WORKFLOW_REF", "").partition("@")[0].split("/", 2)[-1]
        names = (os.environ.get("CI_CONFIG_PATH", ""), workflow, ".gitlab-ci.yml", ".reslint.yaml")
        return Location(next((n for n in names if os.path.isfile(self._top / n)), "stdin"))

    def _from_root(self, path: str) -> str:
        try:
            # A diff shows the file that a link leads to, unless that lies outside.
            real, written = Path(self._root.realpath(path)), Path(self._root.abspath(path))
        except ValueError:
            return path
        for file in (real, written):
            if file.is_relative_to(self._top):
                return file.relative_to(self._top).as_posix()
        root = repository_root(str(real.parent))
        return (real.relative_to(root) if root else real).as_posix()


def _workspace(root: RootFolder) -> Path | None:
    """A job may be given the files without their history."""
    named = filter(None, map(os.environ.get, ("CI_PROJECT_DIR", "GITHUB_WORKSPACE")))
    folders = (Path(root.realpath(folder)) for folder in named)
    return next((folder for folder in folders if Path(root.folder).is_relative_to(folder)), None)
