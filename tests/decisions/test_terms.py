"""A scale's better end, a gate's highest rate and percentages, wherever they are set."""

import pytest

from evaluations.errors import Invalid
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Question, Study
from evaluations.studies.questions import current_questions
from evaluations.studies.terms import current_rules
from tests.cast import QUALITY
from tests.decisions.support import ERRORS

RULES, FORM = "{study}/decision/rules", "/s/study/decision/rules/"
PERCENT = QUALITY | {"min": 0, "max": 100}
OUTPUTS = [{"case": "c0", "tool": "north", "text": "Yes."}]


def better(study):
    return current_questions(study)[0].scheme.better


def test_a_percentage_on_a_scale_of_0_to_100_is_that_many_points(make_team):
    team = make_team(questions=[PERCENT], decision={"threshold": "80%", "gap": "7 %"})
    assert (current_rules(team.study).threshold, current_rules(team.study).gap) == (80, 7)
    assert team.ada.api("PUT", RULES, {"threshold": "57%"}).json()["threshold"] == 57
    team.ada.pages.post(FORM, {"primary": "quality", "threshold": "62,5%", "gap": "0.5"})
    assert (current_rules(team.study).threshold, current_rules(team.study).gap) == (62.5, 0.5)


@pytest.mark.parametrize("name", ["threshold", "gap"])
def test_a_percentage_on_another_scale_is_refused(make_team, name):
    contents, cause = {"questions": [QUALITY | {"min": 0, "max": 10}]}, "from 0 to 10, on which a percentage is ambig"
    with pytest.raises(Invalid, match=f"decision.{name}: .*{cause}"):
        make_team(decision={name: "80%"}, **contents)
    team = make_team(**contents)
    given = {"primary": "quality", name: "80%"}
    for reply in (team.ada.api("PUT", RULES, given), team.ada.pages.post(FORM, given)):
        assert (reply.status_code, cause in reply.text) == (400, True)
    assert current_rules(team.study) is None


def test_a_percentage_is_no_cost(make_study):
    with pytest.raises(Invalid, match="is a percentage"):
        make_study(costs={"hourly_rate": "50%"})


def test_a_gates_rate_is_set_everywhere_and_exported(make_team, tmp_path):
    def rates(study):
        return {gate.tag: gate.max_rate for gate in current_rules(study).gates}

    gates = [{"tag": "privacy", "max_rate": "2.5%"}, {"tag": "language"}]
    team = make_team(questions=[QUALITY, ERRORS], decision={"gates": gates})
    export_folder(team.study, tmp_path / "out")
    assert rates(import_folder(tmp_path / "out", "copy").study) == {"language": 0.1, "privacy": 0.025}
    team.ada.api("POST", "{study}/copies", {"title": "Again", "slug": "again"})
    assert current_rules(Study.objects.get(slug="again")) == current_rules(team.study)
    assert 'name="rate:errors:privacy" value="2.5%"' in team.ada.pages.get(FORM).text
    form = {"primary": "quality", "gate:errors:privacy": "minor"}
    reply = team.ada.pages.post(FORM, form | {"rate:errors:privacy": "5"})
    assert "Highest rate of “Privacy”: write a rate as 0.1 or 10%" in reply.text
    team.ada.pages.post(FORM, form | {"rate:errors:privacy": "0,05"})
    assert rates(team.study) == {"privacy": 0.05}
    replies = [team.ada.api("PUT", RULES, {"gates": [{"tag": "privacy", "max_rate": rate}]}) for rate in (0, 0.2)]
    assert ([reply.status_code for reply in replies], rates(team.study)) == ([400, 200], {"privacy": 0.2})


def test_the_form_asks_which_end_is_better(make_team):
    team = make_team(questions=[ERRORS], outputs=OUTPUTS)
    address, form = "/s/study/setup/questions/new", {"prompt": "Slips", "type": "scale", "about": "output"}
    assert 'name="better" value="higher" id="id_better_0">' in team.ada.pages.get(address).text
    assert "Say which end of the scale is better" in team.ada.pages.post(address, form).text
    team.ada.pages.post(address, form | {"better": "lower"})
    assert [question["better"] for question in team.ann.next()["questions"]] == [None, "lower"]
    assert "Lower is better" in team.ann.pages.get("/s/study/review/").text


def test_turning_a_scale_round_keeps_its_answers_and_reaches_copies(make_team, tmp_path):
    team = make_team(questions=[QUALITY], outputs=OUTPUTS)
    team.ann.answer({"question": "quality", "slot": "A", "label": 2})
    for question in (QUALITY | {"better": "lower"}, QUALITY | {"prompt": "Slips"}):
        assert team.ada.api("PUT", "{study}/questions/quality?change=wording", question).status_code == 200
    assert (better(team.study), Answer.objects.get().item.retired) == ("lower", False)
    team.ada.api("POST", "{study}/copies", {"title": "Again", "slug": "again"})
    export_folder(team.study, tmp_path / "out")
    assert better(Study.objects.get(slug="again")) == better(import_folder(tmp_path / "out", "copy").study) == "lower"


def test_reviewers_are_told_no_better_end_that_nobody_chose(make_team):
    team = make_team(questions=[QUALITY], outputs=OUTPUTS)
    assert team.ann.next()["questions"][0]["better"] == "higher"
    Question.objects.update(definition=QUALITY)
    assert team.ann.next()["questions"][0]["better"] is None
