"""Which leads get which mail."""

from datetime import timedelta

import pytest
from django.utils import timezone

from evaluations.models import Reviewer, User
from evaluations.notifying import watch
from tests.cast import D, N
from tests.notifying.support import retry_now, tell


@pytest.fixture
def team(make_team, settings):
    settings.EMAIL_HOST, settings.DEFAULT_FROM_EMAIL = "127.0.0.1", "review@example.org"
    team = make_team(title="Q&A\nBcc: x@example.org")
    for person in (team.ada, team.lee, team.lou, team.ann):
        User.objects.filter(pk=person.user.pk).update(email=f"{person.user.username}@example.org")
    return team


def sent(mailoutbox):
    return [(message.recipients(), message.subject.partition(":")[0]) for message in mailoutbox]


def test_leads_are_told_unless_they_say_otherwise_and_only_admins_of_imports(team, mailoutbox):
    assert team.lou.pages.post("/s/study/notifications/mail", {"events": "disputes.waiting"}).status_code == 302
    assert team.ada.api("PUT", "{study}/mail", {"events": ["import.done"]}).json() == {"events": ["import.done"]}
    team.ann.answer(D)
    team.bo.answer(N)
    tell()
    assert sorted(sent(mailoutbox)) == [
        (["ada@example.org"], "Import done"),
        (["lee@example.org"], "Disagreements waiting"),
        (["lee@example.org"], "Review finished"),
        (["lou@example.org"], "Disagreements waiting"),
    ]
    assert all("/s/study/notifications/" in message.body and "Q&A" in message.body for message in mailoutbox)


def test_what_happened_long_before_mail_was_set_up_is_not_sent(team, mailoutbox, monkeypatch):
    team.ann.answer(D)
    team.bo.answer(N)
    later = timezone.now() + watch.STALE + timedelta(hours=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    tell()
    assert mailoutbox == []


def test_mail_waits_for_its_server_and_skips_who_has_left_meanwhile(team, mailoutbox, settings):
    team.ann.answer(D)
    team.bo.answer(D)
    watch.watch_studies()
    settings.EMAIL_HOST = ""
    tell()
    settings.EMAIL_HOST = "127.0.0.1"
    assert "was not sent" in team.lee.pages.get("/s/study/notifications/").text
    Reviewer.objects.filter(name__in=["ada", "lou"]).update(active=False)
    retry_now()
    assert sent(mailoutbox) == [(["lee@example.org"], "Review finished")]


@pytest.mark.parametrize("has_looked", [False, True])
def test_a_lead_who_could_still_amend_blind_is_not_told_of_disagreements(team, mailoutbox, has_looked):
    team.ann.answer(D)
    team.lee.answer(N)
    if has_looked:
        team.lee.pending()
    tell()
    told = {to for [to], subject in sent(mailoutbox) if subject == "Disagreements waiting"}
    assert ("lee@example.org" in told, "lou@example.org" in told) == (has_looked, True)
