"""Remote charts and missing dependencies, from a repository on loopback."""

import os
import socket
import stat
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from reslint import api
from reslint.sources.load import read_targets
from tests.sources.project import (
    CHART,
    deployment,
    edit,
    located,
    read_one,
    snapshot,
    targets,
    write,
    write_chart,
)
from tests.support import require


class Repository(ThreadingHTTPServer):
    def __init__(self, site):
        self.site, self.packages, self.password = site, [], None
        server = self

        class Handler(SimpleHTTPRequestHandler):
            def do_GET(self):
                if server.password and self.headers["Authorization"] != server.password:
                    return self.send_error(401)
                server.packages += [self.path] if self.path.endswith(".tgz") else []
                return super().do_GET()

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), lambda *given: Handler(*given, directory=site))
        self.url = f"http://127.0.0.1:{self.server_port}"

    def publish(self, version):
        subprocess.run(
            ["helm", "package", CHART, "--version", version, "-d", self.site], check=True
        )
        subprocess.run(["helm", "repo", "index", self.site], check=True)


@pytest.fixture
def repository(project, online, tmp_path):
    require("helm")
    with Repository(tmp_path / "site") as server:
        server.publish("1.0.0")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def releases(url, version, names="a"):
    entry = f"chart: storefront, repo: '{url}', version: '{version}'"
    entries = ", ".join(f"{{name: {name}, release: {name}, {entry}}}" for name in names)
    write(".reslint.yaml", f"targets: [{entries}]")


def replicas(source):
    return deployment(source)["spec"]["replicas"].value


def test_an_upstream_chart_is_fetched_once(repository, tmp_path):
    write(
        ".reslint.yaml",
        f"""
        targets:
          - chart: storefront
            repo: {repository.url.replace("//", "//user:hunter2@")}
            version: 1.0.0
            set:
              replicaCount: 3
        """,
    )
    before, fetched, cached = snapshot(), read_one(), read_one()
    assert deployment(fetched).data == deployment(cached).data
    assert located(cached, "spec.replicas") == (".reslint.yaml", "replicaCount: 3")
    assert located(cached, "POD.tolerations") == (".reslint.yaml", "- chart: storefront")
    assert snapshot() == before
    assert len(list((tmp_path / "cache/reslint/charts").iterdir())) == len(repository.packages) == 1

    repository.shutdown()
    repository.server_close()
    assert replicas(read_one()) == 3
    edit(".reslint.yaml", "1.0.0", "2.0.0")
    [error] = read_one().reading.errors
    assert "could not fetch" in error.message and "hunter2" not in error.message


def test_releases_and_runs_at_once_share_a_private_cache(repository, tmp_path):
    releases(repository.url, "1.0.0", "abc")
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: read_targets(targets()), range(2)))
    assert [replicas(source) for run in runs for source in run] == [4] * 6
    assert len(repository.packages) <= 2
    cache = tmp_path / "cache/reslint/charts"
    assert len(list(cache.iterdir())) == 1 and stat.S_IMODE(cache.stat().st_mode) == 0o700


def test_a_range_is_asked_for_again_unless_the_run_is_offline(repository, tmp_path):
    releases(repository.url, "1.x")
    assert "not in the cache" in read_one(offline=True).reading.errors[0].message
    assert replicas(read_one()) == 4
    edit(f"{CHART}/values.yaml", "replicaCount: 4", "replicaCount: 6")
    repository.publish("1.1.0")
    assert replicas(read_one()) == 4
    for package in (tmp_path / "cache/reslint/charts").iterdir():
        os.utime(package, (0, 0))
    assert [replicas(read_one(offline=is_offline)) for is_offline in (True, False)] == [4, 6]
    releases(repository.url, "1.1.0")
    assert replicas(read_one()) == 6 and len(repository.packages) == 2


def test_an_unreachable_repository_is_tried_and_told_of_once(project, online, monkeypatch):
    require("helm")
    tried, connect = [], socket.create_connection
    monkeypatch.setattr(socket, "create_connection", lambda *a: tried.append(a) or connect(*a))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://me:hunter2@127.0.0.1:{closed.getsockname()[1]}"
        entries = (f"{{chart: {name}, repo: '{url}'}}" for name in "abc")
        write(".reslint.yaml", f"targets: [{', '.join(entries)}, {{chart: {CHART}}}]")
        report = api.lint(CHART, ".reslint.yaml")
    [error] = report.errors
    assert "a, b and c" in error.message and "hunter2" not in error.message
    assert len(tried) == len(report.results) == 1


def test_the_login_of_an_added_repository_is_used(repository, tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_CONFIG_HOME", str(tmp_path / "helm"))
    repository.password = "Basic YTpi"
    login = ["--username=a", "--password=b"]
    subprocess.run(["helm", "repo", "add", "own", repository.url, *login], check=True)
    releases(repository.url, "1.0.0")
    assert replicas(read_one()) == 4


def test_a_missing_dependency_is_fetched_at_its_locked_version(repository):
    edit(f"{CHART}/values.yaml", "replicaCount: 4", "replicaCount: 6")
    repository.publish("1.1.0")
    entry = f"{{name: storefront, alias: web, version: 1.x, repository: '{repository.url}'}}"
    write_chart("inner", more=f"dependencies: [{entry}]")
    write("inner/Chart.lock", "dependencies: [{name: storefront, version: 1.0.0}]")
    local = "{name: inner, version: 1.0.0, repository: 'file://../inner'}"
    write_chart(
        "top", values="inner: {web: {tolerations: [{key: a}]}}", more=f"dependencies: [{local}]"
    )
    before, source = snapshot(), read_one("top")
    assert replicas(source) == 4 and snapshot() == before
    assert located(source, "POD.tolerations")[0] == "top/values.yaml"


def test_a_local_dependency_needs_neither_a_package_nor_the_network(helm):
    entry = f"{{name: storefront, version: 1.0.0, repository: 'file://../{CHART}'}}"
    write_chart("top", more=f"dependencies: [{entry}]")
    write(f"{CHART}/.helmignore", "\ufeff*.bak\ntemplates/drafts/")
    for name in ("old.bak", "drafts/a.yaml"):
        write(f"{CHART}/templates/{name}", "{{ fail }}")
    source = read_one("top", offline=True)
    assert located(source, "spec.replicas") == (f"{CHART}/values.yaml", "replicaCount: 4")
    assert not Path("top/charts").exists()
