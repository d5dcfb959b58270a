"""The symbolic links by which a chart reads manifests from outside its folder."""

import os
from collections.abc import Iterable

from reslint.read.folders import walk
from reslint.read.root import RootFolder
from reslint.sources.discover.scan import FolderScan
from reslint.sources.source import Target


def links_in_templates(
    root: RootFolder, targets: Iterable[Target], repository: FolderScan | None
) -> list[str]:
    """Helm follows a link, and what it leads to is then a template."""
    charts = {target.folder for target in targets if target.folder and target.takes_values}
    charts.update(repository.folders("chart") if repository else ())
    folders = (root.join(os.path.join(chart, "templates")) for chart in sorted(charts))
    return [root.relpath(link) for top in folders for found in walk(top) for link in found.links]
