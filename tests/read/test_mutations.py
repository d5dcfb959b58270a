"""A short, seeded run of the document fuzzer."""

from tests.fuzz.documents import fuzz


def test_mutated_manifests_never_crash_the_reader():
    assert 300 in fuzz(seed=1)
