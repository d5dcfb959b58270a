"""Fetches charts through Helm, each once, and tries no more than once what cannot be had."""

import json
import os
import re
import shutil
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass
from weakref import WeakKeyDictionary

from reslint.config.settings import Settings
from reslint.errors import FetchError, InputError, NotCachedError
from reslint.read.root import RootFolder
from reslint.sources.cache.folder import make_private
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.command import run_helm
from reslint.sources.helm.remote_chart import RemoteChart
from reslint.sources.programs.process import ProgramError, let_next_job_start
from reslint.sources.programs.stderr import cause_in
from reslint.sources.programs.typed_hosts import require_saved_host

#: Helm itself waits two minutes for a host that does not answer.
_CONNECT_SECONDS = 5
#: A project that outlives a run tries again after this.
_RETRY_SECONDS = 60
_LOOPBACK_REGISTRY = r"oci://(?:localhost|127\.0\.0\.1|\[::1\])[:/]"
_NO_CONNECTION = r"proxyconnect|dial tcp|Client\.Timeout|handshake timeout|x509:"


class _Attempts:
    """What has failed for one project. Threads that want the same thing wait for the first."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._failures: dict[Hashable, tuple[float, str]] = {}

    def make(self, key: Hashable, attempt: Callable[[], None]) -> None:
        with self._locks.setdefault(key, threading.Lock()):
            when, message = self._failures.get(key, (0.0, ""))
            if message and time.monotonic() - when < _RETRY_SECONDS:
                raise FetchError(message)
            try:
                attempt()
            except InputError as error:
                self.fail(key, error)
                raise

    def fail(self, key: Hashable, error: InputError) -> None:
        self._failures[key] = time.monotonic(), error.message


_attempts: WeakKeyDictionary[RootFolder, _Attempts] = WeakKeyDictionary()


def fetch(remote: RemoteChart, settings: Settings) -> str:
    """Return the path of the chart's package, or raise InputError."""
    if settings.is_offline and not os.path.isfile(remote.package):
        raise NotCachedError(
            f"{remote} is not in the cache; run once without --offline to fetch it"
        )
    if not (settings.is_offline or remote.is_fresh):
        require_saved_host(settings.root, remote.repo or remote.chart)
        let_next_job_start()
        attempts = _attempts.setdefault(settings.root, _Attempts())
        attempts.make(remote, partial(_download, remote, settings.root, attempts))
    return remote.package


def _download(remote: RemoteChart, root: RootFolder, attempts: _Attempts) -> None:
    if remote.is_fresh:
        return  # Another thread has fetched it meanwhile.
    address = remote.repo or remote.chart
    host = _host(address)
    attempts.make(host, partial(_connect, address))
    folder = os.path.dirname(remote.package)
    try:
        make_private(folder)  # A chart may be private.
        # Another run sees either no package or a whole one.
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            _pull(remote, scratch)
            [pulled] = (os.path.join(scratch, name) for name in os.listdir(scratch))
            version = Chart(root, pulled).metadata["version"].as_written
            if not version:
                raise FetchError(f"helm could not fetch {remote}: what it got is no chart")
            if not remote.is_pinned:
                exact = remote._replace(version=version).package
                os.replace(shutil.copyfile(pulled, f"{pulled}.copy"), exact)
            os.replace(pulled, remote.package)
    except ProgramError as error:
        cause = cause_in(error.message)
        if found := re.search(rf"(?:{_NO_CONNECTION}).*", cause):
            attempts.fail(host, failure := _unreachable(host, found[0]))
            raise failure from None
        remedy = "check its name and version, and log in with helm if it is private"
        raise FetchError(f"helm could not fetch {remote}: {cause}; {remedy}") from None
    except OSError as error:
        remedy = "set XDG_CACHE_HOME to a folder that can be written"
        raise FetchError(f"cannot write {folder}: {error.strerror}; {remedy}") from None


def _host(address: str) -> str:
    """With its port. For a repository of `helm repo add`, the name of that."""
    return re.sub(r"^\w+://(?:.*@(?!sha256:))?", "", address).partition("/")[0]


def _connect(address: str) -> None:
    scheme = {"oci": "https", "https": "https", "http": "http"}.get(address.partition("://")[0])
    with suppress(ValueError):  # Helm says what is wrong with the address.
        url = urlsplit(f"//{_host(address)}")
        if not (scheme and url.hostname) or (
            scheme in getproxies() and not proxy_bypass(url.netloc)
        ):
            return
        place = url.hostname, url.port or (80 if scheme == "http" else 443)
        try:
            socket.create_connection(place, _CONNECT_SECONDS).close()
        except OSError as error:
            raise _unreachable(url.netloc, error.strerror or "no answer") from None


def _unreachable(host: str, cause: str) -> FetchError:
    remedy = "check the network, or add --offline to use only what was fetched before"
    return FetchError(f"helm could not fetch charts from {host}: {cause}; {remedy}")


def _pull(remote: RemoteChart, folder: str) -> None:
    chart, repo, version = remote
    given = {"destination": folder, "repo": repo, "version": version}
    options = [f"--{name}={value}" for name, value in given.items() if value]
    try:
        run_helm(["pull", *options, "--", chart])
    except ProgramError as error:
        if re.match(_LOOPBACK_REGISTRY, chart) and "HTTP response to HTTPS" in error.message:
            run_helm(["pull", "--plain-http", *options, "--", chart])
        elif repo and re.search(r"\b40[13]\b", error.message) and (name := _added_as(repo)):
            # Helm uses the credentials of `helm repo add` only under that name.
            run_helm(["repo", "update", "--", name])
            _pull(RemoteChart(f"{name}/{chart}", None, version), folder)
        else:
            raise


def _added_as(repo: str) -> str | None:
    with suppress(ProgramError, ValueError):
        listed = json.loads(run_helm(["repo", "list", "--output=json"])) or []
        return next((entry["name"] for entry in listed if entry["url"].rstrip("/") == repo), None)
    return None
