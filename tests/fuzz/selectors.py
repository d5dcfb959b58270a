"""Reads selectors of any shape, and requires the index to answer as a scan does.

python -m tests.fuzz.selectors --seconds 600 [--seed N]
"""

import itertools
import random

from reslint.errors import Location
from reslint.read.document import Document
from reslint.selector import LabelIndex, read_selector
from tests.fuzz.runner import run

KEYS = ["a", "b", "c", "", "a/b"]
VALUES = ["1", "2", "-3", "x", "", "9" * 30, "٣"]
OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "in"]
WRONG = [None, True, 7, 1.5, "text", [], {}, [None], [[]], {"a": {}}]


def random_selector(rng):
    def mostly(value):
        return rng.choice(WRONG) if rng.random() < 0.08 else value

    def expression():
        values = [mostly(value) for value in rng.choices(VALUES, k=rng.randint(0, 3))]
        fields = {"key": rng.choice(KEYS), "operator": rng.choice(OPERATORS), "values": values}
        return mostly({key: mostly(value) for key, value in fields.items()})

    labels = {key: mostly(rng.choice(VALUES)) for key in rng.sample(KEYS, rng.randint(0, 2))}
    expressions = [expression() for _ in range(rng.randint(0, 2))]
    return mostly({"matchLabels": mostly(labels), "matchExpressions": mostly(expressions)})


def fuzz(seed):
    rng = random.Random(seed)
    pods = [{key: rng.choice(VALUES) for key in rng.sample(KEYS, 3)} for _ in range(30)]
    for count in itertools.count(1):
        index, written = LabelIndex(), random_selector(rng)
        for position, labels in enumerate(pods):
            index.add(labels, position)
        selector = read_selector(Document({"s": written}, "-", lambda _: Location("-"))["s"])
        if selector is not None:
            scanned = tuple(at for at, labels in enumerate(pods) if not selector.unmet(labels))
            assert index.select(selector) == scanned, f"{written} read as {selector}"
        yield count


if __name__ == "__main__":
    run(fuzz)
