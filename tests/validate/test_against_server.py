import random

import pytest

from conformance.control_plane import API_SERVER_PROGRAMS
from tests.support import require
from tests.validate.cases import mutants, refused, table
from tests.validate.server import dry_runs

pytestmark = pytest.mark.control_plane


@pytest.fixture(scope="module")
def ask():
    require(*API_SERVER_PROGRAMS)
    with dry_runs() as function:
        yield function


def test_the_table_holds_the_answers_of_the_real_server(ask):
    answers = ((case, ask(case.data)) for case in table())
    assert [(case.name, why) for case, why in answers if bool(why) != case.is_refused] == []


def test_a_mutant_that_we_refuse_is_refused_by_the_real_server(ask):
    ours = [(name, data) for name, data in mutants() if refused(data)]
    assert [name for name, data in random.Random(0).sample(ours, 500) if not ask(data)] == []
