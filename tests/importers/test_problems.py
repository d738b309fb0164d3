import pytest

from evaluations.errors import Invalid, Problem
from evaluations.importers.problems import Problems


def test_a_problem_that_each_table_of_a_sheet_meets_is_named_once():
    problems, quote, clash = Problems(), Problem("an open quote", "a.csv", 5), Problem("a clash", "a.csv", 3)
    for problem in (quote, clash, quote):
        problems.add(problem)
    with pytest.raises(Invalid) as refusal:
        problems.refuse_if_any()
    assert refusal.value.problems == [clash, quote]
