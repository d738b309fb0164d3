"""A form that is sent again."""

import re
from datetime import timedelta
from unittest.mock import patch
from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.utils import timezone

from evaluations.access import links, receipts
from evaluations.editing.members import change_member
from evaluations.errors import Invalid
from evaluations.models import Question, Receipt, Study, Upload
from evaluations.studies.lifecycle import delete_study
from tests.cast import N, Person
from tests.sending.forms import Filled, fill, told

PEOPLE = "/s/study/people"


def link_in(reply):
    return re.search(r"http://\S+?/join/[0-9a-f]{40}", reply.text)[0]


def new_link(team):
    team.ada.api("POST", "{study}/members", {"name": "Zoe"})
    return fill(team.ada.pages, PEOPLE, "people-link", name="Zoe")


def test_reloading_after_a_new_link_shows_it_again_and_it_works(team):
    form = new_link(team)
    link = link_in(form.send())
    assert link_in(form.send()) == link
    assert Client().post(urlsplit(link).path).status_code == 302


def test_the_link_cannot_be_read_from_what_is_stored(team):
    form = new_link(team)
    secret = link_in(form.send())[-40:]
    [receipt] = Receipt.objects.all()
    assert secret not in repr(list(Receipt.objects.values()))
    assert form.fields["form-id"][0] not in repr(list(Receipt.objects.values()))
    assert receipts.decrypt_reply(receipt.reply, receipt.key, "") is None


def test_a_reply_is_not_shown_to_one_who_has_lost_the_right_to_it(team):
    form, other = new_link(team), Person(team.study, "al", "admin")
    secret = link_in(form.send())[-40:]
    for client in (Client(), team.ann.pages):
        assert secret not in Filled(client, form.address, form.fields).send().text
    assert secret in form.send().text
    change_member(other.member, "ada", role="lead")
    refused = form.send()
    assert (refused.status_code, secret in refused.text) == (403, False)


def test_other_values_and_a_fresh_page_do_their_work(team):
    form = fill(team.ada.pages, "/new/", "new")
    for title in ("One", "One", "Two"):
        form.send(title=title)
    fill(team.ada.pages, "/new/", "new").send(title="Two")
    assert sorted(Study.objects.values_list("title", flat=True)) == ["A study", "One", "Two", "Two"]


def test_going_back_to_earlier_values_saves_them_again(team):
    form = fill(team.ada.pages, "/s/study/setup/rules")
    for title in ("One", "Two", "One"):
        assert form.send(title=title).status_code == 302
        assert Study.objects.get().title == title


def test_files_of_one_name_and_size_are_told_apart(team):
    form = fill(team.ada.pages, "/s/study/setup/", "setup-send")
    places = [form.send(files={"a.csv": b"case,text\nx," + text})["Location"] for text in (b"one", b"one", b"two")]
    assert places[0] == places[1] != places[2]
    assert Upload.objects.count() == 2


def test_a_refused_send_can_be_tried_again(team):
    form = fill(team.ada.pages, "/s/study/setup/", "setup-state", state="paused")
    with patch("evaluations.editing.states.change_state", side_effect=Invalid("Not now.")):
        assert "Not now." in form.send().text + str(told(form.send()))
    form.send()
    assert Study.objects.get().state == "paused"


def test_a_message_is_shown_once_if_the_first_reply_arrived_too(team):
    form = fill(team.ada.pages, "/s/study/setup/rules", title="Renamed")
    form.send()
    page = team.ada.pages.post(form.address, form.fields, follow=True)
    assert page.text.count("The rules are saved.") == 1


@pytest.mark.parametrize(("dies_in", "then"), [("editing.questions.emit", 302), ("sending.repeats._keep", 409)])
def test_a_send_that_was_cut_off_is_done_once(team, dies_in, then):
    form = fill(team.ada.pages, "/s/study/setup/questions/new", prompt="More?", type="text")
    with patch(f"evaluations.{dies_in}", side_effect=SystemExit), pytest.raises(SystemExit):
        form.send()
    assert form.send().status_code == then
    assert Question.objects.count() == 2


@pytest.mark.parametrize("first_reply_arrived", [False, True])
def test_a_double_click_on_a_sign_in_link_signs_in(team, first_reply_arrived):
    browser = Client(enforce_csrf_checks=True)
    form = fill(browser, urlsplit(links.issue(team.ann.user)).path)
    before = {name: cookie.value for name, cookie in browser.cookies.items()}
    form.send()
    if not first_reply_arrived:
        browser.cookies.clear()
        browser.cookies.load(before)
    assert form.send()["Location"] == "/"
    assert browser.get("/s/study/").status_code == 200
    other = Client()
    Filled(other, form.address, form.fields).send()
    assert other.get("/s/study/").status_code == 302


def test_a_repeat_does_not_undo_signing_out(team):
    browser = Client()
    form = fill(browser, urlsplit(links.issue(team.ann.user)).path)
    before = {name: cookie.value for name, cookie in browser.cookies.items()}
    form.send()
    browser.post("/accounts/logout/")
    browser.cookies.load(before)
    form.send()
    assert browser.get("/s/study/").status_code == 302


def test_receipts_go_with_their_study_and_when_old(team):
    new_link(team).send()
    fill(team.ada.pages, "/s/study/setup/", "setup-copy").send()
    fill(team.ada.pages, "/accounts/", "account").send()
    for study, left in zip(Study.objects.order_by("pk"), (2, 1), strict=True):
        delete_study(study)
        assert Receipt.objects.count() == left
    receipts.prune_receipts()
    assert Receipt.objects.exists()
    with patch("django.utils.timezone.now", return_value=timezone.now() + timedelta(days=8)):
        receipts.prune_receipts()
    assert not Receipt.objects.exists()


def test_a_lock_and_a_draft_take_no_receipt(team):
    token = fill(team.ann.pages, "/accounts/", "account").fields["csrfmiddlewaretoken"][0]
    work, answers = team.ann.next()["id"], {"submission": str({"answers": [N]}).replace("'", '"')}
    for action in ("draft", "lock"):
        assert team.ann.pages.post(f"/work/{work}/{action}/", answers, headers={"X-CSRFToken": token}).status_code < 300
    assert not Receipt.objects.exists()
