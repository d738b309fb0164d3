"""What pages say when the study has changed under their reader."""

from tests.assignment.test_work_left import change_meaning
from tests.cast import D, N
from tests.sending.forms import fill
from tests.uploads.support import bring


def test_a_running_study_that_awaits_its_masking_is_not_said_to_be_unstarted(make_team):
    team = make_team(cases=2)
    team.ann.answer(N)
    bring(team.ada, {"outputs.csv": "case,tool,text\nc0,Larkspur,I am Larkspur\n"})
    for path in ("/", "/s/study/review/"):
        reviewers, admins = team.ann.pages.get(path).text, team.ada.pages.get(path).text
        assert "Review waits for an admin" in reviewers
        assert "Check the masking" not in reviewers
        assert "Check the masking" in admins
        assert "launch" not in admins + reviewers


def test_a_ruling_on_an_outdated_item_is_refused_once_and_its_reason_can_be_copied(make_team):
    team = make_team()
    team.ann.answer(N)
    team.bo.answer(D)
    address = f"/items/{team.lee.pending()[0]['id']}/"
    team.lee.pages.post(f"{address}open")
    form = fill(team.lee.pages, address, label="not_located", reason="My <long> reason", action="rule")
    change_meaning(team)
    page = form.send().text
    assert (page.count("no longer counts"), page.count("My &lt;long&gt; reason</textarea>")) == (1, 1)
