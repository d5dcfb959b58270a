"""Data flows one way: a layer imports only from those above it."""

import re

from tests.support import ROOT

LAYERS = [
    {"errors", "printable", "wording", "write"},
    {"read"},
    {"config"},
    {"sources"},
    {"model"},
    {"validate"},
    {"simulate"},
    {"rule"},
    {"engine"},
    {"project"},
    {"fix", "policy", "live"},
    {"report"},
    {"forge"},
    {"api"},
    {"cli"},
]
RANKS = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}
PACKAGE = ROOT / "linter/reslint"


def test_no_layer_imports_from_one_below():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {imported}"
        for path in PACKAGE.rglob("*.py")
        if not (layer := path.relative_to(PACKAGE).parts[0].removesuffix(".py")).startswith("_")
        for imported in re.findall(
            r"^\s*(?:from|import) reslint\.(\w+)", path.read_text("utf-8"), re.M
        )
        if RANKS[imported] > RANKS[layer]
    ]
    assert upward == []
