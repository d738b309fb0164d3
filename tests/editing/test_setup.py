import pytest
from django.apps import apps

from evaluations.blinding import exposures
from evaluations.editing.templates import TEMPLATES
from evaluations.models import Answer, Case, Item, Output, Question, Study
from tests.cast import CORRECT, EVIDENCE, TEXT, D, N, label
from tests.jobs.running import run_due
from tests.uploads.support import bring, founder, launch

pytestmark = pytest.mark.django_db


def check(admin):
    return admin.api("GET", "{study}/readiness").json()


def test_every_template_makes_a_draft_with_a_slug_of_its_own():
    assert len({founder(name).slug for name in TEMPLATES}) == len(TEMPLATES)
    assert set(Study.objects.values_list("state", flat=True)) == {"draft"}


def test_an_annotator_neither_creates_nor_copies(make_team):
    ann = make_team().ann
    assert {ann.api("POST", path, {"title": "Mine"}).status_code for path in ("studies", "{study}/copies")} == {403}


def test_a_launch_is_refused_with_what_is_missing():
    ada = founder("comparison")
    assert ada.api("POST", "{study}/state", {"state": "open"}).json()["detail"] == "There are no cases yet."
    bring(ada, {"a.csv": "prompt,Alder response\nWhy?,So.\n"})
    assert "“Which output is best?” needs outputs of two tools" in check(ada)["missing"][0]["text"]
    assert ada.next() is None
    bring(ada, {"b.csv": "prompt,Birch response\nWhy?,Thus.\n"})
    launch(ada)
    assert len(ada.next()["outputs"]) == 2


def test_the_check_counts_the_work_and_the_people(make_team):
    found = check(make_team(cases=[{"case": key, "text": "x" * 6_000} for key in "abc"], reviewers=2).ada)
    # Each of 6 reviews takes 5 minutes to read and 10 seconds to answer.
    assert (found["reviews_left"], found["minutes_left"]) == (6, 31)
    assert [point["step"] for point in found["warnings"]] == ["people", "guidance"]


def test_the_preview_is_what_a_reviewer_gets_and_stores_nothing(make_team):
    outputs = [{"case": "c0", "tool": "Alder", "text": "I am Alder."}]
    team = make_team(questions=[EVIDENCE, CORRECT], outputs=outputs, reviewers=1)
    ada = team.ada

    def everything():
        models = [each for each in apps.get_app_config("evaluations").get_models() if each.__name__ != "ApiToken"]
        return {model: list(model._base_manager.values()) for model in models}

    before = everything()
    shown = ada.api("GET", "{study}/preview/1").json()
    page = ada.pages.post("/s/study/setup/preview/2", {"submission": "{}"}).text
    assert everything() == before
    assert TEXT in page
    assert "Alder" not in page + str(shown)
    assert ada.next() | {"id": ""} == shown | {"id": ""}


def test_the_number_of_reviewers_moves_statuses_and_seats(make_team):
    team = make_team(reviewers=1)
    team.ann.answer(N)
    assert (Item.objects.get().status, team.bo.next()) == ("single", None)
    team.ada.api("PATCH", "{study}/protocol", {"reviewers": 2})
    assert Item.objects.get().status == "open"
    team.bo.answer(N)
    assert Item.objects.get().status == "agreed"


def test_counting_model_reviewers_fills_and_frees_seats(make_team):
    team = make_team(reviewers=1, labels=[label("c0", "judge", "not_located", origin="model")])
    team.ada.api("PATCH", "{study}/protocol", {"model_reviewers": True})
    assert (Item.objects.get().status, team.ann.next()) == ("single", None)
    team.ada.api("PATCH", "{study}/protocol", {"model_reviewers": False})
    assert Item.objects.get().status == "open"
    assert team.ann.next()


@pytest.mark.parametrize(
    "change", [{"sealed": []}, {"tools": {}}, {"reviewers": 0}, {"title": 7}, {"suggest_from": "x"}]
)
def test_a_bad_or_hidden_setting_changes_nothing(make_team, change):
    team = make_team(tools={"Alder": {"version": "1"}})
    before = Study.objects.values().get()
    assert team.ada.api("PATCH", "{study}/protocol", {"guidance": "New.", **change}).status_code in (400, 403)
    assert Study.objects.values().get() == before


def test_examples_reach_reviewers_as_text(make_team):
    team = make_team()
    form = {"guidance": "Read it.", "form-TOTAL_FORMS": 2, "form-INITIAL_FORMS": 0}
    team.ada.pages.post("/s/study/setup/guidance", form | {"form-0-text": "<b>We plan to.</b>", "form-0-answer": "No"})
    assert "&lt;b&gt;We plan to." in team.ann.pages.get("/s/study/review/").text
    assert team.ann.api("GET", "{study}").json()["examples"] == [
        {"text": "<b>We plan to.</b>", "answer": "No", "why": ""}
    ]


def test_a_question_with_answers_asks_what_changed(make_team):
    team = make_team(reviewers=1)
    team.ann.answer(D)

    def save(**form):
        return team.ada.pages.post("/s/study/setup/questions/1", {"prompt": "Audited?", "type": "evidence", **form})

    assert "its wording or its meaning" in save().text
    assert "a change of meaning" in save(change="wording", type="scale").text
    save(change="wording")
    assert (Question.objects.get().scheme.prompt, team.ann.next()) == ("Audited?", None)
    save(change="meaning")
    assert (Answer.objects.get().item.retired, team.ann.next()["questions"][0]["prompt"]) == (True, "Audited?")


def test_the_question_form_keeps_only_what_its_type_has():
    ada = founder("blank")
    form = {"prompt": "Is it polite?", "type": "choice", "about": "output", "min": 3, "labels": "Yes\r\n\r\n No "}
    assert "not one of the labels" in ada.pages.post(f"/s/{ada.slug}/setup/questions/new", form | {"pass": "x"}).text
    ada.pages.post(f"/s/{ada.slug}/setup/questions/new", form | {"pass": "yes"})
    scheme = Question.objects.get().scheme
    assert (scheme.key, scheme.labels, scheme.passing) == ("is_it_polite", ("Yes", "No"), ("Yes",))


def test_pause_close_and_reopen_keep_a_draft(make_team):
    team = make_team()
    held = team.ann.next()
    for state in ("paused", "closed"):
        team.ada.api("POST", "{study}/state", {"state": state})
        assert team.bo.next() is None
    assert team.ann.send("lock", held, N).status_code == 409
    assert team.ada.api("POST", "{study}/state", {"state": "paused"}).status_code == 409
    launch(team.ada)
    assert team.ann.send("lock", held, N).status_code == 200


def test_a_copy_gives_a_blind_admin_nothing_hidden():
    ada = founder("comparison")
    bring(ada, {"a.csv": "id,prompt,topic,Alder,Birch\n1,Why?,t,So.,Thus.\n"})
    Study.objects.update(settings={"reviewers": 3, "tools": {"Alder": {"version": "1"}}})
    assert ada.api("POST", "{study}/copies", {"title": "Two", "cases": True}).status_code == 403
    ada.api("POST", "{study}/copies", {"title": "Two"})
    assert (Study.objects.get(slug="two").settings, Question.objects.count()) == ({"reviewers": 3}, 4)
    exposures.unblind(ada.member)
    ada.slug = ada.api("POST", "{study}/copies", {"title": "Three", "cases": True}).json()["slug"]
    run_due()
    assert Case.objects.get(study__slug="three").metadata == {"topic": "t"}
    assert (Output.objects.filter(study__slug="three").count(), exposures.is_unblinded(ada.member)) == (2, True)


def test_deleting_takes_the_typed_slug(make_team):
    team = make_team()
    team.ann.answer(N)
    team.ada.pages.post("/s/study/setup/delete", {"confirm": "yes"})
    assert Answer.objects.count() == 1
    assert team.ada.pages.post("/s/study/setup/delete", {"confirm": "study"}, follow=True).status_code == 200
    assert (team.ann.api("POST", "{study}/next").status_code, Study.objects.filter(slug="study").count()) == (404, 0)
    run_due()
    assert (Study.objects.count(), Answer.everything.count()) == (0, 0)
