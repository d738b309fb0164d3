"""A model's answer to a question in words is suggested like any other, and enters no figure."""

import csv
import io

import pytest

from evaluations.blinding.names import MARK
from evaluations.models import Answer
from tests.cast import EVIDENCE, N, prediction
from tests.grid.support import cells, unblinded
from tests.team.support import key, with_exercises, work_through

MONTH = {"key": "month", "prompt": "Month", "type": "text"}


def month(text):
    return {"question": "month", "label": text}


def suggesting(make_team, text, **rest):
    said = [prediction("c0", "documented"), prediction("c0", text, question="month", quote="done in May")]
    return make_team(questions=[EVIDENCE, MONTH], cases=1, reviewers=1, predictions=said, **rest)


def screen(person):
    return " ".join(person.pages.get(f"/s/{person.slug}/review/").text.split())


def test_it_comes_with_its_passage_after_the_lock_and_names_no_tool(make_team):
    ann = suggesting(make_team, "Quillon says mid_May", masking={"names": ["Quillon"]}).ann
    assert "mid_May" not in screen(ann)
    assert ann.suggestions(ann.next()).status_code == 403
    own = ann.answer(N, month("June"))
    [_, shown] = ann.suggestions(own).json()["suggestions"]
    [(start, end)] = shown["spans"]
    assert (shown["label"], own["case"]["text"][start:end]) == (f"{MARK} says mid_May", "done in May")
    assert "says mid_May" in screen(ann)
    assert "Quillon" not in screen(ann)
    assert not Answer.objects.filter(item__question__key="month").exclude(suggestion="").exists()


@pytest.mark.parametrize(("own", "differences"), [([month(" in  MAY")], 1), ([month("June")], 2), ([], 2)])
def test_other_words_or_none_are_a_difference_but_letter_case_is_not(make_team, own, differences):
    ann = suggesting(make_team, "In May").ann
    ann.answer(N, *own)
    assert f"differ from your answers on <b>{differences} of 2</b>" in screen(ann)


@pytest.mark.parametrize(
    ("own", "revised", "lines"),
    [
        ([month("June")], [], [("June", "")]),
        ([month("June")], [month("May")], [("May", "Revised from “June”")]),
        ([], [month("May")], [("May", "Added as a revision")]),
        ([month("June")], [month("")], []),
    ],
)
def test_results_hold_the_words_that_a_reviewer_ended_with(make_team, own, revised, lines):
    team = suggesting(make_team, "May")
    assignment = team.ann.answer(N, *own)
    team.ann.suggestions(assignment)
    assert team.ann.send("revise", assignment, *revised).status_code == 200
    assert cells(unblinded(team), "c0")["month"] == lines


@pytest.mark.parametrize("own", ["June", ""])
def test_a_download_that_compares_models_holds_their_words_apart(make_team, own):
    team = suggesting(make_team, "mid_May")
    team.ann.answer(N, month(own))
    sent = unblinded(team).api("GET", "{study}/results.csv?model=finder").getvalue()
    [row] = csv.DictReader(io.StringIO(sent.decode("utf-8-sig")))
    assert (row["Month"], row["Month: models"]) == (own, "finder: mid_May")


@pytest.mark.parametrize(("worded", "dealt"), [(3, ["r0", "r1", "r2"]), (1, ["c0", "r0", "r1", "r2"])])
def test_a_check_waits_for_its_prediction_where_most_cases_have_one_in_words(make_team, worded, dealt):
    said = [prediction(f"r{n}", "documented") for n in range(3)]
    said += [prediction(f"r{n}", "May", question="month") for n in range(worded)]
    team = make_team(**with_exercises(3, check=1), questions=[EVIDENCE, MONTH], predictions=said)
    assert sorted(map(key, work_through(team.ann))) == dealt
