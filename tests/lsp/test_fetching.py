"""A half-typed address leads to someone else's host."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.lsp.samples import CHART
from tests.support import require

CONFIG, KUSTOMIZATION = ".reslint.yaml", "app/kustomization.yaml"


@pytest.fixture
def host(online):
    """A server on loopback that has nothing, and notes what it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("program", "name", "text"),
    [
        ("helm", CONFIG, "targets: [{chart: web, repo: 'URL', version: 1.0.0}]"),
        ("kustomize", KUSTOMIZATION, "resources: ['URL/a.yaml']"),
    ],
)
def test_a_new_host_is_contacted_once_it_is_saved(editor, host, program, name, text):
    require(program)
    url = f"http://me:hunter2@127.0.0.1:{host.server_port}"
    client = editor(CHART | {name: text.replace("URL", f"{url}0")})
    [notice] = client.edit(name, typed := text.replace("URL", url))
    assert f"until {name} is saved" in notice["message"]
    assert not host.asked
    (client.folder / name).write_text(typed)
    client.edit(name, f"{typed}\n# Another edit\n")
    assert host.asked
