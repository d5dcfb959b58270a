import pytest

from tests.forge.servers import GitHub, GitLab
from tests.formats.conftest import outside_ci  # noqa: F401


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
