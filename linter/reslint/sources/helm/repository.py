"""Charts from a repository or a registry, kept in the user's cache folder."""

import hashlib
import os
import re
import sys
import tempfile
import time

from reslint.errors import InputError
from reslint.sources.helm.command import run_helm
from reslint.sources.programs.process import ProgramError
from reslint.sources.programs.stderr import cause_in

#: How long the answer to a version range, or to no version, is trusted.
_UNPINNED_SECONDS = 3600
EXACT_VERSION = re.compile(r"v?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?")
_LOOPBACK_REGISTRY = re.compile(r"oci://(?:localhost|127\.0\.0\.1|\[::1\])[:/]")


def fetch(chart: str, repo: str | None, version: str | None) -> str:
    """The path of the chart's package."""
    if repo and not repo.startswith(("http://", "https://")):  # a registry, or `helm repo add`
        chart, repo = f"{repo.rstrip('/')}/{chart}", None
    key = hashlib.sha256(repr((chart, repo, version)).encode()).hexdigest()[:32]
    package = os.path.join(cache_folder(), f"{key}.tgz")
    if _is_fresh(package, version):
        return package
    try:
        os.makedirs(cache_folder(), exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
            _pull(chart, repo, version, scratch)
            for name in os.listdir(scratch):
                os.replace(os.path.join(scratch, name), package)
    except ProgramError as error:
        remedy = "check the target's chart, repo and version, and that helm can reach them"
        message = f"helm could not fetch the chart: {cause_in(error.message)}; {remedy}"
        raise InputError(message) from None
    except OSError as error:
        remedy = "set XDG_CACHE_HOME to a folder that can be written"
        raise InputError(f"cannot write {cache_folder()}: {error.strerror}; {remedy}") from None
    return package


def cache_folder() -> str:
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return os.path.join(base or os.path.expanduser(usual), "reslint", "charts")


def _is_fresh(package: str, version: str | None) -> bool:
    try:
        age = time.time() - os.path.getmtime(package)
    except OSError:
        return False
    return bool(EXACT_VERSION.fullmatch(version or "")) or age < _UNPINNED_SECONDS


def _pull(chart: str, repo: str | None, version: str | None, folder: str) -> None:
    given = {"destination": folder, "repo": repo, "version": version}
    options = [f"--{name}={value}" for name, value in given.items() if value]
    try:
        run_helm(["pull", *options, "--", chart])
    except ProgramError as error:
        if not (_LOOPBACK_REGISTRY.match(chart) and "HTTP response to HTTPS" in error.message):
            raise
        run_helm(["pull", "--plain-http", *options, "--", chart])
