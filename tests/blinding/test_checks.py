"""Whether a case is a hidden check changes no byte of what its reviewer receives."""

import pytest
from django.urls import reverse

from evaluations.models import Exercise
from tests.blinding.replay import look_around, recording
from tests.blinding.test_property import ROUTES
from tests.blinding.walk import everything_in
from tests.cast import TEXT, D, N, Team, label, prediction
from tests.scoring.support import define
from tests.team.support import key, with_exercises, work_through

CASES = 3
SAID = {"spans": D["spans"], "rationale": "A sentence says so."}
FOUND = {"question": "audited", "retriever": "words", "rank": 1, "start": 28, "end": 53}


def received(make_study, checks, unpredicted=()):
    """Every case has the same text, so that their order cannot matter."""
    keys = [f"c{number}" for number in range(CASES)]
    known = [key for key in keys if key not in unpredicted]
    with recording() as sent:
        team = Team(
            make_study(
                check_every=3,
                cases=[{"case": key, "text": TEXT, "exercise": "check" * (key in checks)} for key in keys],
                labels=[label(key, "source", "documented", stage="reference", spans=D["spans"]) for key in keys],
                predictions=[prediction(key, "documented", **SAID) for key in known],
                passages=[{"case": key, **FOUND} for key in known],
            )
        )
        while assignment := team.ann.next():
            sent += look_around(team.ann, ROUTES, assignment=assignment["id"])
            sent.append(everything_in(team.ann.send("lock", assignment, N, seconds=5)))
            sent += look_around(team.ann, ROUTES, assignment=assignment["id"])
            sent.append(everything_in(team.ann.suggestions(assignment)))
        assert Exercise.objects.filter(asked=1).count() == len(checks)
    return sent


def test_a_check_looks_like_any_other_case_before_and_after_its_lock(make_study):
    ordinary = received(make_study, set())
    assert received(make_study, {"c1"}) == ordinary
    assert received(make_study, {"c1"}, unpredicted={"c1"}) == ordinary


@pytest.mark.parametrize(
    ("shown", "labels", "passages"),
    [
        ({"predictions": [prediction("r0", "documented"), prediction("c0", "documented")]}, ["documented"], 0),
        ({"predictions": [prediction("r0", "documented"), prediction("c0", "perhaps")]}, ["not_located"], 0),
        ({"passages": [{"case": "r0", **FOUND}]}, [], 1),
        ({}, [], 0),
    ],
)
def test_a_check_shows_what_other_cases_do_after_its_lock(make_team, shown, labels, passages):
    team = make_team(**with_exercises(1, check=1), **shown)
    [check] = [each for each in work_through(team.ann, D) if key(each) == "c0"]
    assert team.ann.send("amend", check, N).json() == {"stage": "blind"}
    reply = team.ann.suggestions(check)
    assert ([each["label"] for each in reply.json()["suggestions"]], len(reply.json()["passages"])) == (
        labels,
        passages,
    )
    assert "Nothing says so" not in reply.text
    assert Exercise.objects.get().right == 1
    assert not team.lee.api("GET", "{study}/exercises").json()["results"][0]["stands_out"]


def test_a_check_waits_for_its_prediction_where_the_model_writes_its_own_rationales(make_team, make_study):
    said = [prediction(f"r{n}", "documented", rationale=f"Sentence {n} says May.") for n in range(2)]
    team = make_team(**with_exercises(2, check=1), predictions=said)
    dealt = work_through(team.ann)
    assert (sorted(map(key, dealt)), dealt[0]["progress"]["total"]) == (["r0", "r1"], 2)
    assert team.lee.api("GET", "{study}/exercises").json()["results"][0]["stands_out"]
    assert "would give it away" in team.lee.pages.get(reverse("people-exercises", args=["study"])).text
    make_study(**with_exercises(2, check=1), predictions=[prediction("c0", "documented", rationale="It was planned.")])
    [check] = [each for each in work_through(team.bo) if key(each) == "c0"]
    assert team.bo.suggestions(check).json()["suggestions"][0]["rationale"] == "It was planned."


def test_a_check_is_not_marked_again_once_its_right_answer_has_stood_in(make_team):
    team = make_team(**with_exercises(1, check=1), predictions=[prediction("r0", "documented")])
    [check] = [each for each in work_through(team.ann, D) if key(each) == "c0"]
    team.ann.suggestions(check)
    assert team.ann.send("amend", check, N).json() == {"stage": "revised"}
    assert Exercise.objects.get().right == 0


def test_built_in_suggestions_are_made_for_checks_but_not_for_practice(make_team):
    team = make_team(**with_exercises(1, practice=1, check=1))
    assert define(team.ada, "evidence", model="any").status_code == 201
    assert team.ada.api("GET", "{study}/scorers").json()["results"][0]["waiting"] == 2
