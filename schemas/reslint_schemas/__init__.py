"""Data that reslint ships: JSON Schemas, profiles, and facts about storage and operators."""

import json
import os
from functools import cache
from typing import Any


@cache
def load(name: str) -> Any:
    """The content of `<name>.json` in this package. It is shared, so do not change it."""
    with open(os.path.join(os.path.dirname(__file__), f"{name}.json"), "rb") as stream:
        return json.load(stream)
