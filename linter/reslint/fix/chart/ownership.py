"""Which charts and files are the user's own, and which are copies of someone else's."""

import os
from functools import cached_property

from reslint.read.mapping import mapping_or_empty
from reslint.read.paths import is_within, repository_root
from reslint.sources.config import Config
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.target import ChartTarget
from reslint.sources.helm.template.scope import ChartScope
from reslint.sources.programs.git import ask_git, is_tracked

_VENDOR_FOLDERS = frozenset(
    (
        *("vendor", "vendored", "vendors", "_vendor", "upstream", "node_modules", ".terraform"),
        *("third_party", "third-party", "thirdparty", "3rdparty"),
    )
)


class Ownership:
    """Tells what `fix` may edit. An edit to a vendored chart is lost at its next update."""

    def __init__(self, config: Config) -> None:
        self._config, self._root = config, config.root
        self._reasons: dict[str, str | None] = {}
        self._folders: dict[ChartScope, str | None] = {}

    @cached_property
    def top(self) -> str:
        """The real path of the repository; without git, of the config's or the working folder."""
        here, above = self._root.realpath("."), self._root.realpath(self._config.top)
        return repository_root(here) or (above if is_within(here, above) else here)

    def why_not_own(self, target: ChartTarget) -> str | None:
        """The words that follow the chart's name; None for a chart that may be edited."""
        if target.is_upstream:
            return "is fetched"
        if self._root.isfile(target.chart):
            return "is packaged"
        path = self._root.realpath(target.chart)
        return self._why_foreign(path) or self._why_a_download(path)

    def file_of(self, scope: ChartScope, name: str) -> str | None:
        """The real path of a file of a chart or a subchart, if that may be edited."""
        if scope not in self._folders:
            self._folders[scope] = self._folder_of(scope)
        folder = self._folders[scope]
        return self.editable(os.path.join(folder, name)) if folder else None

    def _folder_of(self, scope: ChartScope) -> str | None:
        folder = scope.chart.source if scope.chart.is_packaged else scope.chart.path
        if not folder or (scope.parent and not self.file_of(scope.parent, "Chart.yaml")):
            return None
        # Helm deploys a committed package as it is, whatever its source says.
        if scope.chart.is_packaged and is_tracked(self._root.join(scope.chart.path)):
            return None
        entry = scope.subchart and scope.subchart.entry
        if scope.parent and entry and scope.parent.chart.remote_of(entry):
            return None
        return folder

    def editable(self, path: str) -> str | None:
        """Its real path, unless that is outside the repository or vendored."""
        real = self._root.realpath(path)
        folder = os.path.dirname(real)
        if folder not in self._reasons:
            self._reasons[folder] = self._why_foreign(folder)
        return None if "://" in path or self._reasons[folder] else real

    def _why_foreign(self, folder: str) -> str | None:
        if not is_within(folder, self.top):
            return "is outside this repository"
        if names := _VENDOR_FOLDERS.intersection(os.path.relpath(folder, self.top).split(os.sep)):
            return f"is vendored, in a folder called {min(names)}"
        if tool := self._vendoring_tool(folder):
            return f"is vendored by {tool}"
        if repository_root(self.top) is None:
            return None
        if repository_root(folder) != self.top:
            return "belongs to another git repository"
        return "is ignored by git" if ask_git(self.top, "check-ignore", "--", folder) else None

    def _vendoring_tool(self, folder: str) -> str | None:
        above = folder
        while above != self.top:
            above = os.path.dirname(above)
            vendir, tanka = (
                mapping_or_empty(self._root.content_of(os.path.join(above, name)), name)
                for name in ("vendir.yml", "chartfile.yaml")
            )
            managed = {entry["path"].text: "vendir" for entry in vendir["directories"]}
            managed |= {tanka["directory"].text or "charts": "Tanka"} if tanka.data else {}
            for path, tool in managed.items():
                if is_within(folder, os.path.normpath(os.path.join(above, path))):
                    return tool
        return None

    def _why_a_download(self, chart: str) -> str | None:
        """An unpacked dependency, named by itself."""
        holder = os.path.dirname(chart)
        parent, name = Chart(self._root, os.path.dirname(holder)), Chart(self._root, chart).name
        entries = parent.dependencies if os.path.basename(holder) == "charts" else ()
        is_remote = any(e["name"].text == name and parent.remote_of(e) for e in entries)
        return f"is a dependency that {parent.name} downloads" if is_remote else None
