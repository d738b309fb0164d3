"""Outside workers, from the link to the code."""

import csv
import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier
from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from evaluations.access import tokens
from evaluations.errors import Forbidden, Refusal
from evaluations.exports.study_folder import export_folder
from evaluations.models import Case, JoinLink, Reviewer, User, Worker
from evaluations.references.anonymity import NameRemover
from evaluations.studies.invitations import invite
from evaluations.studies.lifecycle import delete_study
from evaluations.team import join_links
from evaluations.trials import options
from tests.cast import D, N, Person
from tests.sending.forms import contents, fill
from tests.team.crowd import CONSENT, Outsider, make_link
from tests.team.support import with_exercises, work_through

PID = "5f8a9c0e1b2d3f4a5b6c7d8e"
RETURN = "https://platform.example/submissions/complete?cc=DONE42"


def test_a_worker_consents_works_to_their_quota_and_only_then_gets_the_code(make_team):
    team = make_team(cases=4)
    worker = Outsider(make_link(team.ada, quota=2)[0], f"{PID}&STUDY_ID=s&SESSION_ID=sub1")
    before, page = contents(), worker.visit()
    assert contents() == before
    assert "<strong>ID</strong>" in page.text
    assert page["Referrer-Policy"] == "strict-origin"
    worker.join()
    for _ in range(2):
        assert "DONE42" not in page.text + worker.pages.get("/take-part/", follow=True).text
        reply = worker.answer()
    assert reply["HX-Redirect"] == "/take-part/"
    assert "DONE42" in worker.visit().text
    [row] = csv.DictReader(io.StringIO(team.ada.api("GET", "{study}/workers.csv").content.decode("utf-8-sig")))
    expected = {"worker_id": PID, "submission_id": "sub1", "state": "finished", "cases": "2", "consent": CONSENT}
    assert expected.items() <= row.items()
    assert (row["active_minutes"], float(row["minutes"]) < 5) == ("1.0", True)


@pytest.mark.parametrize("query", ["", "?PROLIFIC_PID={{%PROLIFIC_PID%}}", "?worker=%7B%7B%25PROLIFIC_PID%25%7D%7D"])
def test_without_an_id_in_the_address_the_page_asks(make_team, query):
    team = make_team()
    form = fill(Client(), make_link(team.ada)[0] + query)
    assert (form.send(worker="").status_code, form.send(worker=" =1+1 ").status_code) == (400, 302)
    assert '"\'=1+1"' in team.ada.pages.get("/s/study/people/workers.csv").text


def test_declining_stores_nothing(make_team):
    worker = Outsider(make_link(make_team().ada, declined_url="https://platform.example/no")[0])
    reply = worker.consent(agree="no")
    assert 'href="https://platform.example/no"' in reply.text
    assert "DONE42" not in reply.text
    assert not User.objects.filter(is_worker=True).exists()


def test_an_id_never_leads_to_an_account_and_an_admin_can_let_a_worker_back_in(make_team):
    team = make_team(cases=2)
    path, _ = make_link(team.ada)
    first = Outsider(path, "ada").join()
    held = first.held()
    assert first.member.user != team.ada.user
    second = Outsider(path, "ADA")
    assert second.consent().status_code == 409
    assert "_auth_user_id" not in second.pages.session
    assert str(held.uid) in first.visit().text

    link = team.ada.api("POST", "{study}/members/link", {"name": first.member.name}).json()["link"]
    form = fill(second.pages, urlsplit(link).path)
    assert form.send(password="four pale herons").status_code == 403
    assert form.send().status_code == 302
    assert str(held.uid) in second.pages.get("/", follow=True).text
    assert first.pages.get("/s/study/").status_code == 302


def test_someone_who_is_signed_in_is_replaced_only_if_they_say_so(make_team):
    team = make_team()
    form = fill(team.lee.pages, make_link(team.ada)[0] + "?worker=w1")
    assert form.send().status_code == 409
    assert (Worker.objects.count(), team.lee.pages.get("/s/study/people").status_code) == (0, 200)
    assert form.send(sign_out="on").status_code == 302
    assert (team.lee.member.role, team.lee.pages.get("/s/study/people").status_code) == ("lead", 403)


def test_a_workers_account_can_become_nothing_more(make_team, make_study):
    team = make_team()
    worker = Outsider(make_link(team.ada)[0]).join()
    name, user = worker.member.name, worker.member.user
    other = Person(make_study(slug="other"), "ada", "admin")
    refused = [
        team.ada.api("PATCH", "{study}/members", {"name": name, "role": "lead"}),
        team.ada.api("POST", "{study}/members", {"name": name, "email": "w@example.org", "existing": True}),
        other.api("POST", "{study}/members", {"name": name, "existing": True}),
        worker.pages.post("/examples/start", {"name": "evidence"}),
    ]
    assert [reply.status_code for reply in refused] == [403] * 4
    for attempt in (lambda: tokens.issue(user), lambda: invite(other.member.study, name, "admin", None, existing=True)):
        with pytest.raises(Forbidden):
            attempt()
    before = contents()
    for page in ("", "password/set/", "email/", "sso/login/", "sso/callback/"):
        typed = {"password1": "four pale herons", "password2": "four pale herons", "email": "w@example.org"}
        assert worker.pages.post(f"/accounts/{page}", typed)["Location"] == "/take-part/"
    assert contents() == before
    assert worker.pages.get("/s/other/").status_code == 404


def test_a_full_or_expired_link_can_be_opened_again_and_a_revoked_one_lets_its_workers_finish(make_team):
    team = make_team(cases=3)
    path, uid = make_link(team.ada, most_people=1)
    late = fill(Client(), f"{path}?worker=late")
    first = Outsider(path).join()
    assert late.send().status_code == 410
    JoinLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert team.ada.api("PATCH", f"{{study}}/join-links/{uid}", {"most_people": 3}).status_code == 204
    assert "expired" in late.send().text
    team.ada.api("PATCH", f"{{study}}/join-links/{uid}", {"days": 1})
    assert late.send().status_code == 302
    team.ada.api("DELETE", f"{{study}}/join-links/{uid}")
    assert Outsider(path, "w3").visit().status_code == 410
    assert str(first.held().uid) in first.visit().text


@pytest.mark.django_db(transaction=True)
def test_the_cap_is_exact_when_many_join_at_once(make_team):
    secret, start = make_link(make_team().ada, most_people=3)[0].rpartition("/")[2], Barrier(8)

    def join(number):
        try:
            link = join_links.find_join_link(secret)
            start.wait()
            return bool(join_links.join_study(link, f"w{number // 2}"))
        except Refusal:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(join, range(8))) == 3
    assert User.objects.filter(is_worker=True).count() == Worker.objects.count() == 3


def test_failing_practice_gives_the_other_code_until_a_lead_lets_them_start(make_team):
    team = make_team(**with_exercises(1, practice=1, pass_mark=100))
    worker = Outsider(make_link(team.ada, screened_out_code="OUT7")[0]).join()
    worker.answer(D)
    page = worker.visit().text
    assert ("OUT7" in page, "DONE42" in page) == (True, False)
    team.lee.api("POST", "{study}/team/practice", {"name": worker.member.name, "decision": "excuse"})
    worker.answer()
    assert "DONE42" in worker.visit().text


@pytest.mark.parametrize(("state", "ends"), [("paused", False), ("closed", True)])
def test_closing_ends_a_workers_part_and_pausing_does_not(make_team, state, ends):
    team = make_team(cases=3)
    path, _ = make_link(team.ada, completion_code="", completion_url=RETURN)
    worker = Outsider(path).join()
    worker.answer()
    assert team.ada.api("POST", "{study}/state", {"state": state}).status_code == 200
    page = worker.visit()
    assert (page.get("Refresh") == f"3; url={RETURN}", "DONE42" in page.text) == (ends, ends)
    assert Outsider(path, "w2").visit().status_code == 410


def test_a_pause_does_not_keep_the_code_from_someone_whose_last_lock_came_during_it(make_team):
    team = make_team(cases=3)
    worker = Outsider(make_link(team.ada, quota=1)[0]).join()
    held = worker.held()
    team.ada.api("POST", "{study}/state", {"state": "paused"})
    assert "DONE42" not in worker.visit().text
    reply = worker.pages.post(f"/work/{held.uid}/lock/", {"submission": json.dumps({"answers": [N]})})
    assert (reply["HX-Redirect"], "DONE42" in worker.visit().text) == ("/take-part/", True)


def test_a_worker_who_filled_the_link_is_not_told_in_another_browser_to_give_up(make_team):
    path, _ = make_link(make_team().ada, most_people=1)
    Outsider(path).join()
    page = Outsider(path).visit().text
    assert ("already joined" in page, "return your submission" in page) == (True, False)


def test_no_seat_is_kept_for_a_worker_who_has_left_with_their_code(make_team):
    team = make_team(cases=2)
    worker = Outsider(make_link(team.ada, quota=1)[0]).join()
    worker.answer(), worker.visit()
    name, other = worker.member.name, Case.objects.get(tasks__assignments=None)
    assert team.lee.api("POST", "{study}/team/assign", {"name": name, "cases": [str(other.uid)]}).status_code == 409
    assert team.lee.api("PUT", "{study}/team/quota", {"name": name, "quota": 2}).status_code == 409
    assert [each.name for each in options.members(team.study)] == ["ada", "lee"]


def test_an_id_that_is_a_word_takes_nothing_out_of_the_notes(make_team):
    team = make_team()
    Outsider(make_link(team.ada)[0], "no").join()
    assert NameRemover(team.study)("There is no audit.") == "There is no audit."


def test_a_worker_waits_for_no_colleague_and_is_given_nothing_after_the_end(make_team):
    team = make_team(cases=2, reviewers=1)
    worker = Outsider(make_link(team.ada)[0]).join()
    held = team.ann.next()
    worker.answer()
    assert "DONE42" in worker.visit().text
    team.ann.send("skip", held)
    assert worker.held() is None


def test_skipping_everything_earns_no_code(make_team):
    team = make_team(cases=3, reviewers=1)
    worker = Outsider(make_link(team.ada)[0]).join()
    while held := worker.held():
        worker.pages.post(f"/work/{held.uid}/skip/")
    page = worker.visit().text
    assert ("You skipped most" in page, "DONE42" in page) == (True, False)
    work_through(team.ann)
    page = worker.visit().text
    assert ("You skipped every case" in page, "DONE42" in page) == (True, False)


@pytest.mark.parametrize(
    "terms",
    [
        {"completion_url": "javascript:alert(1)"},
        {"declined_url": "//platform.example"},
        {"screened_out_code": "DONE42"},
        {"consent": " "},
        {"most_people": 0},
    ],
)
def test_bad_terms_make_no_link(make_team, terms):
    good = {"most_people": 1, "consent": CONSENT, "completion_code": "DONE42"}
    assert make_team().ada.api("POST", "{study}/join-links", good | terms).status_code == 400
    assert not JoinLink.objects.exists()


def test_an_id_is_in_no_export_or_set_and_goes_with_the_study(make_team, tmp_path):
    team = make_team()
    Outsider(make_link(team.ada)[0], PID).join().answer(N)
    export_folder(team.study, tmp_path / "out")
    exported = "".join(path.read_text() for path in (tmp_path / "out").glob("*.*"))
    assert (PID in exported, CONSENT in exported) == (False, True)
    assert re.search(r"Worker \w{6}", exported)
    assert NameRemover(team.study)(f"My ID is {PID.upper()}.") == "My ID is [reviewer]."
    delete_study(team.study)
    assert [*User.objects.values_list("username", flat=True), Reviewer.objects.count()] == ["ada", 0]
