"""Discarded answers stay, and count nowhere."""

from zipfile import ZipFile

import pytest

from evaluations.blinding import exposures
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Item, PendingChange, Reviewer
from evaluations.studies.acts import tools_seen_by
from tests.cast import D, N, Person
from tests.decisions.support import PASSES, comparison, findings, report_of
from tests.decisions.test_late_acts import late
from tests.jobs.running import run_due
from tests.team.crowd import Outsider, make_link
from tests.team.support import work_through
from tests.trials import support as trials


def discard(lead, name="bo", reason="Failed the checks."):
    return lead.api("POST", "{study}/team/discards", {"name": name, "reason": reason})


def statuses(study):
    return sorted(Item.objects.filter(study=study).values_list("status", flat=True))


@pytest.fixture
def team(make_team):
    """Two cases on which bo contradicts ann."""
    team = make_team(cases=2)
    work_through(team.ann)
    work_through(team.bo, {**D, "note": "Careless."})
    return team


def test_they_count_nowhere_and_their_seats_go_to_others(team):
    assert team.cy.next() is None
    assert (discard(team.lee, reason=" ").status_code, discard(team.ann).status_code) == (400, 403)
    assert [discard(team.lee, "BO").status_code for _ in range(2)] == [204, 204]
    assert (statuses(team.study), team.lee.pending()) == (["open"] * 2, [])
    assert "Careless" not in team.lee.api("GET", "{study}/results").text
    assert team.bo.api("POST", "{study}/next").status_code == 404
    assert team.ada.api("PATCH", "{study}/members", {"name": "bo", "active": True}).status_code == 409
    assert len(work_through(team.cy)) == 2
    report = report_of(team.study)
    assert (report["status"]["agreed"], report["discarded_reviewers"], report["discarded_answers"]) == (2, 1, 2)
    assert "2 answers by 1 reviewer" in findings(report)["discarded_answers"]["text"]
    assert Answer.with_discarded.count() == 6

    assert team.lee.api("POST", "{study}/team/restore", {"name": "bo"}).status_code == 204
    assert statuses(team.study) == ["pending"] * 2


def test_an_export_keeps_them_discarded_and_a_set_says_how_many(team, tmp_path):
    discard(team.lee)
    team.cy.answer(N)
    assert team.ada.api("POST", "{study}/references").status_code < 300
    run_due()
    export_folder(team.study, tmp_path / "out")
    assert "Careless" not in (tmp_path / "out/labels.jsonl").read_text()
    with ZipFile(next((tmp_path / "out/references").iterdir())) as frozen:
        everything = b"".join(map(frozen.read, frozen.namelist())).decode(errors="replace")
    assert "Reviewers discarded: 1. Their blind answers, which are in no count above: 2." in everything
    assert "Careless" not in everything
    copy = import_folder(tmp_path / "out", "copy").study
    assert (statuses(copy), report_of(copy)["discarded_answers"]) == (["agreed", "open"], 2)
    assert Reviewer.objects.get(study=copy, name="bo").discard_reason == "Failed the checks."
    Person(copy, "lee", "lead").api("POST", "{study}/team/restore", {"name": "bo"})
    assert statuses(copy) == ["pending"] * 2


def test_their_objections_keep_no_ruling_in_the_queue(team, tmp_path):
    def queues(study):
        return sorted(Item.objects.filter(study=study).values_list("queue", flat=True))

    for item in team.lee.pending():
        team.lee.rule(item, label="ambiguous", spans=D["spans"])
    first, second = Item.objects.all()
    for person, item in ((team.ann, first), (team.bo, first), (team.bo, second)):
        person.api("POST", "{study}/feedback")
        assert person.api("POST", f"{{study}}/feedback/{item.uid}/objection", {"text": "No."}).status_code == 201
    discard(team.lee)
    export_folder(team.study, tmp_path / "out")
    assert queues(team.study) == queues(import_folder(tmp_path / "out", "copy").study) == ["", "objection"]
    team.lee.api("POST", "{study}/team/restore", {"name": "bo"})
    assert queues(team.study) == ["objection"] * 2


def test_many_answers_are_caught_up_by_a_job_while_others_go_on(team, monkeypatch):
    monkeypatch.setattr("evaluations.studies.backlog.MOST_ITEMS_IN_A_REQUEST", 1)
    discard(team.lee)
    assert (PendingChange.objects.count(), team.ann.member.study.dealing_held) == (1, False)
    run_due()
    assert statuses(team.study) == ["open"] * 2


def test_a_leads_answers_and_a_closed_studys_stay(team):
    assert discard(team.lee, team.lou.user.username).status_code == 409
    team.ada.api("POST", "{study}/state", {"state": "closed"})
    assert discard(team.lee).status_code == 409


def test_a_discarded_worker_loses_their_case_and_gets_no_code(make_team):
    team = make_team(cases=2, reviewers=1)
    worker = Outsider(make_link(team.ada)[0]).join()
    worker.answer()
    discard(team.lee, worker.member.name)
    page = worker.visit().text
    assert ("has ended" in page, "DONE42" in page) == (True, False)
    assert len(work_through(team.ann)) == 2


@pytest.mark.parametrize("unblinded", [False, True])
def test_after_unblinding_the_verdict_is_worked_out_with_and_without_it(make_team, unblinded):
    study = comparison({"north": ["yes"] * 12}, PASSES, decision={"primary": "ok", "threshold": 0.5})
    team = make_team(**study | {"labels": []})
    work_through(team.bo, {"question": "ok", "slot": "A", "label": "no"})
    if unblinded:
        exposures.unblind(team.ada.member)
    discard(team.ada)
    work_through(team.cy, {"question": "ok", "slot": "A", "label": "yes"})
    assert late(team.study) == (("fails", ("passes", "fails", ["discard"])) if unblinded else ("passes", None))
    if unblinded:
        [act] = team.lee.api("GET", "{study}/decision/late-acts").json()["results"]
        assert act["text"] == "Discarded the answers of bo"
        assert team.lee.api("POST", f"{{study}}/decision/late-acts/{act['id']}").status_code < 300
        assert late(team.study) == ("passes", None)


def test_what_an_admin_saw_is_not_unseen_by_discarding_it(make_team):
    study = comparison({"north": ["yes"] * 2}, PASSES, decision={"primary": "ok", "threshold": 0.5})
    team = make_team(**study | {"labels": []})
    work_through(team.bo, {"question": "ok", "slot": "A", "label": "no"})
    exposures.unblind(team.ada.member)
    discard(team.lee)
    assert list(tools_seen_by(team.study, team.ada.member)) == ["north"]


def test_a_freed_seat_brings_the_further_reviewer_that_a_lead_asked_for(team):
    assert team.cy.next() is None
    assert team.lee.rule(team.lee.pending()[0], action="ask").status_code == 201
    discard(team.lee)
    assert len(work_through(team.cy)) == 2
    assert team.lee.api("GET", "{study}/team/forecast").json()["state"] == "finished"


def test_a_running_trial_hands_their_cases_over_and_a_finished_one_lacks_their_answers(make_team):
    team = trials.ready(make_team)
    trials.start(team)
    trials.follow_suggestions(team.bo)
    discard(team.lee)
    handed = team.lee.api("POST", "{study}/trials/1/reassign", {"to": team.cy.user.username}).json()
    assert handed == {"moved": 4, "stuck": 0}
    trials.follow_suggestions(team.ann), trials.follow_suggestions(team.cy)
    finished = trials.results(team)
    discard(team.lee, "cy")
    after = trials.results(team)
    assert (finished["missing"], after["missing"]) == ({"search": 0, "assisted": 0}, {"search": 2, "assisted": 2})
    team.lee.api("POST", "{study}/team/restore", {"name": "cy"})
    assert trials.results(team) == finished


def test_their_messages_leave_the_inbox_until_they_count_again(make_team):
    team = make_team()
    team.bo.api("POST", f"assignments/{team.bo.next()['id']}/ask", {"text": "Pay me?"})
    discard(team.lee)
    assert team.lee.api("GET", "{study}/inbox").json()["count"] == 0
    assert "waiting</span>" not in team.lee.pages.get("/s/study/").text
    team.lee.api("POST", "{study}/team/restore", {"name": "bo"})
    assert team.lee.api("GET", "{study}/inbox").json()["count"] == 1


def test_a_discarded_second_review_is_asked_again(make_team):
    team = make_team(reviewers=1)
    team.ann.answer(N)
    trials.join(team, "bo", "cy")
    assert team.lee.api("POST", "{study}/results/actions", {"action": "again", "every": 1}).status_code < 300
    team.bo.answer(D)
    assert team.cy.next() is None
    discard(team.lee)
    assert len(work_through(team.cy)) == 1
    assert statuses(team.study) == ["agreed"]
