"""Finds and opens `.reslint.yaml`."""

import os
from typing import Any

import reslint_schemas
from reslint.config.entries import CopiedConfig
from reslint.errors import InputError
from reslint.read.document import Document, format_path
from reslint.read.files import read_bounded, why_unreadable
from reslint.read.mapping import read_mapping
from reslint.read.root import RootFolder

FILE_NAMES = (".reslint.yaml", ".reslint.yml")


def find_config(root: RootFolder, folder: str = ".") -> str | None:
    """The nearest config file at or above this folder."""
    folder = root.abspath(folder)
    while True:
        for name in FILE_NAMES:
            path = os.path.join(folder, name)
            # A broken link counts, or the defaults would take the config's place in silence.
            if root.isfile(path) or root.islink(path):
                return root.relpath(path)
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent


def open_config(root: RootFolder, path: str) -> Document:
    """Return the file's content, once it is known to fit the schema."""
    from reslint.config.schema import check_schema  # Only a run with a config needs it.

    try:
        with root.open(path) as stream:
            document = read_mapping(read_bounded(stream), path)
    except OSError as error:
        cause = why_unreadable(root.join(path), error)
        raise InputError(f"cannot read the config {path}: {cause}") from None
    for key, first_line in document.duplicate_keys:
        message = f"{format_path(key)} is also set on line {first_line}, which would be lost"
        raise InputError(message, document.locate(key))
    # `waivers:` with all its entries commented out is null, and means no waivers.
    named = (cluster for _, cluster in document["clusters"].entries())
    own = (target["cluster"] for target in document["targets"])
    for section in (document.root, document["cluster"], *named, *own, *document["targets"]):
        _drop_empty_sections(section.value)
    check_schema(document, reslint_schemas.load("config.schema"))
    if root.relocate:
        return CopiedConfig(document.data, document.path, document.locate, relocate=root.relocate)
    return document


def _drop_empty_sections(section: Any) -> None:
    if isinstance(section, dict):
        for key in [key for key, value in section.items() if value is None]:
            del section[key]
