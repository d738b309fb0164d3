"""Whether a case is a hidden check changes no byte of what its reviewer receives."""

import pytest
from django.urls import reverse

from evaluations.models import Exercise
from tests.blinding.replay import look_around, recording
from tests.blinding.test_property import ROUTES
from tests.blinding.walk import everything_in
from tests.cast import TEXT, D, N, Team, label, prediction
from tests.team.support import key, with_exercises, work_through

CASES = 3


def received(make_study, checks):
    """Every case has the same text, so that their order cannot matter."""
    keys = [f"c{number}" for number in range(CASES)]
    with recording() as sent:
        team = Team(
            make_study(
                check_every=3,
                cases=[{"case": key, "text": TEXT, "exercise": "check" * (key in checks)} for key in keys],
                labels=[label(key, "source", "ambiguous", stage="reference") for key in keys],
                predictions=[prediction(key, "documented") for key in keys],
            )
        )
        while assignment := team.ann.next():
            sent += look_around(team.ann, ROUTES, assignment=assignment["id"])
            sent.append(everything_in(team.ann.send("lock", assignment, N, seconds=5)))
            sent += look_around(team.ann, ROUTES, assignment=assignment["id"])
        assert Exercise.objects.filter(asked=1).count() == len(checks)
    return sent


def test_a_check_looks_like_any_other_case_before_and_after_its_lock(make_study):
    assert received(make_study, {"c1"}) == received(make_study, set())


@pytest.mark.parametrize(
    ("shown", "right"),
    [
        ({"predictions": [prediction("r0", "documented"), prediction("c0", "documented")]}, 1),
        ({"predictions": [prediction("r0", "documented"), prediction("c0", "perhaps")]}, 0),
        ({"passages": [{"case": "r0", "question": "audited", "retriever": "words", "start": 0, "end": 9}]}, 0),
    ],
)
def test_a_check_that_its_lack_of_a_suggestion_gave_away_keeps_its_first_score(make_team, shown, right):
    team = make_team(**with_exercises(1, check=1), **shown)
    [check] = [each for each in work_through(team.ann, D) if key(each) == "c0"]
    assert team.ann.send("amend", check, N).json() == {"stage": "blind"}
    assert Exercise.objects.get().right == right
    assert team.lee.api("GET", "{study}/exercises").json()["results"][0]["stands_out"] == (not right)
    assert ("Stands out" in team.lee.pages.get(reverse("people-exercises", args=["study"])).text) == (not right)
