import tempfile

import pytest

from tests.lsp.client import Client


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Writes files, and starts a client on them. No test may leave a temporary file or a crash."""
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    folder, clients = tmp_path.resolve() / "templates/my shop é#1", []

    def start(files, is_repository=True, **options):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
        if is_repository:
            (folder / ".git").mkdir()
        clients.append(Client(folder, **options))
        return clients[-1]

    yield start
    for client in clients:
        client.close()
        assert "reslint failed" not in str(client.notifications)
    assert not list(scratch.iterdir())
