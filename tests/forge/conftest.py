import pytest

from tests.forge.servers import GitHub, GitLab
from tests.formats.conftest import in_empty_folder  # noqa: F401


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def gitlab():
    with GitLab() as server:
        yield server


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture(params=["gitlab", "github"])
def server(request):
    return request.getfixturevalue(request.param)
