"""A lock runs while the study's other writers wait, so the whole team pays for each of its queries."""

import pytest

from tests.cast import EVIDENCE, N

# Of the whole request, with its savepoints. Storing each answer is one more.
LOCK, LOCK_AND_NEXT = 20, 37


@pytest.mark.parametrize(("cases", "questions"), [(3, 1), (40, 6)])
def test_a_lock_takes_a_fixed_number_of_queries(make_team, django_assert_num_queries, cases, questions):
    keys = [f"q{number}" for number in range(questions)]
    team = make_team(cases=cases, questions=[EVIDENCE | {"key": key} for key in keys])
    ann, answers = team.ann, [N | {"question": key} for key in keys]
    assignment = ann.next()
    with django_assert_num_queries(LOCK_AND_NEXT + questions):
        assignment = ann.send("lock", assignment, *answers, next=True).json()["next"]
    with django_assert_num_queries(LOCK + questions):
        assert ann.send("lock", assignment, *answers).status_code == 200
