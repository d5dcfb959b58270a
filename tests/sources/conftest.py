from tests.sources.project import helm, project  # noqa: F401
