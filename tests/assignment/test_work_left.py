"""What pages and the API say is left is what dealing gives."""

from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from evaluations.assignment.work_left import count_work_left
from evaluations.models import Answer, Assignment, Case, Reviewer, Study, User
from tests.assignment.test_leases import end_leases
from tests.cast import EVIDENCE, D, N, prediction
from tests.team.support import key, row, with_exercises, work_through
from tests.uploads.support import bring, post


def assert_left(team, name, done, left):
    """On the home page, the Overview, Progress, the API and each progress bar, and as it is really dealt."""
    person, progress = getattr(team, name), {"done": done, "total": done + left}
    assert person.api("GET", "{study}").json()["progress"] == progress
    seen = row(team.lee, name)
    assert ({key: seen[key] for key in progress}, left and seen["state"] == "done") == (progress, 0)
    for page in (person.pages.get("/").text, person.pages.get("/s/study/").text):
        assert (" reviewing\n" in page) == (left > 0)
        assert not left or f"{done} of {done + left}" in page
    with transaction.atomic():
        bars = [each["progress"] for each in work_through(person)]
        transaction.set_rollback(True)
    assert bars == [{"done": done + each, "total": done + left} for each in range(left)]


def case_of(sheet):
    return Assignment.objects.get(uid=sheet["id"]).task.case


def exclude(team, case):
    assert team.lee.api("PUT", f"cases/{case.uid}/exclusion", {"reason": "Off topic."}).status_code == 204


def change_meaning(team):
    assert team.ada.api("PUT", "{study}/questions/audited?change=meaning", EVIDENCE).status_code == 200


def replace_documents(team):
    for case in Case.objects.all():
        assert post(team.ada, f"cases/{case.uid}/document", {"new.txt": f"New {case.key}"}).status_code == 204


def test_asking_another_reviewer_is_work_for_the_colleague_who_can_do_it(make_team):
    team = make_team()
    team.ann.answer(N)
    team.bo.answer(D)
    assert_left(team, "cy", 0, 0)
    team.lee.rule(team.lee.pending()[0], action="ask")
    assert "1 review has yet to be taken" in team.lee.pages.get("/s/study/").text
    assert_left(team, "cy", 0, 1)
    assert_left(team, "ann", 1, 0)
    assert_left(team, "lee", 0, 0)


@pytest.mark.parametrize("action", ["revise", "amend"])
def test_an_asked_item_waits_until_someone_new_answers(make_team, action):
    team = make_team()
    sheet = team.ann.answer(N)
    team.bo.answer(D)
    assert team.cy.next() is None
    assert team.lee.rule(team.lee.pending()[0], action="ask").status_code == 201
    assert team.ann.send(action, sheet, {**N, "label": "ambiguous", "note": "Unsure."}).status_code == 200
    assert len(team.lee.pending("?queue=asked")) == 1
    team.cy.answer(N)
    assert len(team.lee.pending("?queue=dispute")) == 1


@pytest.mark.parametrize("quota", [{}, {"quota": 2}])
@pytest.mark.parametrize("edit", [change_meaning, replace_documents])
def test_voided_answers_are_work_again_and_use_up_no_quota(make_team, edit, quota):
    team = make_team(cases=2, **quota)
    work_through(team.ann)
    edit(team)
    assert_left(team, "ann", 0, 2)


def test_a_quota_comes_back_for_a_changed_question_but_not_for_a_removed_one(make_team):
    team = make_team(cases=3, quota=1, questions=[EVIDENCE, *({**EVIDENCE, "key": each} for each in "bc")])
    team.ann.answer(N, {**N, "question": "b"}, {**N, "question": "c"})
    team.ada.api("DELETE", "{study}/questions/c")
    assert_left(team, "ann", 1, 0)
    change_meaning(team)
    assert count_work_left(team.ann.member).screens == 1
    assert [ask["question"] for ask in team.ann.next()["asks"]] == ["audited"]


def test_excluding_what_someone_locked_leaves_the_rest_for_them(make_team):
    team = make_team(cases=4)
    for _ in range(2):
        exclude(team, case_of(team.ann.answer(N)))
    assert_left(team, "ann", 2, 2)


def test_locking_a_case_that_was_excluded_meanwhile_takes_nothing_off_the_rest(make_team):
    team = make_team(cases=3, reviewers=1)
    exclude(team, case := case_of(held := team.ann.next()))
    assert team.ann.send("lock", held, N).status_code == 200
    assert "2 reviews have yet" in team.lee.pages.get("/s/study/").text
    assert_left(team, "bo", 0, 2)
    team.lee.api("DELETE", f"cases/{case.uid}/exclusion")
    assert_left(team, "bo", 0, 2)


def test_a_skip_leaves_no_dead_button(make_team):
    team = make_team(cases=3)
    team.ann.send("skip", skipped := team.ann.next())
    assert_left(team, "ann", 0, 2)
    work_through(team.ann)
    assert_left(team, "ann", 2, 0)
    team.ann.send("take-back", skipped)
    assert_left(team, "ann", 2, 1)


def test_a_skip_takes_one_off_the_total_whether_or_not_it_was_a_check(make_team):
    team, totals, kinds = make_team(**with_exercises(4, check=5, check_every=3)), [], []
    while sheet := team.ann.next():
        totals.append(sheet["progress"]["total"])
        kinds.append(key(sheet)[0])
        team.ann.send("skip", sheet)
    assert (totals, kinds.count("c")) == ([6, 5, 4, 3, 2, 1], 2)


def test_a_held_case_is_called_held_until_its_lease_ends(make_team):
    team = make_team(reviewers=1)
    team.ann.next()
    assert all("Colleagues hold the remaining" in team.bo.pages.get(path).text for path in ("/", "/s/study/"))
    end_leases()
    assert_left(team, "bo", 0, 1)


def test_an_assigned_case_counts_once_and_not_while_it_is_excluded(make_team):
    team = make_team(cases=2)
    case = Case.objects.first()
    team.lee.api("POST", "{study}/team/assign", {"name": team.ann.member.name, "cases": [str(case.uid)]})
    assert_left(team, "ann", 0, 2)
    exclude(team, case)
    assert_left(team, "ann", 0, 1)


def test_labels_imported_under_a_members_name_end_the_seat_that_they_hold(make_team):
    team = make_team()
    held = team.ann.next()
    bring(team.ada, {"labels.csv": "case,question,reviewer,label,origin\nc0,audited,ann,not_located,human\n"})
    assert (team.ann.send("lock", held, N).status_code, Answer.objects.count()) == (409, 1)
    assert_left(team, "bo", 0, 1)


@pytest.mark.parametrize("by_page", [False, True])
def test_a_lead_frees_a_held_seat_and_its_holder_loses_nothing(make_team, by_page):
    team = make_team(reviewers=1)
    held = team.ann.next()
    assert team.bo.api("POST", "{study}/team/free-seat", {"name": "ann"}).status_code == 403
    if by_page:
        assert "Free the seat of ann" in team.lee.pages.get("/s/study/people/progress").text
        assert team.lee.pages.post("/s/study/people/free-seat", {"name": "ann"}).status_code == 302
    assert team.lee.api("POST", "{study}/team/free-seat", {"name": "ann"}).json() == {"freed": not by_page}
    assert_left(team, "bo", 0, 1)
    team.bo.answer(N)
    assert (team.ann.send("lock", held, N).status_code, Answer.objects.count()) == (200, 2)


@pytest.mark.parametrize("name", ["evidence", "comparison"])
def test_opening_an_example_takes_no_seat(db, client, name):
    client.force_login(User.objects.create(username="ada", runs_site=True))
    assert "Start reviewing" in client.post("/examples/start", {"name": name}, follow=True).text
    assert not Assignment.objects.exists()


def test_suggestions_follow_a_case_that_was_taken_back_at_once(make_team):
    team = make_team(cases=2, predictions=[prediction(each, "documented") for each in ("c0", "c1")])
    team.ann.send("skip", skipped := team.ann.next())
    other = team.ann.next()
    team.ann.send("take-back", skipped)
    team.ann.send("lock", skipped, N)
    assert 'data-mode="reveal"' in team.ann.pages.get("/s/study/review/").text
    assert team.ann.next()["id"] == other["id"]


def test_stopping_the_only_practice_case_lets_in_those_who_failed_it(make_team):
    team = make_team(**with_exercises(2, practice=1, pass_mark=100))
    team.ann.answer(D)
    assert_left(team, "ann", 0, 0)
    assert "You did not reach the pass mark" in team.ann.pages.get("/").text
    team.lee.api("DELETE", f"cases/{Case.with_exercises.get(key='p0').uid}/exercise")
    assert row(team.lee, "ann")["practice"] == "excused"
    assert_left(team, "ann", 0, 2)


def test_a_lower_pass_mark_lets_in_those_who_now_reach_it(make_team):
    team = make_team(**with_exercises(1, practice=2, pass_mark=100))
    team.ann.answer(D)
    team.ann.answer(N)
    team.ada.api("PATCH", "{study}/team/rules", {"pass_mark": 50})
    assert_left(team, "ann", 0, 1)


def test_a_blind_admins_copy_keeps_the_team_rules(make_team):
    rules = {"quota": 7, "pass_mark": 80, "check_every": 5}
    team = make_team(**rules)
    slug = team.ada.api("POST", "{study}/copies", {"title": "Again"}).json()["slug"]
    assert team.ada.api("GET", f"studies/{slug}/team/rules").json() == rules | {"due": None}


def test_the_migration_trusts_no_stored_count(make_team):
    team = make_team(cases=4, quota=3)
    team.ann.answer(N)
    change_meaning(team)
    exclude(team, case_of(team.ann.answer(N)))
    team.bo.send("skip", team.bo.next())
    Assignment.objects.update(voided=False)
    Study.objects.update(task_count=9, vacant_count=0, free_seats=1)
    Reviewer.objects.update(shut_out_count=7, voided_count=0, named_left=2, reserved_left=1)
    import_module("evaluations.migrations.0006_work_left").count_anew(apps, None)
    assert_left(team, "ann", 1, 2)
    assert_left(team, "bo", 0, 2)
    assert "6 reviews have yet" in team.lee.pages.get("/s/study/").text


def test_counting_takes_one_query(make_team):
    member = make_team(cases=3).ann.member
    with CaptureQueriesContext(connection) as queries:
        count_work_left(member)
    assert len(queries) == 1
