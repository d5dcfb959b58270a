"""Puts a wrong shape in a field of a fixture, and lints the result. No rule may crash.

python -m tests.fuzz.shapes --seconds 600 [--seed N]
"""

import copy
import itertools
import json
import random
from collections import defaultdict

from reslint import api
from reslint.read.files import read_file
from reslint.read.root import RootFolder
from tests.fuzz.documents import paths_in
from tests.fuzz.runner import run
from tests.support import FIXTURES

SHAPES = [
    None,
    True,
    0,
    -1,
    7,
    1.5,
    2**63,
    "",
    "text",
    "7",
    "50%",
    [],
    {},
    [None],
    ["a"],
    [{}],
    {"a": 1},
]
CLUSTERS = FIXTURES / "rule-cases/clusters"
SETTINGS = [
    {},
    {"profile": "three-zone"},
    {"nodes": CLUSTERS / "two-nodes-a-zone.yaml"},
    {"profile": "single-site", "nodes": CLUSTERS / "four-machines.yaml"},
]
PATTERNS = (
    "rule-cases/[!c]*/*",
    "rule-cases/checklist/*",
    "scheduler-cases/*/manifests",
    "four-machines/*",
)


def places_by_field(paths):
    """Grouped by kind and field, so that a rare field is tried as often as a common one."""
    places = defaultdict(list)
    for path in paths:
        objects = [
            document.data
            for document in read_file(RootFolder("."), str(path), lenient=True).documents
        ]
        for place in paths_in(objects):
            if len(place) > 1:
                keys = tuple(step for step in place if isinstance(step, str))
                places[objects[place[0]]["kind"], keys].append((objects, place))
    return list(places.values())


def fuzz(seed, paths=None):
    rng = random.Random(seed)
    fields = places_by_field(
        paths or sorted(p for glob in PATTERNS for p in FIXTURES.glob(f"{glob}.yaml"))
    )
    for count in itertools.count(1):
        original, place = rng.choice(rng.choice(fields))
        parent = objects = copy.deepcopy(original)
        for step in place[:-1]:
            parent = parent[step]
        parent[place[-1]] = shape = rng.choice(SHAPES)
        report = api.lint(text="\n".join(map(json.dumps, objects)), **rng.choice(SETTINGS))
        crashes = [error for error in report.errors if "crashed" in error.message]
        assert not crashes, f"seed {seed}, input {count}: {shape!r} at {place}: {crashes[0]}"
        assert api.render(report, rng.choice(["text", "json", "html"])) or report.errors
        yield count


if __name__ == "__main__":
    run(fuzz)
