"""Join links and their workers, on every route."""

from random import Random

import pytest
from django.utils import timezone

from evaluations.blinding import exposures
from evaluations.models import JoinLink, Worker
from tests.blinding.replay import look_around, recording
from tests.blinding.test_property import full_answers, hidden_world
from tests.blinding.test_routes import (
    ANNOTATORS,
    FOR_LEADS,
    HIDDEN,
    OWN_WORK,
    PUBLIC,
    faults,
    team,  # noqa: F401
    values,
)
from tests.blinding.walk import everything_in, walk
from tests.cast import Team
from tests.team.crowd import Outsider, make_link

# Each leads a worker to their own work, and does nothing else.
LED_AWAY = {"home", "accept", "account", "account-confirm", "account-email", "account-unlink", "account-revoke"}


def test_a_worker_reaches_only_their_own_work_and_no_lead_learns_their_id(team):  # noqa: F811
    worker = Outsider(make_link(team.ada)[0], "secret-WORKER").join()
    parts = values(team, {"id": worker.held().uid})
    allowed = PUBLIC | OWN_WORK | ANNOTATORS | LED_AWAY | {"take-part-end"}
    assert faults(worker, parts, allowed, [*HIDDEN, *FOR_LEADS]) == set()
    assert all("Location: /take-part/" in each.text for each in walk(worker, parts, only=LED_AWAY))
    exposures.log_results_seen(team.lee.member)
    assert [each.route for each in walk(team.lee, parts) if "secret-WORKER" in each.text] == []


@pytest.mark.parametrize("closed", [{"expires_at": timezone.now()}, {"most_people": 1}, {"revoked_at": timezone.now()}])
def test_an_expired_full_or_revoked_link_lets_in_nobody_of_any_role(make_team, closed):
    cast = make_team()
    path, _ = make_link(cast.ada)
    Outsider(path).join()
    JoinLink.objects.update(**closed)
    for person in (None, cast.ann, cast.lee, cast.ada):
        visits = list(walk(person, {"secret": path.rpartition("/")[2]}, only={"take-part"}))
        assert [(each.method, each.status) for each in visits] == [("GET", 410), ("POST", 410)]
        assert [each for each in visits if "DONE42" in each.text or cast.study.title in each.text] == []
    assert Worker.objects.count() == 1


def test_hidden_data_changes_no_byte_from_consent_to_the_code(make_study, monkeypatch):
    monkeypatch.setattr("evaluations.team.join_links._draw_letters", lambda count: "B" * count)

    def received(seed):
        with recording() as sent:
            cast = Team(make_study(**hidden_world(seed), due="2031-01-01"))
            cast.bo.answer(*full_answers(cast.bo.next(), Random(seed)))
            worker = Outsider(make_link(cast.ada)[0])
            sent.append(everything_in(worker.visit()))
            worker.join()
            cast.lee.api("POST", "{study}/team/discards", {"name": "bo", "reason": f"Reason {seed}"})
            cast.lee.api("POST", "{study}/team/remind")
            sent += look_around(worker, {"overview", "review", "take-part-end"})
            cast.ada.api("POST", "{study}/state", {"state": "closed"})
            sent.append(everything_in(worker.visit()))
            assert "DONE42" in sent[-1]
        return sent

    assert received(1) == received(101)
