"""The config's `unlisted`: what is meant to go unjudged."""

import os
from fnmatch import fnmatchcase

from reslint.sources.config import Config


def is_unlisted(config: Config, path: str) -> bool:
    if not config.unlisted or path == "-":
        return False
    folder = os.path.dirname(config.path or "") or "."
    return is_unlisted_name(config, os.path.relpath(path, folder).replace(os.sep, "/"))


def is_unlisted_name(config: Config, name: str) -> bool:
    """`name` is a path from the config's folder, or `Kind/name`."""
    patterns = (pattern.removeprefix("./").strip("/") for pattern in config.unlisted)
    return any(name == pattern or fnmatchcase(f"{name}/", f"{pattern}/*") for pattern in patterns)
