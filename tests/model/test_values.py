"""Quantities and tolerations, as Kubernetes compares them."""

import pytest

from reslint.model.kube.quantity import parse_quantity
from reslint.model.kube.taints import Taint, Toleration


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
