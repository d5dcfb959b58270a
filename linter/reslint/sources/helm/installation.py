"""A chart target, as Helm needs it."""

import os

from reslint.config.settings import Target
from reslint.errors import InputError
from reslint.sources.discover.targets import is_upstream
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.command import Installation, default_release
from reslint.sources.helm.repository import fetch


def installation_of(target: Target) -> Installation:
    """Fetches an upstream chart unless it is cached. Raises InputError if there is no chart."""
    path = target.chart or "."
    if is_upstream(target):
        path = fetch(path, target.repo, target.version)
    elif not os.path.isfile(path) and not os.path.isfile(os.path.join(path, "Chart.yaml")):
        remedy = "give a chart's folder, an oci:// address, or a name with `repo`"
        raise InputError(f"there is no Chart.yaml in {path}; {remedy}")
    return Installation(
        chart=path,
        release=target.release or default_release(Chart(path).name),
        kubernetes=target.settings.kubernetes,
        namespace=target.settings.namespace,
        values=target.values,
        set=target.set,
        set_flags=target.set_flags,
        api_versions=target.api_versions,
    )
