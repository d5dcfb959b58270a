"""Quantities, selectors and tolerations, as Kubernetes compares them."""

import random

import pytest

from reslint.model.quantity import format_quantity, parse_quantity
from reslint.model.selector import LabelIndex, Requirement, Selector
from reslint.model.taints import Taint, Toleration


@pytest.mark.parametrize(
    ("written", "thousandths"),
    [
        ("1Gi", 2**30 * 1000),
        ("1024Mi", 2**30 * 1000),
        (" 1G", 10**12),
        ("1e9", 10**12),
        ("1E", 10**21),
        (0.1, 100),
        ("1n", 1),
        ("Mi", 0),
        ("9007199254740993", 9007199254740993000),
        *((bad, None) for bad in ("banana", "1GB", "1gi", "1 Gi", "", "1K", True, None, [1])),
    ],
)
def test_quantity(written, thousandths):
    assert parse_quantity(written) == thousandths


def test_a_formatted_quantity_reads_back_the_same():
    rng = random.Random(1)
    for _ in range(500):
        amount = rng.randint(0, 4096) * rng.choice([1, 1000, 10**9, 2**20 * 1000])
        assert parse_quantity(format_quantity(rng.choice(["cpu", "memory"]), amount)) == amount


@pytest.mark.parametrize(
    ("toleration", "matches"),
    [
        (Toleration("k", "Equal", "v", "NoSchedule"), True),
        (Toleration("k", "Equal", "", "NoSchedule"), False),
        (Toleration("k", "Exists", "", "NoExecute"), False),
        (Toleration("", "Exists", "", ""), True),
        (Toleration("other", "Exists", "", ""), False),
    ],
)
def test_toleration(toleration, matches):
    assert toleration.matches(Taint("k", "v", "NoSchedule")) == matches


def test_the_index_answers_as_a_scan_does():
    rng, index = random.Random(2), LabelIndex()
    items = [{key: rng.choice("123") for key in rng.sample("abcd", 2)} for _ in range(60)]
    for position, labels in enumerate(items):
        index.add(labels, position)
    operators = ["In", "NotIn", "Exists", "DoesNotExist"]
    for _ in range(300):
        requirements = (
            Requirement(rng.choice("abcde"), rng.choice(operators), tuple(rng.choices("1234", k=2)))
            for _ in range(rng.randint(0, 3))
        )
        selector = Selector(tuple(requirements))
        assert list(index.select(selector)) == [
            i for i, x in enumerate(items) if selector.matches(x)
        ]
