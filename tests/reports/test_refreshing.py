"""Pages that wait for a report while reviewers keep changing the study."""

import re
from datetime import timedelta
from html import unescape

import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone

from evaluations.blinding import exposures
from evaluations.editing.protocol import change_protocol
from evaluations.editing.questions import change_question
from evaluations.jobs.queue import due
from evaluations.models import Job, Prunable, Snapshot
from evaluations.references.freeze import freeze_set
from evaluations.reports import report_jobs
from evaluations.reports.pruning import NEWEST_KEPT
from evaluations.reports.snapshots import take_snapshot
from evaluations.schemes.questions import read_scheme
from evaluations.studies.transactions import mark_changed
from tests.cast import QUALITY
from tests.decisions.support import comparison
from tests.jobs.running import run_due

SIGNATURE = {"tool": None, "owner": "Ada", "scope": "Drafts", "review_on": "2099-01-01"}


@pytest.fixture
def team(make_team):
    team = make_team(**comparison({"north": [5, 4], "south": [2, 1]}, decision={"threshold": 3}))
    exposures.unblind(team.ada.member)
    return team


def leave_open(team, path):
    """Follow a page's polls while the study changes after every job, and give the page at which they stop."""
    page = team.ada.pages.get(path).text
    for _ in range(4):
        if not (polled := re.search(r'hx-get="([^"]+)"', page)):
            return page
        run_due()
        mark_changed(team.study)
        reply = team.ada.pages.get(unescape(polled[1]), headers={"HX-Request": "true"})
        page = (team.ada.pages.get(reply["HX-Redirect"]) if "HX-Redirect" in reply else reply).text
    pytest.fail("The page never stops asking.")


def refresh(team):
    """Have one more report computed, as a program does that asks for the newest."""
    mark_changed(team.study)
    team.ada.api("GET", "{study}/report")
    run_due()
    return Snapshot.objects.latest("number").number


def numbers():
    return sorted(Snapshot.objects.values_list("number", flat=True))


@pytest.mark.parametrize(("path", "older"), [("decision/", "an older report"), ("report/", "has moved on")])
def test_a_tab_left_open_stores_one_report_and_shows_it_as_older(team, path, older):
    page = leave_open(team, f"/s/study/{path}")
    assert (numbers(), due().count()) == ([1], 0)
    assert older in page
    assert "north" in page


def test_the_decision_tab_shows_the_last_report_while_a_newer_one_is_computed(team):
    refresh(team)
    mark_changed(team.study)
    page = team.ada.pages.get("/s/study/decision/").text
    assert all(words in page for words in ("Read report 1", "an older report", "being computed"))
    assert team.ada.pages.get("/s/study/decision/?polling").status_code == 204


def test_comparing_two_sets_ends_although_the_study_moves_on(team):
    for _ in range(2):
        freeze_set(team.study, None)
    assert "has changed since these scores" in leave_open(team, "/s/study/references/compare?old=v1&new=v2")
    assert numbers() == [1, 2]


def test_a_report_that_was_overtaken_is_followed_by_a_rest(team, monkeypatch):
    real = report_jobs.fresh_snapshot
    monkeypatch.setattr(report_jobs, "REST", 10**6)
    monkeypatch.setattr(report_jobs, "fresh_snapshot", lambda *given: (real(*given), mark_changed(team.study))[0])
    assert [refresh(team) for _ in range(3)] == [1, 1, 1]
    Job.objects.update(rest_until=timezone.now())
    assert refresh(team) == 2


def test_only_reports_that_nothing_refers_to_are_pruned_and_no_number_returns(team):
    kept = [take_snapshot(team.study).number]
    for use in ("reports/{}", "reports/{}.json", "reports/{}/rows"):
        kept.append(refresh(team))
        assert team.ada.api("GET", "{study}/" + use.format(kept[-1])).status_code == 200
    kept.append(refresh(team))
    assert team.ada.api("POST", "{study}/decisions", {"report": kept[-1], **SIGNATURE}).status_code == 201
    later = [refresh(team) for _ in range(NEWEST_KEPT + 2)]
    assert kept + later == list(range(1, len(kept + later) + 1))
    assert numbers() == kept + later[-NEWEST_KEPT:]
    gone = team.ada.api("GET", f"{{study}}/reports/{later[0]}")
    assert (gone.status_code, "replaced by newer" in gone.text) == (404, True)
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        Snapshot.objects.filter(number=kept[-1]).delete()


def test_a_report_that_someone_is_reading_stays_for_an_hour(team):
    team.ada.pages.get(f"/s/study/reports/{refresh(team)}/")
    for _ in range(NEWEST_KEPT):
        refresh(team)
    assert 1 in numbers()
    Prunable.objects.exclude(read_at=None).update(read_at=timezone.now() - timedelta(minutes=61))
    refresh(team)
    assert 1 not in numbers()


def test_pruning_leaves_a_seal_the_evidence_that_results_were_seen(team):
    refresh(team)
    change_question(team.ada.member, read_scheme({**QUALITY, "max": 7}))
    for _ in range(NEWEST_KEPT + 1):
        refresh(team)
    assert [each.has_judgments for each in Snapshot.objects.order_by("number")] == [True, False, False, False]


def test_no_report_is_signed_while_a_change_is_being_applied(team, monkeypatch):
    monkeypatch.setattr("evaluations.studies.backlog.MOST_ITEMS_IN_A_REQUEST", 0)
    number = refresh(team)
    change_protocol(team.ada.member, {"reviewers": 2})
    assert team.ada.api("POST", "{study}/decisions", {"report": number, **SIGNATURE}).status_code == 409
