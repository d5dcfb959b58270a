"""The Kubernetes versions whose schemas are installed."""

import os
import re
from functools import cache
from importlib.util import find_spec

from reslint.errors import InputError

_STRICT_FOLDER = re.compile(r"v1\.([0-9]+)\.[0-9]+-local-strict")


def shipped_versions() -> list[str]:
    """Oldest first: `["1.25", "1.26", ...]`."""
    return list(_files())


def definitions_file(version: str) -> str:
    files = _files()
    if version not in files:
        raise InputError(f"no schemas for Kubernetes {version}; there are {', '.join(files)}")
    return files[version]


@cache
def _files() -> dict[str, str]:
    # Importing the package would bring in jsonschema, and only its data is needed.
    package = find_spec("kubernetes_validate")
    if package is None or package.origin is None:
        raise InputError("kubernetes-validate is not installed; it holds the Kubernetes schemas")
    root = os.path.join(os.path.dirname(package.origin), "kubernetes-json-schema")
    matches = filter(None, map(_STRICT_FOLDER.fullmatch, sorted(os.listdir(root))))
    return {
        f"1.{match[1]}": os.path.join(root, match[0], "_definitions.json")
        for match in sorted(matches, key=lambda match: int(match[1]))
    }
