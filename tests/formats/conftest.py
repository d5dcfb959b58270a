import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(monkeypatch, tmp_path):
    """Paths in a report lead from the repository that holds the working folder."""
    monkeypatch.chdir(tmp_path)
