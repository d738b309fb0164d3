from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from evaluations.assignment.seats import reclaim_leases
from evaluations.assignment.task_plan import plan_tasks
from evaluations.assignment.work_left import count_reviews_left
from evaluations.models import Answer, Assignment, Case, Item, Study
from tests.cast import TEXT, D, N, prediction


def end_leases():
    Assignment.objects.update(expires_at=timezone.now())


def lapse():
    """End every lease and free its seat, as when someone else asks for work."""
    end_leases()
    reclaim_leases(Study.objects.get())


def test_held_work_is_not_called_finished_and_passes_on_when_the_lease_ends(make_team):
    team = make_team(reviewers=1)
    held = team.ann.next()
    reply = team.bo.api("POST", "{study}/next")
    assert (reply.status_code, reply["Blindreview-Reason"]) == (204, "held")
    assert 1700 < int(reply["Retry-After"]) <= 1800
    end_leases()
    assert team.bo.next()["case"] == held["case"]


def test_the_wait_is_for_the_first_lease_to_end(make_team):
    team = make_team(cases=2, reviewers=1)
    team.ann.next()
    Assignment.objects.update(expires_at=F("expires_at") - timedelta(minutes=20))
    team.bo.next()
    assert 500 < int(team.cy.api("POST", "{study}/next")["Retry-After"]) <= 600


def test_a_late_lock_is_kept_beside_its_replacement(make_team):
    team = make_team(reviewers=1)
    late = team.ann.next()
    end_leases()
    team.bo.answer(N)
    assert team.ann.send("lock", late, D).status_code == 200
    assert sorted(Answer.objects.values_list("reviewer__name", "label")) == [
        ("ann", "documented"),
        ("bo", "not_located"),
    ]
    assert Item.objects.get().status == "pending"


def test_a_late_lock_fills_a_seat_that_nobody_took(make_team):
    team = make_team(reviewers=1)
    late = team.ann.next()
    lapse()
    team.ann.send("lock", late, N)
    assert team.bo.next() is None


def test_skipping_a_lapsed_case_frees_no_second_seat(make_team):
    team = make_team(reviewers=1)
    late = team.ann.next()
    end_leases()
    team.bo.next()
    assert (team.ann.send("skip", late).status_code, team.cy.next()) == (204, None)


@pytest.mark.parametrize(("method", "path"), [("PUT", "assignments/ID/draft"), ("POST", "{study}/next")])
def test_a_draft_or_a_reload_renews_the_lease(make_team, method, path):
    team = make_team(reviewers=1)
    held = team.ann.next()
    end_leases()
    team.ann.api(method, path.replace("ID", held["id"]), {"answers": [N]})
    assert team.bo.next() is None


def test_a_lapsed_assignment_comes_back_with_its_draft_if_nobody_took_it(make_team):
    team = make_team(reviewers=1)
    held = team.ann.next()
    team.ann.api("PUT", f"assignments/{held['id']}/draft", {"answers": [N]})
    lapse()
    again = team.ann.next()
    assert (again["id"], again["draft"][0]["label"]) == (held["id"], "not_located")
    assert team.bo.next() is None


def test_a_lapsed_assignment_that_a_colleague_took_neither_returns_nor_holds_back_suggestions(make_team):
    cases = [{"case": key, "family": "f", "text": TEXT} for key in ("c0", "c1")]
    team = make_team(cases=cases, reviewers=1, predictions=[prediction(each["case"], "documented") for each in cases])
    first = team.ann.answer(N)
    lapsed = team.ann.next()
    end_leases()
    team.bo.next()
    assert (team.ann.next(), team.ann.suggestions(first).status_code) == (None, 200)
    assert team.ann.send("lock", lapsed, N).status_code == 409, "it would no longer be blind"


def test_going_back_to_a_skipped_case_lets_go_of_the_other(make_team):
    team = make_team(cases=2, reviewers=1)
    skipped = team.ann.next()
    team.ann.send("skip", skipped)
    other = team.ann.next()
    team.ann.send("take-back", skipped)
    assert team.bo.next()["case"] == other["case"]


def test_skipping_a_named_case_frees_its_seat(make_team):
    team = make_team(reviewers=1)
    team.lee.api("POST", "{study}/team/assign", {"name": "ann", "cases": [str(Case.objects.get().uid)]})
    team.ann.send("skip", team.ann.next())
    assert team.bo.next() is not None


@pytest.mark.parametrize("replanned", [False, True])
def test_a_late_lock_and_its_replacement_are_one_review_done(make_team, replanned):
    team = make_team(cases=2, reviewers=1)
    late = team.ann.next()
    end_leases()
    team.bo.next()
    team.ann.send("lock", late, N)
    if replanned:
        plan_tasks(Study.objects.get(), [])
    team.bo.answer(N)
    assert count_reviews_left(Study.objects.get()) == 1


def test_nobody_waits_for_a_lease_once_they_have_reached_their_quota(make_team):
    team = make_team(cases=2, reviewers=1, quota=1)
    team.ann.next()
    team.bo.answer(N)
    assert team.bo.api("POST", "{study}/next")["Blindreview-Reason"] == "finished"


def test_someone_whose_lapsed_case_a_colleague_holds_waits_for_it_and_cannot_take_it_back(make_team):
    team = make_team(reviewers=1)
    lapsed = team.ann.next()
    end_leases()
    team.bo.next()
    assert team.ann.api("POST", "{study}/next")["Blindreview-Reason"] == "held"
    assert team.ann.send("take-back", lapsed).status_code == 409
