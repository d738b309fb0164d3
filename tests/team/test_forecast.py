"""The due date, the forecast and the reminder."""

from datetime import date, timedelta

import pytest
from django.core import mail
from django.utils import timezone

from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Assignment, User
from evaluations.team.forecast import Pace, days_to_finish
from tests.cast import N, write_study
from tests.sending.forms import fill
from tests.team.crowd import Outsider, make_link
from tests.team.support import work_through


def forecast(team, *keys):
    found = team.lee.api("GET", "{study}/team/forecast").json()
    return tuple(found[key] for key in keys)


def in_days(days):
    return (timezone.now() + timedelta(days)).date().isoformat()


def work(person, cases, days_ago):
    for _ in range(cases):
        person.answer(N)
    Assignment.objects.filter(reviewer=person.member).update(ended_at=timezone.now() - timedelta(days_ago))


def quota(team, name, most):
    assert team.lee.api("PUT", "{study}/team/quota", {"name": name, "quota": most}).status_code == 204


@pytest.mark.parametrize(("rooms", "days"), [((100, 100), 4), ((10, 100), 25), ((55, 5), 55 / 13)])
def test_each_keeps_their_pace_until_they_have_no_room(rooms, days):
    assert days_to_finish(60, [Pace(1, rooms[0], 13), Pace(2, rooms[1], 2)]) == pytest.approx(days)


def test_the_slower_of_two_who_must_both_see_every_case_sets_the_date(make_team):
    team = make_team(cases=12, due=date.fromisoformat(in_days(5)))
    work(team.ann, 8, days_ago=2)
    assert forecast(team, "state", "ends_on", "per_day") == ("too_early", None, None)
    work(team.bo, 2, days_ago=2)
    assert forecast(team, "reviews_left", "reviews", "people", "days", "per_day") == (14, 10, 2, 2, 5)
    assert forecast(team, "ends_on", "days_late") == (in_days(10), 5)
    assert "5 days late" in team.lee.pages.get("/s/study/people/progress").text

    quota(team, "bo", 4)
    assert forecast(team, "state", "ends_on", "only_idle_can_take") == ("waits_for_idle", None, 8)
    quota(team, "lee", 0)
    assert forecast(team, "state", "ends_on", "nobody_can_take") == ("short_of_people", None, 8)
    work_through(team.ann), work_through(team.cy)
    assert forecast(team, "state") == ("finished",)


def test_workers_go_on_coming_at_their_pace_until_their_link_is_full_or_expires(make_team):
    team = make_team(cases=15, reviewers=2)
    path, uid = make_link(team.ada, quota=5, most_people=6)
    for name in ("w1", "w2"):
        work(worker := Outsider(path, name).join(), 5, days_ago=2)
        worker.visit()
    assert forecast(team, "reviews_left", "per_day", "ends_on") == (20, 5, in_days(4))
    for change, beyond_them in (({"most_people": 5}, 5), ({"days": 1}, 15)):
        team.ada.api("PATCH", f"{{study}}/join-links/{uid}", change)
        assert forecast(team, "state", "only_idle_can_take") == ("waits_for_idle", beyond_them)


def test_cases_that_everyone_has_skipped_are_nobodys(make_team):
    team = make_team(cases=3, reviewers=1)
    for person in (team.ann, team.lee):
        person.send("skip", person.next())
    assert forecast(team, "state", "nobody_can_take") == ("short_of_people", 1)


def test_a_due_date_is_set_anywhere_and_outlasts_an_export(make_team, tmp_path):
    team = make_team(due="2031-03-01")
    assert "Due on Saturday 1 March 2031" in team.ann.pages.get("/s/study/").text
    assert team.ada.api("PATCH", "{study}/team/rules", {"due": "1/3/31"}).status_code == 400
    fill(team.ada.pages, "/s/study/people/progress", "people-rules", due="2031-04-01").send()
    import_folder(write_study(tmp_path, due="2031-03-01"))
    export_folder(team.ada.member.study, tmp_path / "out")
    assert import_folder(tmp_path / "out", "copy").study.protocol.due == date(2031, 4, 1)
    assert team.ada.api("PATCH", "{study}/team/rules", {"due": None}).json()["due"] is None


def test_a_reminder_reaches_those_with_work_left_once(make_team, settings):
    settings.EMAIL_HOST, settings.DEFAULT_FROM_EMAIL = "127.0.0.1", "review@example.org"
    team = make_team(cases=2, reviewers=3)
    work_through(team.cy)
    for person in (team.ann, team.cy):
        User.objects.filter(pk=person.user.pk).update(email=f"{person.user.username}@example.org")
    team.bo.next()
    first, second = (team.lee.api("POST", "{study}/team/remind").json() for _ in range(2))
    assert (first["reminded"], first["mailed"]) == (["ann", "bo"], ["ann"])
    assert (second["reminded"], second["already"]) == ([], ["ann", "bo"])
    [sent] = mail.outbox
    assert "Up to 2 cases are left for you." in sent.body
    assert "A lead reminds you" in team.bo.pages.get("/s/study/").text
    team.bo.answer(N)
    assert "A lead reminds you" not in team.bo.pages.get("/s/study/").text
