from tests.sources.argocd.repository import restore  # noqa: F401
