from django.db import connection
from django.test.utils import CaptureQueriesContext

from evaluations.blinding import exposures
from evaluations.models import Exposure, Job, Overview
from tests.cast import D, N, label, prediction
from tests.jobs.running import run_due


def overview(person):
    person.api("GET", "{study}/overview")
    run_due()
    return person.api("GET", "{study}/overview").json()


def test_an_annotator_sees_progress_and_no_results(make_team):
    team = make_team(cases=2)
    team.ann.answer(D)
    page = team.ann.pages.get("/s/study/").text
    assert "1 of 2 reviewed" in page
    assert "Results" not in page
    assert "status" not in overview(team.ann)
    assert team.ann.pages.get("/s/study/overview/results").status_code == 403


def test_a_lead_opens_results_by_a_click_and_again_after_locking(make_team):
    team = make_team(cases=2)
    assert "Open the results" in team.lee.pages.get("/s/study/").text
    assert not Exposure.objects.exists()
    assert "Computing…" in team.lee.pages.post("/s/study/results/open", {"next": "/s/study/"}, follow=True).text
    team.lee.answer(N)
    assert "Open the results" in team.lee.pages.get("/s/study/overview/results").text
    assert Exposure.objects.count() == 1


def test_a_job_computes_the_figures_and_they_follow_the_work(make_team):
    team = make_team()
    team.ann.answer(D)
    for _ in range(2):
        assert team.lee.api("GET", "{study}/overview").json()["fresh"] is False
    assert (Job.objects.count(), Overview.objects.count()) == (1, 0)
    assert overview(team.lee)["status"]["open"] == 1
    team.bo.answer(N)
    behind = team.lee.api("GET", "{study}/overview").json()
    assert (behind["fresh"], behind["status"]["pending"]) == (False, 0)
    now = overview(team.lee)
    assert (now["fresh"], now["status"]["pending"]) == (True, 1)
    page = team.lee.pages.get("/s/study/")
    assert "Up to date" in page.text
    assert team.lee.pages.get("/s/study/overview/results", {"shown": page.context["stamp"]}).status_code == 204
    team.lee.rule(team.lee.pending()[0], label="not_located")
    assert overview(team.lee)["workflow"]["false_evidence"]["value"] == 0.5
    assert "These answers also built the reference" in team.lee.pages.get("/s/study/").text


def test_only_an_unblinded_admin_sees_what_scores_a_model(make_team):
    team = make_team(reviewers=1, predictions=[prediction("c0", "documented")])
    team.ann.suggestions(team.ann.answer(N))
    for person in (team.lee, team.ada):
        assert "misleading_offered" not in overview(person)["workflow"]
        assert "Misleading" not in person.pages.get("/s/study/").text
    exposures.unblind(team.ada.member)
    assert overview(team.ada)["workflow"]["misleading_offered"]["count"] == 1
    assert "Misleading suggestions" in team.ada.pages.get("/s/study/").text


def test_the_page_reads_no_answers(make_team):
    team = make_team(labels=[label("c0", "x", "documented")])
    overview(team.ada)
    with CaptureQueriesContext(connection) as queries:
        assert "Raw agreement" in team.ada.pages.get("/s/study/").text
    counting = [query["sql"] for query in queries if "COUNT(" in query["sql"]]
    # One's own unfinished assignments, practice and check cases and waiting questions are few, and each has an index.
    few = ("shut_out_count", '"exercise" >', '"waiting"')
    assert [sql for sql in counting if not any(mark in sql for mark in few)] == []
    assert not [query for query in queries if "evaluations_answer" in query["sql"] and query["sql"] not in counting]


def test_one_person_is_led_from_review_to_export(make_team):
    team = make_team()

    def step():
        return team.ada.pages.get("/s/study/").context["step"]

    team.ann.answer(D)
    assert step() == "review"
    team.ada.answer(N)
    assert step() == "queue"
    team.ada.rule(team.ada.pending()[0], label="not_located")
    assert step() == "report"
    exposures.unblind(team.ada.member)
    team.ada.pages.get("/s/study/report/")
    run_due()
    assert step() == "references"
