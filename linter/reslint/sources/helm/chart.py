"""The files of a chart, in a folder or packaged, and its subcharts."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from reslint.read.document import Document, Field
from reslint.read.folders import files_of, walk, with_link_targets
from reslint.read.mapping import mapping_or_empty
from reslint.read.paths import as_posix, beside
from reslint.read.root import RootFolder
from reslint.sources.helm.archive import pack, unpack
from reslint.sources.helm.remote_chart import RemoteChart, is_exact
from reslint.sources.helm.values_file import read_values
from reslint.sources.programs.git import is_tracked
from reslint.sources.registry import PACKAGE_SUFFIXES

_DEEPEST = 10
_READ_KEY = re.compile(rb'\.Values(?:\.(\w+)|\s+"([^"]+)")')

#: Each part of a run makes its own `Chart`, and `--base` has most files twice. None edits these.
_parsed = lru_cache(maxsize=256)(mapping_or_empty)


class Subchart(NamedTuple):
    """A chart in the `charts/` folder of another."""

    #: Its alias or name: its key in the parent's values, and its folder in `# Source:`.
    key: str
    chart: Chart
    #: Its entry under the parent's `dependencies`, if it has one.
    entry: Field | None


class Chart:
    """A Helm chart's files. What is broken reads as empty, and Helm is left to report it."""

    def __init__(
        self, root: RootFolder, path: str, packaged: dict[str, bytes] | None = None, depth: int = 0
    ) -> None:
        self.root, self.path = root, path
        if packaged is None and self.root.isfile(path):
            packaged = unpack(self.root.content_of(path))
        self._packaged = packaged
        self._depth = depth
        self._folder = os.path.join(root.abspath(path), "")
        #: For a packaged `file://` dependency, the folder that it is packaged from.
        self.source: str | None = None
        #: Whether that folder has changed since. `read` then gives what the folder holds.
        self.is_stale = False
        #: In place of `source`, if that has changed but the package is committed, and so stays.
        self.newer_source: str | None = None
        #: It is a dependency that its parent's `charts/` lacks, and is taken from where it lies.
        self.is_supplied = False

    @property
    def is_packaged(self) -> bool:
        return self._packaged is not None

    def read(self, name: str) -> bytes:
        """`name` leads from the chart's root, with forward slashes."""
        if self._packaged is not None:
            return self._packaged.get(name, b"")
        return self.root.content_of(self._folder + name)

    def names(self, folder: str) -> list[str]:
        """The files at any depth below one of its folders, through links too, as in Helm."""
        if self._packaged is not None:
            return sorted(name for name in self._packaged if name.startswith(f"{folder}/"))
        top = self.root.join(os.path.join(self.path, folder))
        listings = walk(top, follow_links=True)
        paths = (path for listing in listings for path in files_of(self.root, listing))
        return sorted(as_posix(folder + path[len(top) :]) for path in paths)

    def loaded_names(self) -> Iterator[str]:
        """The files that Helm may load from it, through links too."""
        if self._packaged is not None:
            yield from self._packaged
            return
        # A chart at the top of a repository may stand beside far more than it needs.
        ignored = [line.strip() for line in self.read(".helmignore").splitlines()]
        skipped = {os.fsdecode(line).removesuffix("/") for line in ignored} | {".git"}
        if any(line.startswith(b"!") for line in ignored):
            skipped = {".git"}
        top = os.path.join(self.root.join(self.path), "")
        for listing in walk(top, follow_links=True):
            listing.folders[:] = [entry for entry in listing.folders if entry.name not in skipped]
            yield from (path[len(top) :] for path in files_of(self.root, listing))

    @property
    def has_unsaved_files(self) -> bool:
        names = self.loaded_names() if self.root.unsaved and not self.is_packaged else ()
        return any(self.root.is_unsaved(beside(self.path, name)) for name in names)

    def mapping(self, name: str) -> Document:
        return _parsed(self.read(name), beside(self.path, name))

    @cached_property
    def metadata(self) -> Document:
        return self.mapping("Chart.yaml")

    @cached_property
    def values(self) -> Document:
        path = beside(self.source or self.path, "values.yaml")
        return read_values(self.read("values.yaml"), path)

    @cached_property
    def template_text(self) -> bytes:
        """All its own templates, joined."""
        return b"\n".join(map(self.read, self.names("templates")))

    @cached_property
    def value_keys(self) -> set[str]:
        """The top-level keys that it has a default for, reads, or hands to a subchart."""
        matches = _READ_KEY.findall(self.template_text)
        read = {b"".join(groups).decode(errors="replace") for groups in matches}
        handed = {entry["alias"].text or entry["name"].text for entry in self.dependencies}
        if len(self._vendored_names()) > len({entry["name"].text for entry in self.dependencies}):
            # Helm also installs a subchart that is not listed; only unpacking it tells its name.
            handed.update(subchart.key for subchart in self.subcharts)
        return {*self.values.data, *read, *handed}

    @property
    def name(self) -> str:
        return self.metadata["name"].as_written

    @property
    def default_release(self) -> str:
        """Its name, made fit for a release."""
        return re.sub(r"[^a-z0-9]+", "-", self.name.lower())[:53].strip("-") or "release"

    @property
    def is_library(self) -> bool:
        return self.metadata["type"].text == "library"

    @cached_property
    def dependencies(self) -> list[Field]:
        listed = self.metadata["dependencies"] or self.mapping("requirements.yaml")["dependencies"]
        return list(listed)

    def source_of(self, dependency: Field) -> str | None:
        """The folder that a `file://` dependency is packaged from."""
        repository = dependency["repository"].text
        folder = self.source if self.is_packaged else self.path
        if not folder or not repository.startswith("file://") or "\0" in repository:
            return None
        return beside(folder, repository.removeprefix("file://"))

    @property
    def local_dependencies(self) -> list[str]:
        return [path for entry in self.dependencies if (path := self.source_of(entry))]

    @property
    def packages_a_folder(self) -> bool:
        """Whether it has a `file://` dependency, even one whose folder is not here."""
        return any(entry["repository"].text.startswith("file://") for entry in self.dependencies)

    def unpacked(self, name: str) -> Chart:
        """Return the package that it holds under this name."""
        files = unpack(self.read(name)) if self._depth < _DEEPEST else {}
        return Chart(self.root, beside(self.path, name), files, self._depth + 1)

    @property
    def local_parts(self) -> list[Chart]:
        """Its subcharts, if any may be edited here. If none may, nothing is unpacked."""
        paths = (beside(self.path, "charts", name) for name in self._vendored_names())
        is_editable = self.local_dependencies or any(map(self.root.isdir, paths))
        return [subchart.chart for subchart in self.subcharts] if is_editable else []

    @property
    def stale_dependencies(self) -> list[Chart]:
        """The packages whose source has changed, or that of a package inside them."""
        found: list[Chart] = []
        for chart in self.local_parts:
            if chart.is_stale:
                found.append(chart)
            elif not chart.is_packaged:
                found += chart.stale_dependencies
        return list(dict.fromkeys(found))

    @cached_property
    def subcharts(self) -> list[Subchart]:
        found = []
        for held in self._vendored() if self._depth < _DEEPEST else ():
            entries = [entry for entry in self.dependencies if entry["name"].text == held.name]
            source = self.source_of(entries[0]) if entries else None
            chart = self._as_deployed(held, Chart(self.root, source)) if source else held
            found += [Subchart(e["alias"].text or chart.name, chart, e) for e in entries]
            if chart.name and not entries:
                found.append(Subchart(chart.name, chart, None))
        return found + self.supplied

    def pinned_version(self, dependency: Field) -> str | None:
        """None for a range that no lock file settles."""
        if is_exact(written := dependency["version"].as_written):
            return written
        locks = (self.mapping(name)["dependencies"] for name in ("Chart.lock", "requirements.lock"))
        same = (e for lock in locks for e in lock if e["name"].text == dependency["name"].text)
        versions = {entry["version"].as_written for entry in same}
        return versions.pop() if len(versions) == 1 else None

    def remote_of(self, dependency: Field) -> RemoteChart | None:
        """Where a dependency is fetched from, unless it is local."""
        repository = dependency["repository"].text
        if not repository or repository.startswith("file://"):
            return None
        version = self.pinned_version(dependency) or dependency["version"].as_written
        return RemoteChart.of(dependency["name"].text, repository, version)

    @cached_property
    def missing_dependencies(self) -> list[Field]:
        """The entries that the `charts/` of a folder holds nothing for."""
        if self.is_packaged or not self.dependencies or self._depth >= _DEEPEST:
            return []
        stems = {re.sub(r"-v?\d+\.\d+\.\d+.*\.tgz$", "", name) for name in self._vendored_names()}
        missing = [entry for entry in self.dependencies if entry["name"].text not in stems]
        held = {chart.name for chart in self._vendored()} if missing else set()
        return [entry for entry in missing if entry["name"].text not in held]

    @cached_property
    def supplied(self) -> list[Subchart]:
        """The missing dependencies that lie in a local folder, or in the cache."""
        found = []
        for entry in self.missing_dependencies:
            remote = self.remote_of(entry)
            if path := remote.package if remote else self.source_of(entry):
                chart = Chart(self.root, path, None, self._depth + 1)
                chart.is_supplied = True
                if chart.name and self.root.realpath(path) != self.root.realpath(self.path):
                    found.append(Subchart(entry["alias"].text or chart.name, chart, entry))
        return found

    def package(self, more: Mapping[str, bytes] | None = None) -> bytes:
        """Its files as `helm package` would pack them."""
        return pack(self.name, {**(self._packaged or {}), **(more or {})})

    def _as_deployed(self, held: Chart, source: Chart) -> Chart:
        """Helm installs a committed package as it is. Any other is built anew before that."""
        if self.source and (committed := Chart(self.root, self.source).committed(held.name)):
            # This package is built anew, and takes that one in as it is.
            files = committed._packaged or {}
            held.is_stale = held._packaged != files
            held._packaged = dict.fromkeys(held._packaged or (), b"") | files
            return held
        held._follow(source)
        if held.is_stale and not self.is_packaged and (committed := self.committed(held.name)):
            committed.newer_source = source.path
            return committed
        return held

    def committed(self, name: str) -> Chart | None:
        """The package of this dependency that git tracks in the chart's folder."""
        packages = (chart for chart in self._vendored() if chart.is_packaged and chart.name == name)
        return next((chart for chart in packages if is_tracked(self.root.join(chart.path))), None)

    def _follow(self, source: Chart) -> None:
        """Take the templates and values that the next `helm dependency build` would bring."""
        if self._packaged is None or source.is_packaged or source.name != self.name:
            return
        names = (*self.names("templates"), *source.names("templates"), "values.yaml")
        wanted = (name for name in names if not os.path.basename(name).startswith("."))
        changed = {name: new for name in wanted if (new := source.read(name)) != self.read(name)}
        self._packaged.update(changed)
        self.source, self.is_stale = source.path, bool(changed)
        for inner in self.stale_dependencies:
            name = f"charts/{os.path.basename(inner.path)}"
            if name.endswith(PACKAGE_SUFFIXES):
                self._packaged[name] = inner.package()
            else:
                files = inner._packaged or {}
                self._packaged |= {f"{name}/{file}": files[file] for file in files}
            self.is_stale = True

    def _vendored(self) -> Iterator[Chart]:
        for name in self._vendored_names():
            path, prefix = beside(self.path, "charts", name), f"charts/{name}/"
            if name.endswith(PACKAGE_SUFFIXES):
                yield self.unpacked(f"charts/{name}")
            elif self._packaged is not None:
                files = {n.removeprefix(prefix): self.read(n) for n in self.names(prefix[:-1])}
                yield Chart(self.root, path, files, self._depth + 1)
            elif self.root.isdir(path):
                yield Chart(self.root, path, None, self._depth + 1)

    def _vendored_names(self) -> list[str]:
        if self._packaged is not None:
            return sorted({name.split("/")[1] for name in self.names("charts")})
        try:
            return sorted(self.root.listdir(os.path.join(self.path, "charts")))
        except OSError:
            return []


def is_partial(template: str) -> bool:
    """Whether Helm takes only named templates from this file, as from `_helpers.tpl`."""
    return template.rpartition("/")[2].startswith("_")


def chart_inputs(root: RootFolder, chart: str) -> list[str]:
    """Return its folder, its `file://` dependencies at any depth, and whatever it links to."""
    return with_link_targets(root, [chart], lambda path: Chart(root, path).local_dependencies)
