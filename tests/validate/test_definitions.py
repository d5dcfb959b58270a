"""Definitions that are decoded one by one are those of the whole file."""

import json
from pathlib import Path

import pytest

from reslint.config.versions import definitions_file, shipped_versions
from reslint.validate.schemas import KINDS_KEY, Definitions


@pytest.mark.parametrize("is_compact", [False, True])
@pytest.mark.parametrize("version", shipped_versions())
def test_in_any_layout(version, is_compact):
    text = Path(definitions_file(version)).read_text(encoding="utf-8")
    whole = json.loads(text)
    definitions = Definitions(json.dumps(whole) if is_compact else text)
    kinds = {name: found for name, found in definitions.kinds() if found}
    assert kinds == {name: d[KINDS_KEY] for name, d in whole["$defs"].items() if KINDS_KEY in d}
    assert dict(definitions) == whole["$defs"]
