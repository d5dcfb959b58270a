"""What is typed in an editor never reaches the cache's folder."""

from contextlib import closing

from reslint.config.settings import Flags
from reslint.sources.cache import unsaved
from tests.lsp.client import Client


def started_by(client, repository, text):
    repository.log.write_text("")
    client.edit("prod.yaml", text)
    return set(repository.log.read_text().split())


def test_unsaved_text_is_rendered_once_and_not_stored(repository, monkeypatch):
    repository.check()
    before = {entry: entry.read_bytes() for entry in repository.entries()}
    with closing(Client(repository.folder)) as client:
        client.edit("overlay/kustomization.yaml")
        assert started_by(client, repository, "replicas: 5\n") == {"helm"}
        assert started_by(client, repository, "replicas: 6\n") == {"helm"}
        assert started_by(client, repository, "replicas: 5\n") == set()
        monkeypatch.setattr(unsaved, "MAX_BYTES", 1)
        started_by(client, repository, "replicas: 7\n")
        assert started_by(client, repository, "replicas: 5\n") == {"helm"}
        assert {entry: entry.read_bytes() for entry in repository.entries()} == before
        repository.write({"prod.yaml": "replicas: 8\n"})
        client.edit("prod.yaml")
    assert repository.started() == []


def test_without_the_cache_not_even_saved_text_is_stored(repository):
    with closing(Client(repository.folder, Flags(no_cache=True))) as client:
        assert client.edit("prod.yaml")
    assert not repository.cache.exists()
