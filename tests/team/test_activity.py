from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from evaluations.models import Assignment, Reviewer
from evaluations.team.activity import activities
from tests.cast import N
from tests.team.support import row, work_through


def test_who_is_done_and_who_is_too_fast(make_team):
    team = make_team(cases=5)
    work_through(team.ann, seconds=1)
    work_through(team.bo, seconds=20)
    seen = [row(team.lee, person.user.username) for person in (team.ann, team.bo, team.cy)]
    assert [(each["state"], each["too_fast"], each["mean_seconds"]) for each in seen] == [
        ("done", True, 1),
        ("done", False, 20),
        ("not_started", False, None),
    ]


def test_who_is_stuck(make_team):
    team, now = make_team(cases=6), timezone.now()
    team.ann.answer(N)
    team.bo.next()
    for _ in range(3):
        team.cy.send("skip", team.cy.next())
    assert [row(team.lee, name)["state"] for name in ("ann", "bo", "cy")] == ["working", "working", "stuck"]
    Reviewer.objects.filter(name="ann").update(last_locked_at=now - timedelta(days=3))
    Assignment.objects.filter(reviewer__name="bo").update(dealt_at=now - timedelta(hours=2))
    team.cy.answer(N)
    assert [row(team.lee, name)["state"] for name in ("ann", "bo", "cy")] == ["stuck", "stuck", "working"]


def test_it_reads_only_members_open_leases_and_each_members_counts(make_team):
    team = make_team(cases=3)
    work_through(team.ann)
    lead = team.lee.member
    with CaptureQueriesContext(connection) as queries:
        activities(lead)
    assert len(queries) == 2 + 2
