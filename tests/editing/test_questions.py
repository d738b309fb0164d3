from evaluations.editing.questions import add_question, change_question, remove_question
from evaluations.models import Item
from evaluations.schemes.questions import read_scheme
from tests.cast import EVIDENCE, QUALITY, N

REWORDED = read_scheme({**EVIDENCE, "prompt": "An outside audit was done"})
RATING = {**QUALITY, "about": "case", "tolerance": 0}


def live_statuses():
    return list(Item.objects.filter(retired=False).values_list("status", flat=True))


def test_corrected_wording_keeps_the_answers(make_team):
    team = make_team()
    team.ann.answer(N)
    change_question(team.ada.member, REWORDED)
    assert team.bo.answer(N)["questions"][0]["prompt"] == "An outside audit was done"
    assert live_statuses() == ["agreed"]


def test_another_range_is_always_a_new_version(make_team):
    team = make_team(questions=[RATING])
    assert change_question(team.ada.member, read_scheme({**RATING, "max": 7})).version == 2
    assert [question["max"] for question in team.ann.next()["questions"]] == [7]


def test_a_wider_tolerance_settles_what_it_now_covers(make_team):
    team = make_team(questions=[RATING])
    team.ann.answer({"question": "quality", "label": 3})
    team.bo.answer({"question": "quality", "label": 4})
    assert live_statuses() == ["pending"]
    change_question(team.ada.member, read_scheme({**RATING, "tolerance": 1}))
    assert live_statuses() == ["agreed"]


def test_a_new_question_joins_an_unseen_task_and_a_removed_one_leaves_it(make_team):
    team = make_team()
    add_question(team.ada.member, read_scheme(RATING))
    assert [question["key"] for question in team.ann.next()["questions"]] == ["audited", "quality"]
    remove_question(team.ada.member, "audited")
    assert [question["key"] for question in team.bo.next()["questions"]] == ["quality"]
