"""Asks each kind of source for the releases that a repository has its program deploy."""

from collections.abc import Iterable, Iterator

from reslint.read.files import read_file
from reslint.read.folders import FolderSearch
from reslint.read.root import RootFolder
from reslint.sources.declaration import Declaration
from reslint.sources.registry import is_deployer, kind_for_file, kind_for_group, mentions_deployer


def declared_in(
    root: RootFolder, paths: Iterable[str], search: FolderSearch
) -> Iterator[Declaration]:
    """The releases that the manifests among these files declare, in their order."""
    documents = []
    for path in paths:
        if not kind_for_file(path) and mentions_deployer(root.content_of(path)):
            documents += read_file(root, path, lenient=True).documents
    if deployers := list(filter(is_deployer, documents)):
        from reslint.sources.references import References

        references = References(root, documents, search)
        for deployer in deployers:
            yield from kind_for_group(deployer.group).load().declared_by(deployer, references)
