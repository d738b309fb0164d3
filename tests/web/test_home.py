from evaluations.models import Exposure, Study, User
from tests.cast import D, N


def test_each_member_is_shown_what_to_do_next(make_team):
    team = make_team()
    assert "Start reviewing" in team.ann.pages.get("/").text
    team.ann.answer(D), team.bo.answer(N)
    assert "Nothing is waiting for your review" in team.ann.pages.get("/").text
    assert ("Decide 1" in team.lee.pages.get("/").text, Exposure.objects.exists()) == (False, False)
    team.lee.pages.post("/s/study/results/open")
    assert "Decide 1 disagreement" in team.lee.pages.get("/").text


def test_whoever_runs_the_site_can_start_the_example(db, client):
    client.force_login(User.objects.create(username="ada", runs_site=True))
    assert "New study" in client.get("/").text
    assert 'name="name" value="evidence"' in client.get("/").text
    assert client.post("/examples/start", {"name": "evidence"}).url == f"/s/{Study.objects.get().slug}/"


def test_the_scorer_example_opens_at_its_scorers(db, client):
    client.force_login(User.objects.create(username="ada", runs_site=True))
    assert client.post("/examples/start", {"name": "scorers"}).url == "/s/quiz-scorers/scorers/"


def test_a_lead_can_create_a_study_and_an_annotator_cannot(make_team):
    team = make_team()
    assert ["New study" in person.pages.get("/").text for person in (team.lee, team.ann)] == [True, False]
    started = [person.pages.post("/examples/start", {"name": "evidence"}) for person in (team.lee, team.ann)]
    assert [reply.status_code for reply in started] == [302, 403]


def test_others_are_told_to_ask_for_an_invitation(db, client):
    client.force_login(User.objects.create(username="ann"))
    assert "Ask a study's admin" in client.get("/").text
    assert client.post("/examples/start", {"name": "evidence"}).status_code == 403
