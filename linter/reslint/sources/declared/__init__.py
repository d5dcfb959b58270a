"""The releases that a repository asks another program to deploy."""

from collections.abc import Iterable, Iterator

import reslint_schemas
from reslint.read.document import Document
from reslint.read.files import is_helmfile, is_terraform, read_file
from reslint.read.paths import content_of
from reslint.sources.declaration import Declaration

__all__ = ["Declaration", "declared_by", "declared_in", "is_deployer"]


def is_deployer(document: Document) -> bool:
    """Whether a controller deploys a release for this object."""
    return document.kind in reslint_schemas.load("deployers")["kinds"].get(document.group, ())


def declared_by(documents: Iterable[Document]) -> list[Declaration]:
    documents = list(documents)
    if not (deployers := list(filter(is_deployer, documents))):
        return []
    from reslint.sources.declared.gitops import GitOps

    gitops = GitOps(documents)
    return [found for document in deployers for found in gitops.declarations(document)]


def declared_in(paths: Iterable[str]) -> Iterator[Declaration]:
    """In Terraform files, helmfiles, and manifests as they are written."""
    groups = (*reslint_schemas.load("deployers")["kinds"], "source.toolkit.fluxcd.io")
    signs = [f"{group}/v".encode() for group in groups]
    documents = []
    for path in paths:
        if is_terraform(path):
            from reslint.sources.terraform.declarations import terraform_declarations

            yield from terraform_declarations(path)
        elif is_helmfile(path):
            from reslint.sources.helmfile.declarations import helmfile_declarations

            yield from helmfile_declarations(path)
        elif any(map(content_of(path).__contains__, signs)):
            documents += read_file(path, lenient=True).documents
    yield from declared_by(documents)
