from tests.sources.project import chart_alone, helm, project  # noqa: F401
