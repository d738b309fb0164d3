import pytest

from evaluations.review.flow import next_assignment
from evaluations.web.review_cards import blind_cards
from tests.cast import CORRECT, QUALITY


def keys(make_team, question):
    [card] = blind_cards(next_assignment(make_team(questions=[question | {"about": "case"}]).ann.member))
    return "".join(option.key for option in card.options)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(1, 5, "12345"), (0, 10, "0123456789t"), (-2, 2, "12345"), (0, 100, ""), (0, 1, ""), (0.5, 4, "")],
)
def test_a_short_scale_has_a_key_for_each_point_and_others_are_typed(make_team, low, high, expected):
    assert keys(make_team, QUALITY | {"min": low, "max": high}) == expected


def test_no_label_takes_the_key_of_another_or_of_an_action(make_team):
    given = keys(make_team, CORRECT | {"labels": [f"kind{number}" for number in range(200)]})
    assert len(set(given)) == len(given) > 15
    assert not set(given) & set("0eknrsuxz")
