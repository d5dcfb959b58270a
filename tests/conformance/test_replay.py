"""The simulator against every stored recording of the real control plane."""

import functools
import json

import pytest
from click.testing import CliRunner

from conformance.case import Case, case_folders, read_recording
from conformance.compare import SIMULATE, compare, total
from conformance.repository import as_repository
from reslint.cli.group import cli
from tests.support import FIXTURES

CASES = case_folders([FIXTURES / "scheduler-cases"])


@functools.cache
def replay(case):
    with as_repository(case) as root, pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        result = CliRunner().invoke(cli, SIMULATE, catch_exceptions=False)
    assert result.stdout, result.stderr
    return compare(
        read_recording(case), json.loads(result.stdout), is_scaled=Case.load(case).is_scaled
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_nothing_observed_contradicts_the_simulator(case):
    assert replay(case).faults == ()


def test_most_unanimous_verdicts_are_definite():
    overall = total(map(replay, CASES))
    assert overall.unanimous
    assert overall.is_definite_enough, f"{overall.definite} of {overall.unanimous}"
